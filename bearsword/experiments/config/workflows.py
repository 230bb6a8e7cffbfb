"""A workflow among a config's `bandits`: how it is named, and what it may use in a turn."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.settings import ModelSettings
from bearsword.bandits.features import Features
from bearsword.support.errors import UserError
from bearsword.tasks.protocol import ModelPlay, Scenario
from bearsword.workflows import files
from bearsword.workflows.language import Workflow
from bearsword.workflows.runner import Runner

SELF = "self"
STEPS_A_TURN = 500


def names_workflow(entry: str) -> bool:
    name = entry.strip().casefold()
    return name == SELF or name.startswith("workflow:") or name.endswith((".yaml", ".yml"))


def workflow_text(
    entry: str, scenarios: Iterable[Scenario], folder: Path = Path(), models: Iterable[ModelSettings] = ()
) -> str:
    """The workflow that `entry` names, checked against the tools of each scenario's task and of each model agent."""
    text = files.workflow_text("workflow:main" if is_self(entry) else entry.strip(), folder)
    switches = [model.model_dump(include={"triples", "records", "snapshots"}) for model in models] or [{}]
    for scenario, tools in product(scenarios, {str(one): one for one in switches}.values()):
        turn_runner(
            scenario.model_play(Agent("mock", "", **tools)), scenario.features, files.parse_workflow(text, entry)
        )
    return text


def turn_runner(
    play: ModelPlay, features: Features, workflow: Workflow, seed: int = 0, *, self_scheduling: bool = False
) -> Runner:
    """A runner whose every run is the forced steps of one turn."""
    if workflow.reward:
        raise UserError(f"{workflow.where['reward']}: in a sweep, the scenario gives the reward. Remove `reward`.")
    return Runner(
        play.agent,
        workflow,
        seed=seed,
        self_scheduling=self_scheduling,
        subtools=play.subtools,
        variables={"turn": 0} | dict.fromkeys(features, 0.0),
        max_steps=STEPS_A_TURN,
    )


def is_self(entry: str) -> bool:
    return entry.strip().casefold() == SELF
