"""Whole commands, from the start of their process to its end."""

import math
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
RELEASED_FIRST_RUN = 40  # Seconds, on the machine of docs/speed.md.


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
    """The README's first command, with nothing cached."""
    with tempfile.TemporaryDirectory() as folder:
        start, before, told = time.perf_counter(), os.times(), math.inf
        keys = {"cwd": folder, "env": os.environ | {"BEARSWORD_CACHE": f"{folder}/cache"}, "text": True}
        with subprocess.Popen([BEARSWORD, "run"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **keys) as process:
            for line in process.stdout or ():
                told = time.perf_counter() - start if line.startswith("Compiling") else told
        taken, busy = time.perf_counter() - start, os.times().children_user - before.children_user
    assert process.returncode == 0
    yield f"it says that it is compiling after {told:.1f} s"
    ratio = taken / RELEASED_FIRST_RUN
    yield f"the default sweep: {taken:.1f} s ({busy:.0f} s of CPU), {ratio:.2f} times as long as 0.1.0's (target 0.5)"
