"""A model's success with and without evidence, the harm of other notes, and which it repeats, from its tapes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from bearsword.agents.llm.messages import Request
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.tasks.conversation.simulation import chance_of_repeat, chance_of_success
from bearsword.tasks.protocol import Estimator, Keys, Trial


class Shown(NamedTuple):
    evidence: float
    extra_notes: int


class ConversationEstimator(Estimator):
    meanings: ClassVar[Mapping[str, str]] = {
        "without_evidence": "Success on a question when none of its evidence is in the prompt.",
        "with_evidence": "Success when all of its evidence is there, and no other note.",
        "note_harm": "The share of the evidence's benefit that each other note takes away.",
    }
    counted = "{trials:,} answers to {units:,} different questions"

    def __init__(self, summariser: str) -> None:
        if summariser == "model":
            self.caveat = "How well the model summarises is not fitted: the simulation keeps its own summaries."

    def trials(self, events: Iterable[Keys]) -> Iterator[Trial]:
        """A question is known by its words, since each seed asks it at another turn and shuffles its choices."""
        question = ""
        for event in events:
            if event["type"] == "call":
                question = ParsedPrompt(Request(event["messages"])).section("question").partition("\n")[0] or question
            elif event["type"] == "turn":
                yield from self._trials_of(question, event)

    def _trials_of(self, question: str, turn: Keys) -> Iterator[Trial]:
        if turn["question"]:
            yield Trial(question, Shown(float(turn["evidence"]), int(turn["extra_notes"])), turn["success"])

    def chance(self, traits: Any, condition: Shown) -> float:
        return chance_of_success(condition.evidence, condition.extra_notes, traits)

    def unidentified(self, conditions: Collection[Shown]) -> dict[str, str]:
        reasons = {}
        beside_evidence = {shown.extra_notes for shown in conditions if shown.evidence}
        if all(shown.evidence == 1 for shown in conditions):
            reasons["without_evidence"] = "every question had all of its evidence in the prompt"
        if not beside_evidence:
            reasons["with_evidence"] = "no question had any of its evidence in the prompt"
        if beside_evidence <= {0}:
            reasons["note_harm"] = "no other note was ever read beside a question's evidence"
        elif len(beside_evidence) == 1:
            reasons["note_harm"] = "evidence always came with as many other notes, so with_evidence includes their harm"
        return reasons


class ShownNote(NamedTuple):
    is_quotable_evidence: bool
    """Whether it holds evidence, other than of an implicit preference."""


class ReplyEstimator(ConversationEstimator):
    """Where the model replies to every turn, each note in its prompt is a trial too."""

    meanings: ClassVar[Mapping[str, str]] = {
        **ConversationEstimator.meanings,
        "repeat_evidence": "The chance that a reply repeats a note in its prompt that holds evidence.",
        "repeat_other": "The chance that it repeats any other note there.",
    }
    counted = "{trials:,} answers and notes shown, on {units:,} different turns"

    def _trials_of(self, question: str, turn: Keys) -> Iterator[Trial]:
        yield from super()._trials_of(question, turn)
        for is_evidence, repeated in turn["repeats"]:
            yield Trial(question, ShownNote(is_evidence and not turn["implicit"]), float(repeated))

    def chance(self, traits: Any, condition: Shown | ShownNote) -> float:
        if isinstance(condition, Shown):
            return super().chance(traits, condition)
        return chance_of_repeat(condition.is_quotable_evidence, False, traits)

    def unidentified(self, conditions: Collection[Shown | ShownNote]) -> dict[str, str]:
        reasons = super().unidentified([condition for condition in conditions if isinstance(condition, Shown)])
        if ShownNote(True) not in conditions:
            reasons["repeat_evidence"] = "no note with evidence was ever read"
        if ShownNote(False) not in conditions:
            reasons["repeat_other"] = "no other note was ever read"
        return reasons
