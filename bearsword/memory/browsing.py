"""All that a namespace holds, as a person reads it. Nothing here counts as an access."""

from operator import attrgetter

from bearsword.memory.names import NOTE, name_of
from bearsword.memory.notes import Note
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.records import Record, Records
from bearsword.memory.structured.tables import PICTURES
from bearsword.memory.structured.triples import Triple, Triples
from bearsword.memory.words import Query, WordIndex, excerpt
from bearsword.support.errors import UserError
from bearsword.support.phrases import counted

Memory = Note | Triple | Record


def everything(store: NoteStore) -> list[Memory]:
    """Notes, then triples with the replaced ones, then records, each newest first."""
    notes = sorted(store, key=attrgetter("modified"), reverse=True)
    return [*notes, *reversed(Triples(store).all()), *reversed(Records(store).all())]


def in_a_line(memory: Memory) -> str:
    return f"{memory.heading}: {excerpt(memory.text)}" if isinstance(memory, Note) else str(memory)


def matching(store: NoteStore, query: str, count: int) -> tuple[list[str], int]:
    """A line for each of the first matches of a word query, and how many there are in all."""
    readings, memories, index = list(Query.readings(query)), everything(store), WordIndex()
    for place, memory in enumerate(memories):
        index.add(place, str(memory).partition("] ")[2])
    for reading in readings:
        if places := sorted(reading.find(index)):
            found = (memories[place] for place in places[:count])
            lines = [
                f"{one.heading}: {reading.snippet(one.text)}" if isinstance(one, Note) else str(one) for one in found
            ]
            return lines, len(places)
    return [], 0


def in_full(store: NoteStore, written: str) -> str:
    """A note comes with the triples and pictures that forgetting it would take along."""
    name = name_of(written)
    if name.kind == NOTE:
        note, triples = store.get(name.id), [str(one) for one in Triples(store).all() if one.note == name.id]
        query = f"SELECT count(*) FROM {PICTURES.name} WHERE namespace = ? AND note = ?"
        (pictures,) = store.db.execute(query, (store.namespace, note.id)).fetchone()
        extras = triples + [f"It has {counted(pictures, 'picture')}."] * bool(pictures)
        return "\n\n".join(filter(None, [str(note), "\n".join(extras)]))
    if name.kind == "triple":
        return str(Triples(store).get(name.id))
    for record in Records(store).all():
        if record.id == name.id:
            return f"{record}{' (pinned)' * record.pinned}"
    raise UserError(f"There is no {name}. List the notes to find an id.")
