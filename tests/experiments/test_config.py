import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bearsword import run_sweep
from bearsword.bandits import KINDS
from bearsword.experiments.config.reader import load_plan
from bearsword.support.errors import UserError
from bearsword.tasks.maze.scenario import MazeScenario
from tests.tasks.conversation.talks import HOME, saved

ROOT = Path(__file__).parents[2]
CLEAN = """\
seeds: 2
turns: 20000
scenarios:
  - classic
  - {name: 迷路, maze: generated, op_cost: 0.001, map_note: false, reward: goal}
  - {name: own, layout_file: map.txt}
bandits:
  - ucb1
  - {kind: thompson, hold: [1, 50], arm_set: periods}
"""
MAP = "#######\n#/S.BG#\n#######\n"


def plan_of(folder, text, layout=MAP):
    (folder / "map.txt").write_bytes(layout.encode())
    (folder / "sweep.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_plan(folder / "sweep.yaml")


SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "numbers": lambda text: text.replace("20000", "20_000").replace("0.001", "1e-3"),
    "letter case": lambda text: text.title().replace("Own", "own").replace("Map.Txt", "map.txt"),
}


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, how):
    clean, saved = plan_of(tmp_path, CLEAN), plan_of(tmp_path, SAVED[how](CLEAN), SAVED[how](MAP))
    assert saved.resolved() == clean.resolved()
    assert (clean.turns, clean.scenarios[1].name, clean.scenarios[1].scenario.op_cost) == (20_000, "迷路", 0.001)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("turnz: 5", ["turnz", "'turns'"]),
        ("turns: -5", ["turns", "-5"]),
        ("turns: 5\nturns: 6", ["duplicate", "turns"]),
        ("seeds: [1, 1]", ["seeds", "twice"]),
        ("seeds: true", ["seeds", "True"]),
        ("bandits: [{kind: ucb1, hold: true}]", ["hold", "a number"]),
        ("\nscenarios: [clasic]", ["line 2", "'clasic'", "'classic'"]),
        ("scenarios: [{contxt: 3}]", ["contxt", "'context'"]),
        ("scenarios: [{name: mine, data: chats.jsonl}]", ["line 1", "'data'", "Add `task: conversation`"]),
        ("scenarios: [{slip: 1.5}]", ["slip", "1.5"]),
        ("scenarios: [{reward: gaol}]", ["reward", "'gaol'", "'goal'"]),
        ("scenarios: [{layout: 'S#G'}]", ["cannot be won"]),
        ("scenarios: [{layout_file: none.txt}]", ["none.txt"]),
        ("bandits: [thomson]", ["'thomson'", "'thompson'"]),
        ("bandits: [{kind: ucb1, hld: 3}]", ["hld", "'hold'"]),
        ("bandits: [{kind: ucb1, arm_set: rate}]", ["'rate'", "'rates'"]),
        ("bandits: [{kind: fixed, arm: 12}]", ["12", "0 to 11"]),
        ("bandits: [ucb1, UCB1]", ["twice"]),
        ("bandits: []", ["empty"]),
        ("bandits: [nowhere:Bandit]", ["nowhere"]),
        ("bandits: [{kind: 'examples.explore_first:ExploreFirst', round: 3}]", ["round", "'rounds'"]),
        ("agent: scriptd", ["'scriptd'", "'scripted'"]),
        ("seeds: 1000000", ["limit is 1,000,000"]),
        (f"bandits: [{{kind: ucb1, hold: {[*range(1, 99)]}, c: {[*range(99)]}}}]", ["limit is 1,000"]),
        ("turns: 1e12", ["turns"]),
        ("bandits: [迷路]".encode("shift-jis"), ["UTF-8"]),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, parts):
    with pytest.raises(UserError) as caught:
        plan_of(tmp_path, text)
    assert [part for part in ["sweep.yaml", *parts] if part not in str(caught.value)] == []


def test_a_bad_config_leaves_no_folder(tmp_path):
    with pytest.raises(UserError):
        run_sweep(out=tmp_path / "out", bandits=["uniform", "nothing"])
    assert not (tmp_path / "out").exists()


def test_a_bandit_that_needs_the_memory_arms_sits_out_plain_ones():
    plain = {"name": "plain", "means": [0.1, 0.9]}
    plan = load_plan(scenarios=["classic", plain], bandits=["ucb1", "rates"])
    assert [group.names[::2] for group in plan.groups] == [("classic", "ucb1"), ("classic", "rates"), ("plain", "ucb1")]
    assert plan.notices() == [
        "'rates' sits out 'plain': A schedule of reads and writes needs the 12 memory arms, not 2."
    ]
    assert len(load_plan(load_plan(scenarios=plain).resolved()).groups) == 6
    with pytest.raises(UserError, match="12 memory arms"):
        load_plan(scenarios=plain, bandits="rates")


@pytest.mark.parametrize("text", ["", "\ufeff\n", "# Nothing yet.\n", "---\n", "{}"])
def test_an_empty_config_is_refused(tmp_path, text):
    with pytest.raises(UserError, match="the file is empty"):
        plan_of(tmp_path, text)


def test_no_config_is_the_default_sweep():
    plan = load_plan()
    assert {"ucb1", "thompson", "history-credit", "history-original", "uniform"} < {one.name for one in plan.bandits}


REPLIED = HOME | {"messages": [*HOME["messages"], {"role": "assistant", "text": "Sleep well."}]}


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_every_shipped_config_loads(path, tmp_path):
    if "coin_collector" in path.read_text("utf-8"):
        pytest.importorskip("textworld", reason=".ci/textworld loads this one")
    if "../data/" in (text := path.read_text("utf-8")):
        chats = saved(tmp_path, HOME, HOME | {"messages": HOME["messages"][::3], "facts": []})
        if "realmem" in text:
            users = [{"user": str(user), "filler": not visit} for user in range(8) for visit in range(2)]
            chats = saved(tmp_path, *(REPLIED | user for user in users))
        (path := tmp_path / path.name).write_text(re.sub(r"\.\./data/[\w/.]+", chats.name, text), "utf-8")
    # Those with a warm start need training first, which their own tests do.
    untrained = {"bandits": "uniform"} if "warm_start" in path.read_text("utf-8") else {}
    assert load_plan(path, **untrained).groups


WORDS = st.sampled_from(
    [*KINDS, *MazeScenario.model_fields, "kind", "name", "base", "means", "hold", "model", "classic"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=5,
)


@given(st.sampled_from(["seeds", "turns", "agent", "scenarios", "bandits", "limits"]), VALUES)
def test_any_config_gives_a_plan_or_a_message(key, value):
    with contextlib.suppress(UserError):
        plan = load_plan({key: value})
        assert load_plan(plan.resolved()).resolved() == plan.resolved()
