"""What the figures draw, and what a user can choose of them."""

import io

import matplotlib.image
import pytest
from typer.testing import CliRunner

from bearsword import run_sweep
from bearsword.cli.main import app
from bearsword.experiments.report import figures, findings
from bearsword.experiments.report.folder import column, read_folder
from bearsword.experiments.report.page import write_report
from bearsword.experiments.report.setup import read_setup
from bearsword.support.errors import UserError

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

ODD = r"<b>$\frac{$ & x=1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    bandits = ["ucb1", "uniform", {"kind": "thompson", "hold": [1, 2]}]
    out = tmp_path_factory.mktemp("arms")
    return run_sweep(
        out=out, scenarios={"name": "arms", "means": [0.1, 0.9]}, bandits=bandits, seeds=3, turns=90
    ).folder


@pytest.fixture
def drawn(monkeypatch):
    """The figures themselves, in place of their files."""
    found = []
    monkeypatch.setattr(figures, "saved", lambda figure: found.append(figure) or {"png": b""})
    return found


def paint(folder, chosen=None):
    scenarios = read_folder(folder, read_setup(folder))
    painter = figures.Painter(scenarios, findings.standings(scenarios), chosen, None)
    painter.overview()
    return scenarios[0], ["overview", *(one.subject for one in painter.pictures(scenarios[0]))]


@pytest.mark.parametrize("turns", [200, 10_000])
def test_nine_learners_stay_within_the_run_and_each_has_its_own_rates(tmp_path, drawn, turns):
    bandits = {"kind": "periods", "read": list(range(1, 10)), "write": 3}
    run_sweep(out=tmp_path, scenarios="classic", bandits=bandits, seeds=2, turns=turns, scores=False)
    scenario, subjects = paint(tmp_path)
    by_subject = dict(zip(subjects, drawn, strict=True))
    for subject in ("overview", "reward"):
        (axes,) = by_subject[subject].axes
        assert axes.get_xlim()[1] == max(line.get_xdata()[-1] for line in axes.lines) == turns
        (strip,) = axes.child_axes
        assert [tuple(line.get_ydata()) for line in strip.lines] == [
            (one.reward.low, one.reward.mean, one.reward.high) for one in scenario.ranked
        ]
    for axes, entrant in zip(by_subject["reads"].axes, scenario.ranked, strict=True):
        (line,) = axes.lines
        assert list(line.get_ydata()) == list(column(entrant.curve, "read_rate"))
    assert len({axes.get_ylim() for axes in by_subject["reads"].axes}) == 1


def test_only_the_chosen_entries_are_drawn_in_their_order(folder, drawn):
    paint(folder, [("scripted", "uniform"), ("scripted", "ucb1")])
    for figure in drawn:
        assert [text.get_text().strip() for text in figure.legends[0].texts] == ["uniform", "ucb1"]
        assert len(figure.axes[0].lines) == 2


def test_the_command_chooses_renames_and_sizes(folder):
    options = ["--entry", "thompson(hold=2)", "--entry", "uniform", "--rename", f"thompson(hold=2)={ODD}"]
    result = CliRunner().invoke(app, ["report", str(folder), *options, "--size", "3.5", "3"], catch_exceptions=False)
    assert result.exit_code == 0
    page, svg, tex = (
        (folder / name).read_text("utf-8")
        for name in ("report.html", "figures/01-arms-reward.svg", "tables/01-arms-ranking.tex")
    )
    assert r"&lt;b&gt;$\frac{$ &amp; x=1" in page and r"&lt;b&gt;$\frac{$ &amp; x=1" in svg
    assert r"\textless{}b\textgreater{}\$\textbackslash{}frac\{\$ \& x=1" in tex
    assert "hold=2" not in page + svg + tex
    assert "ucb1" in page and "ucb1" in tex and "ucb1" not in svg
    for path in folder.glob("figures/*.png"):
        assert matplotlib.image.imread(io.BytesIO(path.read_bytes())).shape[:2] == (3 * 170, 3.5 * 170)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"entries": ["ucb"]}, "no entry 'ucb'.*ucb1"),
        ({"entries": []}, "`entries` is empty"),
        ({"rename": {"ucb": "a"}}, "no entry 'ucb'"),
        ({"rename": {"ucb1": "uniform"}}, "2 entries would be called 'uniform'"),
        ({"rename": {"ucb1": " "}}, "must be some text"),
        ({"rename": ["thompson(hold=2)"]}, "OLD=NEW"),
        *(({"size": size}, "from 2 to 20 inches") for size in [(0, 3), (3, float("nan")), (800, 600), 3, "33"]),
    ],
)
def test_a_wrong_choice_is_explained(folder, options, message):
    with pytest.raises(UserError, match=message):
        write_report(folder, **options)
