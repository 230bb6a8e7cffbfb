"""The file of the reference MCP memory server: entities with observations, and relations between them."""

from collections.abc import Iterator

from pydantic import BaseModel, Field

from bearsword.memory.notes import MAX_TEXT
from bearsword.memory.structured.names import key_of
from bearsword.memory.structured.tables import Row
from bearsword.memory.transfer.lines import Content, NoteLine, Text, TripleLine


class Entity(BaseModel):
    name: Text
    kind: Text = Field("", alias="entitytype")
    observations: list[Text] = []


class Relation(BaseModel):
    source: Text = Field(alias="from")
    kind: Text = Field(alias="relationtype")
    target: Text = Field(alias="to")

    def row(self) -> Row:
        return TripleLine(subject=self.source, predicate=self.kind, object=self.target).row()


def add_entity(content: Content, entity: Entity) -> None:
    """A note under its name, with an observation on each line and its type as a keyword. A long one takes several."""
    tag = [f"keyword: {' '.join(entity.kind.split())}"] if entity.kind.strip() else []
    for lines in _filling(entity.observations, MAX_TEXT - len("".join(tag))):
        content.add("note", NoteLine(title=entity.name, text="\n".join([*lines, *tag])).row())


def add_relations(content: Content, relations: list[Row]) -> None:
    """Each comes from the note of its subject, and so is forgotten with it."""
    notes = content.rows["note"][::-1]
    note_of = {key_of(note["title"]): note["id"] for note in notes} | {note["title"]: note["id"] for note in notes}
    for row in relations:
        content.add("triple", row | {"note": note_of.get(row["subject"], note_of.get(row["subject_key"]))})


def _filling(lines: list[str], page_size: int) -> Iterator[list[str]]:
    page: list[str] = []
    used = 0
    for line in lines:
        if page and used + len(line) + 1 > page_size:
            yield page
            page, used = [], 0
        page.append(line)
        used += len(line) + 1
    yield page
