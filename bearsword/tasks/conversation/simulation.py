"""One turn of the simulated assistant: search, reply, write, pay. It knows what its prompt would show, and no more.

All that a turn calls with the state is inlined, since a call would copy some 250 words that describe its arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from bearsword.bandits.arms import DEPTHS, FORCED, Write
from bearsword.bandits.candidates import MAX_CANDIDATES, Candidate, Offer, Use, from_records
from bearsword.bandits.features import MEMORY_FEATURES
from bearsword.bandits.informed import MAX_RECALLED, MAX_WORDS, Vocabulary
from bearsword.scheduling.memory_state import MEMORY, begin_memory, count_turn, observe_memory
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.scheduling.play import RESET, SEARCH, CompiledPlay, Result
from bearsword.scheduling.prices import PRICES, charge
from bearsword.support.chance import STREAM, Purpose, restart, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.conversation.caching import PROMPT_CACHE, billed_tokens, empty_cache
from bearsword.tasks.conversation.corpus import MESSAGE_DAYS, Corpus
from bearsword.tasks.conversation.index import NoteIndex, clear, search, store_score
from bearsword.tasks.conversation.items import logged_reply
from bearsword.tasks.conversation.library import ConversationLibrary
from bearsword.tasks.conversation.replies import Pairs, logged_use
from bearsword.tasks.conversation.timeline import Timeline, begin_talk, is_question, next_turn, oldest_in_context
from bearsword.tasks.conversation.writing import WRITER, is_due, save

INFO = ("question", "success", "evidence", "extra_notes", "memory_cost", "memory_tokens")
USERS_INFO = ("write_calls", "user", "filler", "implicit", "implicit_evidence", "repeated_evidence", "repeated_other")
TRAITS = ("with_evidence", "without_evidence", "note_harm")
REPLY_TRAITS = ("repeat_evidence", "repeat_other")

ASSISTANT = record(
    memory=MEMORY,
    prices=PRICES,
    writer=WRITER,
    cache=PROMPT_CACHE,
    token_cost=np.float64,
    reward_rate=np.float64,
    **dict.fromkeys((*TRAITS, *REPLY_TRAITS), np.float64),
    told=np.bool_,  # Whether it skips the steps that the turn cannot use.
    writes_replies=np.bool_,
    stream=STREAM,
    store=np.int64,  # That of this conversation's user.
    last_item=np.int64,  # This and the next are of the turn just taken.
    shown_count=np.int64,
)
SHOWN_NOTE = record(item=np.int32, is_evidence=np.bool_, repeated=np.bool_)
_FIRST_TEXT_FEATURE = len(MEMORY_FEATURES)


class AssistantState(NamedTuple):
    assistant: Array
    corpus: Corpus
    timeline: Timeline
    notes: NoteIndex
    written: Array
    """The run's turn on which each note was."""
    shown: Array
    """The notes in the last turn's prompt, best first."""
    clues: Array
    pairs: Pairs


class Answer(NamedTuple):
    success: float = 0.0
    evidence: float = 0.0
    """The share of the turn's evidence that was in the prompt."""
    extra_notes: int = 0
    """Notes in the prompt that hold none of it."""
    repeated_evidence: int = 0
    """With the next, how many of the prompt's notes the reply repeated."""
    repeated_other: int = 0


@inline
def chance_of_success(evidence: float, extra_notes: int, traits: Record) -> float:
    gain = (traits.with_evidence - traits.without_evidence) * evidence * (1.0 - traits.note_harm) ** extra_notes
    return float(traits.without_evidence + gain)


@inline
def chance_of_repeat(is_evidence: bool, implicit: bool, traits: Record) -> float:
    """A preference is obeyed without being quoted, so its note is repeated no more than any other."""
    return float(traits.repeat_evidence if is_evidence and not implicit else traits.repeat_other)


@inline
def advance_simulation(simulation: AssistantState, arm: int, observation: Array) -> Result:
    if arm < 0:
        if arm == RESET:
            _begin(simulation, observation)
        else:
            _find_candidates(simulation)
        return 0.0, False, False, 0, 0, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    assistants, corpus, timeline, notes, written, shown, clues, _ = simulation
    assistant, clock = assistants[0], timeline.clock[0]
    item, store = corpus.items[timeline.turns[clock.turn]], notes.stores[assistant.store]
    reads, write = FORCED[arm, 0], FORCED[arm, 1]
    if assistant.told:
        reads *= item.needs.end > item.needs.start
        write = 0 if write == Write.APPEND and is_question(timeline, corpus) else write
    found, clue, offered, count, tokens = notes.rankings[0], clues[0], 0, 0, 0
    if reads and clue.offer == Offer.TOP:
        offered = search(notes, store, corpus, corpus.texts[item.said], found[: DEPTHS[reads]])
    elif reads:
        offered = store.notes if clue.offer == Offer.ALL else clue.candidate_count
    for place in range(offered):
        if clue.offer != Offer.CANDIDATES or clue.candidates[place].shown:
            note = store.first + place if clue.offer == Offer.ALL else found[place].note
            shown[count]["item"] = notes.items[note]
            tokens += corpus.texts[corpus.items[notes.items[note]].note].tokens
            if count < MAX_RECALLED:
                clue.recalled[count] = clock.played - written[note]
            count += 1
    clue.recalled_count, assistant.shown_count = min(count, MAX_RECALLED), count
    answer = _answer(simulation, item, shown[:count])
    if reads and clue.offer == Offer.CANDIDATES and assistant.writer.has_users:
        _measure_use(simulation)
    made = take_write(simulation, write)
    return finish_turn(simulation, min(reads, 1), write, made, store.notes, tokens, answer, observation)


@inline
def _find_candidates(simulation: AssistantState) -> None:
    corpus, timeline, notes, clues = simulation.corpus, simulation.timeline, simulation.notes, simulation.clues[0]
    store, found = notes.stores[simulation.assistant[0].store], notes.rankings[0, :MAX_CANDIDATES]
    query, now = corpus.texts[corpus.items[timeline.turns[timeline.clock[0].turn]].said], today(simulation)
    clues.candidate_count = search(notes, store, corpus, query, found)
    for rank in range(clues.candidate_count):
        candidate, item = clues.candidates[rank], corpus.items[notes.items[found[rank].note]]
        candidate.score, candidate.age = store_score(store, found[rank].score), max(now - item.day, 0.0)
        candidate.tokens, candidate.use = corpus.texts[item.note].tokens, Use.UNKNOWN.value
        candidate.shown = candidate.picked = candidate.decoy = False


@inline
def _measure_use(simulation: AssistantState) -> None:
    clue, clock, place = simulation.clues[0], simulation.timeline.clock[0], 0
    first = simulation.corpus.talks[clock.talk].messages.start
    for rank in range(clue.candidate_count):
        if clue.candidates[rank].shown:
            note, place = simulation.shown[place], place + 1
            if simulation.assistant[0].writes_replies:
                clue.candidates[rank].use = Use.USED.value if note.repeated else Use.UNUSED.value
            elif note["item"] < first:  # All the pairs of a note from this conversation have been said.
                clue.candidates[rank].use = logged_use(
                    simulation.pairs, note["item"], simulation.timeline.turns[clock.turn]
                )


@inline
def today(simulation: AssistantState) -> float:
    clock = simulation.timeline.clock[0]
    return float(simulation.corpus.talks[clock.talk].day + (clock.arrived - 1) * MESSAGE_DAYS)


@inline
def take_write(simulation: AssistantState, write: int) -> int:
    """Return the write that was made. One that nobody asked for is a summary, as in a ScheduledMemory."""
    assistant, corpus, timeline = simulation.assistant[0], simulation.corpus, simulation.timeline
    store, context = simulation.notes.stores[assistant.store], assistant.memory.context
    before = store.notes
    made = Write.SUMMARY.value if write == Write.NONE and is_due(assistant.writer, corpus, timeline, context) else write
    if made != Write.NONE:
        save(assistant.writer, made, simulation.notes, store, corpus, timeline, context)
    for note in range(before, store.notes):
        simulation.written[store.first + note] = timeline.clock[0].played
    return made


@inline
def finish_turn(
    simulation: AssistantState,
    reads: int,
    write: int,
    made: int,
    notes: int,
    tokens: int,
    answer: Answer,
    observation: Array,
) -> Result:
    """Charge for the turn, on which `write` was asked for and `made` was made, and bring the next."""
    assistant, corpus, timeline, clues = (
        simulation.assistant[0],
        simulation.corpus,
        simulation.timeline,
        simulation.clues[0],
    )
    clock, writes, calls = timeline.clock[0], 1 * (write != Write.NONE), 1 * (made != Write.NONE)
    assistant.last_item = timeline.turns[clock.turn]
    item, talk = corpus.items[assistant.last_item], corpus.talks[clock.talk]
    has_all, clues.offer = reads > 0 and clues.offer == Offer.ALL, Offer.TOP.value
    tokens = billed_tokens(assistant.cache, tokens, has_all, corpus, timeline, assistant.memory.context)
    clues.surcharge = assistant.token_cost * tokens / 1000 + charge(assistant.prices, 0, calls - writes, True)
    cost = charge(assistant.prices, reads, writes, write == Write.SUMMARY) + clues.surcharge
    restart(assistant.stream, clock.seed, Purpose.FEEDBACK.value, clock.played)
    clues.unrewarded = uniform(assistant.stream) >= assistant.reward_rate
    # A question does not stay in the context.
    count_turn(assistant.memory, reads, calls, notes, 1 - is_question(timeline, corpus))
    goes_on = next_turn(timeline, corpus)
    _observe(simulation, observation)
    scored = item.needs.end > item.needs.start
    info = 1.0 * scored, answer.success, answer.evidence, 1.0 * answer.extra_notes, cost, 1.0 * tokens
    implicit = 1.0 * (scored and item.implicit)
    of_users = 1.0 * calls, 1.0 * talk.user, 1.0 * talk.filler, implicit, implicit * answer.evidence
    repeats = 1.0 * answer.repeated_evidence, 1.0 * answer.repeated_other
    return answer.success - cost, not goes_on, False, reads, writes, (*info, *of_users, *repeats)


@kernel
def _begin(simulation: AssistantState, observation: Array) -> None:
    assistant, corpus, timeline, notes = (
        simulation.assistant[0],
        simulation.corpus,
        simulation.timeline,
        simulation.notes,
    )
    opens, stores = begin_talk(timeline, corpus), len(notes.stores)
    user = corpus.talks[timeline.clock[0].talk].user
    assistant.store = user % stores
    if opens or not assistant.writer.has_users:
        clear(notes, corpus, corpus.users[user - assistant.store :][:stores])
    begin_memory(assistant.memory, notes.stores[assistant.store].notes)
    assistant.writer.covered = assistant.writer.next_fact = 0
    empty_cache(assistant.cache)
    _observe(simulation, observation)


@inline
def _observe(simulation: AssistantState, observation: Array) -> None:
    corpus, timeline = simulation.corpus, simulation.timeline
    observe_memory(simulation.assistant[0].memory, observation)
    item, clues = corpus.items[timeline.turns[timeline.clock[0].turn]], simulation.clues[0]
    features, words = corpus.features[item.shown], corpus.words[item.shown]
    clues.has_words, clues.word_count, clues.tokens, clues.searches = True, words.count, item.tokens, True
    for place in range(MAX_WORDS):
        clues.words[place] = words.codes[place]
    for feature in range(len(features)):
        observation[np.uint64(_FIRST_TEXT_FEATURE + feature)] = features[feature]


@inline
def _answer(simulation: AssistantState, turn: Record, shown: Array) -> Answer:
    assistant, corpus, clock = simulation.assistant[0], simulation.corpus, simulation.timeline.clock[0]
    needed, extra_notes, repeated_evidence, repeated_other = corpus.evidence[turn.needs.start : turn.needs.end], 0, 0, 0
    restart(assistant.stream, clock.seed, Purpose.REPLIES.value, clock.played)
    for note in shown:
        note.is_evidence = len(needed) > 0 and _holds_any(corpus, note["item"], needed)
        chance = chance_of_repeat(note.is_evidence, turn.implicit, assistant)
        note.repeated = assistant.writes_replies and uniform(assistant.stream) < chance
        extra_notes += not note.is_evidence
        repeated_evidence += note.repeated and note.is_evidence
        repeated_other += note.repeated and not note.is_evidence
    if not len(needed):
        return Answer(0.0, 0.0, 0, repeated_evidence, repeated_other)
    oldest = corpus.talks[clock.talk].first + oldest_in_context(simulation.timeline, assistant.memory.context)
    seen = total = 0.0
    for at in range(len(needed)):
        is_seen = needed[at].message >= oldest
        for note in shown:
            is_seen |= _holds_any(corpus, note["item"], needed[at : at + 1])
        seen, total = seen + is_seen * needed[at].weight, total + needed[at].weight
    success = chance_of_success(seen / total, extra_notes, assistant)
    return Answer(success, seen / total, extra_notes, repeated_evidence, repeated_other)


@inline
def _holds_any(corpus: Corpus, item: int, needed: Array) -> bool:
    held = corpus.items[item].holds
    for place in range(held.start, held.end):
        for at in range(len(needed)):
            if corpus.evidence[place].unit == needed[at].unit:
                return True
    return False


class SimulatedConversations(CompiledPlay):
    width, info_size, kernel = len(COMMON_FEATURES), len(INFO + USERS_INFO), advance_simulation
    searches = True

    def __init__(self, simulation: AssistantState, library: ConversationLibrary, reward_delay: int = 0) -> None:
        self.state, self._library, self.reward_delay = simulation, library, reward_delay
        self.withholds_rewards = bool(simulation.assistant["reward_rate"][0] < 1)
        self.has_replies = bool(library.notes)

    @property
    def seeding(self) -> Array:
        return self.state.timeline.clock  # type: ignore[no-any-return]

    @property
    def clues(self) -> Array:
        return self.state.clues  # type: ignore[no-any-return]

    @property
    def text(self) -> str:
        timeline = self.state.timeline
        return self._library.text_of(int(timeline.turns[timeline.clock["turn"][0]]))

    @property
    def reply(self) -> str:
        """To the turn just taken. The simulated assistant's own holds nothing but the notes that it repeats."""
        assistant = self.state.assistant[0]
        if not assistant["writes_replies"]:
            return logged_reply(*self._library.place_of(int(assistant["last_item"])))
        shown = self.state.shown[: assistant["shown_count"]]
        return "\n".join(map(self._library.text_of, shown["item"][shown["repeated"]].tolist()))

    def candidates(self) -> list[Candidate]:
        self.advance(SEARCH, np.empty(0, np.float32))
        notes, count = self.state.notes, self.clues["candidate_count"][0]
        items = notes.items[notes.rankings["note"][0, :count]].tolist()
        return from_records(self.clues["candidates"][0, :count], map(self._library.text_of, items))

    def vocabulary(self) -> Vocabulary:
        return self._library.vocabulary

    def info(self, info: tuple[float, ...]) -> dict[str, Any]:
        return dict(zip(INFO + USERS_INFO * bool(self._library.notes), info, strict=False), text=self.text)
