"""Whole commands, from the start of their process to its end."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import medians, seconds

BEARSWORD = str(Path(sys.executable).with_name("bearsword"))
RELEASE = "64374b7"


def timed(*command: str, **keys: object) -> float:
    return seconds(subprocess.run, command, capture_output=True, check=True, **keys)


def measure() -> Iterator[str]:
    for name, command, bare in (
        ("bearsword --help", (BEARSWORD, "--help"), "import gymnasium, typer"),
        ("import bearsword", (sys.executable, "-c", "import bearsword"), "import gymnasium"),
    ):
        ours, theirs = medians(partial(timed, *command), partial(timed, sys.executable, "-c", bare), rounds=15)
        yield f"{name}: {ours:.3f} s; {bare}: {theirs:.3f} s; {ours / theirs:.2f} times as long (limit 1.3)"
    with tempfile.TemporaryDirectory() as folder:
        run = partial(timed, BEARSWORD, cwd=folder)
        run("run", "--out", "first")
        yield f"the default sweep: {run('run', '--out', 'again'):.1f} s (limit 15)"
        yield f"the same, with every run finished: {run('run', '--out', 'again'):.1f} s"
        yield f"its report: {run('report', 'again'):.1f} s"


def first_run() -> Iterator[str]:
    """The README's first command, with nothing cached, beside that of 0.2.0."""
    root = Path(__file__).parents[1]
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", RELEASE, "bearsword"], cwd=root)
        subprocess.run(["tar", "-x"], input=archive, cwd=released, check=True)
        ours, theirs = medians(partial(_cold, root), partial(_cold, Path(released)), rounds=2)
    yield f"the default sweep: {ours:.1f} s; 0.2.0's: {theirs:.1f} s; {ours / theirs:.2f} times as long (limit 1)"
    yield f"it says that it is compiling after {_cold(root, until='Compiling'):.1f} s"


def _cold(source: Path, until: str | None = None) -> float:
    """The seconds to its end, or to the first line that starts so."""
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"BEARSWORD_CACHE": f"{folder}/cache", "PYTHONPATH": str(source)}
        keys = {"cwd": folder, "env": variables, "text": True, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        start = time.perf_counter()
        with subprocess.Popen([sys.executable, "-m", "bearsword", "run"], **keys) as process:
            if any(until and line.startswith(until) for line in process.stdout or ()):
                process.kill()
        assert until or process.returncode == 0
        return time.perf_counter() - start
