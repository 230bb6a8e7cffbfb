"""Plan within a time limit. All the work is done in other processes, which can be ended whatever the PDDL holds."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic_core import from_json, to_json

from bearsword.planning.processes import running
from bearsword.support.errors import SetupError, require_extra
from bearsword.tools import ToolError

DEFAULT_SECONDS = 20
MAX_SECONDS = 600
MAX_PDDL = 100_000
TOO_HARD = "The solver ran out of time or memory. Use fewer objects, or fewer parameters in each action."


class PddlPlan(NamedTuple):
    actions: list[str]
    """Each as PDDL writes it: `(stack a b)`."""
    optimal: bool
    """Proved shortest or, where actions have costs, cheapest."""


def require_solver() -> None:
    for module in ("unified_planning", "up_fast_downward", "psutil"):
        require_extra("plan", module)


def solve(domain: str, problem: str, seconds: float = DEFAULT_SECONDS) -> PddlPlan:
    """A plan that has passed validation, or a `ToolError` that says what to repair."""
    require_solver()
    if not 0 < seconds <= MAX_SECONDS:
        raise ToolError(f"The time limit is above 0 and at most {MAX_SECONDS} seconds, not {seconds!r}.")
    if (size := max(len(domain), len(problem))) > MAX_PDDL:
        raise ToolError(f"A domain or a problem holds {MAX_PDDL:,} characters at most, but got {size:,}.")
    with TemporaryDirectory(prefix="bearsword-plan-") as folder:
        answer = from_json(_work(to_json([domain, problem, seconds, folder]), seconds, Path(folder) / "log"))
    if "error" in answer:
        raise ToolError(answer["error"])
    return PddlPlan(**answer)


def _work(request: bytes, seconds: float, log: Path) -> bytes:
    command = [sys.executable, "-P", "-m", "bearsword.planning.worker"]
    with log.open("wb") as errors, running(command, stderr=errors) as worker:
        assert worker.stdout
        is_ready = worker.stdout.readline()  # Its imports do not count against the limit.
        try:
            answer = is_ready and worker.communicate(request, timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            raise ToolError(TOO_HARD) from None
    if not answer:
        last_words = log.read_text("utf-8", "replace").strip()[-500:]
        raise ToolError(f"The solver stopped. {last_words}") if is_ready else SetupError(f"No solver: {last_words}")
    return answer
