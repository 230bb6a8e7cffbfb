"""Reads logs once, and then gives each user's conversations. Only one user's are in memory at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self
from unicodedata import normalize

from bearsword.support.errors import SetupError, UserError
from bearsword.support.json_entries import JsonEntry
from bearsword.support.phrases import counted
from bearsword.tasks.conversation.data.flaws import Flaw, tell
from bearsword.tasks.conversation.data.logs.joining import Joined, Part, Said, joined
from bearsword.tasks.conversation.data.logs.names import NO_KEY, LogNames
from bearsword.tasks.conversation.data.logs.shapes import Piece, Shape, Shapes
from bearsword.tasks.conversation.data.logs.sources import Counting, Source, records_of
from bearsword.tasks.conversation.data.logs.spool import Spool
from bearsword.tasks.conversation.data.logs.times import Times, day_of
from bearsword.tasks.conversation.data.records import ASSISTANT, NOBODY, USER, Conversation, Message, role_of
from bearsword.tasks.conversation.data.written import MAX_TEXT, tidy

MOST_BROKEN = 0.1
"""The share of a log's records that may be unreadable. Data with labels may have none."""

_NO_USER = ("anonymous", "anon", "guest", "unknown", "none", "null", "nan", "n/a", "undefined", "-")
_LABELS = ("id", "evidence", "answer", "category")
_KEPT = (*_LABELS, "speaker", "text", "logged", "of_tool")
_MOST_ROLES = 100


class Numbered(NamedTuple):
    number: int
    """Its place in the files."""
    user: str
    entry: JsonEntry
    """In the form of our JSONL."""


class Logs:
    """`files` are read as this is made. Close it to free the disk that they take."""

    def __init__(
        self,
        files: Sequence[Path],
        names: LogNames,
        on_disk: Counting | None = None,
        unpacked: Counting | None = None,
    ) -> None:
        self.flaws: Counter[Flaw] = Counter()
        """What reading left out. Joining a user's pieces adds to a counter of the caller's."""
        self.has_labels = self.has_users = False
        self._names, self._times, self._shapes = names, Times(names.time_format), Shapes(names, self.flaws)
        self._spool, self._roles = Spool(), Counter[str]()
        self._first_broken: UserError | None = None
        self._first_stray: UserError | None = None
        try:
            for path in files:
                for source in records_of(path, names, on_disk, unpacked):
                    self._take(source)
            self._check()
            self._spool.finish()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def size(self) -> int:
        return self._spool.size

    def owners(self, *, shuffled: bool = False) -> Iterator[tuple[str, int]]:
        """A name for each user, and their part of `size`. It may stand for several users who have no name.

        They come in the order of the files, or else in one that only their names decide.
        """
        return self._spool.owners(shuffled)

    def written(self, owner: str, flaws: Counter[Flaw]) -> list[Numbered]:
        """Conversations in order of time. Labels rest on the order of the file, so with any it is kept."""
        whole, parts, user = [], [], ""
        for number, piece in self._spool.pieces_of(owner):
            user = piece.user
            if self.has_labels and piece.shape == Shape.CONVERSATION:
                data = piece.rest | {"messages": piece.messages} | ({"user": user} if user else {})
                whole.append(Numbered(number, user, JsonEntry(data, piece.where)))
            elif (part := self._part(number, piece, flaws)).said:
                parts.append(part)
        talks = joined(parts, flaws)
        numbers = sorted(talk.first.number for talk in talks)
        return whole + [Numbered(number, user, _entry(talk, user)) for number, talk in zip(numbers, talks, strict=True)]

    def histories(self, owner: str, flaws: Counter[Flaw]) -> list[list[Conversation]]:
        """The same, without any labels, for each user that `owner` stands for."""
        talks = []
        for number, user, entry in self.written(owner, flaws):
            messages = tuple(self._spoken(entry.data, flaws))
            if any(not message.is_reply for message in messages):
                talks.append(Conversation(f"#{number}", messages, (), (), user or f"#{number}"))
            else:
                flaws[Flaw.NO_TURN] += 1
        return [talks] if talks and owner.startswith("user ") else [[talk] for talk in talks]

    def account(self, flaws: Counter[Flaw]) -> list[str]:
        """Sentences on which keys were used, and on what was left out. They hold none of the logs' text."""
        found = [f"the {what} from {_listed(list(keys))}" for what, keys in self._shapes.found.items() if keys]
        broken = str(self._first_broken).partition(": ")[0]
        return [
            *[f"Took {', '.join(found)}."] * bool(found),
            *tell(self.flaws + flaws),
            *[f"The first unreadable record is at {broken}."] * bool(self._first_broken),
        ]

    @property
    def unknown_roles(self) -> list[str]:
        return [role for role, _ in self._roles.most_common() if role_of(role) is None]

    def _take(self, source: Source) -> None:
        """An export comes with files of settings and ratings, so a file with no conversation is passed over."""
        before, broken, first = self._spool.count, 0, None
        for record in source.records:
            try:
                if isinstance(record, UserError):
                    raise record
                for piece in self._shapes.pieces(record, source.name):
                    self._add(piece)
            except SetupError:
                raise
            except (UserError, RecursionError) as error:
                nested = UserError(f"{source.name}: nested too deeply.")
                broken, first = broken + 1, first or (error if isinstance(error, UserError) else nested)
        if self._spool.count == before and not (first and "not valid JSON" in str(first)):
            self.flaws[Flaw.OTHER_FILE] += 1
            self._first_stray = self._first_stray or first
        else:
            self.flaws[Flaw.UNREADABLE] += broken
            self._first_broken = self._first_broken or first

    def _add(self, piece: Piece) -> None:
        messages = [message for message in piece.messages if isinstance(message, dict)]
        has_labels = any(isinstance(piece.rest.get(key), list) for key in ("questions", "question", "facts"))
        self.has_labels |= has_labels or any(message.get("evidence") for message in messages)
        for speaker in {str(message.get("speaker", USER)) for message in messages}:
            if speaker in self._roles or len(self._roles) < _MOST_ROLES:
                self._roles[speaker] += 1
        piece.time = piece.time or next((str(each["logged"]) for each in messages if each.get("logged")), "")
        self._times.notice(piece.time, piece.where)
        piece.user = "" if piece.user.casefold() in _NO_USER else normalize("NFC", piece.user)
        link = piece.trace and f"trace {piece.trace}"
        if piece.shape == Shape.ROW:
            link = piece.conversation and f"conversation {piece.conversation}"
            if role_of(str(messages[0]["speaker"])) in (ASSISTANT, NOBODY) and role_of(piece.user) is not None:
                piece.user = ""  # It names the assistant.
        if link:
            self._spool.link(link, piece)
        if piece.shape == Shape.LINK:
            self.flaws[Flaw.NO_MESSAGES] += 1
            return
        self.has_users |= bool(piece.user) or piece.shape != Shape.CONVERSATION
        if piece.shape != Shape.CONVERSATION:
            piece.messages = [{key: message[key] for key in _KEPT if key in message} for message in messages]
        asked = (each.get("text") for each in messages if role_of(str(each.get("speaker", USER))) == USER)
        self._spool.add(piece, link, "rows" if piece.shape == Shape.ROW else f"opening {str(next(asked, ''))[:200]}")

    def _check(self) -> None:
        broken, read = self.flaws[Flaw.UNREADABLE], self._spool.count
        if self._first_broken and (self.has_labels or not read):
            raise self._first_broken
        if self._first_stray and not read:
            raise self._first_stray
        if broken > max(1, MOST_BROKEN * (broken + read)):
            raise UserError(
                f"{self._first_broken} In all, {broken:,} of {counted(broken + read, 'record')} are unreadable."
            )
        for what, keys in self._shapes.found.items():
            if (given := getattr(self._names, what)) and given != NO_KEY and not keys:
                raise UserError(f"No record has the key {given!r}, which was given for the {what}.")
        if not self.has_labels:
            self._times.require_one_reading()

    def _part(self, number: int, piece: Piece, flaws: Counter[Flaw]) -> Part:
        seconds = self._times.seconds(piece.time) if piece.time else None
        if piece.time and seconds is None:
            if self._names.time_format:
                raise UserError(f"{piece.where}: the time {piece.time!r} is not like {self._names.time_format!r}.")
            flaws[Flaw.UNREADABLE_TIME] += 1
        part = Part(piece.shape, number, piece.where, piece.conversation, [], [], seconds, piece.trace, piece.is_root)
        with suppress(ValueError):
            part.position = float(piece.position)
        for message in piece.messages:
            if said := self._said(message, flaws):
                part.said.append(said)
                part.details.append({key: message[key] for key in _LABELS if self.has_labels and key in message})
                if piece.shape == Shape.ROW:
                    part.details[-1]["id"] = message["id"]
        return part

    def _said(self, message: Any, flaws: Counter[Flaw]) -> Said | None:
        if not isinstance(message, dict):
            flaws[Flaw.UNKNOWN_ROLE] += 1
            return None
        text = message.get("text")
        role = role_of(str(message.get("speaker", USER))) or (None if self._names_its_users else USER)
        if role == ASSISTANT and isinstance(text, str):
            text = text.rpartition("</think>")[2]
        if role == NOBODY or message.get("of_tool"):
            flaws[Flaw.NOT_SPOKEN] += 1
        elif role is None:
            flaws[Flaw.UNKNOWN_ROLE] += 1
        elif not isinstance(text, str) or not text.strip():
            flaws[Flaw.EMPTY_TEXT] += 1
        else:
            if len(text) > MAX_TEXT:
                flaws[Flaw.LONG_TEXT] += 1
            return Said(role, tidy(text[:MAX_TEXT]))
        return None

    @cached_property
    def _names_its_users(self) -> bool:
        """Where no role is plainly the user's, a speaker that we do not know is a person's name."""
        return any(role_of(role) == USER for role in self._roles)

    def _spoken(self, data: dict[str, Any], flaws: Counter[Flaw]) -> Iterator[Message]:
        day = data.get("time") if not self.has_labels else day_of(self._times.seconds(str(data.get("time", ""))))
        for message in data["messages"]:
            said = self._said(message, flaws) if self.has_labels else Said(message["speaker"], message["text"])
            if said:
                yield Message("", said.role, said.text, day or None, said.role == ASSISTANT)


def _entry(talk: Joined, user: str) -> JsonEntry:
    messages = [
        details | {"speaker": role, "text": text} for (role, text), details in zip(talk.said, talk.details, strict=True)
    ]
    data = {"id": talk.first.conversation, "user": user, "time": day_of(talk.first.seconds), "messages": messages}
    return JsonEntry(data, talk.first.where)


def _listed(keys: list[str]) -> str:
    return " or ".join(f"`{key}`" for key in keys[:3])
