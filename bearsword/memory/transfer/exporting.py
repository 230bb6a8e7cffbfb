"""Write namespaces as JSON Lines. Vectors are left out, as a search makes them again."""

import json
from collections.abc import Iterable, Iterator
from operator import attrgetter

from bearsword.memory.store import NoteStore
from bearsword.memory.structured.tables import PICTURES, RECORDS, TRIPLES, Row
from bearsword.memory.transfer.lines import END, FORMAT, HEADER, LINES
from bearsword.support.files import FileKind, seal_holds, sealed

_OPENING = FileKind.opening("an export of notes", f'{{"type": "{HEADER}"')
EXPORT = FileKind(_OPENING.name, lambda path: _OPENING.recognises(path) and bool(seal_holds(path)))


def export(store: NoteStore, namespaces: Iterable[str] | None = None) -> str:
    """The store's own namespace, or these others of its file, as they stood at one moment."""
    lines = [{"type": HEADER, "version": FORMAT}]
    with store.at_one_moment():
        for name in [store.namespace] if namespaces is None else namespaces:
            for kind, row in _rows(store.sibling(name)):
                lines.append({"type": kind, "namespace": name} | {key: row[key] for key in LINES[kind].model_fields})
    text = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)
    return sealed(text, f'{{{{"type": "{END}", "seal": "{{}}"}}}}')


def _rows(store: NoteStore) -> Iterator[tuple[str, Row]]:
    yield from (("note", note._asdict()) for note in sorted(store, key=attrgetter("modified")))
    yield from (("triple", row) for row in store.rows(TRIPLES))
    yield from (("record", row | {"pinned": bool(row["pinned"])}) for row in store.rows(RECORDS))
    yield from (("picture", row) for row in store.rows(PICTURES) if row["note"] in store)
