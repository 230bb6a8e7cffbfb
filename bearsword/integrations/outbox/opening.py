"""The outbox that goes with a Scheduler."""

from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.file import FileOutbox, outbox_path
from bearsword.scheduling.live.scheduler import Scheduler


def outbox_of(scheduler: Scheduler) -> Outbox:
    if scheduler.database is None:
        return FileOutbox(scheduler.path and outbox_path(scheduler.path))
    from bearsword.integrations.outbox.postgres import PostgresOutbox

    return PostgresOutbox(scheduler.database)
