"""A user's messages, facts and questions as items: what each could save, and what each needs to see.

Evidence is counted in *units*. A message is the unit with its index in its user's history. Where notes are facts, a
fact that the data names is a unit too, below zero, so that another fact of the same message cannot stand in for it.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from bearsword.tasks.conversation.data import Conversation, Fact, Message, Question

NoteSource = Literal["messages", "facts"]
Units = tuple[tuple[int, int], ...]
"""Each unit with its earliest message, which the context must still hold for the unit to be in it."""


class TalkItem(NamedTuple):
    source: Message | Fact | Question
    holds: Units = ()
    is_note: bool = False
    """Whether a write could save it."""
    needs: Units = ()

    @property
    def is_turn(self) -> bool:
        return isinstance(self.source, Question) or (isinstance(self.source, Message) and not self.source.is_reply)


class TalkItems(NamedTuple):
    messages: list[TalkItem]
    facts: list[TalkItem]
    """In the order of their last evidence."""
    questions: list[TalkItem]


def items_of(history: Sequence[Conversation], notes: NoteSource | None) -> Iterator[TalkItems]:
    """For each of one user's conversations. `notes` is None for data without users, whose writes may save either."""
    facts, first, first_fact = [fact for talk in history for fact in talk.facts], 0, 0

    def needs(turn: Message | Question) -> Units:
        named = turn.facts if notes == "facts" else ()
        sources = {message for fact in named for message in facts[fact].evidence}
        plain = [(message, message) for message in turn.evidence if message not in sources]
        return (*plain, *((-1 - fact, facts[fact].evidence[0]) for fact in named))

    for talk in history:
        messages = [
            TalkItem(message, _units(index, *restated), notes != "facts", needs(message) if message.evidence else ())
            for index, (message, restated) in enumerate(_with_what_they_restate(talk.messages), first)
        ]
        saved = [
            TalkItem(fact, (*_units(*fact.evidence), (-1 - number, fact.evidence[0])), notes != "messages")
            for number, fact in sorted(enumerate(talk.facts, first_fact), key=lambda pair: pair[1].evidence[-1])
        ]
        summary = saved if saved or notes else messages
        yield TalkItems(messages, summary, [TalkItem(one, needs=needs(one)) for one in talk.questions])
        first, first_fact = first + len(talk.messages), first_fact + len(talk.facts)


def summary_of(talk: Conversation, notes: NoteSource | None) -> Sequence[Message | Fact]:
    """The sources of its `facts` items. Where the data has neither facts nor users, a summary saves the messages."""
    return sorted(talk.facts, key=lambda fact: fact.evidence[-1]) if talk.facts or notes else talk.messages


def logged_reply(talk: Conversation, position: int) -> str:
    """The data's reply to the message at this position."""
    return "\n".join(reply.text for reply in takewhile(lambda one: one.is_reply, talk.messages[position + 1 :]))


def _units(*messages: int) -> Units:
    return tuple(zip(messages, messages, strict=True))


def _with_what_they_restate(messages: Sequence[Message]) -> Iterator[tuple[Message, tuple[int, ...]]]:
    """A reply that gives its turn's answer tells a later reader as much as that turn's evidence would."""
    turn = None
    for message in messages:
        turn = turn if message.is_reply else message
        yield (
            message,
            turn.evidence if message.is_reply and turn and turn.answer and turn.answer in message.text else (),
        )
