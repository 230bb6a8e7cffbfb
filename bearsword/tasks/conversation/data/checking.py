"""Turns conversations as written into ones that can be scored, and counts what that leaves out or repairs."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from bearsword.support.errors import UserError
from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.records import Conversation, Fact, Message, Question
from bearsword.tasks.conversation.data.written import WrittenConversation, WrittenFact, WrittenMessage, WrittenQuestion

_ID_PARTS = re.compile(r"^-|[^\W\d_]+|\d+")
_BETWEEN_IDS = re.compile(r"[\s,;|]+")


def checked(written: Iterable[tuple[WrittenConversation, str]], flaws: Counter[Flaw]) -> list[Conversation]:
    """Each conversation comes with its place in the file. Those with the same messages become one."""
    kept: dict[tuple[tuple[str, str, str | None], ...], Conversation] = {}
    places: dict[str, str] = {}
    for number, (each, where) in enumerate(written, 1):
        conversation = Checker(where, flaws).conversation(each, each.id or f"#{number}")
        said = tuple((message.speaker, message.text, message.time) for message in conversation.messages)
        if not said:
            flaws[Flaw.EMPTY_CONVERSATION] += 1
        elif first := kept.get(said):
            flaws[Flaw.DUPLICATE_CONVERSATION] += 1
            facts = tuple(dict.fromkeys(first.facts + conversation.facts))
            kept[said] = replace(first, facts=facts, questions=distinct(first.questions + conversation.questions))
        elif conversation.id in places:
            raise UserError(f"{where}: another conversation has the id {each.id!r} ({places[conversation.id]}).")
        else:
            kept[said], places[conversation.id] = conversation, where
    return list(kept.values())


def folded(text: str) -> str:
    """The form in which two texts count as the same."""
    return " ".join(text.casefold().split())


def distinct(questions: Iterable[Question]) -> tuple[Question, ...]:
    firsts: dict[object, Question] = {}
    for each in questions:
        firsts.setdefault((folded(each.text), each.evidence, each.after, frozenset(each.choices)), each)
    return tuple(firsts.values())


def _spelling(name: str) -> tuple[str, ...]:
    """What is left of an id without its case, punctuation and leading zeros.

    >>> _spelling("S:2:07") == _spelling("s2:7"), _spelling("3.0") == _spelling("3"), _spelling("-1") == _spelling("1")
    (True, True, False)
    """
    return tuple(part.lstrip("0") for part in _ID_PARTS.findall(name.casefold().removesuffix(".0")))


class Checker:
    """Checks one conversation."""

    def __init__(self, where: str, flaws: Counter[Flaw]) -> None:
        self.where = where
        self.flaws = flaws
        self.messages: list[Message] = []
        self.indices: dict[str, int] = {}

    def conversation(self, written: WrittenConversation, name: str) -> Conversation:
        for number, message in enumerate(written.messages, 1):
            self._add(message, message.id or f"#{number}")
        facts = list(filter(None, map(self._fact, written.facts)))
        questions = list(filter(None, map(self._question, written.questions)))
        result = Conversation(name, tuple(self.messages), tuple(dict.fromkeys(facts)), distinct(questions))
        self.flaws[Flaw.DUPLICATE_FACT] += len(facts) - len(result.facts)
        self.flaws[Flaw.DUPLICATE_QUESTION] += len(questions) - len(result.questions)
        return result

    def _add(self, written: WrittenMessage, name: str, *, is_reply: bool = False) -> None:
        message = Message(name, written.speaker or "user", written.text, written.time or None, is_reply)
        if not message.text:
            self.flaws[Flaw.EMPTY_TEXT] += 1
        elif name not in self.indices:
            self.indices[name] = len(self.messages)
            self.messages.append(message)
        elif self.messages[self.indices[name]] == message:
            self.flaws[Flaw.DUPLICATE_MESSAGE] += 1
        else:
            raise UserError(f"{self.where}: two different messages have the id {name!r}. Give each its own.")

    def _fact(self, written: WrittenFact) -> Fact | None:
        if not written.text:
            self.flaws[Flaw.EMPTY_TEXT] += 1
        elif not (evidence := self._evidence(written.evidence)):
            self.flaws[Flaw.FACT_WITHOUT_EVIDENCE] += 1
        else:
            return Fact(written.text, evidence, written.time or self.messages[evidence[-1]].time)
        return None

    def _question(self, written: WrittenQuestion) -> Question | None:
        choices = {folded(choice): choice for choice in written.choices if choice}
        if not written.text:
            self.flaws[Flaw.EMPTY_TEXT] += 1
        elif not written.answer:
            self.flaws[Flaw.UNANSWERABLE] += 1
        elif choices and (len(choices) < 2 or folded(written.answer) not in choices):
            self.flaws[Flaw.BAD_CHOICES] += 1
        elif not (evidence := self._evidence(written.evidence)):
            self.flaws[Flaw.NO_EVIDENCE] += 1
        else:
            answer = choices.get(folded(written.answer), written.answer)
            after = self._after(written.after, evidence[-1]) if written.after else None
            return Question(written.text, answer, evidence, after, tuple(choices.values()))
        return None

    def _after(self, name: str, earliest: int) -> int:
        index = self._index(name)
        if index is None or index < earliest:
            self.flaws[Flaw.BAD_AFTER] += 1
            return earliest
        self.flaws[Flaw.MISSPELT_ID] += name not in self.indices
        return index

    def _evidence(self, names: list[str]) -> tuple[int, ...]:
        evidence: set[int] = set()
        for name in names:
            parts = [name] if self._index(name) is not None else filter(None, _BETWEEN_IDS.split(name))
            found = [self._index(part) for part in parts]
            valid = [index for index in found if index is not None]
            self.flaws[Flaw.BAD_EVIDENCE_ID] += len(found) - len(valid)
            self.flaws[Flaw.MISSPELT_ID] += bool(valid) and name not in self.indices
            evidence.update(valid)
        return tuple(sorted(evidence))

    def _index(self, name: str) -> int | None:
        return self.indices[name] if name in self.indices else self._by_spelling.get(_spelling(name))

    @cached_property
    def _by_spelling(self) -> dict[tuple[str, ...], int | None]:
        """None where a spelling could mean two messages. Ids that we made up are not guessed at."""
        indices: dict[tuple[str, ...], int | None] = {}
        for name, index in self.indices.items():
            if (spelling := _spelling(name)) and not name.startswith("#"):
                indices[spelling] = None if spelling in indices else index
        return indices
