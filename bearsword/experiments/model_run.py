"""One run of a model on the maze, a turn at a time, with its tape."""

import hashlib
import re
import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from bearsword.agents.llm.budget import Budget
from bearsword.agents.llm.maze import ModelPlayer, arm_schedule, maze_agent
from bearsword.agents.llm.tape import Tape, TapeMismatchError
from bearsword.agents.llm.tape_format import TAPES, Event
from bearsword.arms import ARM_COUNT
from bearsword.envs.memory_env import MemoryEnv
from bearsword.envs.scenario import Scenario
from bearsword.experiments.columns import MODEL_COLUMNS, NAMES
from bearsword.experiments.loop import Stretch, python_run
from bearsword.experiments.plan import Group
from bearsword.experiments.run import FAILED, STOPPED, Job, RunResult, tally_run
from bearsword.experiments.workflow_runs import ScheduleLearner
from bearsword.files import replacing
from bearsword.kernels import Array
from bearsword.maze.maps import glyph_rows
from bearsword.maze.names import Outcome
from bearsword.maze.rules import grid_of
from bearsword.maze.text import WORDING

_TURNS_IN_A_STRETCH = 1024

Earlier = Sequence[tuple[int, Group]]
"""For a fork: the last turn of each learner that played before the run's own."""


def run_name(group: Group, seed: int) -> str:
    """Safe as a file's name, and different for runs that differ in anything."""
    words = "-".join(re.sub(r"\W+", "_", name).strip("_")[:20] for name in group.names)
    return f"{words}-seed{seed}-{hashlib.sha256(to_json([group.names, group.identity])).hexdigest()[:8]}"


def tape_path(folder: Path, group: Group, seed: int) -> Path:
    return folder / TAPES / f"{run_name(group, seed)}.jsonl"


def tape_facts(group: Group, seed: int) -> Event:
    """Everything that a replay needs to build the run again."""
    return {
        "task": "maze",
        "labels": dict(zip(NAMES, group.names, strict=True)),
        "seed": seed,
        "turns": group.turns,
        "agent": group.identity["the agent's settings"],
        "scenario": group.scenario.resolved(),
        "bandit": group.bandit.entry(),
        "bearsword": group.identity["the version of bearsword"],
    }


def open_tape(folder: Path, group: Group, seed: int) -> Tape:
    """The name stands for the run's identity, so a path in an existing header may differ if the folder has moved."""
    path = tape_path(folder, group, seed)
    try:
        return Tape(path, tape_facts(group, seed))
    except TapeMismatchError:
        return Tape(path)


class ModelRun:
    def __init__(
        self, job: Job, seed: int, tape: Tape | None, budget: Budget | None = None, earlier: Earlier = ()
    ) -> None:
        group, scenario = job.group, job.group.scenario.scenario
        assert group.agent.model and isinstance(scenario, Scenario)
        self.job, self.seed, self.turn = job, seed, 0
        self.agent = maze_agent(group.agent.model, scenario.traits, seed, tape, budget)
        self._learners = _Relay([*earlier, (group.turns, group)], seed)
        env = _TapedEnv(scenario, ModelPlayer(self.agent, self._learners.schedule))
        self._turns = python_run(env, self._learners, seed, group.turns, detailed=job.turns_csv, stretch=1)
        self._stretches: list[Stretch] = []
        self._latest: list[Stretch] = []

    @property
    def finished(self) -> bool:
        return self.turn == self.job.group.turns

    def advance(self) -> None:
        """Play one turn, and any more that the tape holds."""
        while not self.finished:
            self._latest.append(next(self._turns))
            self.turn += 1
            if len(self._latest) == _TURNS_IN_A_STRETCH:
                self._pack()
            if not self.agent.replaying:
                return

    def play(self) -> RunResult:
        try:
            while not self.finished:
                self.advance()
        except BaseException:
            self.agent.close(finished=False)
            raise
        return self.result()

    def result(self) -> RunResult:
        """Close a finished run."""
        self._pack()
        self.agent.close()
        return replace(tally_run(self.job, self.seed, self._stretches), extra=self._counts())

    def unfinished(self, *, failed: bool) -> RunResult:
        """Close a run that cannot go on. For a failed one, call this while handling its error."""
        error, tape = traceback.format_exc() if failed else "", self.agent.tape
        self.agent.close(finished=False)
        if tape and not self.agent.counts.calls and not tape.replaying and not tape.replay_only:
            tape.path.unlink()  # It holds nothing, and would be left behind once a wrong model's name is mended.
        extra = self._counts() | {"turns": self.turn}
        return RunResult(self.job.group.names, self.seed, FAILED if failed else STOPPED, error=error, extra=extra)

    def save_workflow(self, folder: Path) -> None:
        """Write the workflow as the run left it, with its learned probabilities and the model's edits."""
        if isinstance(learner := self._learners.last, ScheduleLearner):
            with replacing(folder / "workflows" / f"{run_name(self.job.group, self.seed)}.yaml") as file:
                file.write(learner.as_yaml())

    def _counts(self) -> dict[str, Any]:
        return {name: getattr(self.agent.counts, name) for name in MODEL_COLUMNS}

    def _pack(self) -> None:
        if self._latest:
            self._stretches.append(Stretch(*map(np.concatenate, zip(*self._latest, strict=True))))
            self._latest = []


def run_free_job(job: Job, folder: Path, taped: bool) -> list[RunResult]:
    """A run that costs nothing needs no budget, so a worker process plays it from start to end."""
    (seed,) = job.seeds
    try:
        run = ModelRun(job, seed, open_tape(folder, job.group, seed) if taped else None)
        result = run.play()
        run.save_workflow(folder)
    except (Exception, SystemExit):
        result = RunResult(job.group.names, seed, FAILED, error=traceback.format_exc())
    return [result]


class _Relay:
    """Learners, or workflows in their place, that play one after another. Only a fork has more than one."""

    arms = ARM_COUNT

    def __init__(self, groups: Earlier, seed: int) -> None:
        self._waiting = [(last_turn, _learner(group, seed)) for last_turn, group in groups]
        self._turn = 0
        self._now = self.last = self._waiting[-1][1]

    def select(self, context: Any = None) -> int:
        self._turn += 1
        self._now = next(learner for last_turn, learner in self._waiting if self._turn <= last_turn)
        return int(self._now.select(context))

    def update(self, arm: int, reward: float) -> None:
        self._now.update(arm, reward)

    def end_episode(self) -> None:
        if hasattr(self._now, "end_episode"):
            self._now.end_episode()

    @property
    def probability(self) -> float:
        return float(getattr(self._now, "probability", np.nan))

    def schedule(self, player: ModelPlayer, arm: int) -> None:
        (self._now.schedule if isinstance(self._now, ScheduleLearner) else arm_schedule)(player, arm)


def _learner(group: Group, seed: int) -> Any:
    spec = group.learner
    if group.bandit.is_workflow:
        return ScheduleLearner(spec.kind, spec.settings["text"], seed)
    return spec.build(group.scenario.shape, seed)


class _TapedEnv(MemoryEnv):
    """Memory-v0 that puts each turn on its player's tape."""

    def __init__(self, scenario: Scenario, player: ModelPlayer) -> None:
        super().__init__(scenario, player)
        self._player = player
        self._logged_maze = b""

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        player, maze = self._player, self.game["maze"]
        if player.agent.tape is None:
            return super().step(action)
        grid = grid_of(maze)
        before = {"episode": int(self.game["episodes"]) - 1, "position": [int(maze["x"]), int(maze["y"])]}
        changed = {} if grid.tobytes() == self._logged_maze else {"maze": glyph_rows(grid)}
        self._logged_maze = grid.tobytes()
        _, reward, _, _, info = stepped = super().step(action)
        name, outcome = WORDING["en"].actions[-1 if player.action is None else player.action], Outcome(info["outcome"])
        told = {"arm": int(action), "action": name, "outcome": outcome.name.lower(), "reward": round(reward, 9)}
        player.agent.log("turn", turn=player.turn, **before, **told, **changed)
        return stepped
