"""What a sweep writes."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from bearsword import run_sweep
from bearsword.experiments.results.columns import COLUMNS, MODEL_COLUMNS, task_columns
from bearsword.experiments.scoring.statistics import interval, p_value
from bearsword.tasks.registry import make_scenario

DOCS = Path(__file__).parents[2] / "docs"
SWEEP = {
    "seeds": 5,
    "turns": 700,
    "scenarios": ["classic", {"name": "tight", "base": "large", "context": [4, 6]}, {"means": [0.1, 0.5] * 6}],
    "bandits": ["ucb1", {"kind": "thompson", "hold": [1, 50]}, {"kind": "fixed", "arm": 0, "name": "never"}],
    "scores": False,
    "episodes_csv": True,
    "turns_csv": True,
}


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return run_sweep(SWEEP, tmp_path_factory.mktemp("sweep"), workers=1).folder


@pytest.fixture(scope="module")
def tables(folder):
    return {name: pd.read_csv(folder / f"{name}.csv") for name in COLUMNS}


@pytest.mark.parametrize("workers", [1, 3])
def test_every_file_is_the_same_to_the_byte_on_a_rerun(folder, tmp_path, workers):
    assert files_of(run_sweep(SWEEP, tmp_path, workers=workers).folder) == files_of(folder)


def test_the_resolved_config_gives_the_same_runs(folder, tables, tmp_path):
    again = pd.read_csv(run_sweep(folder / "config.yaml", tmp_path).folder / "runs.csv")
    pd.testing.assert_frame_equal(again[list(COLUMNS["runs"])], tables["runs"][list(COLUMNS["runs"])])


def test_a_row_is_the_same_alone(folder, tmp_path):
    alone = run_sweep(SWEEP, tmp_path, scenarios="classic", bandits={"kind": "thompson", "hold": 50}, seeds=[3])
    (row,) = (alone.folder / "runs.csv").read_text().splitlines()[1:]
    fixed_cells = row.rsplit(",", 1)[0] + ","
    assert fixed_cells.startswith("classic,scripted,thompson(hold=50),thompson,3,ok,700,")
    assert sum(line.startswith(fixed_cells) for line in (folder / "runs.csv").read_text().splitlines()) == 1


def test_seeds_differ(tables):
    turns = tables["turns"].query("scenario == 'classic' and bandit == 'never'")
    assert turns.groupby("seed")["x"].apply(tuple).nunique() == 5


def test_runs_come_in_the_order_of_the_config_with_a_column_for_each_setting(tables):
    runs = tables["runs"]
    assert runs["scenario"].unique().tolist()[:3] == ["classic", "tight(context=4)", "tight(context=6)"]
    assert runs["bandit"].unique().tolist() == ["ucb1", "thompson(hold=1)", "thompson(hold=50)", "never"]
    assert runs["seed"].tolist() == [0, 1, 2, 3, 4] * 16
    assert runs.groupby("scenario", sort=False)["context"].first().tolist()[:3] == [4, 4, 6]
    assert runs.groupby("bandit", sort=False)["hold"].first().tolist() == [1, 1, 50, 1]


def test_pandas_reads_the_right_types(tables):
    text = {"scenario", "agent", "bandit", "kind", "status", "other_agent", "other_bandit", "outcome", "means"}
    text.add("verdict")
    for table in filter(len, tables.values()):
        assert {name for name in table if table[name].dtype.kind not in "ifb"} <= text
    assert {tables["runs"][name].dtype.kind for name in ("seed", "turns", "goals", "reads", "writes")} == {"i"}
    assert tables["episodes"]["won"].dtype == tables["pairs"]["clear"].dtype == bool


def test_the_files_agree_with_each_other(tables):
    keys = ["scenario", "bandit", "seed"]
    runs = tables["runs"].set_index(keys).sort_index()
    turns, episodes = tables["turns"].groupby(keys), tables["episodes"].groupby(keys).sum(numeric_only=True)
    assert turns["reward"].mean().tolist() == pytest.approx(runs["mean_reward"].tolist())
    assert turns["reward"].apply(lambda one: one[-140:].mean()).tolist() == pytest.approx(runs["final_reward"].tolist())
    in_mazes = runs.loc[episodes.index, ["turns", "goals", "reads", "writes"]]
    assert episodes[["turns", "won", "reads", "writes"]].to_numpy().tolist() == in_mazes.to_numpy().tolist()
    summary = tables["summary"].set_index(keys[:2]).loc["classic", "ucb1"]
    rewards = runs.loc["classic", "ucb1"]["mean_reward"]
    resolution = summary["mean_reward_resolution"]
    assert resolution == pytest.approx((1 + 1 + 4 * 0.15) / 700)
    bounds = interval(rewards.to_numpy(), resolution)[1:]
    assert summary[["mean_reward_low", "mean_reward_high"]].tolist() == pytest.approx(bounds)
    curve = tables["curves"].query("scenario == 'classic' and bandit == 'ucb1'")
    assert curve["reward"].mean() == pytest.approx(rewards.mean())
    pair = tables["pairs"].iloc[0]
    ours, theirs = (runs.loc["classic", pair[name]]["mean_reward"] for name in ("bandit", "other_bandit"))
    assert pair["p"] == pytest.approx(p_value((ours - theirs).to_numpy(), resolution))


def test_regret_on_plain_arms_is_the_summed_gap(tables):
    runs = tables["runs"].query("bandit == 'never' and scenario.str.startswith('means')")
    assert runs["regret"].tolist() == pytest.approx([700 * 0.4] * 5)


def test_every_column_is_documented():
    documented = {
        page: re.findall(r"`(\w+)`", (DOCS / page).read_text("utf-8")) for page in ("results.md", "models.md")
    }
    features = re.findall(r"`(\w+)`", (DOCS / "environments.md").read_text("utf-8"))
    added = [task_columns(table, [make_scenario()]) for table in ("runs", "episodes", "turns")]
    assert {name for names in (*COLUMNS.values(), *added) for name in names} <= {*documented["results.md"], *features}
    assert set(MODEL_COLUMNS) <= set(documented["models.md"])


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@SUM(A1)", 'a,"b"\nc', "熊 [bold]"])
def test_a_name_stays_text_and_a_negative_number_stays_a_number(tmp_path, name):
    bandit = {"kind": "fixed", "arm": 11, "name": name}
    run_sweep(SWEEP, tmp_path, scenarios={"name": name}, bandits=bandit, seeds=1, turns=50)
    for table in ("runs", "summary", "curves", "episodes", "turns"):
        row = pd.read_csv(tmp_path / f"{table}.csv").iloc[0]
        assert row["scenario"] == row["bandit"] == ("'" if name[0] in "=+-@" else "") + name
    assert pd.read_csv(tmp_path / "runs.csv")["mean_reward"][0] < 0


def test_a_scripted_sweep_imports_no_extra(tmp_path):
    code = f"""
import sys, bearsword
assert "numba" not in sys.modules
bearsword.run_sweep(out={str(tmp_path)!r}, scenarios="classic", bandits="ucb1", seeds=1, turns=10, scores=False)
print(*{{"litellm", "torch", "stable_baselines3", "distributed", "fastembed", "matplotlib"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
