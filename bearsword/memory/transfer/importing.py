"""Add what a file holds to a store. Nothing that is there is changed, and nothing that is there is added again."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from bearsword.memory.notes import FIRST_ID, LINK, READ_ONLY_IDS, Note
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.records import MAX_PINNED, Records
from bearsword.memory.structured.tables import PICTURES, RECORDS, TRIPLES, Row
from bearsword.memory.transfer.lines import Content
from bearsword.support.errors import UserError
from bearsword.tools import ToolError

HIGHEST_KEPT_ID = 1_000_000
"""Higher ones are renumbered, as the indexes take room for every id up to the highest."""


class Imported(NamedTuple):
    added: Counter[str]
    """Rows, by table."""
    present: Counter[str]
    """Those that the store had already."""
    left_out: list[str]
    """Each other one, with the reason."""


def import_into(store: NoteStore, contents: Mapping[str, Content]) -> Imported:
    """Add each content to the namespace of its name in the store's file: all of them, or none."""
    done = Imported(Counter(), Counter(), [])
    with store.transaction():
        for name, content in contents.items():
            try:
                _Import(store.sibling(name), content, done).run()
            except ToolError as error:
                raise UserError(f"Nothing was imported. In the namespace {name!r}: {error}") from None
    return Imported(+done.added, +done.present, done.left_out)


class _Import:
    def __init__(self, store: NoteStore, content: Content, done: Imported) -> None:
        self._store, self._done = store, done
        self._notes, self._triples = content.rows["note"], content.rows["triple"]
        self._records, self._pictures = content.rows["record"], content.rows["picture"]

    def run(self) -> None:
        store = self._store
        held = [note._asdict() for note in store]
        note_ids = _pairs(_note_keys(self._notes, self._pictures), _note_keys(held, store.rows(PICTURES)))
        triple_ids = _pairs(_triple_keys(self._triples), _triple_keys(store.rows(TRIPLES)))
        self._done.present.update(notes=len(note_ids), triples=len(triple_ids))
        notes = [row for row in self._notes if row["id"] not in note_ids and self._is_free(row["id"])]
        triples = self._distinct([row for row in self._triples if row["id"] not in triple_ids])
        self._add_notes(notes, note_ids, (row["note"] for row in triples))
        self._add_pictures({row["id"] for row in notes}, note_ids)
        self._add_triples(triples, triple_ids, note_ids)
        self._add_records()

    def _is_free(self, number: int) -> bool:
        if taken := number in READ_ONLY_IDS and number in self._store:
            self._done.left_out.append(f"memory:{number}: the store has another read-only note with that id.")
        return not taken

    def _distinct(self, triples: list[Row]) -> list[Row]:
        """A current fact stands once, even where the file gives it twice."""
        firsts = {_fact(row): row["id"] for row in reversed(self._triples) if not row["replaced_by"]}
        kept = [row for row in triples if row["replaced_by"] or firsts[_fact(row)] == row["id"]]
        self._done.present["triples"] += len(triples) - len(kept)
        return kept

    def _add_notes(self, rows: list[Row], ids: dict[int, int], sources: Iterable[int | None]) -> None:
        """A note that is referred to but is not in the file gets an id too, so that no other is taken for it."""
        links = (int(link) for row in rows for link in LINK.findall(row["text"]))
        named = {*(row["id"] for row in rows), *(link for link in links if link >= FIRST_ID), *filter(None, sources)}
        ids |= {number: number for number in named if number in READ_ONLY_IDS}
        next_id = _number(named, ids, self._store.next_id, READ_ONLY_IDS)

        def relinked(text: str) -> str:
            return LINK.sub(lambda link: f"[memory:{ids.get(int(link[1]), link[1])}]", text)

        notes = [Note(ids[row["id"]], row["title"], relinked(row["text"]), 0, row["accesses"]) for row in rows]
        self._store.take_in(notes, next_id)
        self._done.added["notes"] += len(notes)

    def _add_pictures(self, new_notes: set[int], ids: Mapping[int, int]) -> None:
        in_file = {row["id"] for row in self._notes}
        for row in self._pictures:
            if row["note"] in new_notes:
                PICTURES.put_back(self._store.db, self._store.namespace, [row | {"note": ids[row["note"]]}])
                self._done.added["pictures"] += 1
            elif row["note"] in in_file:
                self._done.present["pictures"] += 1
            else:
                self._done.left_out.append(f"A picture of memory:{row['note']}: that note is not in the file.")

    def _add_triples(self, rows: list[Row], ids: dict[int, int], note_ids: Mapping[int, int]) -> None:
        self._take_ids("triple", {row[key] for row in rows for key in ("id", "replaced_by") if row[key]}, ids)
        references = {"id": ids, "replaced_by": ids, "note": note_ids}
        renumbered = (row | {key: row[key] and new[row[key]] for key, new in references.items()} for row in rows)
        TRIPLES.put_back(self._store.db, self._store.namespace, renumbered)
        self._done.added["triples"] += len(rows)

    def _add_records(self) -> None:
        values = {(row["kind"], row["name_key"]): row["value"] for row in self._store.rows(RECORDS)}
        rows, ids = [], dict[int, int]()
        for row in self._records:
            if (key := (row["kind"], row["name_key"])) not in values:
                values[key] = row["value"]
                rows.append(row)
            elif values[key] == row["value"]:
                self._done.present["records"] += 1
            else:
                self._done.left_out.append(f"The {row['kind']} {row['name']}: the store has another of that name.")
        self._take_ids("record", {row["id"] for row in rows}, ids)
        RECORDS.put_back(self._store.db, self._store.namespace, (row | {"id": ids[row["id"]]} for row in rows))
        self._done.added["records"] += len(rows)
        if sum(len(str(record)) for record in Records(self._store).all() if record.pinned) > MAX_PINNED:
            raise ToolError(f"Pinned records hold {MAX_PINNED:,} characters at most. Unpin some in the file.")

    def _take_ids(self, kind: str, numbers: set[int], ids: dict[int, int]) -> None:
        first = self._store.last_id(kind) + 1
        self._store.add_to_counter(kind, _number(numbers, ids, first) - first)


def _number(numbers: set[int], ids: dict[int, int], unused: int, skipped: range = range(0)) -> int:
    """Add to `ids` one from `unused` on for each number: its own, if that can be. Returns the next that is unused."""
    for number in sorted(numbers - ids.keys(), key=lambda number: (number < 0, abs(number))):
        chosen = number if unused <= number <= HIGHEST_KEPT_ID else unused
        ids[number] = skipped.stop if chosen in skipped else chosen
        unused = ids[number] + 1
    return unused


def _pairs(incoming: Mapping[int, Hashable], held: Mapping[int, Hashable]) -> dict[int, int]:
    """For each incoming id, one of the store's with the same key, in their order and none twice."""
    waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
    for number, key in reversed(list(held.items())):
        waiting[key].append(number)
    return {number: waiting[key].pop() for number, key in incoming.items() if waiting.get(key)}


def _note_keys(notes: list[Row], pictures: list[Row]) -> dict[int, Hashable]:
    """What makes two notes the same in two stores, where a link's number may differ but its note's title may not."""
    titles = {note["id"]: note["title"] for note in notes}
    pictures_of: defaultdict[int, set[str]] = defaultdict(set)
    for picture in pictures:
        pictures_of[picture["note"]].add(picture["data"])

    def key(note: Row) -> Hashable:
        number = note["id"]
        linked = tuple(titles.get(int(link)) for link in LINK.findall(note["text"]))
        fixed_id = number if number in READ_ONLY_IDS else None
        return fixed_id, note["title"], LINK.sub("[]", note["text"]), linked, frozenset(pictures_of.get(number, ()))

    return {note["id"]: key(note) for note in sorted(notes, key=lambda note: abs(note["id"]))}


def _triple_keys(triples: list[Row]) -> dict[int, Hashable]:
    """Current ones first. A fact that the store has since replaced counts as there, and so does not come back."""
    return {row["id"]: _fact(row) for row in sorted(triples, key=lambda row: bool(row["replaced_by"]))}


def _fact(triple: Row) -> tuple[str, str, str]:
    return triple["subject"], triple["predicate"], triple["object"]
