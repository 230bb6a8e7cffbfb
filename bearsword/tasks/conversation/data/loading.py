"""Reads a data set in any of the formats, which it knows by content and not by name."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path

from bearsword.support.errors import UserError, suggest
from bearsword.support.json_entries import JsonEntry, entries
from bearsword.support.phrases import counted
from bearsword.tasks.conversation.data.checking import checked
from bearsword.tasks.conversation.data.flaws import Flaw, tell
from bearsword.tasks.conversation.data.generator import generate
from bearsword.tasks.conversation.data.halves import HALVES, Half, halve
from bearsword.tasks.conversation.data.locomo import from_locomo, is_locomo
from bearsword.tasks.conversation.data.prefeval import from_prefeval, is_prefeval, prefeval_files
from bearsword.tasks.conversation.data.realmem import from_realmem, is_realmem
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
    path: Path | str | None, half: Half | None = None, *, seed: int = 0, count: int = 100, filler: bool = True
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
    dataset = _datasets(_contents(Path(path)), filler)[half]
    if not any(conversation.scored_turns for conversation in dataset.conversations):
        needed = "A question needs an `answer`, and as `evidence` the ids of the messages that it rests on."
        needed += " In a conversation with a `user`, a message may have `evidence` too."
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


def _contents(path: Path) -> _Files:
    files, bytes_left = [], MAX_BYTES
    try:
        for each in prefeval_files(path) if path.is_dir() else [path]:
            if each.exists() and not each.is_file():
                raise UserError(f"Cannot read {each}: it is not a plain file.")
            if (bytes_left := bytes_left - each.stat().st_size) < 0:
                raise UserError(f"{path} is larger than the limit of {MAX_BYTES:,} bytes.")
            files.append((each, each.read_bytes()))
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    return tuple(files)


@lru_cache(8)
def _datasets(files: _Files, filler: bool) -> dict[Half | None, Dataset]:
    flaws: Counter[Flaw] = Counter()
    found = [(path, entry) for path, content in files for entry in entries(content, str(path))]
    if any(is_realmem(entry) or (entry.data.get("user") and "messages" in entry.data) for _, entry in found):
        return _of_users([entry for _, entry in found], filler)
    if found and is_prefeval(found[0][1]):
        halves = from_prefeval(found, flaws)
        whole = [conversation for half in HALVES for conversation in halves[half]]
    else:
        whole = checked(((_written(entry), entry.where) for _, entry in found), flaws)
        halves = halve(whole, lambda each: len(each.questions), _identity)
    datasets: dict[Half | None, Dataset] = {None: Dataset(tuple(whole), +flaws)}
    for half, members in halves.items():
        ids = {member.id for member in members}
        datasets[half] = Dataset(tuple(each for each in whole if each.id in ids), +flaws, half)
    return datasets


def _of_users(found: list[JsonEntry], filler: bool) -> dict[Half | None, Dataset]:
    """A user is in one half, and in the same one with or without filler."""
    read, flaws = Counter[Flaw](), Counter[Flaw]()
    written = [(each, entry.where) for entry in found for each in _written_of_users(entry, read)]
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


def _written_of_users(entry: JsonEntry, flaws: Counter[Flaw]) -> Iterator[WrittenUserConversation]:
    if is_realmem(entry):
        yield from from_realmem(entry, flaws)
    else:
        _require_messages(entry)
        yield entry.read_as(WrittenUserConversation)


def _written(entry: JsonEntry) -> WrittenConversation:
    if is_locomo(entry):
        return from_locomo(entry)
    _require_messages(entry)
    return entry.read_as(WrittenConversation)


def _require_messages(entry: JsonEntry) -> None:
    if not get_close_matches("messages", entry.data, cutoff=0.8):  # A misspelling has a message of its own.
        form = '{"messages": [{"id": "m1", "text": "..."}, ...], "questions": [...]}'
        raise UserError(f"{entry.where}: the key 'messages' is missing. An entry is a whole conversation: {form}")


def _identity(conversation: Conversation) -> str:
    """No id counts, since a missing one is made from the order of the file."""
    return content_digest([(each.speaker, each.text, each.time) for each in conversation.messages])
