"""What a write saves, and when one is made that nobody asked for.

With users, every write saves all that is pending, so policies differ in when they write and not in what they keep.
"""

import numpy as np

from bearsword.bandits.arms import Write
from bearsword.support.kernels import Record, inline, record
from bearsword.tasks.conversation.corpus import Corpus
from bearsword.tasks.conversation.index import NoteIndex, add_note
from bearsword.tasks.conversation.timeline import Timeline, is_question, oldest_in_context

WRITER = record(
    has_users=np.bool_,
    saves_facts=np.bool_,  # With users: whether a write saves facts, and not messages.
    never_drops=np.bool_,
    covered=np.int64,  # This conversation's messages up to here are no longer pending.
    next_fact=np.int64,
)


@inline
def is_due(writer: Record, corpus: Corpus, timeline: Timeline, context: int) -> bool:
    """Whether something pending would be lost after this turn, as the conversation ends or its context is full."""
    if not writer.never_drops:
        return False
    clock = timeline.clock[0]
    if clock.turn + 1 < clock.turns:
        return bool(clock.said >= context and timeline.positions[clock.said - context] >= writer.covered)
    facts = corpus.talks[clock.talk].facts
    return bool(writer.covered < clock.replied or (writer.saves_facts and facts.start + writer.next_fact < facts.end))


@inline
def save(
    writer: Record, write: int, notes: NoteIndex, store: Record, corpus: Corpus, timeline: Timeline, context: int
) -> None:
    clock, oldest = timeline.clock[0], oldest_in_context(timeline, context)
    talk = corpus.talks[clock.talk]
    if write == Write.APPEND and not writer.has_users:
        if not is_question(timeline, corpus):
            add_note(notes, store, corpus, timeline.turns[clock.turn])
        return
    if writer.has_users and not writer.saves_facts:
        for message in range(max(writer.covered, oldest), clock.replied):
            add_note(notes, store, corpus, talk.messages.start + message)
    else:
        while talk.facts.start + writer.next_fact < talk.facts.end:
            fact = corpus.items[talk.facts.start + writer.next_fact]
            if fact.last >= talk.first + clock.replied:
                break
            if writer.has_users:
                is_saved = max(fact.last - talk.first, 0) >= oldest
            else:
                is_saved = corpus.evidence[fact.holds.start].message >= oldest and timeline.kept[writer.next_fact] != 0
            if is_saved:
                add_note(notes, store, corpus, talk.facts.start + writer.next_fact)
            writer.next_fact += 1
    writer.covered = clock.replied
