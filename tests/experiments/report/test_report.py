"""Reports of real sweeps, read as a browser would read them."""

import csv
import math
import shutil
import subprocess
from base64 import b64decode
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from rich.console import Console
from typer.testing import CliRunner

from bearsword import __version__, run_sweep
from bearsword.cli.main import app
from bearsword.experiments.report import findings, latex, saving
from bearsword.experiments.report.folder import Entrant, read_folder
from bearsword.experiments.report.landscapes import landscapes
from bearsword.experiments.report.lettering import Lettering
from bearsword.experiments.report.outputs import write_all
from bearsword.experiments.report.page import write_report
from bearsword.experiments.report.pens import pens_for
from bearsword.experiments.report.setup import SweepSetup
from bearsword.experiments.results.terminal import print_result
from bearsword.support.errors import UserError

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

ODD_NAMES = ["<script>alert(1)</script>", r"$\frac{$ & co", "_hidden", "熊と剣", "=1+1", "nan", "a\x07b\U0010fffd"]
GOOD = {"kind": "periods", "read": 4, "write": 0}
ARMS = {"name": "arms", "means": [0.1, 0.9]}


class Page(HTMLParser):
    """The text, tags and table rows of a folder's report, which it writes."""

    def __init__(self, folder):
        super().__init__()
        self.tags, self.rows, self._words, self._in_cell = defaultdict(list), [], [], False
        self.feed(write_report(folder).read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._words).split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]
        self.figures = {path.name: path.read_bytes() for path in folder.glob("figures/*.png")}

    def handle_starttag(self, tag, attributes):
        self.tags[tag].append(dict(attributes))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True
        elif tag == "small":
            self.handle_data(" ")

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self._words.append(data)
        if self._in_cell:
            self.rows[-1][-1] += data

    def ranking(self):
        """The first scenario's, as a dict of columns for each learner."""
        start = next(index for index, row in enumerate(self.rows) if row[0] == "#")
        head, found = self.rows[start], {}
        for row in self.rows[start + 1 :]:
            if not row[0].isdigit():
                break
            found[row[1]] = dict(zip(head, row, strict=True))
        return found


def edit(path, change):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, change(rows[0]).keys())
        writer.writeheader()
        writer.writerows(map(change, rows))


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    bandits = [GOOD | {"name": "good"}, GOOD | {"name": "twin"}, "uniform"]
    return run_sweep(out=tmp_path_factory.mktemp("sweep"), scenarios="classic", bandits=bandits, seeds=6, turns=2000)


@pytest.fixture
def folder(swept, tmp_path):
    return shutil.copytree(swept.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.db", "*.yaml", "figures"))


@pytest.fixture
def png_only(monkeypatch):
    """The other formats double the time."""
    monkeypatch.setattr(saving, "METADATA", {"png": saving.METADATA["png"]})


@pytest.fixture(scope="module")
def page(swept):
    return Page(swept.folder)


def test_page_needs_nothing_else(page):
    assert not page.tags["script"]
    addresses = [one.get("src") or one.get("href") for tags in page.tags.values() for one in tags]
    assert all(address.startswith(("data:", "#")) for address in addresses if address)
    assert set(page.figures) == {
        "overview.png",
        *(f"01-classic-{subject}.png" for subject in ("reward", "landscape", "reads", "writes")),
    }
    inlined = {b64decode(image["src"].partition(",")[2]) for image in page.tags["img"]}
    assert inlined == {png for name, png in page.figures.items() if name != "overview.png"}


def test_ranking_gives_the_sweeps_figures(swept, page):
    ranking, best = page.ranking(), swept.summary[0]
    assert list(ranking) == ["good", "twin", "uniform"]
    mean, low, _, high = ranking["good"]["Reward a turn"].split()
    assert mean == f"{best['mean_reward']:.3f}"
    assert (low, high) == (f"{best['mean_reward_low']:.3f}", f"{best['mean_reward_high']:.3f}")
    assert ranking["good"]["Score"] == f"{best['score']:.2f} {best['score_low']:.2f} to {best['score_high']:.2f}"
    assert ranking["uniform"]["Turns to 0.5"] == "never"
    assert ranking["good"]["Model calls to 0.5 lower bound"].startswith("≥ ")


def test_only_real_differences_are_called_clear(page):
    assert "Can't tell good from twin." in page.text
    assert page.ranking()["twin"]["Against the first"] == "+0.000 can't tell"
    assert page.ranking()["uniform"]["Against the first"].endswith("clearly behind")


def test_the_page_the_terminal_and_the_files_agree(swept, page):
    (scenario,) = read_folder(swept.folder, SweepSetup())
    assert scenario.pairs == swept.pairs
    console = Console(record=True, width=500)
    print_result(swept, console)
    assert next(line for line in console.export_text().splitlines() if line.startswith("Can't tell")) in page.text


def test_page_says_what_was_run_and_gives_the_baseline(swept, page):
    assert "The classic maze, with the map as a note." in page.text
    assert "Each read or write costs 0.15." in page.text
    assert f"Runs of 2,000 turns, on seeds 0 to 5. Made with bearsword {__version__}, simulation" in page.text
    reward = {"best" if row["best"] else row["reference"]: row["reward"] for row in swept.references}
    score = (reward["no-memory"] - reward["uniform"]) / (reward["best"] - reward["uniform"])
    assert next(row for row in page.rows if row[0].startswith("No memory"))[1] == f"{score:.2f}"


def test_the_mean_score_has_an_interval_over_seeds(tmp_path, png_only):
    scenarios = [ARMS, ARMS | {"name": "again"}]
    result = run_sweep(out=tmp_path, scenarios=scenarios, bandits=["thompson", "ucb1"], seeds=8, turns=10_000)
    first, page = result.summary[0], Page(tmp_path)
    assert page.rows[1][:2] == [
        "thompson",
        f"{first['score']:.2f} {first['score_low']:.2f} to {first['score_high']:.2f}",
    ]
    assert "On the mean score: thompson is clearly first." in page.text
    assert "with 95% bands over seeds" in page.text


def test_lines_differ_without_colour():
    assert len({pen[1:] for pen in pens_for(range(55)).values()}) == 55


def test_each_figure_is_also_a_pdf_and_an_svg(swept, page):
    for name in page.figures:
        pdf = (swept.folder / "figures" / name).with_suffix(".pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
        assert ElementTree.parse((swept.folder / "figures" / name).with_suffix(".svg")).getroot().tag.endswith("svg")


def test_a_latex_table_has_the_sweeps_figures(swept, page):
    best = swept.summary[0]
    half = best["mean_reward_high"] - best["mean_reward"]
    assert (
        rf"{best['mean_reward']:.3f}\,$\pm$\,{half:.3f}" in (swept.folder / "tables/01-classic-ranking.tex").read_text()
    )
    assert latex.escape(r"\input{x}&[1]") == r"\textbackslash{}input\{x\}\&{[}1{]}"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_tables_compile_whatever_the_names(tmp_path, png_only):
    names = [*ODD_NAMES, "[a]*", "".join(map(chr, range(33, 127))), "".join(map(chr, range(161, 256)))]
    bandits = [{"kind": "uniform", "name": name} for name in names]
    run_sweep(out=tmp_path, scenarios=ARMS | {"name": names[-2]}, bandits=bandits, seeds=2, turns=1)
    write_report(tmp_path)
    tables = "".join(path.read_text("utf-8") for path in tmp_path.glob("tables/*.tex"))
    paper = rf"\documentclass{{article}}\usepackage{{array,booktabs}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper, "utf-8")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL)
    assert tables.count(r"\begin{table}") == 2


def test_released_results_give_a_report_once_their_unsigned_figures_are_gone(tmp_path, png_only):
    folder = shutil.copytree(Path(__file__).parents[2] / "stored" / "results-1", tmp_path / "old")
    (folder / "report.html").write_text("· bearsword report</title>", "utf-8")
    (folder / "figures").mkdir()
    Figure((1, 1)).savefig(folder / "figures/overview.png", metadata={"Software": None})
    with pytest.raises(UserError, match=r"overview\.png.*Move it away"):
        Page(folder)
    shutil.rmtree(folder / "figures")
    page = Page(folder)
    assert "Made with bearsword 0.1.0, simulation 0, suite 1." in page.text
    assert page.ranking()["default"]["Reward a turn"] == "0.209"


@pytest.mark.parametrize(
    "name", ["report.html", "tables/overview.tex", *(f"figures/overview.{suffix}" for suffix in saving.METADATA)]
)
def test_a_file_that_is_not_as_we_wrote_it_stays(swept, page, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    theirs = (swept.folder / name).read_bytes().replace(b"bearsword", b"an editor", 3)
    (tmp_path / name).write_bytes(theirs)
    with pytest.raises(UserError, match="Will not write"):
        write_all(tmp_path, {"figures/01-a-reward.png": b"new", name: b"new"})
    assert [path.read_bytes() for path in tmp_path.rglob("*.*")] == [theirs]


@pytest.mark.parametrize(
    ("scores", "budget"),
    [
        ([0.6, 0.4, 0.5, 0.7], (25, 10 * 2.5 + 10 * 2.5 + 5 * 2.5)),
        ([0.5, 0.5, 0.5, 0.5], (10, 25)),
        ([math.nan, 0.9, 0.9, 0.9], (20, 50)),
        ([0.9, 0.9, 0.9, 0.49], (math.inf, math.inf)),
        ([math.nan] * 4, None),
    ],
)
def test_the_target_must_be_reached_and_kept(scores, budget):
    points = zip([10, 20, 25, 40], scores, strict=True)
    curve = [{"turn": turn, "score_so_far": score, "read_rate": 1, "write_rate": 0.5} for turn, score in points]
    assert findings.budget_to_target(Entrant(("scripted", "a"), "a", {}, [], curve, [])) == budget


def test_landscape_puts_reads_and_writes_on_their_own_axes(folder):
    edit(
        folder / "landscape.csv", lambda row: row | {"reward": 10 * float(row["read_rate"]) + float(row["write_rate"])}
    )
    (fixed,) = landscapes(read_folder(folder, SweepSetup())[0])
    assert fixed.rewards[fixed.reading.levels.index("0.5"), fixed.writing.levels.index("0.25")] == 5.25
    (folder / "landscape.csv").write_text("scenario,read_rate,write_rate,reward\n")
    edit(folder / "arms.csv", lambda row: row | {"mean_reward": row["arm"]})
    (played,) = landscapes(read_folder(folder, SweepSetup())[0])
    assert played.rewards[2, played.writing.levels.index("append")] == pytest.approx(7)
    assert "same-turn" in played.title


def test_nothing_to_learn_has_no_score(tmp_path, png_only):
    corridor = {"name": "flat", "layout": "####\n#SG#\n####", "op_cost": 0, "slip": 0}
    run_sweep(out=tmp_path, scenarios=corridor, bandits=["uniform", GOOD], seeds=2, turns=200)
    page = Page(tmp_path)
    assert "There is nothing to learn here" in page.text
    assert not {"Score", "Turns to 0.5"} & page.ranking()["uniform"].keys()


def test_names_stay_text(tmp_path, png_only):
    bandits = [{"kind": "uniform", "name": name} for name in ODD_NAMES]
    scenarios = [ARMS | {"name": name} for name in ("../<b>熊</b>/$x$", "..")]
    run_sweep(out=tmp_path, scenarios=scenarios, bandits=bandits, seeds=1, turns=1)
    page = Page(tmp_path)
    assert list(page.ranking()) == ODD_NAMES
    assert not page.tags["script"]
    assert {"01-b-熊-b-x-reward.png", "02-scenario-arms.png"} < page.figures.keys()
    assert "A test needs two seeds" in page.text


def test_a_letter_that_no_font_has_is_written_as_its_code(monkeypatch):
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if font.name == "DejaVu Sans"])
    assert Lettering(["é熊"])("é熊", 40) == r"é\u718a"


def test_failed_runs_are_named_and_left_out(tmp_path, monkeypatch, png_only):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report_flaky.py").write_text(
        "class Flaky:\n"
        "    def __init__(self, arms, seed, below): self.fails = seed < below\n"
        "    def select(self, context): return 1 // (not self.fails)\n"
        "    def update(self, arm, reward): pass\n"
    )
    bandits = [{"kind": "report_flaky:Flaky", "below": n, "name": name} for name, n in (("some", 2), ("all", 9))]
    run_sweep(out="out", scenarios={"means": [0, 1]}, bandits=bandits, seeds=4, turns=10, workers=1)
    page = Page(tmp_path / "out")
    assert {name: row["Reward a turn"] for name, row in page.ranking().items()} == {
        "some 2 of 4 runs": "1.000 0.047 to 1.953"
    }
    assert "6 of 8 runs did not finish" in page.text
    assert "all: 4 failed of 4 runs, left out. ZeroDivisionError" in page.text
    run_sweep(out="none", scenarios={"means": [0, 1]}, bandits=bandits[1], seeds=2, turns=10, workers=1)
    assert "No run finished." in Page(tmp_path / "none").text


def test_a_model_has_its_spending_and_no_score(tmp_path, png_only):
    agents = ["scripted", {"model": "mock"}]
    result = run_sweep(out=tmp_path, scenarios="classic", agent=agents, bandits="uniform", seeds=2, turns=20)
    spent = next(row for row in result.summary if row["agent"] != "scripted")
    page = Page(tmp_path)
    model, scripted = (page.ranking()[f"uniform [{agent}]"] for agent in (spent["agent"], "scripted"))
    assert (model["Calls a run"], model["Tokens a run"]) == (f"{spent['calls']:,.0f}", f"{spent['tokens']:,.0f}")
    assert model["Score"] == model["Turns to 0.5"] == scripted["Calls a run"] == "–" != scripted["Score"]
    assert "01-classic-landscape-2.png" in page.figures


@pytest.mark.slow
def test_many_learners_are_all_ranked_and_old_figures_go(tmp_path, page, png_only):
    (tmp_path / "figures").mkdir()
    for name in ("07-gone-reward.png", "mine.png"):
        (tmp_path / "figures" / name).write_bytes(page.figures["overview.png"])
    (tmp_path / "figures" / "01-mine-reward.png").write_bytes(b"mine")
    run_sweep(out=tmp_path, scenarios=ARMS, bandits={"kind": "thompson", "hold": list(range(1, 46))}, seeds=2, turns=50)
    page = Page(tmp_path)
    assert len(page.ranking()) == 45
    assert set(page.figures) == {
        "overview.png",
        "01-arms-reward.png",
        "01-arms-arms.png",
        "mine.png",
        "01-mine-reward.png",
    }


@pytest.mark.slow
def test_command_writes_the_same_page_again(swept, page, tmp_path):
    before = {path: path.read_bytes() for path in [swept.folder / "report.html", *swept.folder.glob("*/*")]}
    result = CliRunner().invoke(app, ["report", str(swept.folder)])
    assert str(swept.folder / "report.html") in result.output
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "is not a folder"),
        (lambda folder: (folder / "summary.csv").unlink(), "has no summary.csv"),
        (lambda folder: (folder / "curves.csv").unlink(), "Cannot read .*curves.csv"),
        (lambda folder: (folder / "summary.csv").write_text(""), "has no rows"),
        (lambda folder: (folder / "summary.csv").write_text("a,b\n1,2\n"), "no column 'scenario'"),
        (lambda folder: (folder / "config.yaml").write_text("[1]"), "config.yaml is not as a sweep writes it"),
        (lambda folder: (folder / "runs.csv").write_bytes(b"\xff\xfe"), "runs.csv is not as a sweep writes it"),
        (lambda folder: edit(folder / "curves.csv", lambda row: row | {"reward": "much"}), "curves.csv .*'much'"),
        (lambda folder: edit(folder / "runs.csv", lambda row: row | {"bandit": "other"}), "disagree about 'good'"),
    ],
)
def test_a_wrong_folder_is_explained(folder, damage, message):
    damage(folder)
    with pytest.raises(UserError, match=message):
        write_report(folder)


def test_a_folder_whose_name_is_not_utf8_gets_its_report(tmp_path):
    result = run_sweep(out=tmp_path / "caf\udce9", scenarios={"means": [0, 1]}, bandits="ucb1", seeds=2, turns=50)
    assert "caf?" in write_report(result.folder).read_text("utf-8")
