"""An operator's commands. They build no learner, so they are quick, and they work even if the learner does not."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from bearsword.scheduling.live.changes import Edit, apply
from bearsword.scheduling.live.file_store import FileStore
from bearsword.scheduling.live.settings import SchedulerSetup, stored
from bearsword.support.databases import is_unused
from bearsword.support.errors import UserError
from bearsword.support.postgres.address import Location, located


def setup_at(location: Location) -> SchedulerSetup:
    with _opened(location) as (store, _):
        return stored(SchedulerSetup, store.setup())


def change_at(location: Location, edit: Edit) -> SchedulerSetup:
    with _opened(location) as (store, now):
        setup = apply(store, edit, now)
        if isinstance(store, FileStore):
            store.announce_setup()
    return setup


@contextmanager
def _opened(location: Location) -> Iterator[tuple[Any, float]]:
    """Within a transaction, and with the time. A mistyped name makes no file or table."""
    unused = UserError(f"No Scheduler has used {(place := located(location))} yet.")
    if isinstance(place, Path):
        if is_unused(place):
            raise unused
        with closing(file := FileStore(place)), file.atomically():
            if file.setup() is None:
                raise unused
            yield file, time.time()
        return
    from bearsword.scheduling.live.postgres.store import PostgresStore
    from bearsword.scheduling.live.postgres.tables import TABLES
    from bearsword.support.postgres.database import Database

    with closing(database := Database(place)):
        if not TABLES.version_in(database):
            raise unused
        with (store := PostgresStore(database)).transaction():
            if store.setup() is None:
                raise unused
            yield store, database.now()
