"""A workflow in the learner's place."""

import csv
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import pytest

from bearsword import bandits, run_sweep
from bearsword.agents.llm.agent import Agent
from bearsword.experiments.config.workflows import workflow_text
from bearsword.experiments.running.models.workflows import ScheduleLearner
from bearsword.scheduling.loop import python_run
from bearsword.support.errors import UserError
from bearsword.tasks.registry import make_scenario
from bearsword.workflows.files import parse_workflow, read_workflow
from tests.workflows.stage import Script


def play(entry, text, turns, backend=None, after_each=lambda agent: None, **keys):
    scenario, agent = make_scenario(slip=0, wrong_note=0, summary_loss=0, **keys), Agent("mock", "", backend=backend)
    maze = scenario.model_play(agent)
    learner = ScheduleLearner(entry, text, 0, maze, scenario.features) if text else bandits.make("fixed", arm=3)
    maze.run_workflow, rewards = learner.run if text else None, []
    for stretch in python_run(
        maze, SimpleNamespace(select=learner.select, update=learner.update, end_episode=list), 0, turns, stretch=1
    ):
        rewards += stretch.turns["reward"].tolist()
        after_each(agent)
    return rewards, agent, learner


def shipped(entry):
    return entry, workflow_text(entry, [make_scenario()])


@pytest.mark.parametrize("move", ["", ", {tool: command, times: 2}"])
def test_a_workflow_earns_exactly_what_the_arm_that_it_spells_out_earns(move):
    by_arm = play("", None, 80)[0]
    assert play("w.yaml", f"steps: [{{tool: memory_read}}{move}]", 80)[0] == by_arm
    assert fmean(by_arm) > 0.3


def test_conditions_see_the_turn_and_the_observation():
    _, agent, _ = play(
        "w.yaml", "steps: [{tool: memory_read, if: turn > 10 and since_read >= 4 / 32}]", 20, episode_turns=99
    )
    assert 2 <= agent.counts.reads <= 3


def test_a_note_pasted_into_a_prompt_is_charged_as_a_read():
    _, agent, _ = play("w.yaml", "steps: [{tool: command, aux_prompt: '${{memory.9999}}'}]", 10)
    assert agent.counts.reads == 10


def test_the_tasks_reward_teaches_the_probabilities():
    *_, learner = play("w.yaml", "steps: [{tool: memory_read, with: {memory_id: 9997}, prob: learn}]", 300, op_cost=0.5)
    assert parse_workflow(learner.as_yaml()).steps[0].prob < 0.2


def test_only_self_lets_the_model_change_the_schedule_and_its_edits_outlive_episodes():
    def chances(entry):
        _, agent, learner = play(*shipped(entry), 150, episode_turns=20)
        offered = {tool.name for tool in agent.toolbox.offered()}
        return [step.prob for step in parse_workflow(learner.as_yaml()).steps][-9:], "subtool_do" in offered

    original = [0.1, 0.1, 0.1, 0.1, 0.5, 0.05, 0.4, 0.1, 1]
    assert chances("workflow:main") == (original, False)
    edited, offered = chances("Self")
    assert offered and edited != original and edited[-1] == 1


def test_a_schedule_that_the_model_has_broken_does_not_end_its_run():
    script = Script()

    def break_it(agent):
        tools = agent.toolbox
        tools["workflow_new"].call({"yaml": "steps: [{tool: workflow_do, with: {workflow_id: 1000}}]"})
        tools["bandit_schedule_workflow"].call({"workflow_id_to_schedule": 1000, "times": 1, "prob": 1})

    play(*shipped("self"), 3, script, break_it)
    assert "Your schedule stopped early" in script.seen() and 'ends_with="command"' in script.seen()


def test_a_file_is_checked_before_the_sweep_starts(tmp_path):
    (tmp_path / "w.yaml").write_text("steps: []\nreward: 1")
    with pytest.raises(UserError, match=r"w\.yaml, line 2: in a sweep, the scenario gives the reward"):
        workflow_text("w.yaml", [make_scenario()], tmp_path)


def test_the_shipped_comparison_puts_every_schedule_in_one_table(tmp_path):
    run_sweep(Path(__file__).parents[2] / "configs/schedules.yaml", tmp_path, workers=1, seeds=1, turns=40)
    with (tmp_path / "runs.csv").open(encoding="utf-8") as table:
        rows = {row["bandit"]: row for row in csv.DictReader(table)}
    assert [row["status"] for row in rows.values()] == ["ok"] * 6
    assert (rows["workflows/rhythm.yaml"]["reads"], rows["workflows/rhythm.yaml"]["writes"]) == ("14", "6")
    (learned,) = tmp_path.glob("workflows/*learned*")
    assert all(0 <= step.prob <= 1 for step in read_workflow(learned).steps)


def test_the_scripted_agent_cannot_run_a_workflow(tmp_path):
    with pytest.raises(UserError, match="needs `agent: "):
        run_sweep({"bandits": ["self"]}, tmp_path)
