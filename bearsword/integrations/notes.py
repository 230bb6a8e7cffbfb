"""One user's reads and writes on a store."""

import json
import re
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from textwrap import wrap
from typing import Any

from bearsword.integrations.background import log, logged
from bearsword.integrations.conversation import Due
from bearsword.integrations.prompt import Said
from bearsword.integrations.stores import Store
from bearsword.memory.notes import MAX_TEXT

Facts = str | Iterable[str]
Summarise = Callable[[list[dict[str, str]]], Facts | Awaitable[Facts]]

NOTE_CHARACTERS = 2000
_BULLET = re.compile(r"^\s*[-*•]\s+")


@dataclass
class UserNotes:
    """The ids that it returns name the user too, as two users' notes may have one id."""

    store: Store
    user: str
    summarise: Summarise | None
    call: Callable[..., Any]

    def search(self, text: str, count: int) -> dict[str, str]:
        """The id of each different text that was found, the best first."""
        half, found = NOTE_CHARACTERS // 2, dict[str, str]()
        query = _storable(text if len(text) <= NOTE_CHARACTERS else f"{text[:half]} {text[-half:]}")
        for note_id, note in islice(self.call(self.store.search, self.user, query, count), count) if query else ():
            if not isinstance(note, str):
                raise TypeError(f"A store's search gives pairs of an id and a text, but a text was {type(note)}.")
            found.setdefault(_storable(note[:NOTE_CHARACTERS]), self._id(note_id))
        return found

    def write(self, due: Due, refused: deque[str]) -> list[str]:
        """A note that the store fails to take waits in `refused`, for one more try when the store works again."""
        ids, works = list[str](), False
        for note in (note for text in self._texts(due) for note in _pieces(text)):
            if not (works := self._add(note, ids)):
                refused.append(note)
        while works and refused:
            works = self._add(refused.popleft(), [])  # It is not this turn's note, so this turn gets no credit.
        return ids

    def _texts(self, due: Due) -> list[str]:
        if self.summarise and due.to_summarise:
            with logged("The summary failed, so the user's messages are saved word for word."):
                facts = self.call(self.summarise, list(map(_as_chat, due.to_summarise)))
                return [_BULLET.sub("", fact) for fact in (facts.splitlines() if isinstance(facts, str) else facts)]
        return due.verbatim

    def _add(self, note: str, ids: list[str]) -> bool:
        with logged("The store failed to save a note."):
            made = self.call(self.store.add, self.user, note)
            ids += [self._id(one) for one in (made if isinstance(made, list) else [made]) if one is not None]
            return True
        return False

    def _id(self, note_id: object) -> str:
        return json.dumps([self.user, str(note_id)])


def _as_chat(said: Said) -> dict[str, str]:
    return {"role": said.role, "content": _storable(said.text[:MAX_TEXT])}


def _pieces(text: str) -> list[str]:
    if len(text) > MAX_TEXT:
        log.warning(f"A message has {len(text):,} characters. Only the first {MAX_TEXT:,} are saved.")
    return wrap(_storable(text[:MAX_TEXT]), NOTE_CHARACTERS, expand_tabs=False, replace_whitespace=False)


def _storable(text: str) -> str:
    """Without half an emoji, which UTF-8 cannot hold, or a NUL, which Postgres cannot."""
    return text.encode(errors="replace").decode().replace("\0", " ").strip()
