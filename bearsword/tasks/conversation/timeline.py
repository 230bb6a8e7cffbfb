"""What a seed decides: how users interleave, when each question comes, and which facts a summary loses."""

from typing import NamedTuple

import numpy as np

from bearsword.support.chance import STREAM, Purpose, below, restart, uniform
from bearsword.support.kernels import Array, Record, inline, kernel, record, whole
from bearsword.tasks.conversation.corpus import UNPLACED, Corpus

CLOCK = record(
    seed=np.int64,
    episodes=np.int64,  # How many have begun.
    played=np.int64,  # The run's turns before this one.
    batch=np.int64,  # Users are shuffled this many at a time, so that a longer run begins as a shorter one.
    summary_loss=np.float64,
    stream=STREAM,
    talk=np.int64,
    turn=np.int64,
    turns=np.int64,
    arrived=np.int64,  # This conversation's messages, with the incoming one.
    replied=np.int64,  # The same, with the replies to it.
    said=np.int64,  # Those of `arrived` that are not replies.
)
_NONE = -1


class Timeline(NamedTuple):
    clock: Array
    talks: Array
    """Shuffled by this seed. Each stands for its user's next conversation, so a user's keep their order."""
    visits: Array
    """For each user of this batch, how many conversations have begun."""
    turns: Array
    """This conversation's messages and questions, as items. A reply is not a turn."""
    positions: Array
    """Where among its messages each that is not a reply stands."""
    kept: Array
    """For each of its facts, whether a summary would keep it."""
    first_asked: Array
    next_asked: Array
    """With the last, a list of the questions that follow each count of messages."""


def new_timeline(corpus: Corpus, batch: int, summary_loss: float) -> Timeline:
    messages, facts, questions = (
        int((corpus.talks[part]["end"] - corpus.talks[part]["start"]).max())
        for part in ("messages", "facts", "questions")
    )
    clock = np.zeros(1, CLOCK)
    clock["batch"], clock["summary_loss"] = batch, summary_loss
    sizes = (len(corpus.talks), batch, messages + questions, messages, facts, messages + 1, questions)
    return Timeline(clock, *(np.zeros(size, np.int32) for size in sizes))


@kernel
def begin_talk(timeline: Timeline, corpus: Corpus) -> bool:
    """Return whether it is the first of a new batch of users."""
    clock = timeline.clock[0]
    place = clock.episodes % len(timeline.talks)
    user = whole(corpus.talks[place].user)
    if opens := user % clock.batch == 0 and place == corpus.users[user].talks.start:
        _shuffle(timeline, place, corpus.users[user : user + clock.batch][-1].talks.end - place)
    user = whole(corpus.talks[timeline.talks[place]].user)
    clock.talk = corpus.users[user].talks.start + timeline.visits[user % clock.batch]
    timeline.visits[user % clock.batch] += 1
    talk = corpus.talks[clock.talk]
    _place_questions(timeline, corpus, talk)
    restart(clock.stream, clock.seed, Purpose.AGENT.value, clock.episodes)
    for fact in range(talk.facts.end - talk.facts.start):
        timeline.kept[fact] = not talk.lossy or uniform(clock.stream) >= clock.summary_loss
    clock.played *= clock.episodes > 0
    clock.episodes += 1
    clock.turn = clock.said = clock.replied = 0
    _pass_replies(timeline, corpus)
    _enter_turn(timeline, corpus)
    return bool(opens)


@inline
def is_question(timeline: Timeline, corpus: Corpus) -> bool:
    clock = timeline.clock[0]
    return bool(timeline.turns[clock.turn] >= corpus.talks[clock.talk].questions.start)


@inline
def oldest_in_context(timeline: Timeline, context: int) -> int:
    """The position of the first message that the prompt still holds. A message's replies stay as long as it does."""
    said = timeline.clock[0].said
    return whole(timeline.positions[said - context]) if said > context else 0


@inline
def next_turn(timeline: Timeline, corpus: Corpus) -> bool:
    """Whether there is one."""
    clock = timeline.clock[0]
    clock.played += 1
    if clock.turn + 1 == clock.turns:
        return False
    clock.turn += 1
    _enter_turn(timeline, corpus)
    return True


@inline
def _enter_turn(timeline: Timeline, corpus: Corpus) -> None:
    clock = timeline.clock[0]
    clock.arrived = clock.replied
    if not is_question(timeline, corpus):
        timeline.positions[clock.said] = clock.arrived
        clock.said += 1
        clock.arrived = clock.replied = clock.arrived + 1
        _pass_replies(timeline, corpus)


@inline
def _pass_replies(timeline: Timeline, corpus: Corpus) -> None:
    clock = timeline.clock[0]
    messages = corpus.talks[clock.talk].messages
    while messages.start + clock.replied < messages.end and not corpus.items[messages.start + clock.replied].is_turn:
        clock.replied += 1


@inline
def _shuffle(timeline: Timeline, first: int, count: int) -> None:
    clock, talks = timeline.clock[0], timeline.talks
    restart(clock.stream, clock.seed, Purpose.ORDER.value, clock.episodes)
    for size in range(count):
        other = first + below(clock.stream, size + 1)
        talks[first + size], talks[other] = talks[other], first + size
    for user in range(len(timeline.visits)):
        timeline.visits[user] = 0


@inline
def _place_questions(timeline: Timeline, corpus: Corpus, talk: Record) -> None:
    clock, messages = timeline.clock[0], talk.messages.end - talk.messages.start
    restart(clock.stream, clock.seed, Purpose.EPISODE.value, clock.episodes)
    for count in range(messages + 1):
        timeline.first_asked[count] = _NONE
    for question in range(talk.questions.end - talk.questions.start - 1, -1, -1):
        item = corpus.items[talk.questions.start + question]
        count = max((item.last if item.after == UNPLACED else item.after) + 1 - talk.first, 0)
        if item.after == UNPLACED:
            count += below(clock.stream, messages + 1 - count)
        timeline.next_asked[question], timeline.first_asked[count] = timeline.first_asked[count], question
    clock.turns = 0
    for count in range(messages + 1):
        if count and corpus.items[talk.messages.start + count - 1].is_turn:
            timeline.turns[clock.turns] = talk.messages.start + count - 1
            clock.turns += 1
        question = timeline.first_asked[count]
        while question != _NONE:
            timeline.turns[clock.turns] = talk.questions.start + question
            clock.turns += 1
            question = timeline.next_asked[question]
