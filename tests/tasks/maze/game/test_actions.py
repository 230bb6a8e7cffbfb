import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword import Action, Outcome
from bearsword.tasks.maze.game.actions import parse_action
from bearsword.tasks.maze.game.names import NO_ACTION

TYPED = {
    Action.UP: [
        "up",
        "go up",
        "North",
        " UP. ",
        "move_up",
        "ＵＰ",
        "All right, go up",
        "上に行く",
        "上に行って下さい",
        "n",
    ],
    Action.DOWN: ["down", "go south", "move downward", "下", "下へ移動", "南に進む"],
    Action.LEFT: ["left", "Move to the left!", "west", "take a step left", "take a left", "左に行く", "←"],
    Action.RIGHT: ["right", '"go right"', "**east**", "右に行く", "右へ移動した"],
    Action.FIGHT: ["fight", "kill bear", "attack the bear with the sword", "take down the bear", "戦う", "熊を倒す"],
    Action.TAKE: ["take", "take sword", "pick up the sword", "pickup", "get the sword", "取る", "剣を拾い上げる"],
    Action.WAIT: ["wait", "do nothing", "stay", "no-op", "待つ", "何もしない"],
}


@pytest.mark.parametrize(("text", "action"), [(text, action) for action, texts in TYPED.items() for text in texts])
def test_what_models_type(text, action):
    assert parse_action(text) == action


@pytest.mark.parametrize(
    "text",
    [
        "",
        "go",
        "up or left",
        "north-east",
        "don't go up",
        "not left",
        "go left and fight",
        "右上",
        "上に行かない",
        "update",
    ],
)
def test_ambiguous_text_costs_the_turn_and_lists_the_actions(text):
    env = gym.make("BearSword/TextMaze-v0", episode_turns=1)
    _, before = env.reset(seed=0)
    observation, reward, _, out_of_time, info = env.step(text)
    assert (info["outcome"], info["position"], reward, out_of_time) == (
        Outcome.UNKNOWN_ACTION,
        before["position"],
        0,
        True,
    )
    assert "up, down, left, right, fight, take, wait" in observation


@given(st.text(max_size=600))
def test_any_text_parses_to_an_action_or_to_none(text):
    assert 0 <= parse_action(text) <= NO_ACTION


@given(st.sampled_from(list(Action)), st.sampled_from(list(Action)))
def test_two_different_actions_are_never_guessed_between(first, second):
    assert parse_action(f"{first.name} then {second.name}") == (first if first == second else NO_ACTION)
