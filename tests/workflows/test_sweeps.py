"""A workflow in the learner's place."""

import csv
from pathlib import Path
from statistics import fmean

import gymnasium as gym
import pytest

from bearsword import run_sweep
from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.maze import ModelPlayer, arm_schedule
from bearsword.errors import UserError
from bearsword.experiments.workflow_runs import ScheduleLearner, workflow_text
from bearsword.workflows.files import parse_workflow, read_workflow
from tests.workflows.stage import Script


def play(learner, turns, schedule=None, backend=None, **scenario):
    agent = Agent("mock", "", backend=backend)
    env = gym.make("BearSword/Memory-v0", agent=ModelPlayer(agent, schedule or learner.schedule), **scenario)
    observation, rewards = env.reset(seed=0)[0], []
    for _ in range(turns):
        arm = learner.select(observation)
        observation, reward, won, out_of_time, _ = env.step(arm)
        learner.update(arm, reward)
        rewards.append(reward)
        if won or out_of_time:
            observation, _ = env.reset()
    return rewards, agent


def file(text):
    return ScheduleLearner("w.yaml", text, seed=0)


@pytest.mark.parametrize("move", ["", ", {tool: command, times: 2}"])
def test_a_workflow_earns_exactly_what_the_arm_that_it_spells_out_earns(move):
    class OneRead:
        def select(self, observation):
            return 3

        def update(self, arm, reward):
            pass

    by_arm, _ = play(OneRead(), 80, arm_schedule)
    assert play(file(f"steps: [{{tool: memory_read}}{move}]"), 80)[0] == by_arm
    assert fmean(by_arm) > 0.3


def test_conditions_see_the_turn_and_the_observation():
    _, agent = play(file("steps: [{tool: memory_read, if: turn > 10 and since_read >= 4 / 32}]"), 20, episode_turns=99)
    assert 2 <= agent.counts.reads <= 3


def test_a_note_pasted_into_a_prompt_is_charged_as_a_read():
    _, agent = play(file("steps: [{tool: command, aux_prompt: '${{memory.9999}}'}]"), 10)
    assert agent.counts.reads == 10


def test_the_tasks_reward_teaches_the_probabilities():
    learner = file("steps: [{tool: memory_read, with: {memory_id: 9997}, prob: learn}]")
    play(learner, 300, op_cost=0.5)
    assert parse_workflow(learner.as_yaml()).steps[0].prob < 0.2


def test_only_self_lets_the_model_change_the_schedule_and_its_edits_outlive_episodes():
    def chances(entry):
        learner = ScheduleLearner(entry, workflow_text(entry), seed=0)
        _, agent = play(learner, 150, episode_turns=20)
        offered = {tool.name for tool in agent.toolbox.offered()}
        return [step.prob for step in parse_workflow(learner.as_yaml()).steps][-9:], "subtool_do" in offered

    original = [0.1, 0.1, 0.1, 0.1, 0.5, 0.05, 0.4, 0.1, 1]
    assert chances("workflow:main") == (original, False)
    edited, offered = chances("Self")
    assert offered and edited != original and edited[-1] == 1


def test_a_schedule_that_the_model_has_broken_does_not_end_its_run():
    learner, script = ScheduleLearner("self", workflow_text("self"), seed=0), Script()

    def schedule(player, arm):
        learner.schedule(player, arm)
        tools = player.agent.toolbox
        tools["workflow_new"].call({"yaml": "steps: [{tool: workflow_do, with: {workflow_id: 1000}}]"})
        tools["bandit_schedule_workflow"].call({"workflow_id_to_schedule": 1000, "times": 1, "prob": 1})

    play(learner, 3, schedule, script)
    assert "Your schedule stopped early" in script.seen() and 'ends_with="command"' in script.seen()


def test_a_file_is_checked_before_the_sweep_starts(tmp_path):
    (tmp_path / "w.yaml").write_text("steps: []\nreward: 1")
    with pytest.raises(UserError, match=r"w\.yaml, line 2: in the maze, the scenario gives the reward"):
        workflow_text("w.yaml", tmp_path)


def test_the_shipped_comparison_puts_every_schedule_in_one_table(tmp_path):
    run_sweep(Path(__file__).parents[2] / "configs/schedules.yaml", tmp_path, workers=1, seeds=1, turns=40)
    with (tmp_path / "runs.csv").open(encoding="utf-8") as table:
        rows = {row["bandit"]: row for row in csv.DictReader(table)}
    assert [row["status"] for row in rows.values()] == ["ok"] * 6
    assert (rows["workflows/rhythm.yaml"]["reads"], rows["workflows/rhythm.yaml"]["writes"]) == ("14", "6")
    (learned,) = tmp_path.glob("workflows/*learned*")
    assert all(0 <= step.prob <= 1 for step in read_workflow(learned).steps)


def test_the_scripted_agent_cannot_run_a_workflow(tmp_path):
    with pytest.raises(UserError, match="needs a maze, and `agent: "):
        run_sweep({"bandits": ["self"]}, tmp_path)
