"""A workflow, or the model's own schedule, in the learner's place in a sweep."""

from pathlib import Path
from typing import Any

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.maze import MOVE, ModelPlayer
from bearsword.errors import UserError
from bearsword.features import Feature
from bearsword.tools import Charge
from bearsword.workflows import files
from bearsword.workflows.expressions import Value
from bearsword.workflows.interpreter import WorkflowError
from bearsword.workflows.language import Step, Workflow
from bearsword.workflows.runner import Runner

SELF = "self"
STEPS_A_TURN = 500
REVIEW = {"tool": "/sys/workflow_do", "with": {"workflow_id": "review"}, "prob": 0.05, "pin": "stack"}


def names_workflow(entry: str) -> bool:
    name = entry.strip().casefold()
    return name == SELF or name.startswith("workflow:") or name.endswith((".yaml", ".yml"))


def workflow_text(entry: str, folder: Path = Path()) -> str:
    """The workflow that `entry` names, checked against the maze's tools."""
    text = files.workflow_text("workflow:main" if _is_self(entry) else entry.strip(), folder)
    maze_runner(ModelPlayer(Agent("mock", "")).agent, files.parse_workflow(text, entry))
    return text


def maze_runner(agent: Agent, workflow: Workflow, seed: int = 0, *, self_scheduling: bool = False) -> Runner:
    """A runner for an agent that has the maze's tools."""
    if workflow.reward:
        raise UserError(f"{workflow.where['reward']}: in the maze, the scenario gives the reward. Remove `reward`.")
    return Runner(
        agent,
        workflow,
        seed=seed,
        self_scheduling=self_scheduling,
        subtools={"/maze": [agent.toolbox["get_surroundings"], agent.toolbox["check_goal"]]},
        variables=_variables(0, [0.0] * len(Feature)),
        max_steps=STEPS_A_TURN,
    )


class ScheduleLearner:
    """To the loop it is a learner with one arm. To the player it is the schedule of each turn.

    Like any learner it lasts for the run, so the model's edits and the learned probabilities outlive an episode.
    """

    def __init__(self, entry: str, text: str, seed: int) -> None:
        self._workflow = files.parse_workflow(text, entry)
        self._is_self = _is_self(entry)
        if self._is_self:
            self._workflow.steps.insert(0, Step.model_validate(REVIEW))
        self._text = text
        self._seed = seed
        self._runner: Runner | None = None
        self._turn = 0
        self._seen: dict[str, Value] = {}

    def select(self, context: Any = None) -> int:
        self._turn += 1
        self._seen = _variables(self._turn, [0.0] * len(Feature) if context is None else context)
        return 0

    def update(self, arm: int, reward: float) -> None:
        if self._runner:
            self._runner.reward(reward)

    def schedule(self, player: ModelPlayer, arm: int) -> None:
        agent = player.agent
        if self._runner is None:
            self._runner = maze_runner(agent, self._workflow, self._seed, self_scheduling=self._is_self)
        for name, value in self._seen.items():
            self._runner.variables[name] = value
        try:
            self._runner.run()
        except WorkflowError as error:
            if not self._is_self:
                raise
            # The mistake is the model's own, and mending it is part of scheduling itself.
            agent.counts.failed_steps += 1
            agent.announce(f"Your schedule stopped early. {error}")
        if not self._runner.interpreter.moved:
            agent.perform(MOVE)
        # A note pasted into a prompt is a read. If it were free, a workflow would beat every learner.
        for _ in range(self._runner.interpreter.notes_expanded):
            agent.counts.add_forced(Charge.READ, completed=True)

    def as_yaml(self) -> str:
        return self._runner.as_yaml() if self._runner else self._text


def _is_self(entry: str) -> bool:
    return entry.strip().casefold() == SELF


def _variables(turn: int, observation: Any) -> dict[str, Value]:
    return {"turn": turn} | {feature.name.lower(): float(observation[feature]) for feature in Feature}
