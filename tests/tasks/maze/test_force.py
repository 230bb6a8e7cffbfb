"""A scenario's `force`, and how it meets a model's."""

from typing import get_args

import pandas as pd
import pytest

from bearsword import run_sweep
from bearsword.agents.llm.settings import ModelSettings
from bearsword.envs.memory_env import MemoryEnv
from bearsword.experiments import model_tapes
from bearsword.experiments.config.reader import load_plan
from bearsword.support.errors import UserError
from bearsword.tasks.maze.player import Force

MOCK = {"model": "mock"}


def test_a_scenario_takes_every_force_that_a_model_does():
    assert get_args(Force) == get_args(ModelSettings.model_fields["force"].annotation)


def test_a_model_takes_the_scenarios_force_and_its_folder_and_tapes_give_the_same_again(tmp_path):
    scenarios = ["classic", {"force": "branch"}]
    result = run_sweep(out=tmp_path, scenarios=scenarios, agent=MOCK, bandits="uniform", seeds=1, turns=4, workers=1)
    assert [group.agent.model.force for group in load_plan(tmp_path / "config.yaml").groups] == ["prompt", "branch"]
    replayed = {model_tapes.replay(tape)["prompt_tokens"] for tape in tmp_path.glob("tapes/*")}
    assert replayed == {row["prompt_tokens"] for row in result.runs}
    env = MemoryEnv(agent=MOCK, force="branch")
    env.reset(seed=0)
    assert env.play.player.agent.settings.force == "branch"


def test_one_column_says_how_each_run_was_forced(tmp_path):
    keys = {"scenarios": {"force": [None, "branch"]}, "agent": ["scripted", MOCK | {"force": "branch"}]}
    run_sweep(keys, tmp_path, bandits="uniform", seeds=1, turns=2, workers=1, scores=False)
    forces = pd.read_csv(tmp_path / "runs.csv").filter(regex="^force(?!d)")
    assert forces.to_dict("list") == {"force": ["prompt", "branch", "branch", "branch"]}


def test_two_different_forces_are_refused():
    with pytest.raises(UserError, match=r"force=branch.*the model has force: prompt"):
        load_plan(scenarios={"force": "branch"}, agent=MOCK | {"force": ["branch", "prompt"]}, turns=5)
    with pytest.raises(UserError, match="force: branch, but the model has force: inject"):
        MemoryEnv(agent=MOCK | {"force": "inject"}, force="branch")
    assert load_plan(scenarios={"force": "branch"}, agent=MOCK | {"force": "Branch"}, turns=5).groups


@pytest.mark.parametrize("agent", ["scripted", MOCK, "examples.trail_agent:TrailAgent"], ids=str)
def test_no_agent_is_forced_under_none(agent):
    env = MemoryEnv(agent=agent, force="none")
    env.reset(seed=0)
    env.step(11)
    assert env.operations == (0, 0)
