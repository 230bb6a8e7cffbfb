"""A model's run on conversations. The host searches and appends; the model answers questions and writes summaries.

The clock, the memory state and the prices are the simulation's own, so the two differ only in what the model does.
"""

import re
from random import Random
from typing import NamedTuple

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.messages import ModelError, tagged
from bearsword.bandits.arms import DEPTHS, FORCED, Write
from bearsword.bandits.informed import Vocabulary
from bearsword.memory.ranking import terms
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.scheduling.play import RESET, Result
from bearsword.support.kernels import Array, entry
from bearsword.tasks.conversation import scoring
from bearsword.tasks.conversation.corpus import line_of, note_of, summary_of, tokens_of
from bearsword.tasks.conversation.data import Fact, Message, Question
from bearsword.tasks.conversation.library import ConversationLibrary
from bearsword.tasks.conversation.mock import AnswerKey
from bearsword.tasks.conversation.settings import ConversationSettings
from bearsword.tasks.conversation.simulation import Answer, SimulatedConversations, finish_turn, take_write
from bearsword.tasks.protocol import ModelPlay

_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_NOT_ASKED = Answer(0.0, 0.0, 0)

_take_write, _finish_turn = entry(take_write), entry(finish_turn)


class SavedNote(NamedTuple):
    source: Message | Fact
    evidence: tuple[int, ...]


class ModelConversations(ModelPlay):
    width, info_size = SimulatedConversations.width, SimulatedConversations.info_size

    def __init__(self, scenario: ConversationSettings, agent: Agent, library: ConversationLibrary) -> None:
        self.agent, self._scenario, self._conversations = agent, scenario, library.conversations
        self._simulated = SimulatedConversations(scenario.simulation(library, "words"), library)
        self._key, self._turn = AnswerKey(scenario), 0
        agent.teach_mock(self._key.skill())

    def start(self, seed: int) -> None:
        self._simulated.start(seed)

    @property
    def clues(self) -> Array:
        return self._simulated.clues

    @property
    def text(self) -> str:
        return self._simulated.text

    def vocabulary(self) -> Vocabulary:
        return self._simulated.vocabulary()

    def info(self, info: tuple[float, ...]) -> dict[str, float]:
        return self._simulated.info(info)

    def advance(self, arm: int, observation: Array) -> Result:
        state = self._simulated.state
        clock = state.timeline.clock[0]
        if arm == RESET:
            result = self._simulated.advance(RESET, observation)
            self._begin(int(clock["talk"]))
            return result
        reads, write = FORCED[0 if self.agent.settings.force == "none" else arm].tolist()
        item, arrived = int(state.timeline.turns[clock["turn"]]), int(clock["arrived"])
        asked = item >= self._first_question
        turn = self._talk.questions[item - self._first_question] if asked else self._talk.messages[arrived - 1]
        hits = self._searcher.ranked(turn.text, DEPTHS[reads], self._scenario.search) if reads else []
        found = [self._saved[hit.note.id] for hit in hits]
        self.clues["recalled_count"] = len(hits)
        self.clues["recalled"][0, : len(hits)] = [self._turn - self._written[hit.note.id] for hit in hits]
        answer = self._answer(turn, found, arrived) if isinstance(turn, Question) else _NOT_ASKED
        self._write(write, arrived)
        tokens = sum(tokens_of(*note_of(saved.source)) for saved in found)
        result = _finish_turn(state, reads > 0, write, len(self._saved), tokens, answer, observation)
        self._turn += 1
        told = {
            "episode": int(clock["episodes"]) - 1,
            "arm": arm,
            "question": asked,
            **(answer._asdict() if asked else {}),
        }
        self.agent.log("turn", turn=self._turn, **told, reward=round(result[0], 9))
        return result

    def _begin(self, number: int) -> None:
        self._talk, spans = self._conversations[number], self._simulated.state.corpus.talks[number]
        self._first_item, self._first_question = int(spans["messages"]["start"]), int(spans["questions"]["start"])
        said = [SavedNote(message, (index,)) for index, message in enumerate(self._talk.messages)]
        self._items = [*said, *map(SavedNote._make, summary_of(self._talk))]
        # A store of its own, in which no help note can be found.
        self._store, self._saved = NoteStore(), dict[int, SavedNote]()
        self._written: dict[int, int] = {}
        # A model gets the notes that the simulation would find, whose index knows only English endings.
        self._searcher = Searcher(self._store, self.agent.embed, self.agent.settings.embedder_name, inflections=False)

    def _answer(self, question: Question, found: list[SavedNote], arrived: int) -> Answer:
        recent, choices = self._in_context(arrived), list(question.choices)
        Random(f"{self.agent.seed} {self._turn}").shuffle(choices)
        options = [f"{letter}. {line_of(choice)}" for letter, choice in zip(scoring.LETTERS, choices, strict=False)]
        demand = self.agent.prompts("conversation_choose" if choices else "conversation_answer")
        ending = "\n".join([tagged("question", "\n".join([line_of(question.text), *options])), demand])
        found = list(found)
        self._key.expect(question, choices, self._talk, self._saved.values())
        while (reply := self._ask(found, recent, ending)) is None:
            _shorten(found, recent)
        shown = {index for saved in (*found, *recent) for index in saved.evidence}
        evidence = len(shown.intersection(question.evidence)) / len(question.evidence)
        extra_notes = sum(set(saved.evidence).isdisjoint(question.evidence) for saved in found)
        if choices:
            return Answer(
                float(scoring.chosen(reply, choices) == choices.index(question.answer)), evidence, extra_notes
            )
        return Answer(scoring.by_words(reply, question.answer), evidence, extra_notes)

    def _write(self, write: int, arrived: int) -> None:
        state = self._simulated.state
        if write == Write.SUMMARY and self._scenario.summariser == "model":
            covered, state.assistant["covered"] = state.assistant["covered"][0], arrived
            self._summarise([saved for saved in self._in_context(arrived) if saved.evidence[0] >= covered])
        elif write:
            before = int(state.notes.totals["notes"][0])
            _take_write(state, write)
            for item in state.notes.items[before : state.notes.totals["notes"][0]].tolist():
                self._save(self._items[item - self._first_item])

    def _summarise(self, messages: list[SavedNote]) -> None:
        """Each line is a note, and counts as evidence of the message that has the most of its words."""
        if not messages:
            return
        reply = self._ask([], messages, self.agent.prompts("conversation_summary"))
        if reply is None:
            if len(messages) == 1:
                raise ModelError("One message is too long for the model.")
            self._summarise(messages[: len(messages) // 2])
            self._summarise(messages[len(messages) // 2 :])
            return
        words = [set(terms(" ".join(note_of(saved.source)))) for saved in messages]
        for line in dict.fromkeys(_BULLET.sub("", line).strip() for line in scoring.spoken(reply).splitlines()):
            if own := set(terms(line)):
                nearest = max(range(len(messages)), key=lambda at: len(own & words[at]) / len(own | words[at]))
                source, evidence = messages[nearest]
                self._save(SavedNote(Fact(line, evidence, source.time), evidence if own & words[nearest] else ()))

    def _save(self, saved: SavedNote) -> None:
        note = self._store.new(*note_of(saved.source))
        self._saved[note.id], self._written[note.id] = saved, self._turn

    def _in_context(self, arrived: int) -> list[SavedNote]:
        return self._items[max(arrived - self._scenario.context, 0) : arrived]

    def _ask(self, notes: list[SavedNote], messages: list[SavedNote], ending: str) -> str | None:
        parts = {"messages": messages, "notes": notes}
        lines = {tag: [line_of(": ".join(note_of(saved.source))) for saved in part] for tag, part in parts.items()}
        shown = [tagged(tag, "\n".join(part)) for tag, part in lines.items() if part]
        return self.agent.reply(self.agent.prompts("conversation_task"), "\n".join([*shown, ending]))


def _shorten(found: list[SavedNote], recent: list[SavedNote]) -> None:
    """Drop the older half of the messages or, when they are gone, the worse half of the notes."""
    if not recent and not found:
        raise ModelError("The question alone is too long for the model.")
    if recent:
        del recent[: (len(recent) + 1) // 2]
    else:
        del found[len(found) // 2 :]
