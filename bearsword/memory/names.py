"""How a person names one thing in a store: `memory:1002` or `1002`, `triple:7`, `record:3`."""

import re
from typing import NamedTuple

from bearsword.memory.notes import fold
from bearsword.support.errors import UserError

NOTE = "memory"

_TABLE_OF = {NOTE: "notes", "triple": "triples", "record": "records"}
_NAME = re.compile(rf"\[?(?:({'|'.join(_TABLE_OF)}):\s*)?(\d{{1,12}})\]?,?")


class Name(NamedTuple):
    kind: str
    id: int

    @property
    def table(self) -> str:
        return _TABLE_OF[self.kind]

    def __str__(self) -> str:
        return f"{self.kind}:{self.id}"


def name_of(written: int | str) -> Name:
    """Stricter than `note_id`, which would take `1000-1005` for its first note.

    >>> str(name_of(1002)), str(name_of("[Triple:7]"))
    ('memory:1002', 'triple:7')
    """
    if match := _NAME.fullmatch(fold(str(written)).strip()):
        return Name(match[1] or NOTE, int(match[2]))
    raise UserError(f"{str(written)[:40]!r} is not an id. Write each on its own: memory:1002, triple:7 or record:3.")
