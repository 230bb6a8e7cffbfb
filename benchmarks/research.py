"""A report by one agent and by four, through LiteLLM, on a server that takes 200 ms a call."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from benchmarks.models import slow_server

SUBJECTS = ("dens", "diet", "cubs", "speed", "tracks")
SEEDS = 3


def write(settings: ModelSettings, chapters: int, agents: int, seed: int) -> tuple[float, int]:
    """The seconds and the calls that it took. The server plans a chapter for each file."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for subject in SUBJECTS[:chapters]:
            (folder / f"{subject}.txt").write_text(f"Rangers have long kept records of the {subject} of the bear.")
        start = time.perf_counter()
        run = ResearchRun("bear", folder, Setup(settings, seed), out=folder / "out", chapters=chapters, agents=agents)
        done = run.run()
        taken = time.perf_counter() - start
        assert not done.shortfalls and f"## {chapters}. " in done.report.read_text()
    return taken, done.counts.calls


def agents() -> Iterator[str]:
    """Medians over seeds. Importing LiteLLM is not in the figures."""
    with slow_server() as keys:
        settings = ModelSettings.of(**keys)
        write(settings, 1, 2, 0)
        for chapters in (4, 5):
            (alone, calls), (together, team_calls) = (
                map(median, zip(*(write(settings, chapters, count, seed) for seed in range(SEEDS)), strict=True))
                for count in (1, 4)
            )
            yield (
                f"{chapters} chapters: one agent {alone:.1f} s ({calls} calls), four {together:.1f} s "
                f"({team_calls} calls): {alone / together:.2f} times (target 3)"
            )
