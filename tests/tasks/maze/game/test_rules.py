from collections import deque

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bearsword import Action, Outcome
from bearsword.support.errors import UserError
from bearsword.tasks.maze.game.maps import CLASSIC
from bearsword.tasks.maze.game.rules import grid_of
from bearsword.tasks.maze.game.source import shortest_win

UP, DOWN, LEFT, RIGHT, FIGHT, TAKE, WAIT = Action
AROUND = [(0, -1), (0, 1), (-1, 0), (1, 0)]


def walk(layout, actions):
    env = gym.make("BearSword/Maze-v0", layout=layout)
    env.reset(seed=0)
    steps = [env.step(action) for action in actions]
    return [(step[4]["outcome"], step[4]["position"]) for step in steps]


@pytest.mark.parametrize("name", ["experimental_bandit_0_0_1", "langchain_maze_0_0_6"])
def test_recorded_runs_replay(recorded, name):
    run = recorded(name)
    env = gym.make("BearSword/TextMaze-v0", layout="\n".join(run["map"]))
    _, info = env.reset(seed=0)
    for turn in run["turns"]:
        assert info["position"] == (turn.get("x", info["position"][0]), turn.get("y", info["position"][1]))
        text, _, won, _, info = env.step(turn["action"] or "hmm")
        assert info["outcome"] == Outcome[turn["outcome"].upper()]
        if turn["outcome"] == "moved":
            assert ("A bear is near" in text, "A sword is near" in text) == (turn["bear_near"], turn["sword_near"])
    assert won


@pytest.mark.parametrize(
    ("layout", "actions", "outcome", "position"),
    [
        ("S.G", [UP], Outcome.BLOCKED, (0, 0)),
        ("S.G", [RIGHT, RIGHT], Outcome.GOAL, (2, 0)),
        ("S.G", [FIGHT], Outcome.NO_ENEMY, (0, 0)),
        ("S.G", [TAKE], Outcome.NO_ITEM, (0, 0)),
        ("S.G", [RIGHT, WAIT], Outcome.WAITED, (1, 0)),
        ("/S.BG", [RIGHT, RIGHT], Outcome.WALKED_INTO_BEAR, (1, 0)),
        ("/S.BG", [TAKE, RIGHT, RIGHT], Outcome.WALKED_INTO_BEAR, (1, 0)),
        ("/S.BG", [RIGHT, FIGHT], Outcome.LOST_FIGHT, (1, 0)),
        ("/S.BG", [TAKE, RIGHT, RIGHT, RIGHT, FIGHT], Outcome.BEAR_SLAIN, (2, 0)),  # Death keeps the sword.
        ("S/.BG", [RIGHT, RIGHT, FIGHT], Outcome.LOST_FIGHT, (0, 0)),  # Walking over it does not pick it up.
        ("S/.BG", [RIGHT, TAKE], Outcome.SWORD_TAKEN, (1, 0)),
        ("/S/G", [TAKE, TAKE], Outcome.NO_ITEM, (1, 0)),  # Every near sword goes at once.
        ("#/##\nBSBG", [TAKE, FIGHT, LEFT], Outcome.MOVED, (0, 1)),  # And every near bear.
        ("S./\n.BG", [FIGHT], Outcome.NO_ENEMY, (0, 0)),  # A diagonal is not near.
    ],
)
def test_each_rule(layout, actions, outcome, position):
    assert walk(layout, actions)[-1] == (outcome, position)


def brute_force(rows, position, armed):
    """The fewest actions to win, by a search over whole states."""
    cells = {(x, y): glyph for y, row in enumerate(rows) for x, glyph in enumerate(row) if glyph != "#"}
    start = (position, armed, frozenset(place for place, glyph in cells.items() if glyph == "B"))
    queue, seen = deque([(start, 0)]), {start}
    while queue:
        ((x, y), armed, bears), actions = queue.popleft()
        if cells[x, y] == "G":
            return actions
        near = {(x + dx, y + dy) for dx, dy in AROUND}
        following = [(place, armed, bears) for place in near if place in cells and place not in bears]
        following.append(((x, y), armed or any(cells.get(place) == "/" for place in near | {(x, y)}), bears))
        following.append(((x, y), armed, bears - near if armed else bears))
        queue.extend((state, actions + 1) for state in set(following) - seen)
        seen.update(following)
    return None


@settings(max_examples=300)
@given(st.lists(st.sampled_from("....##BBB/"), min_size=23, max_size=23), st.randoms(use_true_random=False))
def test_distances_equal_a_search_over_whole_states(glyphs, random):
    glyphs = [*glyphs, "S", "G"]
    random.shuffle(glyphs)
    rows = ["".join(glyphs[start : start + 5]) for start in range(0, 25, 5)]
    expected = brute_force(rows, divmod(glyphs.index("S"), 5)[::-1], False)
    if expected is None:
        with pytest.raises(UserError, match="cannot be won"):
            shortest_win("\n".join(rows))
    else:
        assert shortest_win("\n".join(rows)) == expected


def test_the_classic_map_has_8_orientations_each_won_in_28():
    env = gym.make("BearSword/Maze-v0", render_mode="ansi")
    maps = set()
    for seed in range(80):
        env.reset(seed=seed)
        maps.add(env.render().replace("▼", "Ｓ").strip())
    assert len(maps) == 8
    assert CLASSIC.strip() in maps
    assert {shortest_win(one) for one in maps} == {28}


def test_progress_sums_to_the_shortest_win_whatever_the_way():
    env, random = gym.make("BearSword/Maze-v0", episode_turns=100_000), np.random.default_rng(0)
    env.reset(seed=0)
    total, won = 0, False
    while not won:
        _, reward, won, _, _ = env.step(random.integers(7))
        total += reward
    assert total == 28


def test_the_mask_allows_just_what_does_something():
    env, random = gym.make("BearSword/Maze-v0", layout="/S.B.\n.#.#G"), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    for action in random.integers(7, size=3000):
        allowed = info["action_mask"][action]
        *_, won, out_of_time, info = env.step(action)
        assert allowed == (info["outcome"] not in (Outcome.BLOCKED, Outcome.NO_ENEMY, Outcome.NO_ITEM))
        if won or out_of_time:
            _, info = env.reset()


@pytest.mark.parametrize("view", [1, 3, 5, 7, 9, 15, 17, 31])
@pytest.mark.parametrize("maze", [{}, {"maze": "generated", "size": 62}, {"layout": "S.G"}])
def test_a_view_is_the_square_around_the_player_with_wall_outside_the_map(view, maze):
    env = gym.make("BearSword/Maze-v0", view=view, **maze)
    for seed in range(8):
        observation, info = env.reset(seed=seed)
        x, y = info["position"]
        square = np.pad(grid_of(env.unwrapped.game["maze"]), view // 2)[y : y + view, x : x + view]
        assert observation.tolist() == [*square.flat, x, y, 0]
