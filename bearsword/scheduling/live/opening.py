"""A Scheduler's store and learners: in memory, in a file, or on a database's server."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bearsword.scheduling.live.copies import Specs
from bearsword.scheduling.live.file_store import FileStore
from bearsword.scheduling.live.learners import Learners, SharedLearners
from bearsword.support.databases import is_unused

if TYPE_CHECKING:
    from bearsword.scheduling.live.postgres.learners import PostgresLearners
    from bearsword.scheduling.live.postgres.store import PostgresStore
    from bearsword.support.postgres.database import Database

Clock = Callable[[], float]


def in_a_file(path: Path, given: dict[str, Any], specs: Specs, clock: Clock) -> tuple[FileStore, Learners]:
    if is_unused(path):
        Learners(given, specs)  # A mistake in the arguments leaves no file behind.
    store = FileStore(path)
    try:
        return store, SharedLearners(store, given, specs, clock())
    except BaseException:
        store.close()
        raise


def on_a_server(
    database: "Database", given: dict[str, Any], specs: Specs, clock: Clock
) -> tuple["PostgresStore", "PostgresLearners"]:
    from bearsword.scheduling.live.postgres.learners import PostgresLearners
    from bearsword.scheduling.live.postgres.store import PostgresStore

    try:
        store = PostgresStore(database)
        return store, PostgresLearners(store, given, specs, clock())
    except BaseException:
        database.close()
        raise
