"""Whole commands, from the start of their process to its end."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import medians, seconds

BEARSWORD = str(Path(sys.executable).with_name("bearsword"))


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
        run = partial(timed, BEARSWORD, cwd=folder, env=os.environ | {"BEARSWORD_CACHE": f"{folder}/cache"})
        yield f"the default sweep, with nothing cached: {run('run', '--out', 'first'):.1f} s (limit 60)"
        yield f"the default sweep: {run('run', '--out', 'again'):.1f} s (limit 15)"
        yield f"the same, with every run finished: {run('run', '--out', 'again'):.1f} s"
        yield f"its report: {run('report', 'again'):.1f} s"
