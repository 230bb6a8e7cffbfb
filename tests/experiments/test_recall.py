"""Recall against cost: each user's totals, the intervals over users, and what the report makes of them."""

import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from bearsword import run_sweep
from bearsword.experiments.report import figures, recall
from bearsword.experiments.report.folder import read_folder
from bearsword.experiments.report.page import write_report
from bearsword.experiments.report.setup import read_setup
from bearsword.experiments.results.columns import RECALL_COLUMNS, USER_COLUMNS
from bearsword.experiments.scoring.recall import MEASURES, Entry, estimate, recall_rows
from bearsword.support.errors import UserError

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

SWEEP = {"scenarios": ["returning", "conversation"], "seeds": 3, "turns": 900, "scores": False, "workers": 1}
BANDITS = ["each-turn", "question-mark"]


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    return run_sweep(out=tmp_path_factory.mktemp("recall"), bandits=BANDITS, turns_csv=True, **SWEEP)


def test_a_users_totals_are_those_of_the_turns(swept, tmp_path):
    turns = pd.read_csv(swept.folder / "turns.csv", low_memory=False).query("scenario == 'returning'")
    expected = turns.groupby(["bandit", "user"])[["question", "evidence", "memory_tokens", "write_calls"]].sum() / 3
    users = pd.read_csv(swept.folder / "users.csv").query("scenario == 'returning'").sort_values(["bandit", "user"])
    assert users[list(USER_COLUMNS[-4:])].to_numpy() == pytest.approx(expected.to_numpy(float))
    for _ in ("played together", "resumed"):
        run_sweep(out=tmp_path, bandits=BANDITS, **SWEEP)
        for name in ("users.csv", "recall.csv"):
            assert (tmp_path / name).read_bytes() == (swept.folder / name).read_bytes()


def test_the_figures_are_those_of_the_runs(swept):
    runs = pd.DataFrame(swept.runs).eval("found = evidence * questions").groupby(["scenario", "bandit"])
    totals = runs[["found", "questions", "memory_tokens", "turns"]].sum()
    for row in swept.recall:
        own, base = (totals.loc[row["scenario"], name] for name in (row["bandit"], "each-turn"))
        assert row["recall"] == pytest.approx(own.found / own.questions)
        assert row["tokens"] == pytest.approx(own.memory_tokens / own.turns)
        assert row["relative_tokens"] == pytest.approx(own.memory_tokens / base.memory_tokens)
        assert row["recall_low"] < row["recall"] < row["recall_high"]
    assert [row["unit"] for row in swept.recall] == ["user", "user", "conversation", "conversation"]


def test_the_page_and_latex_have_the_files_figures(swept, monkeypatch):
    monkeypatch.setattr(figures, "saved", lambda figure: {"png": b""})
    page = write_report(swept.folder, rename={"each-turn": "<i>&"}).read_text("utf-8")
    table, row = (swept.folder / "tables/01-returning-recall.tex").read_text("utf-8"), swept.recall[0]
    assert f"{row['relative_recall']:.2f}<small>{row['relative_recall_low']:.2f} to" in page and "<i>" not in page
    assert rf"{row['recall']:.2f}\,$\pm$\,{row['recall_high'] - row['recall']:.2f}" in table
    assert all(f"over {row['units']} users, with seeds averaged within a user" in text for text in (page, table))
    assert len(list(swept.folder.glob("figures/*-recall-*.png"))) == 4


def test_results_without_users_have_intervals_over_seeds(swept, tmp_path):
    folder = shutil.copytree(swept.folder, tmp_path / "old")
    (folder / "users.csv").write_text(",".join(USER_COLUMNS) + "\nreturning,scripted,each-turn,,1,1,1,1,1")
    with pytest.raises(UserError, match=r"users\.csv.*row 2 lacks a number"):
        read_folder(folder, read_setup(folder))
    (folder / "users.csv").write_text(",".join(USER_COLUMNS) + "\nreturning,scripted,each-turn,0,1,1,1,1,1")
    with pytest.raises(UserError, match="disagree about 'each-turn'"):
        read_folder(folder, read_setup(folder))
    (folder / "users.csv").unlink()
    rows = [row for scenario in read_folder(folder, read_setup(folder)) for row in scenario.recall[0]]
    assert {(row["unit"], row["units"]) for row in rows} == {("seed", 3)}
    for name in ("recall", "tokens", "write_calls"):
        assert [row[name] for row in rows] == pytest.approx([row[name] for row in swept.recall])


def entry(name, kind, found, tokens, calls):
    run = {"scenario": "s", "agent": "a", "bandit": name, "kind": kind, "questions": 1}
    totals = {"turns": 1, "questions": 1, "write_calls": calls}
    users = [totals | {"user": n, "evidence_found": found * n, "memory_tokens": tokens * n} for n in (0, 1, 2)]
    return Entry([run], users)


def test_the_frontier_is_of_all_three_measures():
    points = {"best": (0.4, 10, 1), "twin": (0.4, 10, 1), "beaten": (0.3, 10, 1), "few writes": (0.3, 20, 0.1)}
    rows = recall_rows([entry(name, "k", *point) for name, point in points.items()], "user")
    assert {row["bandit"] for row in rows if not row["frontier"]} == {"beaten"}
    assert all(math.isnan(row["relative_recall"]) for row in rows)


def test_a_baseline_that_finds_nothing_gives_no_ratio():
    rows = recall_rows([entry("theirs", "each-turn", 0, 10, 1), entry("ours", "k", 0.2, 5, 1)], "user")
    assert math.isnan(rows[0]["relative_recall"]) and rows[0]["relative_tokens"] == 0.5


def test_many_entries_are_drawn_in_families():
    entries = [entry(f"e{n}", f"kind{n % 4}", n / 60, 1.5**n, 1) for n in range(24)]
    rows = recall_rows([*entries, entry("each-turn", "each-turn", 0.3, 100, 1)], "user")
    axes, names = Figure().add_subplot(), {("a", row["bandit"]): row["bandit"] for row in rows}
    legend = recall.draw(axes, dict(enumerate(rows, start=1)), "tokens", names, {})
    assert {*legend} == {*(f"kind{n} (6)" for n in range(4)), "each-turn", "frontier"}
    assert axes.get_xscale() == "symlog" and len(axes.texts) > 20
    recall.add_relative_axes(axes, next(row for row in rows if row["bandit"] == "each-turn"), "tokens", "each-turn")
    for multiple in (0.1, 1, 10):
        above = axes.figure.axes[1].transData.transform((multiple, 0))
        assert above[0] == pytest.approx(axes.transData.transform((100 * multiple, 0))[0])


def coverage(users, draws):
    """Users differ in how much they say, in how easy their evidence is to find, and in the length of their notes."""
    rng = np.random.default_rng(users)

    def draw(count):
        questions, ease, length = (
            rng.poisson(rng.gamma(2, 15, count)) + 1,
            rng.beta(4, 5, count),
            rng.gamma(8, 9, count),
        )
        found = rng.binomial(questions, ease)
        base = {"turns": 4 * questions, "questions": questions, "evidence_found": found}
        base["memory_tokens"] = base["turns"] * length
        own = {"evidence_found": rng.binomial(found, rng.beta(12, 3, count))}
        return base | own | {"memory_tokens": base["memory_tokens"] * rng.beta(6, 6, count)}, base

    own, base = ({name: values.sum() for name, values in one.items()} for one in draw(400_000))
    truths = [own["evidence_found"] / own["questions"], own["memory_tokens"] / own["turns"]]
    truths += [own[name] / base[name] for name in ("evidence_found", "memory_tokens")]
    held = []
    for _ in range(draws):
        own, base = ({n: {name: one[name][n] for name in one} for n in range(users)} for one in draw(users))
        found = [
            estimate(MEASURES[measure], own, against) for against in (None, base) for measure in ("recall", "tokens")
        ]
        held.append([one.low <= truth <= one.high for one, truth in zip(found, truths, strict=True)])
    return np.mean(held, axis=0)


@pytest.mark.parametrize("users", [5, 10, 50])
def test_intervals_over_users_cover_the_truth(users):
    rates = coverage(users, 1000)
    assert rates.min() > 0.92 and rates.max() < 0.98


def test_every_column_is_documented():
    page = (Path(__file__).parents[2] / "docs/results.md").read_text("utf-8")
    names = {name.removesuffix("_low").removesuffix("_high") for name in (*USER_COLUMNS, *RECALL_COLUMNS)}
    assert [name for name in names if f"`{name}`" not in page] == []
