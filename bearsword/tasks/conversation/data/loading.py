"""Reads a data set in any of the formats, which it knows by content and not by name."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from bearsword.support.errors import UserError, suggest
from bearsword.support.json_entries import JsonEntry
from bearsword.support.phrases import counted
from bearsword.tasks.conversation.data.checking import checked
from bearsword.tasks.conversation.data.flaws import Flaw, tell
from bearsword.tasks.conversation.data.generator import generate
from bearsword.tasks.conversation.data.halves import HALVES, Half, halve
from bearsword.tasks.conversation.data.logs import LogNames, Logs, files_of, records_of
from bearsword.tasks.conversation.data.prefeval import from_prefeval, is_prefeval, topics_folder
from bearsword.tasks.conversation.data.records import Conversation, content_digest, histories
from bearsword.tasks.conversation.data.returning import generate_user
from bearsword.tasks.conversation.data.users import checked_users
from bearsword.tasks.conversation.data.written import WrittenConversation, WrittenUserConversation

MAX_BYTES = 100_000_000

_Files = tuple[tuple[Path, bytes], ...]


@dataclass(frozen=True)
class Dataset:
    """Conversations that can be scored."""

    conversations: tuple[Conversation, ...] = field(repr=False)
    flaws: Counter[Flaw] = field(default_factory=Counter)
    """What was left out or repaired in the whole data set, even if this is a half of it."""
    half: Half | None = None

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        """Changes with the conversations, and not with how or where their file is saved."""
        return content_digest(self.conversations)

    @property
    def has_users(self) -> bool:
        return any(each.user for each in self.conversations[:1])

    @property
    def summary(self) -> str:
        """Its size in words, and what was left out or repaired."""
        messages = counted(sum(len(each.messages) for each in self.conversations), "message")
        questions = counted(sum(len(each.questions) for each in self.conversations), "question")
        size = f"{counted(len(self.conversations), 'conversation')} with {messages} and {questions}"
        if self.has_users:
            users = counted(len(histories(self.conversations)), "user")
            turns = counted(sum(len(each.turns) for each in self.conversations), "turn")
            scored = sum(each.scored_turns for each in self.conversations)
            size = f"{counted(len(self.conversations), 'conversation')} of {users}: {turns}, {scored:,} with evidence"
        if self.half is None:
            return " ".join([f"{size}.", *tell(self.flaws)])
        told = [sentence.replace(":", " in the whole set:", 1) for sentence in tell(self.flaws)]
        return " ".join([f"The {self.half} half: {size}.", *told])


def load(
    path: Path | str | None,
    half: Half | None = None,
    *,
    seed: int = 0,
    count: int = 100,
    filler: bool = True,
    names: LogNames | None = None,
) -> Dataset:
    """The conversations at `path`, or with no path, `count` that are generated from `seed`.

    Without `filler`, the conversations that are marked as filler are left out.

    Examples:
        >>> load(None, "tune", count=2).summary
        'The tune half: 2 conversations with 312 messages and 88 questions.'
    """
    numbers = numbers_in(half, count)
    if path is None:
        return Dataset(tuple(generate(seed, number) for number in numbers), half=half)
    dataset = _datasets(Path(path), _fingerprints(Path(path)), filler, names or LogNames())[half]
    if not any(conversation.scored_turns for conversation in dataset.conversations):
        needed = "A question needs an `answer`, and as `evidence` the ids of the messages that it rests on."
        needed += " In a conversation with a `user`, a message may have `evidence` too."
        needed += " For logs with no labels, run `bearsword audit`."
        raise UserError(f"{path} has no question to score. {dataset.summary} {needed}")
    return dataset


def returning_users(half: Half | None = None, *, seed: int = 0, count: int = 100) -> Dataset:
    """The conversations of `count` users who are generated from `seed`."""
    return Dataset(tuple(each for number in numbers_in(half, count) for each in generate_user(seed, number)), half=half)


def numbers_in(half: Half | None, count: int) -> range:
    """The first `count` numbers of generated conversations or users in this half."""
    if half is not None and half not in HALVES:
        raise UserError(f"There is no half called {half!r}. {suggest(half, HALVES)}")
    return range(count) if half is None else range(HALVES.index(half), 2 * count, 2)


def _fingerprints(path: Path) -> _Files:
    files = files_of(topics_folder(path))
    try:
        _limit(path)(sum(each.stat().st_size for each in files))
        return tuple((each, hashlib.sha256(each.read_bytes()).digest()) for each in files)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from None


def _limit(path: Path) -> Callable[[int], None]:
    total = 0

    def count(size: int) -> None:
        nonlocal total
        if (total := total + size) > MAX_BYTES:
            raise UserError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes for a sweep.")

    return count


@lru_cache(8)
def _datasets(path: Path, fingerprints: _Files, filler: bool, names: LogNames) -> dict[Half | None, Dataset]:
    files, flaws = [file for file, _ in fingerprints], Counter[Flaw]()
    if items := _prefeval_items(path, files, names):
        halves = from_prefeval(items, flaws)
        whole = [conversation for half in HALVES for conversation in halves[half]]
    else:
        with Logs(files, names, unpacked=_limit(path)) as logs:
            numbered = [each for owner, _ in logs.owners() for each in logs.written(owner, flaws)]
        found = [each.entry for each in sorted(numbered, key=lambda each: each.number)]
        flaws += logs.flaws
        if logs.has_users:
            return _of_users(found, filler, flaws)
        whole = checked(((entry.read_as(WrittenConversation), entry.where) for entry in found), flaws)
        halves = halve(whole, lambda each: len(each.questions), _identity)
    datasets: dict[Half | None, Dataset] = {None: Dataset(tuple(whole), +flaws)}
    for half, members in halves.items():
        ids = {member.id for member in members}
        datasets[half] = Dataset(tuple(each for each in whole if each.id in ids), +flaws, half)
    return datasets


def _of_users(found: list[JsonEntry], filler: bool, read: Counter[Flaw]) -> dict[Half | None, Dataset]:
    """A user is in one half, and in the same one with or without filler."""
    flaws = Counter[Flaw]()
    written = [(entry.read_as(WrittenUserConversation), entry.where) for entry in found]
    whole = checked_users(written, flaws)
    halves = halve(histories(whole), lambda own: sum(each.scored_turns for each in own), lambda own: _identity(own[0]))
    if not filler:
        flaws.clear()
        whole = checked_users(written, flaws, filler=False)
    datasets: dict[Half | None, Dataset] = {None: Dataset(tuple(whole), read + flaws)}
    for half, members in halves.items():
        users = {own[0].user for own in members}
        datasets[half] = Dataset(tuple(each for each in whole if each.user in users), read + flaws, half)
    return datasets


def _prefeval_items(path: Path, files: list[Path], names: LogNames) -> list[tuple[Path, JsonEntry]]:
    """None at all for other data. PrefEval has items, of which conversations are still to be made."""
    items, limit = list[tuple[Path, JsonEntry]](), _limit(path)
    for source in (source for file in files for source in records_of(file, names, unpacked=limit)):
        for record in source.records:
            if not items and (isinstance(record, UserError) or not is_prefeval(record)):
                return []
            if isinstance(record, UserError):
                raise record
            items.append((Path(source.name), record))
    return items


def _identity(conversation: Conversation) -> str:
    """No id counts, since a missing one is made from the order of the file."""
    return content_digest([(each.speaker, each.text, each.time) for each in conversation.messages])
