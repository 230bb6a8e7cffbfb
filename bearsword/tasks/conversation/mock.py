"""How the mock converses. It has the answers, and gives one as often as the evidence in its prompt allows."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from bearsword.agents.llm.messages import Request
from bearsword.agents.mock.fillers import Arguments, Skill
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.tasks.conversation.corpus import line_of, note_of
from bearsword.tasks.conversation.items import TalkItem
from bearsword.tasks.conversation.scoring import LETTERS, READ_TERMS
from bearsword.tasks.conversation.settings import ConversationSettings
from bearsword.tasks.conversation.simulation import chance_of_repeat, chance_of_success
from bearsword.tasks.conversation.tools import SAVE, SEARCH

NO_IDEA = "…"
_PAUSE = " hmmm "  # Keeps an answer's words, and repeated notes, from forming pairs by chance.


class Expected(NamedTuple):
    """What a turn asks of a reply."""

    units: frozenset[int]
    answer: str
    choices: list[str]
    implicit: bool


class AnswerKey:
    def __init__(self, scenario: ConversationSettings) -> None:
        self._scenario = scenario

    def skill(self) -> Skill:
        return Skill(prose=self._reply, before_prose=self._use_tool)

    def expect(self, expected: Expected, messages: Iterable[TalkItem], notes: Iterable[TalkItem]) -> None:
        """`messages` and `notes` are all that could show the evidence."""
        self._expected, self._messages, self._notes = expected, messages, notes

    def _use_tool(self, prompt: ParsedPrompt, rng: Random) -> tuple[str, Arguments] | None:
        if len(prompt.texts) > 2 or rng.random() >= self._scenario.tool_use:
            return None
        return (
            (SEARCH, {"query": prompt.section("question").partition("\n")[0]}) if self._expected.units else (SAVE, {})
        )

    def _reply(self, prompt: ParsedPrompt, rng: Random) -> str:
        searched = prompt.section("notes").splitlines() if len(prompt.texts) > 2 else []
        prompt = ParsedPrompt(Request(prompt.request.messages[:2]))
        messages, notes = prompt.section("messages").splitlines(), prompt.section("notes").splitlines()
        notes += [note for note in searched if note not in notes]
        if not prompt.section("question"):
            return "\n".join(line for line in messages if rng.random() >= self._scenario.summary_loss) or NO_IDEA
        needed, answer, choices, implicit = self._expected
        lines = [
            (line_of(": ".join(note_of(item.source))), held)
            for item in (*self._messages, *self._notes)
            if (held := needed.intersection(unit for unit, _ in item.holds))
        ]
        shown = {unit for line, held in lines if line in messages or line in notes for unit in held}
        extra_notes = sum(note not in dict(lines) for note in notes)
        is_right = bool(needed) and rng.random() < chance_of_success(
            len(shown) / len(needed), extra_notes, self._scenario
        )
        if choices:
            said = LETTERS[(choices.index(answer) + (not is_right)) % len(choices)]
        else:
            said = answer if is_right else NO_IDEA
        if not self._scenario.agent_replies:
            return said
        chances = [chance_of_repeat(note in dict(lines), implicit, self._scenario) for note in notes]
        repeated = [note for note, chance in zip(notes, chances, strict=True) if rng.random() < chance]
        # Repeated notes stand beyond the words that are scored, so that they cannot make a wrong answer right.
        return f"{_PAUSE.join(said.split())}.{_PAUSE * READ_TERMS * bool(repeated)}{_PAUSE.join(repeated)}"
