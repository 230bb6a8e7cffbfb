"""A conversation, whatever its source. `evidence` and `after` are indices into its messages."""

import hashlib
import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Message:
    """A turn that needs no memory, even if it ends in a question mark."""

    id: str
    speaker: str
    text: str
    time: str | None = None
    """When it was said, as the data words it. A prompt should show it: "yesterday" means nothing without it."""


@dataclass(frozen=True)
class Fact:
    """What a summary would take from some messages."""

    text: str
    evidence: tuple[int, ...]
    """Ascending, and never empty."""
    time: str | None = None


@dataclass(frozen=True)
class Question:
    """A turn that needs memory, even if it is a statement or a command."""

    text: str
    answer: str
    evidence: tuple[int, ...]
    """Ascending, and never empty."""
    after: int | None = None
    """The message that it directly follows, never one before its evidence. None leaves the time to the task."""
    choices: tuple[str, ...] = ()
    """None at all, or at least two, of which `answer` is one."""


@dataclass(frozen=True)
class Conversation:
    """Messages in order, with the facts and the questions that rest on them."""

    id: str
    messages: tuple[Message, ...]
    facts: tuple[Fact, ...]
    questions: tuple[Question, ...]


def content_digest(value: object) -> str:
    """A hash of records, text, numbers and lists of them, the same in every process."""
    return hashlib.sha256(json.dumps(value, default=vars).encode()).hexdigest()[:16]
