"""One run of a model, a turn at a time, with its tape."""

import traceback
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import Budget, LimitError, Limits
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.policy import PolicyModel
from bearsword.agents.llm.tape_format import TAPE
from bearsword.agents.llm.tapes.tape import Tape, TapeEndError, TapeMismatchError
from bearsword.bandits.arms import ARM_COUNT
from bearsword.bandits.learner import Learner
from bearsword.experiments.config.plan import Group
from bearsword.experiments.results.columns import MODEL_COLUMNS
from bearsword.experiments.results.run_result import FAILED, STOPPED, RunResult
from bearsword.experiments.running.jobs import RunJob, tally_run, with_what_was_learned
from bearsword.experiments.running.models.tape_index import open_tape, run_name
from bearsword.experiments.running.models.taped_arms import Following, taped_arms
from bearsword.experiments.running.models.workflows import ScheduleLearner
from bearsword.scheduling.loop import Stretch, python_run
from bearsword.scheduling.telling import told
from bearsword.support.errors import SetupError
from bearsword.support.files import FileKind, remove, replacing
from bearsword.tasks.protocol import ModelPlay

WORKFLOW = FileKind.opening("a saved workflow", "version: ")

_TURNS_IN_A_STRETCH = 1024

Earlier = Sequence[tuple[int, Group]]
"""For a fork: the last turn of each learner that played before the run's own."""


def workflow_path(folder: Path, group: Group, seed: int) -> Path:
    return folder / "workflows" / f"{run_name(group, seed)}.yaml"


class ModelRun:
    def __init__(
        self,
        job: RunJob,
        tape: Tape | None = None,
        budget: Budget | None = None,
        earlier: Earlier = (),
        stride: int = 1,
        arms: Sequence[int] | None = None,
    ) -> None:
        """`job` has one seed. A `stride` of many turns is quicker, for a run that no limit or tape's end can stop."""
        group, scenario, (seed,) = job.group, job.group.scenario.scenario, job.seeds
        assert group.agent.model
        self.job, self.seed, self.turn = job, seed, 0
        policy = PolicyModel(group.agent.policy, group.agent.model.policy) if group.agent.model.policy else None
        self.agent = Agent(group.agent.model, "", seed=seed, tape=tape, limits=budget, backend=policy)
        arms = _arms_to_follow(job, tape, earlier) if arms is None else arms
        play = self._play = scenario.model_play(self.agent, group.turns)
        self._learners = _Relay([*earlier, (group.turns, group)], seed, play, arms)
        self._turns = python_run(play, self._learners, seed, group.turns, detailed=job.turns_csv, stretch=stride)
        self._stretches: list[Stretch] = []
        self._latest: list[Stretch] = []

    @property
    def finished(self) -> bool:
        return self.turn == self.job.group.turns

    def advance(self) -> None:
        """Play one stride, and any more that the tape holds."""
        self._play.watching(self._advance)

    def _advance(self) -> None:
        while not self.finished:
            self._latest.append(stretch := next(self._turns))
            self.turn += len(stretch.turns)
            if len(self._latest) == _TURNS_IN_A_STRETCH:
                self._pack()
            if not self.agent.replaying:
                return

    def play(self) -> RunResult:
        try:
            while not self.finished:
                self.advance()
        except BaseException:
            self.close()
            raise
        return self.result()

    def close(self) -> None:
        self._play.close()
        self.agent.close(finished=False)  # A longer run may go on from this tape, so it gets no closing events.

    def result(self) -> RunResult:
        """Close a finished run."""
        self._pack()
        self.close()
        result = tally_run(self.job, self.seed, self._stretches)
        return with_what_was_learned(
            replace(result, extra=result.extra | self._counts()), self._learners.last, self._play
        )

    def unfinished(self, error: BaseException) -> RunResult:
        """Close a run that `error` has ended."""
        self.close()
        if (tape := self.agent.tape) and not self.agent.counts.calls and not tape.replaying and not tape.replay_only:
            spent = Budget(Limits())
            spent.add_tape(tape.path)
            # It would be left behind once a wrong model's name is corrected. One that holds time-outs must stay.
            if not spent.spent["tokens" if isinstance(error, SetupError) else "calls"]:
                remove(tape.path, TAPE)
        extra = self._counts() | {"turns": self.turn}
        if isinstance(error, LimitError | TapeEndError):
            return RunResult(self.job.group.names, self.seed, STOPPED, extra=extra)
        return replace(failure(self.job, error), extra=extra)

    def save_workflow(self, folder: Path) -> None:
        """Write the workflow as the run left it, with its learned probabilities and the model's edits."""
        if isinstance(learner := self._learners.last, ScheduleLearner):
            with replacing(workflow_path(folder, self.job.group, self.seed), WORKFLOW) as file:
                file.write(learner.as_yaml())

    def _counts(self) -> dict[str, Any]:
        return {name: getattr(self.agent.counts, name) for name in MODEL_COLUMNS}

    def _pack(self) -> None:
        if self._latest:
            self._stretches.append(Stretch(*map(np.concatenate, zip(*self._latest, strict=True))))
            self._latest = []


def run_free_job(job: RunJob, folder: Path | None = None, tape: Path | None = None) -> list[RunResult]:
    """A run that costs nothing needs no budget, so a worker process plays it from start to end."""
    try:
        run = ModelRun(job, open_tape(tape, job.group, *job.seeds) if tape else None, stride=_TURNS_IN_A_STRETCH)
        result = run.play()
        if folder:
            run.save_workflow(folder)
    except (Exception, SystemExit) as error:
        result = failure(job, error)
    return [result]


def _arms_to_follow(job: RunJob, tape: Tape | None, earlier: Earlier) -> list[int]:
    """A turn that was cut off has no arm on the tape, so it gets one that makes the calls which are there."""
    taped = taped_arms(tape.path) if tape and tape.replaying else []
    arms = [arm for arm in taped if arm is not None]
    if tape and len(arms) < min(len(taped), job.group.turns):
        group, (seed,) = job.group, job.seeds
        for arm in range(ARM_COUNT):
            if follows(tape.path, group, seed, earlier, [*arms, arm]):
                return [*arms, arm]
    return arms


def follows(tape: Path, group: Group, seed: int, earlier: Earlier = (), arms: Sequence[int] | None = None) -> bool:
    """Whether the run, as it is now, makes the calls that are on this tape."""
    try:
        ModelRun(RunJob(group, (seed,)), Tape(tape, replay_only=True), earlier=earlier, arms=arms).play()
    except (Exception, SystemExit) as error:  # A user's learner may raise anything.
        return isinstance(error, TapeEndError)
    return True


def failure(job: RunJob, error: BaseException) -> RunResult:
    """A fault of the model or the tape is told in words. Any other is in someone's code, and gets its traceback."""
    words = (
        str(error) if isinstance(error, ModelError | TapeMismatchError) else "".join(traceback.format_exception(error))
    )
    return RunResult(job.group.names, job.seeds[0], FAILED, error=words)


class _Relay:
    """Learners, or workflows in their place, that play one after another. Only a fork has more than one."""

    arms, is_told = ARM_COUNT, True

    def __init__(self, groups: Earlier, seed: int, play: ModelPlay, arms: Sequence[int]) -> None:
        learners = [(last_turn, _learner(group, seed, play)) for last_turn, group in groups]
        self._waiting, first = list[tuple[int, Any]](), 0
        for last_turn, learner in learners:
            is_overruled = arms and isinstance(learner, Learner) and learner.name == "default" and learner.is_informed
            self._waiting.append((last_turn, told(Following(learner, arms[first:]) if is_overruled else learner, play)))
            first = last_turn
        self._turn, self._until, self._play = 0, 0, play
        self._now, self.last = self._waiting[-1][1], learners[-1][1]

    def select(self, context: Any = None) -> int:
        self._turn += 1
        if self._turn > self._until:
            self._until, self._now = next(one for one in self._waiting if self._turn <= one[0])
            self._play.run_workflow = self._now.run if isinstance(self._now, ScheduleLearner) else None
        return int(self._now.select(context))

    def update(self, arm: int, reward: float) -> None:
        self._now.update(arm, reward)

    def end_episode(self) -> None:
        self._now.end_episode()

    @property
    def probability(self) -> float:
        return float(self._now.probability)


def _learner(group: Group, seed: int, play: ModelPlay) -> Any:
    spec = group.learner
    if group.bandit.is_workflow:
        return ScheduleLearner(spec.kind, spec.settings["text"], seed, play, group.scenario.scenario.features)
    return group.new_learner(seed).plainest()
