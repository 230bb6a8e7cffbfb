"""Moving a Scheduler's file, and the outbox beside it, into PostgreSQL."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from bearsword.integrations.outbox.file import FileOutbox, outbox_path
from bearsword.scheduling.live.control import setup_at
from bearsword.scheduling.live.file_store import FileStore
from bearsword.support.errors import UserError
from bearsword.support.postgres.address import Address, Location, located


class Moved(NamedTuple):
    place: Address
    decisions: int
    pending: int


def move_to_database(file: Location, url: str) -> Moved:
    """Ids stay valid. The file keeps its log, but not its pending text, or that would be saved twice."""
    path, address = located(file), located(url)
    if not isinstance(path, Path) or not isinstance(address, Address):
        raise UserError("Name a Scheduler's file first, and then a postgresql:// URL.")
    from bearsword.integrations.outbox import postgres as outbox_tables
    from bearsword.scheduling.live.postgres import tables
    from bearsword.support.postgres.database import Database, bulk_connection

    tables.require_shareable(setup_at(path))
    with closing(Database(address)) as database:
        tables.TABLES.upgrade(database)
        outbox_tables.TABLES.upgrade(database)
    with ExitStack() as stack:
        store = stack.enter_context(closing(FileStore(path)))
        outbox = stack.enter_context(closing(FileOutbox(outbox_path(path) if outbox_path(path).exists() else None)))
        with outbox.transaction(), store.atomically():
            with bulk_connection(address, writing=True) as db:
                if db.execute("SELECT 1 FROM scheduler WHERE setup IS NOT NULL FOR UPDATE").fetchone():
                    raise UserError(f"A Scheduler has already used {address}. Name another database or schema.")
                moved = Moved(address, tables.copy_in(store.rows, db), outbox_tables.copy_in(outbox.rows, db))
            outbox.drop_text()
        outbox.scrub()
    return moved
