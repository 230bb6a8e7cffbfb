"""A ScheduledMemory's spans, and the gauges of its outbox. The store's spans follow the GenAI conventions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any, ParamSpec, Protocol, TypeVar
from weakref import WeakKeyDictionary

from bearsword.integrations.outbox.database import Outbox
from bearsword.integrations.outbox.records import Stage
from bearsword.scheduling.live.metrics import described
from bearsword.scheduling.live.records import Decision
from bearsword.support.telemetry import Instrument, meter, span, tracer

_COUNT = "gen_ai.memory.record.count"
_STAGES = {Stage.WAITING: "waiting", Stage.TO_SUMMARISE: "due", Stage.TO_ADD: "due", Stage.TO_FORGET: "forget"}
_BOUNDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10]
_DURATION = Instrument(
    "histogram",
    "bearsword.turn.duration",
    "s",
    "The time that a call of the model waits for its memory",
    explicit_bucket_boundaries_advisory=_BOUNDS,
)


class Served(Protocol):
    @property
    def decision(self) -> Decision | None: ...
    @property
    def side(self) -> str | None: ...
    @property
    def notes(self) -> tuple[object, ...]: ...


P = ParamSpec("P")
T = TypeVar("T")
S = TypeVar("S", bound=Served)

outboxes = WeakKeyDictionary[Outbox, Callable[[], float]]()
"""Those that are open, each with its Scheduler's clock."""


def watch(outbox: Outbox, clock: Callable[[], float]) -> None:
    outboxes[outbox] = clock
    _create_gauges(meter())


def traced_turn(serve: Callable[[], S]) -> S:
    if not ((timed_by := meter()) or tracer()):
        return serve()
    _create_gauges(timed_by)  # The SDK may have come after the memory.
    began = perf_counter()
    with span("bearsword.turn", {}) as current:
        served = serve()
        side = {"bearsword.side": served.side or "none"}
        if current:
            steps = described(served.decision) if served.decision else side
            current.set_attributes({**steps, "bearsword.notes": len(served.notes)})
    if timed_by:
        _DURATION.of(timed_by).record(perf_counter() - began, side)
    return served


def traced(operation: str, work: Callable[P, T], count: int | None = None) -> Callable[P, T]:
    """A call of the store. A search's count of notes is that of its result."""

    def run(*arguments: P.args, **keys: P.kwargs) -> T:
        attributes: dict[str, Any] = {"gen_ai.operation.name": operation} | ({_COUNT: count} if count else {})
        with span(operation, attributes, "CLIENT") as current:
            result = work(*arguments, **keys)
            if current and operation == "search_memory" and isinstance(result, list):
                current.set_attribute(_COUNT, len(result))
        return result

    return run if tracer() else work


def _observed(of_age: bool, _: object) -> Iterator[Any]:
    """This runs on the SDK's thread as it exports. An outbox that cannot be read gives no value, rather than 0."""
    from opentelemetry.metrics import Observation

    values: dict[str, float] = {}
    for outbox, clock in list(outboxes.items()):
        with suppress(Exception):  # Its courier logs that.
            with outbox.transaction(writing=False):
                backlog = outbox.backlog()
            for name in set(_STAGES.values()) - ({"forget"} if of_age else set()):  # Such an order has no time.
                rows = [(count, oldest) for stage, count, oldest in backlog if _STAGES[Stage(stage)] == name]
                ages, counts = (clock() - oldest for _, oldest in rows), (count for count, _ in rows)
                values[name] = max(values.get(name, 0), max(ages, default=0) if of_age else sum(counts))
    return (Observation(value, {"bearsword.stage": name}) for name, value in values.items())


_GAUGES = [
    Instrument("observable_gauge", name, unit, description, callbacks=[partial(_observed, unit == "s")])
    for name, unit, description in (
        ("bearsword.outbox.age", "s", "The age of the oldest message that the store does not have"),
        ("bearsword.outbox.items", "{item}", "The items in the outbox"),
    )
]


def _create_gauges(meter: Any) -> None:
    for gauge in _GAUGES if meter else ():
        gauge.of(meter)
