"""A report by one agent and by four, through LiteLLM, on a server that takes 200 ms a call."""

import re
import tempfile
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.mock.prompt import ParsedPrompt
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from benchmarks.models import slow_server
from tests.agents.llm.loopback import Call, Say, Seen

SEEDS = 3


def uneven(seen: Seen) -> Say | None:
    """It plans as many chapters as it may. The rest is the mock's, which fails about half of its own checks."""
    prompt = ParsedPrompt(seen.request)
    if "add_chapter" in prompt.ends_with:
        return Call("add_chapter", {"title": f"Part {zlib.crc32(prompt.instruction.encode())}"})
    if "plan_report" in prompt.ends_with:
        most = int(re.findall(r"at most (\d+)", prompt.instruction)[0])
        return Call("plan_report", {"title": "Bears", "chapters": [f"Part {number}" for number in range(most)]})
    return None


def even(seen: Seen) -> Say | None:
    """It passes every check, so all chapters take the same number of calls."""
    return Call("subwork_done", {}) if "subwork_not_done" in ParsedPrompt(seen.request).ends_with else uneven(seen)


def write(settings: ModelSettings, chapters: int, agents: int, seed: int) -> tuple[float, int]:
    """The seconds and the calls that it took."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "bears.txt").write_text(f"Rangers have kept records of the bear for {seed + 20} years.")
        start = time.perf_counter()
        run = ResearchRun("bear", folder, Setup(settings, seed), out=folder / "out", chapters=chapters, agents=agents)
        done = run.run()
        taken = time.perf_counter() - start
        assert not done.shortfalls and f"## {chapters}. " in done.report.read_text()
    return taken, done.counts.calls


def agents() -> Iterator[str]:
    """Medians over seeds. Importing LiteLLM is not in the figures."""
    for answer, lengths in (even, (4, 5, 8)), (uneven, (4,)):
        with slow_server(answer) as keys:
            settings = ModelSettings.of(**keys)
            write(settings, 1, 2, 0)
            for chapters in lengths:
                (alone, calls), (together, team_calls) = (
                    map(median, zip(*(write(settings, chapters, count, seed) for seed in range(SEEDS)), strict=True))
                    for count in (1, 4)
                )
                yield (
                    f"{chapters} {answer.__name__} chapters: one agent {alone:.1f} s ({calls} calls), "
                    f"four {together:.1f} s ({team_calls} calls): {alone / together:.2f} times (target 3)"
                )
