"""Changing a Scheduler's setup while it runs, for every worker at once."""

from collections.abc import Callable
from typing import Protocol

from bearsword.scheduling.live.settings import SchedulerSetup, stored

Edit = Callable[[SchedulerSetup], SchedulerSetup]
"""It is given the stored setup, which another worker may just have changed."""


class KeepsSetup(Protocol):
    def setup(self) -> str | None:
        """No other process changes it until the transaction ends."""

    def put_setup(self, setup: str) -> None: ...

    def add_period(self, number: int, ended: float, setup: str) -> None: ...

    def make_durable(self) -> None: ...


def apply(store: KeepsSetup, edit: Edit, now: float) -> SchedulerSetup:
    """Within a transaction. A period that the edit ends is kept with its setup, for `evaluate`."""
    new = edit(old := stored(SchedulerSetup, text := store.setup() or ""))
    if new.period != old.period:
        store.add_period(old.period, now, text)
    store.put_setup(new.model_dump_json())
    store.make_durable()
    return new
