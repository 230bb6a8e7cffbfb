"""What an outbox keeps: the turns that it has seen, without their text, and the text that the store still lacks."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from bearsword.integrations.notes import DatedNote, with_question


class Party(NamedTuple):
    """Whose conversation a call is about. The keys are salted hashes."""

    user: str
    name: str
    """The Scheduler's for the conversation."""
    user_key: bytes
    conversation: bytes
    thread: bytes | None
    """That of the conversation's name alone, which the members of a shared thread have in common."""


@dataclass(slots=True)
class SeenTurn:
    number: int
    user_key: bytes
    conversation: bytes
    thread: bytes | None
    time: float
    digest: bytes
    """Of the prompt, up to the user's latest message."""
    length: int
    """The count of the user's messages in that."""
    summaries: bytes
    """A digest of what compactions have left in it."""
    marks: bytes
    """A digest of the reply that came before it, and then one of each of its messages."""
    decision: str | None = None
    reads: int | None = None
    """None until it has been decided."""
    write: int = 0
    saved: bool = False
    """Whether its messages were put in the outbox."""
    replied: bool = False
    ended: bool = False
    tainted: bool = False
    """Whether its prompt held something that has been forgotten, which a reply might repeat."""
    depth: int | None = 0
    """Its decision's."""
    pairs: bytes | None = None
    """Hashes of its notes' word pairs, kept until its reply has been measured by them."""
    side: str | None = None
    """Its decision's."""


class Stage(IntEnum):
    WAITING = 0
    """A message whose write is delayed. Every later stage is due."""
    TO_SUMMARISE = 1
    TO_ADD = 2
    """A note, as the store is to have it."""
    TO_FORGET = 3
    """An order to empty the user's part of the store."""


@dataclass(slots=True)
class Item:
    user_key: bytes
    conversation: bytes
    stage: int
    time: float
    turn: int
    user: str
    text: str = ""
    speaker: str | None = None
    question: str = ""
    """The assistant's, which this message may answer."""
    is_reply: bool = False
    appended: bool = False
    """Whether it is already a note, and waits only to be part of a summary."""
    attempts: int = 0
    """How often the store has been given it. After one, the store may have it.

    With a server, a message starts at 1 until its turn has heard of the commit. A turn that does not hear writes the
    message straight to the store.
    """
    number: int = 0

    def notes(self) -> list[DatedNote]:
        """What it becomes when it is saved word for word."""
        if self.is_reply or self.appended:
            return []
        return DatedNote(with_question(self.text, self.question), self.time, self.speaker or "user").pieces()
