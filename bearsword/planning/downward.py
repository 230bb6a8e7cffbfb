"""Search with Fast Downward. It is under the GPL, and is only ever run as a program of its own."""

import math
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from bearsword.planning.processes import running
from bearsword.planning.solver import TOO_HARD, PddlPlan
from bearsword.tools import ToolError

MEMORY = "2G"
MAX_CAUSE = 600

# Its exit codes.
SOLVED = 0
UNSOLVABLE = (10, 11, 12)
OUT_OF_TIME = 23
EXHAUSTED = (20, 21, 22, OUT_OF_TIME, 24)
UNSUPPORTED = 34

_FILES = ("domain.pddl", "problem.pddl")


def search(domain: str, problem: str, folder: Path, deadline: float) -> PddlPlan:
    """Half of the time that is left goes to finding the best plan, and the rest to finding any."""
    for name, text in zip(_FILES, (domain, problem), strict=True):
        (folder / name).write_text(text, "utf-8")
    halfway = (time.monotonic() + deadline) / 2
    code, output = _run(folder, halfway, *_FILES, "--search", "astar(lmcut())")
    if code == UNSUPPORTED:  # That heuristic takes no conditional effects.
        code, output = _run(folder, halfway, *_FILES, "--search", "astar(blind())")
    if not (optimal := code not in EXHAUSTED):
        code, output = _run(folder, deadline, "--alias", "lama-first", *_FILES)
    if code == SOLVED:
        lines = (folder / "plan").read_text("utf-8").splitlines()
        return PddlPlan([line.replace(" )", ")") for line in lines if line.startswith("(")], optimal)
    if code in UNSOLVABLE:
        raise ToolError("No plan reaches the goal. Check that :init lists every fact that holds, and check the goal.")
    if code in EXHAUSTED:
        raise ToolError(TOO_HARD)
    complaint = output.decode(errors="replace").partition("exit code")[0].rpartition("\n")[0]
    raise ToolError(f"The solver refused this PDDL: {' '.join(complaint.split())[-MAX_CAUSE:]}")


def _run(folder: Path, deadline: float, *arguments: str) -> tuple[int, bytes]:
    """The exit code and the output."""
    package = find_spec("up_fast_downward")
    assert package and package.origin
    driver = Path(package.origin).parent / "downward" / "fast-downward.py"
    seconds = max(deadline - time.monotonic(), 0)
    # Only Linux enforces both. With them, it ends by itself even if we are killed.
    limits = ["--overall-time-limit", f"{math.ceil(seconds) + 2}s", "--overall-memory-limit", MEMORY]
    options = ["--log-level", "warning", "--plan-file", "plan", *(limits if sys.platform == "linux" else ())]
    with running([sys.executable, str(driver), *options, *arguments], cwd=folder, stderr=subprocess.STDOUT) as solver:
        try:
            output = solver.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            return OUT_OF_TIME, b""
    return solver.returncode, output
