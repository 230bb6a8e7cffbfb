import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bearsword  # noqa: F401
from bearsword.support.errors import UserError
from bearsword.tasks.maze.game.maps import parse_map
from bearsword.tasks.maze.game.source import shortest_win


def generated(seed, **arguments):
    env = gym.make("BearSword/Maze-v0", maze="generated", render_mode="ansi", **arguments)
    env.reset(seed=seed)
    return env.render().replace("▼", "Ｓ")


@settings(max_examples=200)
@given(st.integers(0, 2**32), st.integers(7, 62), st.integers(0, 400), st.integers(1, 8))
def test_generated_mazes_can_be_won_and_only_with_the_sword(seed, size, loops, bears):
    text = generated(seed, size=size, loops=loops, bears=bears)
    assert parse_map(text).shape == (size, size)
    assert shortest_win(text) > 0
    assert 1 <= text.count("◎") <= bears
    with pytest.raises(UserError, match="cannot be won"):
        shortest_win(text.replace("△", "□"))


@pytest.mark.parametrize("seed", range(10))
def test_loops_and_bears_are_as_many_as_asked(seed):
    plain, rich = generated(seed, size=15), generated(seed, size=15, loops=4, bears=3)
    assert (plain.count("◎"), rich.count("◎")) == (1, 3)
    assert plain.count("■") - rich.count("■") == 4


@pytest.mark.parametrize(
    "text",
    ["■Ｓ□△\n□□◎Ｇ", "#S./\n..BG", "\ufeff#s./  \r\n\r\n  ..bg\r\n\r\n", "■S□/\n..◎G\n"],
)
def test_maps_as_people_save_them(text):
    assert parse_map(text).tolist() == [[0, 2, 1, 5], [1, 1, 4, 3]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("S.G\n..", "ragged: line 2"),
        ("S.G\n.x.", "Line 2 of the map has 'X'"),
        ("S.S.G", "exactly one start"),
        ("S..", "no goal"),
        ("S#G", "cannot be won"),
        ("SB/G", "cannot be won"),
        ("S" + "." * 70 + "G", "limit is 62x62"),
    ],
)
def test_a_bad_map_names_its_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        gym.make("BearSword/Maze-v0", layout=text)
