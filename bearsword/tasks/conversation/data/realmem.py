"""RealMem (arXiv 2601.06966), put in the form of our JSONL. Each of its files is one user's history."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from bearsword.support.json_entries import JsonEntry
from bearsword.tasks.conversation.data.checking import folded
from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.records import content_digest
from bearsword.tasks.conversation.data.written import Text

FILLER = "Enhanced"


def _as_text(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


class _MemoryLink(BaseModel):
    content: Annotated[Text, BeforeValidator(_as_text)]

    @property
    def id(self) -> str:
        """A link repeats its fact's words, and has no other name for it."""
        return f"fact-{content_digest(folded(self.content))}"


class _ExtractedMemory(_MemoryLink):
    source_content_snapshot: str = ""  # One is longer than any message may be.


class _RealMemTurn(BaseModel):
    speaker: Text
    content: Text
    is_query: bool = False
    category_name: Text = ""
    memory_used: list[_MemoryLink] = []


class _RealMemSession(BaseModel):
    session_identifier: Text
    current_time: Text = ""
    dialogue_turns: list[_RealMemTurn]
    extracted_memory: list[_ExtractedMemory] = []


class _Metadata(BaseModel):
    person_name: Text


class _Person(BaseModel):
    metadata: _Metadata = Field(alias="_metadata")
    dialogues: list[_RealMemSession]


def is_realmem(entry: JsonEntry) -> bool:
    return "dialogues" in entry.data and "messages" not in entry.data


def from_realmem(entry: JsonEntry, flaws: Counter[Flaw]) -> Iterator[dict[str, Any]]:
    """In the file's order, since some dates go backwards."""
    person, known = entry.read_as(_Person), set[str]()
    for session in person.dialogues:
        turns, facts = session.dialogue_turns, []
        for memory in session.extracted_memory:
            if memory.id in known:
                flaws[Flaw.DUPLICATE_FACT] += 1
            else:
                known.add(memory.id)
                facts.append({"id": memory.id, "text": memory.content, "evidence": _source(memory, turns, flaws)})
        messages = [
            {
                "id": f"m{number}",
                "speaker": turn.speaker.casefold(),
                "text": turn.content,
                "category": turn.category_name,
                "evidence": [link.id for link in turn.memory_used if number and turns[number - 1].is_query],
            }
            for number, turn in enumerate(turns)
        ]
        name = session.session_identifier
        keys = {"id": name, "user": person.metadata.person_name, "filler": name.startswith(FILLER)}
        # The name of the day would make every note of a Monday match a turn that mentions one.
        day = session.current_time.partition(" (")[0]
        yield keys | {"time": day, "messages": messages, "facts": facts}


def _source(memory: _ExtractedMemory, turns: list[_RealMemTurn], flaws: Counter[Flaw]) -> list[str]:
    """By the snapshot of its message. Its `source_turn` counts from 0 or from 1, and its role is often wrong."""
    texts = {f"m{number}": folded(turn.content) for number, turn in enumerate(turns) if turn.content}
    snapshot = folded(memory.source_content_snapshot)
    if exact := [name for name, text in texts.items() if text == snapshot]:
        return exact[:1]
    flaws[Flaw.UNKNOWN_SOURCE] += 1
    own = _words(snapshot or folded(memory.content))
    likeness = {name: len(own & _words(text)) / (len(own | _words(text)) or 1) for name, text in texts.items()}
    return sorted(likeness, key=likeness.__getitem__, reverse=True)[:1]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
