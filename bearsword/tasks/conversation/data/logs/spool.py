"""A log's pieces on disk, so that those of one user can be taken together however large the log is."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from bearsword.support.databases import scratch_database
from bearsword.support.errors import SetupError
from bearsword.tasks.conversation.data.logs.shapes import Piece
from bearsword.tasks.conversation.data.records import content_digest

_TABLES = """
CREATE TABLE bodies (number INTEGER PRIMARY KEY, piece BLOB);
CREATE TABLE pieces (number INTEGER PRIMARY KEY, user TEXT, conversation TEXT, link TEXT, opening TEXT, size INTEGER);
CREATE TABLE links (link TEXT, what TEXT, name TEXT, PRIMARY KEY (link, what, name)) WITHOUT ROWID;
"""
_INHERIT = """
UPDATE pieces SET {what} = coalesce(
    (SELECT min(name) FROM links WHERE link = pieces.link AND what = '{what}' GROUP BY link HAVING count(*) = 1), ''
) WHERE {what} = '' AND link != '';
"""
_GROUP = """
ALTER TABLE pieces ADD COLUMN owner TEXT;
UPDATE pieces SET owner = CASE
    WHEN user != '' THEN 'user ' || user WHEN conversation != '' THEN 'conversation ' || conversation ELSE opening
END;
CREATE INDEX by_owner ON pieces (owner, number);
CREATE TABLE owners AS SELECT owner, sum(size) AS size FROM pieces GROUP BY owner ORDER BY min(number);
"""


class Spool:
    def __init__(self) -> None:
        self._database = scratch_database()
        self._database.executescript(_TABLES)
        self.count = self.size = 0

    def close(self) -> None:
        self._database.close()

    def add(self, piece: Piece, link: str, opening: str) -> None:
        """Pieces with no user and no conversation are taken together if they have the same `opening`."""
        self.count += 1
        body = pickle.dumps(piece)
        self.size += len(body)
        row = self.count, *map(_storable, (piece.user, piece.conversation, link, opening)), len(body)
        with _with_room():
            self._database.execute("INSERT INTO bodies VALUES (?, ?)", (self.count, body))
            self._database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?)", row)

    def link(self, link: str, piece: Piece) -> None:
        """Pieces with this link take this one's user and conversation where they have none, unless others disagree."""
        for what, name in ("user", piece.user), ("conversation", piece.conversation):
            if name:
                with _with_room():
                    row = _storable(link), what, _storable(name)
                    self._database.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", row)

    def finish(self) -> None:
        with _with_room():
            self._database.executescript(_INHERIT.format(what="user") + _INHERIT.format(what="conversation") + _GROUP)

    def owners(self, shuffled: bool) -> Iterator[tuple[str, int]]:
        self._database.create_function("digest", 1, content_digest, deterministic=True)
        order = "digest(owner)" if shuffled else "rowid"
        return iter(self._database.execute(f"SELECT owner, size FROM owners ORDER BY {order}"))

    def pieces_of(self, owner: str) -> Iterator[tuple[int, Piece]]:
        query = "SELECT number, user, conversation, piece FROM pieces JOIN bodies USING (number) WHERE owner = ?"
        for number, user, conversation, body in self._database.execute(f"{query} ORDER BY number", (owner,)):
            piece: Piece = pickle.loads(body)
            piece.user, piece.conversation = user, conversation
            yield number, piece


def _storable(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


@contextmanager
def _with_room() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        advice = "They need about their unpacked size there. Set SQLITE_TMPDIR to a folder with free space."
        raise SetupError(f"Cannot sort the logs in the temporary folder: {error}. {advice}") from None
