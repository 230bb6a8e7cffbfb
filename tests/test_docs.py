"""The samples in the docs work. `.ci/commands` runs their shell commands."""

import re
import sys
from pathlib import Path

import pytest

from bearsword.bandits import KINDS
from bearsword.bandits.spec import setting_names
from bearsword.experiments.config.reader import Config, load_plan
from bearsword.scheduling.live.settings import Settings
from bearsword.tasks.conversation.scenario import ConversationScenario
from bearsword.tasks.maze.scenario import MazeScenario
from bearsword.tasks.maze.suite import SUITE
from bearsword.tasks.own.scenario import OwnScenario
from bearsword.tasks.text.scenario import TextScenario
from bearsword.workflows.files import parse_workflow

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if samples(page, "python") or samples(page, "yaml")])
def test_a_pages_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for code in samples(page, "python"):
        if named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code, "utf-8")
        else:
            exec(code, {"__name__": "sample"})
    for text in samples(page, "yaml"):
        Path("sample.yaml").write_text(text, "utf-8")
        assert parse_workflow(text).steps if "\nsteps:" in text else load_plan("sample.yaml").groups


@pytest.mark.parametrize("page", PAGES)
def test_links_and_named_files_exist(page):
    text = PAGES[page].read_text("utf-8")
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
    assert [
        name for name in re.findall(r"\b(?:configs|examples)/[\w/.-]+\.\w+", text) if not (ROOT / name).exists()
    ] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("sweeps.md", set(Config.model_fields)),
        ("maze.md", {*MazeScenario.model_fields, *SUITE}),
        ("conversations.md", {*ConversationScenario.model_fields, *ConversationScenario.named}),
        ("scheduler.md", set(Settings.model_fields)),
        ("tasks.md", {*OwnScenario.key_names(), *TextScenario.key_names()}),
        ("learners.md", {*KINDS, *(name for kind in KINDS for name in setting_names(kind))}),
    ],
)
def test_every_key_is_documented(page, names):
    assert names - set(re.findall(r"`([\w-]+)", PAGES[page].read_text("utf-8"))) == set()
