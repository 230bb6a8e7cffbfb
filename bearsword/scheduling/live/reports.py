"""What a host says that a turn did, as the log keeps it. The first report of each thing counts."""

from array import array

from bearsword.bandits.arms import FORCED
from bearsword.bandits.informed import MAX_RECALLED
from bearsword.scheduling.live.records import Entry
from bearsword.scheduling.live.store import SchedulerStore


def keep(
    store: SchedulerStore,
    entry: Entry,
    read: list[str] | None,
    wrote: list[str] | None,
    tokens: float | None,
    exchanges: int | None,
    token_cost: float,
) -> None:
    """Within a transaction."""
    if read is not None and entry.recalled is None:
        entry.recalled = array("q", store.writers_of(read[:MAX_RECALLED], entry.conversation)).tobytes()
    if tokens is not None and entry.tokens is None:
        entry.tokens, entry.cost = tokens, entry.cost + token_cost * tokens / 1000
    if wrote is not None and entry.notes is None:
        entry.notes = len(wrote)
        store.put_notes(wrote, entry)
        # A decision that writes was counted as making one note.
        _recount(store, entry, notes=len(wrote) - bool(FORCED[entry.arm, 1]))
    if exchanges is not None and entry.exchanges is None:
        entry.exchanges = exchanges
        _recount(store, entry, exchanges=exchanges)
    store.put_entry(entry)


def _recount(store: SchedulerStore, entry: Entry, notes: int = 0, exchanges: int | None = None) -> None:
    if (notes or exchanges is not None) and (one := store.conversation(entry.key)):
        if one.number == entry.conversation:
            one.notes = max(one.notes + notes, 0)
        if exchanges is not None and one.latest == entry.number:
            one.exchanges = exchanges
        store.put_conversation(one)
