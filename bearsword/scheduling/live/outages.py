"""What a Scheduler answers while its database's server fails, so that the agent can answer too."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any

from bearsword.bandits.arms import DEPTHS, MAX_READS, Write
from bearsword.scheduling.live import metrics
from bearsword.scheduling.live.policy import EachTurn
from bearsword.scheduling.live.records import FALLBACK, Decision
from bearsword.support.errors import DatabaseError
from bearsword.support.telemetry import fault_logger

if TYPE_CHECKING:
    from bearsword.support.postgres.database import Database

_logger = fault_logger(__name__)


def ride_out(scheduler: object, database: "Database", no_id: str) -> None:
    """Wrap the calls that an agent makes on a turn. This is done to the instance, so that others pay nothing."""
    answers = {
        "decide": Decision(no_id, MAX_READS, Write.APPEND.value, EachTurn.arm, FALLBACK, DEPTHS[MAX_READS]),
        **dict.fromkeys(("done", "charge", "cleared"), None),
        **dict.fromkeys(("used", "reward", "end"), False),
    }
    for name, answer in answers.items():
        setattr(scheduler, name, _or_else(scheduler, name, answer, database))
    pick = _or_else(scheduler, "pick", None, database)

    @wraps(pick)
    def pick_or_best(id: str, found: Any, *more: Any, **keys: Any) -> Any:
        rows = list(found) if isinstance(found, Iterable) else found
        return rows[: DEPTHS[MAX_READS]] if (picked := pick(id, rows, *more, **keys)) is None else picked

    vars(scheduler)["pick"] = pick_or_best


def _or_else(scheduler: object, name: str, answer: object, database: "Database") -> Callable[..., Any]:
    @wraps(getattr(scheduler, name))
    def call(*arguments: Any, **keys: Any) -> Any:
        try:
            return getattr(type(scheduler), name)(scheduler, *arguments, **keys)
        except DatabaseError as error:
            if not database.is_down:  # An outage is logged once, as it begins.
                _logger.error("The Scheduler's %s was not recorded. %s", name, error)
            return metrics.decided(answer) if isinstance(answer, Decision) else answer

    return call
