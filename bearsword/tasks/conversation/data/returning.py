"""Made-up users who come back, days or weeks apart, for short conversations with an assistant.

A request needs memory if the user, or the assistant, once said the thing that it rests on. The same request is also
made by users who never did, so its words alone cannot tell.
"""

from bisect import bisect
from datetime import date, timedelta
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NamedTuple

from bearsword.support.checked import CheckedKeys
from bearsword.support.yamlfile import read_yaml
from bearsword.tasks.conversation.data.draws import Draws
from bearsword.tasks.conversation.data.records import IMPLICIT_PREFERENCE, Conversation, Fact, Message
from bearsword.tasks.conversation.data.wording import Sentences

LEAST_TURNS, MOST_TURNS = 3, 15
NEVER_RETURN = 0.3
MOST_CONVERSATIONS = 24
MOST_DAYS_AWAY = 21
SHARES = {"tell": 26, "change": 6, "rely": 22, "presume": 10, "consult": 18, "chat": 18}
"""Of every hundred turns. One that cannot be taken, such as relying on a fact when none is known, is another kind."""
SENTENCES = Path(__file__).with_suffix(".yaml")

_FIRST_DAY = date(2026, 1, 5)
_BOUNDS = tuple(total / sum(SHARES.values()) for total in accumulate(SHARES.values()))


class LastingTopic(CheckedKeys):
    """One thing that can be known of each subject. `{s}` is the subject, and `{x}` the value."""

    kind: Literal["stated", "preference", "advice"] = "stated"
    subjects: Sentences = ("",)
    values: Sentences
    obeyed: Sentences = ()
    """For each value of a preference, what a reply offers in its light, as `{x}`."""
    fact: str
    tell: Sentences
    """For advice these ask for it, and the assistant says `advice`."""
    advice: str = ""
    change: Sentences
    need: Sentences
    reply: str
    general: Sentences
    """Requests on the topic that never need memory."""


class LanguageWording(CheckedKeys):
    weight: int
    openers: Sentences
    closers: Sentences
    small_talk: Sentences
    acknowledgements: Sentences
    help: Sentences
    """Replies to requests that rest on nothing."""
    topics: tuple[LastingTopic, ...]


class _Told(NamedTuple):
    value: int
    message: int
    fact: int
    changed: bool


@cache
def languages() -> dict[str, LanguageWording]:
    return {name: LanguageWording.model_validate(keys) for name, keys in read_yaml(SENTENCES).data.items()}


def generate_user(seed: int, number: int, *, particular: bool = False) -> list[Conversation]:
    """The same conversations for the same two numbers, in every version of Python.

    With `particular`, each value has a reference after it, so that no two users tell the same fact.
    """
    draws, name = Draws(f"user {seed}/{number}"), f"user-{seed}-{number}"
    user, day = _User(draws, name * particular), _FIRST_DAY
    count = 1 if draws.uniform() < NEVER_RETURN else 2 + draws.below(MOST_CONVERSATIONS - 1)
    conversations = []
    for visit in range(1, count + 1):
        day += timedelta(1 + draws.below(MOST_DAYS_AWAY))
        messages, facts = user.converse(day.isoformat())
        conversations.append(Conversation(f"{name}-{visit}", messages, facts, (), name))
    return conversations


class _User:
    """Each method that `SHARES` names takes exactly one turn."""

    def __init__(self, draws: Draws, salt: str) -> None:
        self.draws, self.salt, self.day = draws, salt, ""
        self.language = draws.pick([each for each in languages().values() for _ in range(each.weight)])
        self.topics = self.language.topics
        self.messages: list[Message] = []
        self.facts: list[Fact] = []
        self.known: dict[tuple[int, str], _Told] = {}
        self.untold = [(number, subject) for number, topic in enumerate(self.topics) for subject in topic.subjects]
        self.unraised: list[tuple[int, str]] = []
        """What earlier conversations have told, and this one has not touched."""

    def converse(self, day: str) -> tuple[tuple[Message, ...], tuple[Fact, ...]]:
        self.day, self.unraised, messages, facts = day, list(self.known), len(self.messages), len(self.facts)
        moves = [getattr(self, name) for name in SHARES]
        for _ in range(LEAST_TURNS + self.draws.below(MOST_TURNS - LEAST_TURNS + 1)):
            moves[bisect(_BOUNDS, self.draws.uniform())]()
        return tuple(self.messages[messages:]), tuple(self.facts[facts:])

    def tell(self) -> None:
        if not self.untold:
            return self.chat()
        key = self.draws.take(self.untold)
        self._state(key, self.topics[key[0]].tell, self.draws.below(len(self.topics[key[0]].values)))

    def change(self) -> None:
        if not self.unraised:
            return self.tell()
        key = self.draws.take(self.unraised)
        topic = self.topics[key[0]]
        other = (self.known[key].value + 1 + self.draws.below(len(topic.values) - 1)) % len(topic.values)
        self._state(key, topic.change, other)

    def rely(self) -> None:
        if not self.unraised:
            return self.presume()
        key = self.draws.take(self.unraised)
        topic, known = self.topics[key[0]], self.known[key]
        category = "changed" if known.changed else topic.kind
        self._exchange(
            self.draws.pick(topic.need).format(s=key[1]),
            topic.reply.format(
                s=key[1], x=topic.obeyed[known.value] if topic.obeyed else self._value(key, known.value)
            ),
            evidence=(known.message,),
            facts=(known.fact,),
            answer=topic.values[known.value],
            category=IMPLICIT_PREFERENCE if topic.kind == "preference" else category,
        )

    def presume(self) -> None:
        """A request that would rest on a fact, had it been told."""
        if not self.untold:
            return self.consult()
        topic, subject = self.draws.pick(self.untold)
        self._exchange(self.draws.pick(self.topics[topic].need).format(s=subject), self.draws.pick(self.language.help))

    def consult(self) -> None:
        topic = self.draws.pick(self.topics)
        request = self.draws.pick(topic.general).format(s=self.draws.pick(topic.subjects))
        self._exchange(request, self.draws.pick(self.language.help))

    def chat(self) -> None:
        self._exchange(self.draws.pick(self.language.small_talk), self.draws.pick(self.language.acknowledgements))

    def _state(self, key: tuple[int, str], sentences: Sentences, value: int) -> None:
        topic = self.topics[key[0]]
        words, message = {"s": key[1], "x": self._value(key, value)}, len(self.messages) + bool(topic.advice)
        self.known[key] = _Told(value, message, len(self.facts), key in self.known)
        self.facts.append(Fact(topic.fact.format(**words), (message,), self.day))
        reply = topic.advice or self.draws.pick(self.language.acknowledgements)
        self._exchange(self.draws.pick(sentences).format(**words), reply.format(**words))

    def _value(self, key: tuple[int, str], value: int) -> str:
        plain = self.topics[key[0]].values[value]
        if not self.salt:
            return plain
        draws = Draws(f"{self.salt}/{key}/{value}")
        return f"{plain} ({'-'.join(str(10 + draws.below(990)) for _ in range(3))})"

    def _exchange(self, sentence: str, reply: str, **labels: Any) -> None:
        text = self.draws.pick(self.language.openers) + sentence + self.draws.pick(self.language.closers)
        count = len(self.messages)
        self.messages.append(Message(f"m{count + 1}", "user", text, self.day, **labels))
        self.messages.append(Message(f"m{count + 2}", "assistant", reply, self.day, is_reply=True))
