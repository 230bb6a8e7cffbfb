"""OpenTelemetry's spans and metrics, once the program has set up an SDK. Until then, nothing of it is even imported.

Attributes are numbers and words of our own. An exception gives only its class, as its message may quote a user.
"""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from bearsword.version import __version__

Attributes = Mapping[str, str | int | bool]


def meter() -> Any:
    """None unless there is an SDK for metrics. Whoever sets one up has imported the API."""
    provider = getattr(sys.modules.get("opentelemetry.metrics"), "get_meter_provider", None)
    return provider and _scoped(provider(), "get_meter")


def tracer() -> Any:
    provider = getattr(sys.modules.get("opentelemetry.trace"), "get_tracer_provider", None)
    return provider and _scoped(provider(), "get_tracer")


@cache
def _scoped(provider: Any, method: str) -> Any:
    is_placeholder = type(provider).__module__.startswith(("opentelemetry.metrics", "opentelemetry.trace"))
    return None if is_placeholder else getattr(provider, method)("bearsword", __version__)


class Instrument:
    """A metric that can be declared before there is a meter. `kind` is as in the meter's `create_counter`."""

    def __init__(self, kind: str, name: str, unit: str, description: str, **more: Any) -> None:
        def create(meter: Any) -> Any:
            return getattr(meter, f"create_{kind}")(name, unit=unit, description=description, **more)

        self.of = cache(create)


@contextmanager
def span(name: str, attributes: Attributes, kind: str = "INTERNAL") -> Iterator[Any]:
    """Yields None unless there is an SDK for traces."""
    if not (made_by := tracer()):
        yield None
        return
    from opentelemetry.trace import SpanKind, StatusCode

    quiet = {"record_exception": False, "set_status_on_exception": False}
    with made_by.start_as_current_span(name, kind=SpanKind[kind], attributes=attributes, **quiet) as current:
        try:
            yield current
        except Exception as error:
            current.set_attribute("error.type", type(error).__qualname__)
            current.set_status(StatusCode.ERROR)
            raise


_FAULTS = Instrument("counter", "bearsword.faults", "{fault}", "Faults that were logged, and did not stop the agent")


def fault_logger(name: str) -> logging.Logger:
    """A logger whose errors are also counted, by their messages. So a message's variable parts must be arguments."""
    logger = logging.getLogger(name)
    logger.addFilter(_count_fault)  # A handler would keep Python from printing records when there is no other.
    return logger


def _count_fault(record: logging.LogRecord) -> bool:
    if record.levelno >= logging.ERROR:
        kind = record.exc_info and record.exc_info[0]
        attributes = {
            "bearsword.fault": str(record.msg).replace("%s", "…"),
            "error.type": kind.__qualname__ if kind else "_OTHER",
        }
        if counted_by := meter():
            _FAULTS.of(counted_by).add(1, attributes)
        if tracer():
            sys.modules["opentelemetry.trace"].get_current_span().add_event("bearsword.fault", attributes)
    return True
