"""Facts as (subject, predicate, object), each with the note or the turn that it came from."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple, get_args

from pydantic import TypeAdapter

from bearsword.memory.notes import fold
from bearsword.memory.ranking import FUSION_DEPTH
from bearsword.memory.search import By, Searcher
from bearsword.memory.store import NoteStore, Read
from bearsword.memory.structured.names import key_of, likeness_of, one_line, writable
from bearsword.memory.structured.tables import TRIPLES, Row
from bearsword.memory.structured.triple_index import TripleIndex
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

MAX_PART = 200
MAX_COUNT = 100
MAX_QUERY = 2000
NEIGHBOURS = 50
"""How many of an entity's newest triples a recall looks at."""
HOP_WEIGHT = 0.9

_ID = re.compile(r"""[\s"'\[]*(?:triple\s*:\s*)?(\d{1,12})(?![\w.])""")
_SELECT = "SELECT id, subject, predicate, object, note, turn, replaced_by FROM triples WHERE namespace = ?"
_CURRENT = f"{_SELECT} AND replaced_by IS NULL"


class Triple(NamedTuple):
    id: int
    subject: str
    predicate: str
    object: str
    note: int | None
    """The note that it came from."""
    turn: str
    """The turn in which it was saved, in the host's words."""
    replaced_by: int | None
    """None while it is current."""

    @property
    def name(self) -> str:
        return f"triple:{self.id}"

    @property
    def entities(self) -> list[str]:
        return list(dict.fromkeys([key_of(self.subject), key_of(self.object)]))

    def __str__(self) -> str:
        source = ", ".join(filter(None, [f"memory:{self.note}" if self.note else "", self.turn]))
        remarks = [f"from {source}"] * bool(source) + [f"replaced by triple:{self.replaced_by}"] * bool(
            self.replaced_by
        )
        fact = f"[{self.name}] {self.subject} | {self.predicate} | {self.object}"
        return f"{fact} ({'; '.join(remarks)})" if remarks else fact


_TRIPLES = TypeAdapter(list[Triple])


class Triples:
    """One namespace's triples. Methods raise `ToolError` where a model could repair the call."""

    def __init__(self, store: NoteStore, search: Searcher | None = None, *, read: Read | None = None) -> None:
        """`search` lends its embedder to searches by meaning. An agent gives `read`, which tapes every search."""
        self._store = store
        self._index = TripleIndex(store, search or Searcher(store))
        self._read = read or store.query

    def add(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        note: int | str | None = None,
        turn: str = "",
        replaces: Iterable[int | str] | int | str = (),
    ) -> Triple:
        """Save a fact, or return it where it is current already. The triples that it `replaces` become history."""
        row = row_of(subject, predicate, object, turn)
        old = list(map(triple_id, [replaces] if isinstance(replaces, int | str) else replaces))

        def make() -> list[Triple]:
            source = None if note is None else self._store.get(note).id
            outdated = list(map(self._get, old))
            same = f"{_CURRENT} AND subject_key = ? AND predicate = ? AND object = ? AND subject = ?"
            known = self._select(same, *(row[part] for part in ("subject_key", "predicate", "object", "subject")))
            triple = known[0] if known else self._insert(row | {"note": source})
            for one in outdated:
                self._retire(one, triple)
            return [triple]

        # The turn is left out, as it may hold the name of a tape that has been renamed since.
        asked = [row["subject"], row["predicate"], row["object"], note, old]
        return _TRIPLES.validate_python(self._store.change("triple_add", asked, make))[0]

    def get(self, written: int | str) -> Triple:
        number = triple_id(written)
        return self._found("get", [number], lambda: [self._get(number)])[0]

    def all(self) -> list[Triple]:
        """Current and replaced, oldest first."""
        return self._found("all", [], lambda: self._select(f"{_SELECT} ORDER BY id"))

    def rivals(self, triple: Triple, count: int = 3) -> list[Triple]:
        """The newest current triples that give its subject and predicate another object. It may have outdated them."""
        query = f"{_CURRENT} AND subject_key = ? AND predicate = ? AND id != ? ORDER BY +id DESC LIMIT ?"
        values = key_of(triple.subject), triple.predicate, triple.id, _checked(count)
        return self._found("rivals", [triple.id, count], lambda: self._select(query, *values))

    def about(self, entity: str, hops: int = 1, count: int = 20) -> list[Triple]:
        """The newest current triples whose subject or object is `entity`.

        A second hop adds up to `count` more, about the other entities of those.
        """
        if hops not in (1, 2):
            raise UserError(f"`hops` is 1 or 2, but got {hops!r}.")
        key, count = key_of(writable(entity)), _checked(count)

        def walk() -> list[Triple]:
            near = self._naming(key, count)
            others = dict.fromkeys(other for triple in near for other in triple.entities if other != key and hops == 2)
            # They take turns, so that an entity with thousands of triples does not crowd out the rest.
            turns = zip_longest(*(self._naming(other, count + len(near)) for other in others))
            return list(dict.fromkeys(filter(None, chain(near, *turns))))[: len(near) + count]

        # Released tapes hold this read, and that of `history`, under the name without its accents.
        return self._found("about", [likeness_of(writable(entity)), hops, count], walk)

    def history(self, entity: str, count: int = 50) -> list[Triple]:
        """The last triples that name `entity`, replaced ones included, oldest first."""
        key, count = key_of(writable(entity)), _checked(count)
        asked = [likeness_of(writable(entity)), count]
        return self._found("history", asked, lambda: self._naming(key, count, _SELECT)[::-1])

    def search(self, text: str, count: int = 10, by: By = "words") -> list[Triple]:
        """The current triples that best fit a plain sentence, best first."""
        text, count = _query(text, by), _checked(count)
        return self._found("search", [text, count, by], lambda: self._ranked(text, count, by))

    def recall(self, text: str, count: int = 10, by: By = "words") -> list[Triple]:
        """As `search`, but a good match brings along the triples that share an entity with it."""
        text, count = _query(text, by), _checked(count)
        return self._found("recall", [text, count, by], lambda: self._spread(text, count, by))

    def _spread(self, text: str, count: int, by: By) -> list[Triple]:
        ranked = self._ranked(text, FUSION_DEPTH, by)
        own = {triple: 1 / place for place, triple in enumerate(ranked, start=1)}
        best_match = {entity: triple for triple in reversed(ranked[:count]) for entity in triple.entities}
        lent: dict[Triple, float] = {}
        for entity, match in best_match.items():
            # The more triples an entity has, the less it says about any one of them.
            neighbours = [triple for triple in self._naming(entity, NEIGHBOURS) if triple != match]
            for triple in neighbours:
                lent[triple] = max(lent.get(triple, 0), HOP_WEIGHT * own[match] / len(neighbours) ** 0.5)
        return sorted(own | lent, key=lambda triple: (-max(own.get(triple, 0), lent.get(triple, 0)), -triple.id))[
            :count
        ]

    def _ranked(self, text: str, count: int, by: By) -> list[Triple]:
        ids = self._index.best(text, count, by)
        found = {one.id: one for one in self._select(f"{_CURRENT} AND id IN ({', '.join('?' * len(ids))})", *ids)}
        return [found[number] for number in ids if number in found]

    def _naming(self, key: str, count: int, select: str = _CURRENT) -> list[Triple]:
        queries = (f"{select} AND {side}_key = ? ORDER BY id DESC LIMIT ?" for side in ("subject", "object"))
        return sorted({triple for query in queries for triple in self._select(query, key, count)}, reverse=True)[:count]

    def _insert(self, row: Row) -> Triple:
        number = self._store.take_id("triple")
        TRIPLES.put_back(self._store.db, self._store.namespace, [row | {"id": number}])
        return self._get(number)

    def _retire(self, old: Triple, new: Triple) -> None:
        if old.id == new.id or old.replaced_by == new.id:
            return
        if old.replaced_by:
            raise ToolError(f"Not saved: {old.name} has been replaced by triple:{old.replaced_by}. Replace that one.")
        statement = "UPDATE triples SET replaced_by = ? WHERE namespace = ? AND id = ?"
        self._store.db.execute(statement, (new.id, self._store.namespace, old.id))

    def _get(self, number: int) -> Triple:
        if found := self._select(f"{_SELECT} AND id = ?", number):
            return found[0]
        raise ToolError(f"There is no triple:{number}. Search the triples to find an id.")

    def _select(self, query: str, *values: Any) -> list[Triple]:
        return list(map(Triple._make, self._store.db.execute(query, (self._store.namespace, *values))))

    def _found(self, what: str, arguments: Sequence[Any], fetch: Callable[[], list[Triple]]) -> list[Triple]:
        return _TRIPLES.validate_python(self._read(f"triples_{what}", arguments, fetch))


def row_of(subject: str, predicate: str, object: str, turn: str = "") -> Row:
    """A triple's columns of text, checked."""
    parts = {"subject": subject, "predicate": predicate, "object": object}
    row = {name: one_line(name, text, MAX_PART) for name, text in parts.items()}
    keys = {"subject_key": key_of(row["subject"]), "object_key": key_of(row["object"])}
    return row | keys | {"turn": one_line("turn", turn, MAX_PART) if turn else ""}


def triple_id(written: int | str) -> int:
    """
    >>> {triple_id(form) for form in (7, "7", "triple:7", "[triple:7] Tove | likes | pizza")}
    {7}
    """
    if match := _ID.match(fold(str(written))):
        return int(match[1])
    raise ToolError(f"{str(written)[:40]!r} is not a triple's id. Write it like triple:7.")


def _checked(count: int) -> int:
    if count not in range(MAX_COUNT + 1):
        raise UserError(f"A count of triples is from 0 to {MAX_COUNT}, but got {count!r}.")
    return count


def _query(text: str, by: By) -> str:
    """The end of a long text is the latest that was said."""
    if by not in get_args(By):
        raise UserError(f"Triples are searched by words, meaning or both, but got {by!r}.")
    return writable(text[-MAX_QUERY:])
