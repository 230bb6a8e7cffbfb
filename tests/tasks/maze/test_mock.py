"""The mock plays the maze through the whole agent, from its messages alone."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr

from bearsword.agents.llm.agent import Agent
from bearsword.bandits.arms import ARM_COUNT
from bearsword.envs.memory_env import MemoryEnv
from bearsword.tasks.maze.game.names import Outcome
from bearsword.tasks.maze.model.cells import UNSEEN, as_text, knowledge_of
from bearsword.tasks.maze.model.player import ModelPlayer
from bearsword.tasks.registry import make_scenario
from tests.agents.llm.scripts import Script, calls, prose

READ, READ_AND_SUMMARY, TWO_READS_AND_SUMMARY = 3, 5, 8
SLOW = pytest.mark.slow


def play(env, arm, turns):
    """The mean reward, and the goals."""
    env.reset(seed=0)
    total = goals = 0
    for _ in range(turns):
        _, reward, won, out_of_time, _ = env.step(arm)
        total, goals = total + reward, goals + won
        if won or out_of_time:
            env.reset()
    return total / turns, goals


def mock_env(scenario="classic", settings=(), **keys):
    return MemoryEnv(scenario, {"model": "mock", **dict(settings)}, **keys)


@pytest.mark.parametrize(
    "settings",
    [{}, {"force": "inject"}, {"force": "branch"}, {"language": "ja"}, {"tool_calls": "json"}, {"voluntary": False}],
    ids=str,
)
def test_it_finishes_the_classic_maze(settings):
    env = mock_env(settings=settings, slip=0)
    assert play(env, TWO_READS_AND_SUMMARY, 70)[1] == 2
    counts = env.play.player.agent.counts
    assert (counts.completed_reads, counts.completed_writes, counts.failed_steps) == (140, 70, 0)


@pytest.mark.slow
def test_it_fails_more_when_its_notes_are_withheld():
    goals = {}
    for withheld in (False, True):
        env = mock_env("large", op_cost=0)
        env.reset(seed=0)
        player = env.play.player
        if withheld:
            player.agent.toolbox.add(replace(player.agent.toolbox["memory_read"], function=lambda memory_id: "Blank."))
        goals[withheld] = play(MemoryEnv("large", player, op_cost=0), READ_AND_SUMMARY, 1000)[1]
    assert goals[False] >= 5 and goals[False] >= 2 * goals[True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "turns"),
    [("large-map", 800), pytest.param("small-notes", 4000, marks=SLOW), pytest.param("distracting", 4000, marks=SLOW)],
)
def test_it_ranks_the_fixed_arms_like_the_scripted_agent(name, turns):
    scenario = make_scenario(name, op_cost=0)
    scripted = [play(MemoryEnv(scenario), arm, 20_000)[0] for arm in range(ARM_COUNT)]
    mock = [play(mock_env(scenario), arm, turns)[0] for arm in range(ARM_COUNT)]
    assert spearmanr(scripted, mock).statistic >= 0.8


def test_a_summary_of_old_exchanges_helps_it_like_a_longer_context():
    def reward(how, loss):
        return play(mock_env("large", {"overflow": how}, context=4, summary_loss=loss, summary_cells=1000), 0, 500)[0]

    assert reward("summarise", 0) > 1.5 * max(reward("trim", 0), reward("summarise", 0.5)) > 0


def test_the_quiz_is_asked_once_an_episode_and_marked():
    env = mock_env(settings={"quiz": True}, slip=0)
    play(env, READ, 40)
    counts = env.play.player.agent.counts
    assert counts.quizzes == counts.quizzes_right == 2
    script = Script(calls(("answer_quiz", {"goal": [0, 0], "marks": []})))
    env = MemoryEnv(agent=ModelPlayer(agent := Agent("mock", "", quiz=True, backend=script)))
    play(env, 0, 1)
    assert (agent.counts.quizzes, agent.counts.quizzes_right) == (1, 0) and "Not quite" in script.text()


def test_the_maze_charges_voluntary_calls_and_takes_one_action_a_turn():
    greedy = calls(("update_plan", {"new_plan": "x"}), *[("command", {"action": "Wait a bit"})] * 2, ("show_plan", {}))
    script = Script(greedy, calls(("command", {"action": "dance"})), *[prose("No.")] * 4)
    env = MemoryEnv(agent=ModelPlayer(Agent("mock", "", backend=script)), op_cost=0.25)
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(3)]
    assert [info["outcome"] for *_, info in steps] == [Outcome.WAITED, Outcome.UNKNOWN_ACTION, Outcome.UNKNOWN_ACTION]
    assert [reward for _, reward, *_ in steps] == [-0.5, 0, 0]


def test_an_episode_starts_with_no_notes_boards_or_context_from_the_last():
    script = Script(calls(("update_core", {"new_core": "Secret."}), ("command", {"action": "up"})))
    env = MemoryEnv(agent=ModelPlayer(agent := Agent("mock", "", backend=script)), episode_turns=3)
    env.reset(seed=0)
    notes = list(agent.store)
    env.step(0), env.step(2), env.step(2), env.reset()
    assert [note.id for note in agent.store] == [note.id for note in notes]
    env.step(0)
    assert len(script.requests[-1].messages) == 2 and "Secret." not in script.text()


def test_the_original_reward_uses_the_spread_of_the_notes():
    env = mock_env(reward="original", success_weight=0)
    env.reset(seed=0)
    assert np.abs([env.step(READ_AND_SUMMARY)[1] for _ in range(10)][1:]).min() > 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("■□Ｇ◎△" + UNSEEN, min_size=3, max_size=3), min_size=1, max_size=4), *[st.integers(-1, 59)] * 2)
def test_cells_survive_being_written_in_a_note(rows, left, top):
    seen = knowledge_of(["\n".join([f"@({left}, {top})", *rows, "■"])]).seen
    assert seen.known.bit_count() == sum(glyph != UNSEEN for row in rows for glyph in row) + 1
    assert knowledge_of([as_text(seen)]).seen == seen


@pytest.mark.slow
def test_a_mock_sweep_imports_nothing_of_the_llm_extra(tmp_path):
    code = f"""
import sys
from bearsword.experiments.sweep import run_sweep
config = {{"agent": {{"model": "mock"}}, "scenarios": {{"reward": "original"}}, "bandits": "uniform"}}
assert not run_sweep(config, {str(tmp_path)!r}, workers=1, seeds=1, turns=5).failures
print({{"litellm", "fastembed", "tenacity", "onnxruntime"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "set()"


def test_it_takes_a_sword_that_lies_beside_the_start():
    env = mock_env(layout="/S.BG", slip=0)
    env.reset(seed=0)
    assert env.step(0)[-1]["outcome"] == Outcome.SWORD_TAKEN
