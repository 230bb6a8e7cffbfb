"""A workflow, or the model's own schedule, in the learner's place in a sweep."""

import math
from typing import Any

from bearsword.bandits.features import Features
from bearsword.experiments.config.workflows import is_self, turn_runner
from bearsword.tasks.protocol import ModelPlay
from bearsword.tools import Charge
from bearsword.workflows import files
from bearsword.workflows.expressions import Value
from bearsword.workflows.interpreter import WorkflowError
from bearsword.workflows.language import Step
from bearsword.workflows.runner import Runner

REVIEW = {"tool": "/sys/workflow_do", "with": {"workflow_id": "review"}, "prob": 0.05, "pin": "stack"}


class ScheduleLearner:
    """To the loop it is a learner with one arm. To the play it is the schedule of each turn.

    Like any learner it lasts for the run, so the model's edits and the learned probabilities outlive an episode.
    """

    probability = math.nan

    def __init__(self, entry: str, text: str, seed: int, play: ModelPlay, features: Features) -> None:
        self._play, self._features = play, features
        self._workflow = files.parse_workflow(text, entry)
        self._is_self = is_self(entry)
        if self._is_self:
            self._workflow.steps.insert(0, Step.model_validate(REVIEW))
        self._text = text
        self._seed = seed
        self._runner: Runner | None = None
        self._turn = 0
        self._seen: dict[str, Value] = {}

    def select(self, context: Any = None) -> int:
        self._turn += 1
        self._seen = {"turn": self._turn, **dict(zip(self._features, map(float, context), strict=True))}
        return 0

    def update(self, arm: int, reward: float) -> None:
        if self._runner:
            self._runner.reward(reward)

    def end_episode(self) -> None:
        pass

    def run(self) -> bool:
        """Take a turn's steps, and return whether they included the task's own action."""
        agent = self._play.agent
        if self._runner is None:
            self._runner = turn_runner(
                self._play, self._features, self._workflow, self._seed, self_scheduling=self._is_self
            )
        for name, value in self._seen.items():
            self._runner.variables[name] = value
        try:
            self._runner.run()
        except WorkflowError as error:
            if not self._is_self:
                raise
            # The mistake is the model's own, and repairing it is part of scheduling itself.
            agent.counts.failed_steps += 1
            agent.announce(f"Your schedule stopped early. {error}")
        # A note pasted into a prompt is a read. If it were free, a workflow would beat every learner.
        for _ in range(self._runner.interpreter.notes_expanded):
            agent.counts.add_forced(Charge.READ, completed=True)
        return self._runner.interpreter.moved

    def as_yaml(self) -> str:
        return self._runner.as_yaml() if self._runner else self._text
