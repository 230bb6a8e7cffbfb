"""One turn of the simulated assistant: search, answer, write, pay. It knows what its prompt would show, and no more."""

from typing import NamedTuple

import numpy as np

from bearsword.bandits.arms import DEPTHS, FORCED, Write
from bearsword.bandits.features import MEMORY_FEATURES
from bearsword.bandits.informed import MAX_WORDS, Vocabulary
from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, observe_memory
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.scheduling.play import RESET, CompiledPlay, Result
from bearsword.scheduling.prices import PRICES, charge
from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.conversation.corpus import Corpus
from bearsword.tasks.conversation.index import NoteIndex, add_note, clear, search
from bearsword.tasks.conversation.library import ConversationLibrary
from bearsword.tasks.conversation.timeline import Timeline, begin_talk, is_question, next_turn

INFO = ("question", "success", "evidence", "extra_notes", "memory_cost", "memory_tokens")
TRAITS = ("with_evidence", "without_evidence", "note_harm")

ASSISTANT = record(
    memory=MEMORY,
    prices=PRICES,
    token_cost=np.float64,
    **dict.fromkeys(TRAITS, np.float64),
    told=np.bool_,  # Whether it skips the steps that the turn cannot use.
    covered=np.int64,  # Messages up to here have been through a summary, or were forgotten first.
    next_fact=np.int64,
)
_FIRST_TEXT_FEATURE = len(MEMORY_FEATURES)


class AssistantState(NamedTuple):
    assistant: Array
    corpus: Corpus
    timeline: Timeline
    notes: NoteIndex
    written: Array
    """The turn on which each note was."""
    clues: Array


class Answer(NamedTuple):
    success: float
    evidence: float
    """The share of the question's evidence that was in the prompt."""
    extra_notes: int
    """Notes in the prompt that hold none of it."""


@inline
def chance_of_success(evidence: float, extra_notes: int, traits: Record) -> float:
    gain = (traits.with_evidence - traits.without_evidence) * evidence * (1.0 - traits.note_harm) ** extra_notes
    return float(traits.without_evidence + gain)


@inline
def advance_simulation(simulation: AssistantState, arm: int, observation: Array) -> Result:
    if arm == RESET:
        _begin(simulation, observation)
        return 0.0, False, False, 0, 0, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    assistant, corpus, timeline, notes, written, clues = simulation
    item, asked = corpus.items[timeline.turns[timeline.clock[0].turn]], is_question(timeline, corpus)
    reads, write = FORCED[arm, 0], FORCED[arm, 1]
    if assistant[0].told:
        reads, write = reads * asked, 0 if asked and write == Write.APPEND else write
    found = notes.rankings[0, : DEPTHS[reads]]
    found = found[: search(notes, corpus, corpus.texts[item.said], found) if reads else 0]
    tokens, clues[0].recalled_count = 0, len(found)
    for place in range(len(found)):
        tokens += corpus.texts[corpus.items[notes.items[found[place].note]].note].tokens
        clues[0].recalled[place] = timeline.clock[0].turn - written[found[place].note]
    answer = _answer(simulation, item, found) if asked else Answer(0.0, 0.0, 0)
    take_write(simulation, write)
    return finish_turn(simulation, reads > 0, write, notes.totals[0].notes, tokens, answer, observation)


@kernel
def take_write(simulation: AssistantState, write: int) -> None:
    assistant, corpus, timeline = simulation.assistant[0], simulation.corpus, simulation.timeline
    clock, before = timeline.clock[0], simulation.notes.totals[0].notes
    if write == Write.APPEND and not is_question(timeline, corpus):
        add_note(simulation.notes, corpus, timeline.turns[clock.turn])
    elif write == Write.SUMMARY:
        facts, oldest = corpus.talks[clock.talk].facts, clock.arrived - assistant.memory.context
        while facts.start + assistant.next_fact < facts.end:
            evidence = corpus.items[facts.start + assistant.next_fact].evidence
            if corpus.evidence[evidence.end - 1] >= clock.arrived:
                break
            if corpus.evidence[evidence.start] >= oldest and timeline.kept[assistant.next_fact]:
                add_note(simulation.notes, corpus, facts.start + assistant.next_fact)
            assistant.next_fact += 1
        assistant.covered = clock.arrived
    for note in range(before, simulation.notes.totals[0].notes):
        simulation.written[note] = clock.turn


@kernel
def finish_turn(
    simulation: AssistantState, searched: bool, write: int, notes: int, tokens: int, answer: Answer, observation: Array
) -> Result:
    """Charge for the turn, and bring the next."""
    assistant, corpus, timeline = simulation.assistant[0], simulation.corpus, simulation.timeline
    reads, writes, asked = 1 * searched, 1 * (write != Write.NONE), is_question(timeline, corpus)
    surcharge = simulation.clues[0].surcharge = assistant.token_cost * tokens / 1000
    cost = charge(assistant.prices, reads, writes, write == Write.SUMMARY) + surcharge
    count_turn(assistant.memory, reads, writes, notes, 1 - asked)  # A question does not stay in the context.
    goes_on = next_turn(timeline, corpus)
    _observe(simulation, observation)
    info = 1.0 * asked, answer.success, answer.evidence, 1.0 * answer.extra_notes, cost, 1.0 * tokens
    return answer.success - cost, not goes_on, False, reads, writes, info


@kernel
def _begin(simulation: AssistantState, observation: Array) -> None:
    assistant, corpus, timeline = simulation.assistant[0], simulation.corpus, simulation.timeline
    begin_talk(timeline, corpus)
    clear(simulation.notes, corpus, corpus.talks[timeline.clock[0].talk])
    begin_memory(assistant.memory, 0)
    assistant.covered = assistant.next_fact = 0
    _observe(simulation, observation)


@inline
def _observe(simulation: AssistantState, observation: Array) -> None:
    corpus, timeline = simulation.corpus, simulation.timeline
    observe_memory(simulation.assistant[0].memory, observation)
    shown, clues = corpus.items[timeline.turns[timeline.clock[0].turn]].shown, simulation.clues[0]
    features, words = corpus.features[shown], corpus.words[shown]
    clues.has_words, clues.word_count = True, words.count
    for place in range(MAX_WORDS):
        clues.words[place] = words.codes[place]
    for feature in range(len(features)):
        observation[np.uint64(_FIRST_TEXT_FEATURE + feature)] = features[feature]


@kernel
def _answer(simulation: AssistantState, question: Record, found: Array) -> Answer:
    assistant, corpus, notes = simulation.assistant[0], simulation.corpus, simulation.notes
    needed = corpus.evidence[question.evidence.start : question.evidence.end]
    oldest, shown, extra_notes = simulation.timeline.clock[0].arrived - assistant.memory.context, 0, 0
    for at in range(len(needed)):
        is_shown = needed[at] >= oldest
        for place in range(len(found)):
            is_shown |= _holds_any(corpus, notes.items[found[place].note], needed[at : at + 1])
        shown += is_shown
    for place in range(len(found)):
        extra_notes += not _holds_any(corpus, notes.items[found[place].note], needed)
    return Answer(chance_of_success(shown / len(needed), extra_notes, assistant), shown / len(needed), extra_notes)


@inline
def _holds_any(corpus: Corpus, item: int, messages: Array) -> bool:
    held = corpus.items[item].evidence
    for place in range(held.start, held.end):
        for at in range(len(messages)):
            if corpus.evidence[place] == messages[at]:
                return True
    return False


class SimulatedConversations(CompiledPlay):
    width, info_size, kernel = len(COMMON_FEATURES), len(INFO), advance_simulation

    def __init__(self, simulation: AssistantState, library: ConversationLibrary) -> None:
        self.state, self._library = simulation, library

    @property
    def seeding(self) -> Array:
        return self.state.timeline.clock  # type: ignore[no-any-return]

    @property
    def clues(self) -> Array:
        return self.state.clues  # type: ignore[no-any-return]

    @property
    def text(self) -> str:
        clock = self.state.timeline.clock[0]
        talk, item = self._library.conversations[clock["talk"]], self.state.timeline.turns[clock["turn"]]
        question = item - self.state.corpus.talks[clock["talk"]]["questions"]["start"]
        return str((talk.questions[question] if question >= 0 else talk.messages[clock["arrived"] - 1]).text)

    def vocabulary(self) -> Vocabulary:
        return self._library.vocabulary

    def info(self, info: tuple[float, ...]) -> dict[str, float]:
        return dict(zip(INFO, info, strict=True))
