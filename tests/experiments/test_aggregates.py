"""Figures across scenarios, and which leads are bold."""

import re

import numpy as np
import pytest
from rich.console import Console
from scipy.stats import trim_mean

from bearsword import run_sweep
from bearsword.experiments.report import figures, findings
from bearsword.experiments.report.folder import read_folder
from bearsword.experiments.report.page import write_report
from bearsword.experiments.report.setup import read_setup
from bearsword.experiments.results.terminal import print_result
from bearsword.experiments.scoring.aggregates import interquartile_mean, source_weights
from bearsword.experiments.scoring.verdicts import Sample


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr(figures.Painter, "overview", lambda self: None)
    monkeypatch.setattr(figures.Painter, "pictures", lambda self, scenario: [])


def of(scores, sources):
    return interquartile_mean([Sample(dict(enumerate(one)), 0) for one in scores.T], source_weights(sources))


@pytest.mark.parametrize("seeds", [1, 2, 3, 7, 40])
def test_the_interquartile_mean_is_a_trimmed_mean_with_its_jackknife(seeds):
    def trimmed(rows):
        return trim_mean(np.repeat(rows, [4, 4, 4, 12], axis=1).ravel(), 0.25)

    scores = np.random.default_rng(seeds).exponential(size=(seeds, 4)).round(1)
    values = np.array(list(of(scores, "aaab").by_seed.values()))
    assert values.mean() == pytest.approx(trimmed(scores))
    if seeds > 1:
        without = np.array([trimmed(np.delete(scores, seed, axis=0)) for seed in range(seeds)])
        assert values - values.mean() == pytest.approx((seeds - 1) * (without.mean() - without))


@pytest.mark.parametrize("seeds", [8, 16])
def test_its_interval_covers_the_truth_with_lucky_runs(seeds):
    rng, sources = np.random.default_rng(0), "aaabc"

    def draw(count):
        scores = rng.normal([1, 1.05, 0.7, 0.9, 0.86], 0.1, (count, 5)) + rng.normal(0, 0.1, (count, 1))
        scores[:, -1] += 2 * (rng.random(count) < 0.2)
        return scores

    truth = trim_mean(np.repeat(draw(100_000), [1, 1, 1, 3, 3], axis=1).ravel(), 0.25)
    intervals = [of(draw(seeds), sources).interval() for _ in range(500)]
    assert 0.93 < np.mean([one.low < truth < one.high for one in intervals]) < 0.99


@pytest.mark.slow
def test_a_generator_counts_once_and_a_blunt_score_is_named(tmp_path):
    scenarios = ["conversation", "not-worth-it", {"name": "arms", "means": [0.1, 0.9]}]
    result = run_sweep(out=tmp_path, scenarios=scenarios, bandits="ucb1", seeds=2, turns=200)
    first, second, arms = (row["score"] for row in result.summary)
    (standing,) = findings.standings(read_folder(tmp_path, read_setup(tmp_path)))
    assert standing.score.mean == pytest.approx((first + second) / 4 + arms / 2)
    console = Console(record=True, width=500)
    print_result(result, console)
    page, table = write_report(tmp_path).read_text("utf-8"), (tmp_path / "tables/overview.tex").read_text("utf-8")
    for text in (page, table):
        assert "conversation and 1 more; arms" in text and "over 0.9 on 1 of the 3 scored" in text
        assert f"{standing.overall['Interquartile mean'].interval().mean:.2f}" in text.replace("$-$", "-").replace(
            "−", "-"
        )
    assert page.count("Doing without memory scores 1.00 here") == console.export_text().count("Doing without") == 1
    row = next(line for line in (tmp_path / "tables/01-conversation-ranking.tex").open() if line.startswith("ucb1"))
    assert re.search(rf"& {result.summary[0]['success']:.2f}.* & {result.summary[0]['memory_cost']:.1f}", row)


@pytest.mark.parametrize(("rival", "clear"), [(0, True), (1, False)])
def test_a_lead_is_bold_only_when_it_is_clear(tmp_path, rival, clear):
    scenarios = [{"name": name, "means": [0.1, 0.9]} for name in "ab"]
    bandits = [{"kind": "fixed", "arm": 1, "name": "best"}, {"kind": "fixed", "arm": rival, "name": "rival"}]
    result = run_sweep(out=tmp_path, scenarios=scenarios, bandits=bandits, seeds=6, turns=200)
    console = Console(record=True, width=200)
    print_result(result, console)
    bold = re.findall(r"\x1b\[1m\s*(best|rival)", console.export_text(styles=True))
    assert bold == ["best", "best"] * clear
    assert len(re.findall(r'class="[^"]*\btop\b', write_report(tmp_path).read_text("utf-8"))) == 6 * clear
    assert sum(path.read_text("utf-8").count(r"\textbf") for path in tmp_path.glob("tables/*")) == 6 * clear
