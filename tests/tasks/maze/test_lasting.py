import numpy as np
import pytest

from bearsword.agents.llm.agent import Agent
from bearsword.envs.memory_env import MemoryEnv
from bearsword.tasks.maze.features import Feature
from bearsword.tasks.maze.game.rules import grid_of
from bearsword.tasks.maze.model.player import ModelPlayer
from bearsword.tasks.registry import make_scenario

APPEND, SUMMARY, READ_AND_APPEND = 1, 2, 4


def mazes(episodes, **keys):
    env = MemoryEnv("large", **keys)
    for episode in range(episodes):
        env.reset(seed=None if episode else 7)
        yield grid_of(env.play.worlds[0]["game"]["maze"]).tobytes()


def test_each_maze_of_a_seed_is_played_for_its_visits():
    first, second, third = mazes(3)
    assert list(mazes(7, visits=3)) == [first] * 3 + [second] * 3 + [third] and first != second


@pytest.mark.parametrize(("keep", "notes"), [(True, [0, 2, 4, 0, 2, 0]), (False, [0] * 6)])
@pytest.mark.parametrize("agent", ["scripted", "model", "own"])
def test_notes_last_until_the_maze_or_the_seed_changes(agent, keep, notes):
    model = Agent("mock", "")
    player = {"scripted": "scripted", "model": ModelPlayer(model), "own": "examples.trail_agent:TrailAgent"}[agent]
    env, counted = MemoryEnv(make_scenario("large", visits=3, keep_notes=keep), player), []
    for seed in (0, None, None, None, None, 0):
        counted.append(round(env.reset(seed=seed)[0][Feature.NOTES] * 32))
        if agent == "model":
            assert sum(note.title.startswith("Around") for note in model.store) == counted[-1]
            assert ("this maze before" in model.task) == (counted[-1] > 0)
        env.step(SUMMARY), env.step(SUMMARY)
    assert counted == notes


def turns_by_visit(arm, keep):
    env, turns = MemoryEnv("large", visits=2, keep_notes=keep, episode_turns=2000), np.zeros((40, 2))
    for episode in range(turns.size):
        env.reset(seed=None if episode else 0)
        while not any(env.step(arm)[2:4]):
            turns.flat[episode] += 1
    return turns


def test_kept_notes_shorten_a_second_visit_and_only_if_they_are_read():
    kept, dropped = turns_by_visit(READ_AND_APPEND, True), turns_by_visit(READ_AND_APPEND, False)
    assert (kept[:, 0] == dropped[:, 0]).all() and kept[:, 1].mean() < 0.8 * dropped[:, 1].mean()
    assert (turns_by_visit(APPEND, True) == turns_by_visit(APPEND, False)).all()


@pytest.mark.parametrize(("keys", "cause"), [({}, "give visits too"), ({"visits": 251}, "at most 100,000")])
def test_notes_that_could_not_be_kept_are_refused(keys, cause):
    with pytest.raises(ValueError, match=cause):
        make_scenario("large", keep_notes=True, **keys)
