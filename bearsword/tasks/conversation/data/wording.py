"""The generator's sentences, from wording.yaml, as each voice would type them."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import Field

from bearsword.support.checked import CheckedKeys
from bearsword.support.yamlfile import read_yaml

Sentences = tuple[str, ...]

_LONG_WORD = re.compile(r"(?<![{\w])[a-z]{5,}")


class Topic(CheckedKeys):
    """One thing that can be known about a person. `{x}` is its value, and `{who}` somebody other than the user."""

    values: Sentences
    fact: str
    """As a summary would put it."""
    tell: Sentences
    change: Sentences
    other: str
    """Tells it of somebody else."""
    ask: Sentences
    ask_other: str
    clause: str
    """Asks for it inside a frame, such as "Remind me {a}."."""
    general: Sentences
    """Requests on the topic that need no memory."""


class Voice(CheckedKeys):
    openers: Sentences
    closers: Sentences
    replace: dict[str, str] = Field(default_factory=dict)
    case: Literal["kept", "lower"] = "kept"
    unended: str = ""
    """The marks that it leaves off the end of a sentence."""
    typos: bool = False

    def typed(self, sentence: str) -> str:
        for old, new in self.replace.items():
            sentence = sentence.replace(old, new)
        return (sentence.lower() if self.case == "lower" else sentence).rstrip(self.unended)

    def all_typed(self, sentences: Iterable[str]) -> Sentences:
        return tuple(_mistyped(each) if self.typos else each for each in map(self.typed, sentences))


class ChatWording(CheckedKeys):
    topics: tuple[Topic, ...]
    people: Sentences
    frames: Sentences
    pair_frames: Sentences
    trivia: Sentences
    """Clauses for the same frames that need no memory."""
    small_talk: Sentences
    voices: dict[str, Voice]


@cache
def wordings() -> tuple[tuple[Voice, ChatWording], ...]:
    plain = ChatWording.model_validate(read_yaml(Path(__file__).with_suffix(".yaml")).data)
    return tuple((voice, _in_voice(plain, voice)) for voice in plain.voices.values())


def _in_voice(plain: ChatWording, voice: Voice) -> ChatWording:
    lists = ("frames", "pair_frames", "trivia", "small_talk")
    typed = {name: voice.all_typed(getattr(plain, name)) for name in lists}
    typed["people"] = tuple(map(voice.typed, plain.people))
    return plain.model_copy(update={**typed, "topics": tuple(_topic_in_voice(each, voice) for each in plain.topics)})


def _topic_in_voice(topic: Topic, voice: Voice) -> Topic:
    """Values are never mistyped, so that an answer can be scored by its words."""
    lists = {name: voice.all_typed(getattr(topic, name)) for name in ("tell", "change", "ask", "general")}
    lines = {name: voice.all_typed([getattr(topic, name)])[0] for name in ("other", "ask_other", "clause")}
    values = tuple(value.lower() if voice.case == "lower" else value for value in topic.values)
    return topic.model_copy(update={**lists, **lines, "values": values})


def _mistyped(sentence: str) -> str:
    """Swaps two letters in about half of all sentences, always the same way.

    >>> _mistyped("the kettle broke"), _mistyped("the kettle died")
    ('the kettle borke', 'the kettle died')
    """
    words = list(_LONG_WORD.finditer(sentence))
    if len(sentence) % 2 or not words:
        return sentence
    at = words[len(sentence) // 2 % len(words) - 1].start() + 1
    return sentence[:at] + sentence[at + 1] + sentence[at] + sentence[at + 2 :]
