"""The memory tools of a model that decides for itself. They reach the same store and writes as a forced step does."""

from collections.abc import Callable

from bearsword.agents.llm.messages import tagged
from bearsword.tasks.conversation.corpus import line_of, note_of
from bearsword.tasks.conversation.items import TalkItem
from bearsword.tools import Charge, Tool

SEARCH, SAVE = "search_memory", "save_memory"


class TurnTools:
    """What a model did unasked on one turn."""

    def __init__(self, search: Callable[[str], list[TalkItem]]) -> None:
        self._search, self.searches, self.saves = search, 0, False
        self.found: list[TalkItem] = []
        self.offered = [Tool.of(self.search_memory, charge=Charge.READ), Tool.of(self.save_memory, charge=Charge.WRITE)]

    def search_memory(self, query: str) -> str:
        """Search your notes of what this user has said before, which you cannot otherwise see."""
        self.searches += 1
        self.found += (found := self._search(query))
        return section("notes", found) or "No notes were found."

    def save_memory(self) -> str:
        """Save the user's latest message in your notes, so that it can be found in later conversations."""
        self.saves = True
        return "Saved."


def section(tag: str, items: list[TalkItem]) -> str:
    """Messages or notes as a prompt shows them."""
    return tagged(tag, "\n".join(line_of(": ".join(note_of(item.source))) for item in items)) if items else ""
