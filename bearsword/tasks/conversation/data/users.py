"""Checks the conversations of returning users, whose evidence may lie in an earlier one."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from unicodedata import normalize

from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data.checking import Checker, distinct, folded
from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.records import ASSISTANT, NOBODY, Conversation, Fact, Message, Question, role_of
from bearsword.tasks.conversation.data.written import (
    WrittenUserConversation,
    WrittenUserFact,
    WrittenUserMessage,
    WrittenUserQuestion,
)


class _Named(NamedTuple):
    """What an id stands for: a message, or a fact with its messages."""

    messages: tuple[int, ...]
    fact: int | None = None


@dataclass
class _UserHistory:
    messages: list[Message] = field(default_factory=list)
    facts: int = 0
    named: defaultdict[str, dict[str, _Named]] = field(default_factory=lambda: defaultdict(dict))
    """By id, and then by the id of the conversation."""
    written: dict[str, tuple[WrittenUserConversation, str]] = field(default_factory=dict)


def checked_users(
    written: Iterable[tuple[WrittenUserConversation, str]], flaws: Counter[Flaw], *, filler: bool = True
) -> list[Conversation]:
    """Each conversation comes with its place in the file. One with no user is the only one of a user of its own."""
    histories, kept = defaultdict[str, _UserHistory](_UserHistory), []
    for number, (each, where) in enumerate(written, 1):
        if each.filler and not filler:
            continue
        user, name = normalize("NFC", each.user) or f"#{number}", each.id or f"#{number}"
        history = histories[user]
        first, first_place = history.written.setdefault(name, (each, where))
        if first is not each:
            if first != each:
                raise UserError(f"{where}: another conversation of this user has the id {name!r} ({first_place}).")
            flaws[Flaw.DUPLICATE_CONVERSATION] += 1
        elif conversation := _UserChecker(where, flaws, history).continued(each, name, user):
            kept.append(conversation)
        else:
            flaws[Flaw.NO_TURN] += 1
    return kept


class _UserChecker(Checker):
    """Checks one conversation, and adds it to its user's history."""

    def __init__(self, where: str, flaws: Counter[Flaw], history: _UserHistory) -> None:
        super().__init__(where, flaws)
        self.history, self.messages, self.first = history, history.messages, len(history.messages)
        self.facts: dict[Fact, int] = {}
        self.named_facts: dict[str, _Named] = {}
        self.before: float = float("inf")
        """An id of this conversation counts only for a message before this one."""

    def continued(self, written: WrittenUserConversation, name: str, user: str) -> Conversation | None:
        """None if it has no turn."""
        labels = self._add_messages(written)
        for fact in written.facts:
            self._add_fact(fact)
        questions = list(filter(None, map(self._user_question, written.questions)))
        self.flaws[Flaw.DUPLICATE_QUESTION] += len(questions) - len(distinct(questions))
        for index, label in labels.items():
            self._label(index, label)
        messages = tuple(self.messages[self.first :])
        conversation = Conversation(name, messages, tuple(self.facts), distinct(questions), user, written.filler)
        if not conversation.turns:
            del self.messages[self.first :]
            return None
        self.history.facts += len(self.facts)
        for own, named in ({own: _Named((index,)) for own, index in self.indices.items()} | self.named_facts).items():
            self.history.named[own][name] = self.history.named[f"{name}/{own}"][name] = named
        return conversation

    def _add_messages(self, written: WrittenUserConversation) -> dict[int, list[WrittenUserMessage]]:
        """Return each turn's message and replies, any of which may carry its labels."""
        labels: dict[int, list[WrittenUserMessage]] = {}
        for number, message in enumerate(written.messages, 1):
            index, role = len(self.messages), role_of(message.speaker)
            if role == NOBODY:
                self.flaws[Flaw.NOT_SPOKEN] += 1
                continue
            timed = message.model_copy(update={"time": message.time or written.time})
            self._add(timed, message.id or f"#{number}", is_reply=role == ASSISTANT)
            if index == len(self.messages):
                continue
            if role != ASSISTANT:
                labels[index] = [message]
            elif labels:
                labels[next(reversed(labels))].append(message)
        return labels

    def _add_fact(self, written: WrittenUserFact) -> None:
        if fact := self._fact(written):
            self.flaws[Flaw.DUPLICATE_FACT] += fact in self.facts
            named = _Named(fact.evidence, self.facts.setdefault(fact, self.history.facts + len(self.facts)))
            if written.id and (written.id in self.indices or self.named_facts.setdefault(written.id, named) != named):
                raise UserError(f"{self.where}: a fact shares the id {written.id!r}. Give each its own.")

    def _user_question(self, written: WrittenUserQuestion) -> Question | None:
        question = self._question(written)
        return question and replace(question, facts=self._facts(written.evidence), category=folded(written.category))

    def _label(self, index: int, parts: list[WrittenUserMessage]) -> None:
        names, self.before = [name for part in parts for name in part.evidence], index
        if names or any(part.answer or part.category for part in parts):
            self.messages[index] = replace(
                self.messages[index],
                evidence=self._evidence(names),
                facts=self._facts(names),
                answer=next(filter(None, (part.answer for part in parts)), ""),
                category=folded(next(filter(None, (part.category for part in parts)), "")),
            )

    def _evidence(self, names: list[str]) -> tuple[int, ...]:
        found = {name: self._named(name) for name in names}
        guessed = super()._evidence([name for name, named in found.items() if not named])
        in_time = [index for index in guessed if index < self.before]
        late = sum(not named and name in self.named_facts for name, named in found.items())
        self.flaws[Flaw.BAD_EVIDENCE_ID] -= late
        self.flaws[Flaw.LATE_EVIDENCE] += late + len(guessed) - len(in_time)
        return tuple(sorted({*in_time, *(index for named in found.values() if named for index in named.messages)}))

    def _facts(self, names: list[str]) -> tuple[int, ...]:
        return tuple(sorted({named.fact for named in map(self._named, names) if named and named.fact is not None}))

    def _index(self, name: str) -> int | None:
        return named.messages[-1] if (named := self._named(name)) else super()._index(name)

    def _named(self, name: str) -> _Named | None:
        own = _Named((self.indices[name],)) if name in self.indices else self.named_facts.get(name)
        if own and own.messages[-1] < self.before:
            return own
        earlier = self.history.named.get(name, {})
        if len(earlier) > 1:
            choices = " or ".join(repr(f"{conversation}/{name}") for conversation in list(earlier)[:2])
            raise UserError(f"{self.where}: several earlier conversations have the id {name!r}. Write {choices}.")
        return next(iter(earlier.values()), None)
