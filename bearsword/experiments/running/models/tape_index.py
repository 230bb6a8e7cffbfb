"""A results folder's tapes: which one belongs to a run, and what they have spent."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

from pydantic_core import from_json, to_json

from bearsword.agents.llm.budget import Budget, Limits
from bearsword.agents.llm.settings import MOCK, ModelSettings
from bearsword.agents.llm.tape_format import TAPES, Event, is_tape, read_events
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.experiments.config.plan import NAMES, Group, SweepPlan
from bearsword.experiments.config.released import todays_header
from bearsword.experiments.running.models.taped_arms import DEFAULT_VERSION
from bearsword.tasks.registry import task_named
from bearsword.version import __version__

_RUN = ("labels", "seed", "fork", "earlier")


class TapeIndex:
    """A tape is known by its header, not by its name, so one that an earlier version named is found too."""

    def __init__(self, folder: Path, subfolder: str = TAPES) -> None:
        self._folder = folder / subfolder
        self.headers = {path: todays_header(path) for path in sorted(self._folder.glob("*.jsonl")) if is_tape(path)}
        self._by_run: dict[bytes, list[Path]] = defaultdict(list)
        for path, header in self.headers.items():
            self._by_run[_run_of(header)].append(path)

    def path(self, group: Group, seed: int) -> Path:
        """The run's tape, or the place for a new one."""
        return self.find(run_header(group, seed)) or self._folder / f"{run_name(group, seed)}.jsonl"

    def find(self, header: Event) -> Path | None:
        """Version 0.1.0 kept a tape for each length of a run. The longest serves."""
        own = [path for path in self._by_run[_run_of(header)] if makes_the_same_calls(self.headers[path], header)]
        return max(own, key=lambda path: path.stat().st_size, default=None)

    def budget(self, plan: SweepPlan) -> Budget:
        """The plan's limits, less what these tapes have spent. The mock's never count against a paid model."""
        budget = Budget(plan.limits or Limits())
        rehearsing = all(agent.model.is_free for agent in plan.agents if agent.model)
        for path, header in self.headers.items():
            if _is_free(header.get("agent", {})) == rehearsing:
                budget.add_tape(path)
        return budget


def run_name(group: Group, seed: int) -> str:
    """Safe as a file's name, and different for runs whose settings lead to different calls."""
    words = "-".join(re.sub(r"\W+", "_", name).strip("_")[:20] for name in group.names)
    return f"{words}-seed{seed}-{digest_of(run_header(group, seed))}"


def digest_of(header: Event) -> str:
    return hashlib.sha256(to_json(_deciding(header))).hexdigest()[:8]


def run_header(group: Group, seed: int) -> Event:
    """Everything that a replay needs to build the run again. `turns` is the length that was first asked for."""
    assert group.agent.model is not None
    return {
        "task": group.scenario.scenario.task_name,
        "labels": dict(zip(NAMES, group.names, strict=True)),
        "seed": seed,
        "turns": group.turns,
        "agent": group.agent.model.essentials(),
        "scenario": group.scenario.scenario.resolved(),
        "bandit": group.bandit.entry(),
        "bearsword": __version__,
        "simulation": group.scenario.scenario.version,
        "default": DEFAULT_VERSION,
    } | ({"policy_code": group.agent.code} if group.agent.policy else {})


def makes_the_same_calls(taped: Event, wanted: Event) -> bool:
    try:
        before, now = _deciding(taped), _deciding(wanted)
    except (KeyError, ValueError):  # Not the header of a sweep's run.
        return False
    if all(taped.get(version) == wanted[version] for version in ("bearsword", "simulation")):
        return before == now
    # A setting that the tape's version did not have yet is no difference.
    return all(before.get(part, {}).items() <= now[part].items() for part in now)


def open_tape(path: Path, group: Group, seed: int) -> Tape:
    return Tape(path, None if is_tape(path) else run_header(group, seed))


def turns_on(path: Path) -> int:
    return sum(event["type"] == "turn" for event in read_events(path))


def _deciding(header: Event) -> dict[str, Event]:
    """The settings that decide a run's calls. A replay checks every prompt, so it finds a change in code."""
    is_mock = header["agent"]["model"] == MOCK
    deciding = {
        "run": {key: header.get(key) for key in _RUN},
        "agent": {key: value for key, value in header["agent"].items() if key != "price"},
        "scenario": task_named(header["task"]).deciding(header["scenario"], simulated=is_mock),
        # The path of a warm start changes when its folder moves.
        "bandit": {key: value for key, value in header["bandit"].items() if key != "warm_start"},
        "mock": {"simulation": header.get("simulation", 0)} if is_mock else {},
    }
    if "policy_code" in header:  # An edited policy must not be given its old answers.
        deciding["policy"] = {"code": header["policy_code"]}
    return dict(from_json(to_json(deciding)))


def _run_of(header: Event) -> bytes:
    return to_json([header.get(key) for key in _RUN])


def _is_free(agent: Event) -> bool:
    return ModelSettings.model_construct(model=agent.get("model", ""), embedder=agent.get("embedder")).is_free
