import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword import Outcome, run_sweep
from bearsword.tasks.maze.game.maps import GLYPHS, parse_map
from bearsword.tasks.maze.scripted.context import CONTEXT, add_exchange, empty, recall

LARGE = {"base": "large", "size": 17, "context": 6}


def means(folder, scenario, bandits, column="goals", **keys):
    config = {"scenarios": [scenario], "bandits": bandits, "seeds": 8, "turns": 10_000, "scores": False} | keys
    summary = run_sweep(config, folder).summary
    return {row["bandit"]: row[column] for row in summary}


def fixed(*arms):
    return [{"kind": "fixed", "arm": arm, "name": str(arm)} for arm in arms]


def test_a_branched_note_helps_only_when_it_is_read(tmp_path):
    goals = means(tmp_path, LARGE | {"force": "branch", "summary_loss": 0}, fixed(*range(12)))
    assert min(goals["4"], goals["5"]) >= 2 * goals["0"] > 0
    assert max(goals[alone] for alone in ("1", "2", "3", "6", "9")) <= goals["0"]


def test_a_summary_in_the_context_helps_unread_until_loss_or_its_bound_spoils_it(tmp_path):
    bandits = [{"kind": "periods", "read": 0, "write": 5, "name": "p"}, *fixed(0)]
    flawless = LARGE | {"summary_loss": 0, "summary_cells": 10_000}
    changes = [{}, {"summary_loss": 0.2}, {"summary_cells": 100}]
    whole, lossy, bounded = (means(tmp_path / str(at), flawless | keys, bandits) for at, keys in enumerate(changes))
    assert whole["p"] > 1.5 * max(lossy["p"], bounded["p"])
    assert min(lossy["p"], bounded["p"]) > 1.2 * whole["0"]


def test_no_memory_is_best_when_the_context_holds_everything(tmp_path):
    rewards = means(tmp_path, LARGE | {"context": 100_000}, fixed(*range(12)), "mean_reward")
    assert max(rewards, key=rewards.get) == "0"


def test_a_rare_summary_keeps_what_a_rare_append_loses(tmp_path):
    bandit = {"kind": "periods", "read": 3, "write": 6, "write_kind": ["append", "summary"], "name": "p"}
    goals = means(tmp_path, LARGE | {"context": 10}, [bandit])
    assert goals["p(write_kind=summary)"] > 1.2 * goals["p(write_kind=append)"]


def test_each_further_read_helps_when_notes_are_small(tmp_path):
    bandit = {"kind": "periods", "read": 4, "write": 6, "read_count": [1, 2, 3], "name": "p"}
    goals = means(
        tmp_path, {"base": "small-notes", "context": 12, "summary_loss": 0, "force": "branch"}, [bandit], seeds=24
    )
    assert 1.05 * goals["p(read_count=1)"] < goals["p(read_count=2)"] < goals["p(read_count=3)"] / 1.05


@pytest.mark.parametrize("trait", ["slip", "distraction", "wrong_note", "interrupt"])
def test_each_failing_costs_goals(tmp_path, trait):
    bandit = [{"kind": "periods", "read": 4, "write": 4, "name": "p"}]
    sound, failing = (means(tmp_path / str(chance), LARGE | {trait: chance}, bandit)["p"] for chance in (0, 0.5))
    assert failing < 0.9 * sound


def test_the_classic_scenario_is_calibrated_to_the_recorded_runs():
    envs = gym.make_vec("BearSword/Memory-v0", 64, autoreset_mode="SameStep")
    envs.reset(seed=0)
    wins = blocked = 0
    for arms in np.random.default_rng(0).integers(12, size=(3000, 64)):
        _, _, won, _, info = envs.step(arms)
        wins, blocked = wins + won.sum(), blocked + (info["outcome"] == Outcome.BLOCKED).sum()
    assert 85 < 3000 * 64 / wins < 115
    assert 0.27 < blocked / (3000 * 64) < 0.34


def positions(layout, seed, arms):
    env = gym.make("BearSword/Memory-v0", scenario="large", layout=layout)
    return [env.reset(seed=seed)[1]["position"], *(env.step(arm)[4]["position"] for arm in arms)]


@pytest.mark.parametrize("seed", range(12))
def test_cells_never_seen_do_not_change_the_next_move(seed):
    drawing = gym.make("BearSword/Maze-v0", maze="generated", size=21, render_mode="ansi")
    drawing.reset(seed=seed)
    layout, random = drawing.render().replace("▼", "Ｓ"), np.random.default_rng(seed)
    arms = random.integers(12, size=25)
    path = positions(layout, seed, arms)
    grid = parse_map(layout)
    unseen = np.ones(grid.shape, bool)
    for x, y in path[:-1]:
        unseen[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = False
    # Open walls, and scatter goals and swords, everywhere that it has not looked.
    grid[unseen] = random.choice([1, 3, 5], unseen.sum())
    assert positions("\n".join("".join(GLYPHS[cell] for cell in row) for row in grid), seed, arms) == path


def test_with_the_map_in_context_and_no_failings_it_walks_almost_straight():
    env = gym.make("BearSword/Memory-v0", slip=0, wrong_note=0)
    for seed in range(16):
        env.reset(seed=seed)
        turns = next(turn for turn in range(1, 400) if env.step(3)[2])
        assert turns in (28, 30)  # It may take one step towards the wrong ？ before it sees the bear.


@given(st.integers(1, 6), st.lists(st.integers(0, 2**63), max_size=30))
def test_the_context_is_the_union_of_the_last_exchanges(size, exchanges):
    context, ring = np.zeros(1, CONTEXT).view(np.recarray)[0], np.zeros((size, 1), np.uint64)
    empty(context, size)
    cells = np.zeros(1, np.uint64)
    for count, exchange in enumerate(exchanges, start=1):
        add_exchange(context, ring, 1, np.array([exchange], np.uint64))
        recall(context, ring, 1, np.zeros(1, np.uint64), cells)
        assert cells[0] == np.bitwise_or.reduce(np.array(exchanges[:count][-size:], np.uint64))


@pytest.mark.slow
def test_the_example_policy_gains_from_memory_too(tmp_path):
    keys = {"agent": "examples.trail_agent:TrailAgent", "seeds": 2, "turns": 2500}
    goals = means(tmp_path, {"base": "large", "size": 11, "context": 4}, fixed(0, 4), **keys)
    assert goals["4"] > 1.3 * goals["0"]
