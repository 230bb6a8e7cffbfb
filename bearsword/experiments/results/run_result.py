"""What came of one run."""

from dataclasses import dataclass, field
from typing import Any

from bearsword.experiments.config.plan import Names

OK = "ok"
FAILED = "failed"
STOPPED = "stopped"


@dataclass(slots=True)
class RunResult:
    names: Names
    seed: int
    status: str
    curve: bytes = b""
    """`SUMS` for each hundredth of the run."""
    arms: bytes = b""
    """`ARM_SUMS` for each arm."""
    episodes: bytes | None = None
    turns: bytes | None = None
    users: bytes | None = None
    """Each user's totals, where the task has them."""
    error: str = ""
    """A failed run's traceback."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further columns of runs.csv."""

    @property
    def cause(self) -> str:
        """The last line of the error."""
        return self.error.strip().rpartition("\n")[2]
