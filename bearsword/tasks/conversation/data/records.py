"""A conversation, whatever its source.

`evidence` and `after` are indices into its messages. Where it has a `user`, they count on through all of that user's
conversations, from the first message of the first, and `facts` counts through that user's facts in the same way.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any

IMPLICIT_PREFERENCE = "implicit preference"
"""The category of a turn whose reply should obey something that the turn does not mention."""

USER, ASSISTANT, NOBODY = "user", "assistant", "nobody"
_SPEAKERS = {
    USER: "user human customer client prompter visitor guest you me end_user inbound incoming humanmessage",
    ASSISTANT: "assistant ai bot gpt model agent chatbot chatgpt claude bard bing outbound outgoing aimessage",
    NOBODY: "system developer tool function observation function_call tool_call tool_result ipython reasoning",
}
_ROLES = {speaker: role for role, speakers in _SPEAKERS.items() for speaker in speakers.split()}
_OF_USERS = {"of_users": True}


@dataclass(frozen=True)
class Message:
    """Something that was said. Unless it has evidence it needs no memory, even if it ends in a question mark."""

    id: str
    speaker: str
    text: str
    time: str | None = None
    """When it was said, as the data words it. A prompt should show it: "yesterday" means nothing without it."""
    is_reply: bool = field(default=False, metadata=_OF_USERS)
    """Whether it is the assistant's, and so part of the turn before it. This and the rest need a `user`."""
    evidence: tuple[int, ...] = field(default=(), metadata=_OF_USERS)
    """The earlier messages that a good reply rests on, ascending."""
    facts: tuple[int, ...] = field(default=(), metadata=_OF_USERS)
    """Which facts of those messages it rests on, where the data says."""
    answer: str = field(default="", metadata=_OF_USERS)
    category: str = field(default="", metadata=_OF_USERS)


@dataclass(frozen=True)
class Fact:
    """What a summary would take from some messages."""

    text: str
    evidence: tuple[int, ...]
    """Ascending, and never empty."""
    time: str | None = None


@dataclass(frozen=True)
class Question:
    """A turn that needs memory and is never saved, even if it is a statement or a command."""

    text: str
    answer: str
    evidence: tuple[int, ...]
    """Ascending, and never empty."""
    after: int | None = None
    """The message that it directly follows, never one before its evidence. None leaves the time to the task."""
    choices: tuple[str, ...] = ()
    """None at all, or at least two, of which `answer` is one."""
    facts: tuple[int, ...] = field(default=(), metadata=_OF_USERS)
    category: str = field(default="", metadata=_OF_USERS)


@dataclass(frozen=True)
class Conversation:
    """Messages in order, with the facts and the questions that rest on them."""

    id: str
    messages: tuple[Message, ...]
    facts: tuple[Fact, ...]
    questions: tuple[Question, ...]
    user: str = field(default="", metadata=_OF_USERS)
    """In one data set, every conversation has one or none does."""
    filler: bool = field(default=False, metadata=_OF_USERS)
    """Whether it is only there to lengthen its user's history."""

    @property
    def turns(self) -> list[Message | Question]:
        return [*(message for message in self.messages if not message.is_reply), *self.questions]

    @property
    def scored_turns(self) -> int:
        return sum(bool(turn.evidence) for turn in self.turns)


def role_of(speaker: str) -> str | None:
    """`NOBODY` for the system and for tools, and None for a speaker that we do not know."""
    return _ROLES.get(speaker.strip().casefold())


def histories(conversations: Iterable[Conversation]) -> list[list[Conversation]]:
    """Each user's conversations, in order. One with no user stands alone."""
    grouped: dict[str | int, list[Conversation]] = {}
    for number, conversation in enumerate(conversations):
        grouped.setdefault(conversation.user or number, []).append(conversation)
    return list(grouped.values())


def content_digest(value: object) -> str:
    """A hash of records, text, numbers and lists of them, the same in every process."""
    return hashlib.sha256(json.dumps(value, default=_content).encode()).hexdigest()[:16]


def _content(record: Any) -> dict[str, Any]:
    """Published results name the digests of data without users, so the fields for users count only when set."""
    values = vars(record)
    return {each.name: values[each.name] for each in fields(record) if values[each.name] or not each.metadata}
