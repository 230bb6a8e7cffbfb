"""What a seed decides: the order of the conversations, when each question comes, and which facts a summary loses."""

from typing import NamedTuple

import numpy as np

from bearsword.support.chance import STREAM, Purpose, below, restart, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record
from bearsword.tasks.conversation.corpus import UNPLACED, Corpus

CLOCK = record(
    seed=np.int64,
    episodes=np.int64,  # How many have begun.
    batch=np.int64,  # Conversations are shuffled this many at a time, so that a longer run begins as a shorter one.
    summary_loss=np.float64,
    stream=STREAM,
    talk=np.int64,
    turn=np.int64,
    turns=np.int64,
    arrived=np.int64,  # Messages, with the incoming one.
)
_NONE = -1


class Timeline(NamedTuple):
    clock: Array
    talks: Array
    """In the order of this seed."""
    turns: Array
    """This conversation's messages and questions, as items."""
    kept: Array
    """For each of its facts, whether a summary would keep it."""
    first_asked: Array
    next_asked: Array
    """With the last, a list for each message of the questions that follow it."""


def new_timeline(corpus: Corpus, batch: int, summary_loss: float) -> Timeline:
    messages, facts, questions = (
        int((corpus.talks[part]["end"] - corpus.talks[part]["start"]).max())
        for part in ("messages", "facts", "questions")
    )
    clock = np.zeros(1, CLOCK)
    clock["batch"], clock["summary_loss"] = batch, summary_loss
    sizes = (len(corpus.talks), messages + questions, facts, messages, questions)
    return Timeline(clock, *(np.zeros(size, np.int32) for size in sizes))


@kernel
def begin_talk(timeline: Timeline, corpus: Corpus) -> None:
    clock = timeline.clock[0]
    place = clock.episodes % len(timeline.talks)
    if place % clock.batch == 0:
        _shuffle(timeline, place, min(clock.batch, len(timeline.talks) - place))
    clock.talk = timeline.talks[place]
    talk = corpus.talks[clock.talk]
    _place_questions(timeline, corpus, talk)
    restart(clock.stream, clock.seed, Purpose.AGENT.value, clock.episodes)
    for fact in range(talk.facts.end - talk.facts.start):
        timeline.kept[fact] = not talk.lossy or uniform(clock.stream) >= clock.summary_loss
    clock.episodes += 1
    clock.turn, clock.arrived = 0, 1


@inline
def is_question(timeline: Timeline, corpus: Corpus) -> bool:
    clock = timeline.clock[0]
    return bool(timeline.turns[clock.turn] >= corpus.talks[clock.talk].questions.start)


@inline
def next_turn(timeline: Timeline, corpus: Corpus) -> bool:
    """Whether there is one."""
    clock = timeline.clock[0]
    if clock.turn + 1 == clock.turns:
        return False
    clock.turn += 1
    clock.arrived += not is_question(timeline, corpus)
    return True


@inline
def _shuffle(timeline: Timeline, first: int, count: int) -> None:
    clock, talks = timeline.clock[0], timeline.talks
    restart(clock.stream, clock.seed, Purpose.ORDER.value, clock.episodes)
    for size in range(count):
        other = first + below(clock.stream, size + 1)
        talks[first + size], talks[other] = talks[other], first + size


@inline
def _place_questions(timeline: Timeline, corpus: Corpus, talk: Record) -> None:
    clock, messages = timeline.clock[0], talk.messages.end - talk.messages.start
    restart(clock.stream, clock.seed, Purpose.EPISODE.value, clock.episodes)
    for message in range(messages):
        timeline.first_asked[message] = _NONE
    for question in range(talk.questions.end - talk.questions.start - 1, -1, -1):
        item = corpus.items[talk.questions.start + question]
        earliest = corpus.evidence[item.evidence.end - 1]
        after = earliest + below(clock.stream, messages - earliest) if item.after == UNPLACED else item.after
        timeline.next_asked[question], timeline.first_asked[after] = timeline.first_asked[after], question
    clock.turns = 0
    for message in range(messages):
        timeline.turns[clock.turns] = talk.messages.start + message
        clock.turns += 1
        question = timeline.first_asked[message]
        while question != _NONE:
            timeline.turns[clock.turns] = talk.questions.start + question
            clock.turns += 1
            question = timeline.next_asked[question]
