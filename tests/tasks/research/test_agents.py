"""`research --agents N`."""

import re
import signal
import subprocess
import sys
from pathlib import Path
from threading import Barrier

import pytest

from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.settings import ModelSettings
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from bearsword.support.errors import UserError
from tests.agents.llm.loopback import Call
from tests.tasks.research.command import bearsword_research

QUESTION = "What stops a bear? 熊"
MOCK = Setup(ModelSettings(model="mock"))


def research(setup=MOCK, agents=3, **options):
    return ResearchRun(QUESTION, Path("docs"), setup, out=Path("docs/out"), agents=agents, **options).run()


def chapters(done):
    return sorted(re.findall(r"^## \d\. (.*)", done.report.read_text(encoding="utf-8"), re.MULTILINE))


def test_chapters_are_written_side_by_side_and_a_rerun_only_replays(docs, server):
    all_three = Barrier(3, timeout=30)

    def meet(seen):
        if "Others write the rest" in seen.request.messages[-1]["content"]:
            all_three.wait()

    server.answer = meet
    setup = Setup(ModelSettings.of(**server.settings()))
    done = research(setup)
    assert (chapters(done), done.shortfalls, server.refusals) == (["Bears", "Swords", "日本語"], [], [])
    overview = str(server.seen[-1].request.messages)
    assert 'ends_with="set_overview"' in overview and "1. " in overview and "Knead" not in overview
    drafts = Path("docs/out/drafts.txt").read_text(encoding="utf-8")
    assert drafts.count("===== Chapter") >= 3 <= drafts.count("===== Note")
    assert research(setup) == done and done.counts.calls == len(server.seen)
    assert Path("docs/out/drafts.txt").read_text(encoding="utf-8") == drafts


@pytest.mark.slow
def test_one_limit_binds_the_team_and_a_resumed_run_may_have_fewer_writers(docs):
    for calls in (0, 1, 12):
        with pytest.raises(LimitError, match=f"{calls} of {calls} spent"):
            research(Setup(MOCK.settings, limits=Limits(calls=calls)))
    assert "## 3. " in Path("docs/out/unfinished.md").read_text(encoding="utf-8")
    done = research(agents=2)
    assert (len(chapters(done)), done.shortfalls) == (3, [])
    assert research(agents=4) == done


@pytest.mark.slow
def test_kill_9_resumes_and_repeats_only_the_calls_in_flight(docs, server):
    settings = server.settings()
    command = [QUESTION, "--docs", "docs", "--agents", "3", "--quiet", "--model", settings.pop("model")]
    command += [f"--setting={key}={value}" for key, value in settings.items()]
    with subprocess.Popen([sys.executable, "-m", "bearsword", "research", *command]) as child:
        server.answer = lambda seen: child.kill() if len(server.seen) >= 10 else None
        assert child.wait() == -signal.SIGKILL
    calls = int(re.search(r"(\d+) model calls", bearsword_research(*command))[1])
    assert 1 <= len(server.seen) - calls <= 3


def test_a_plan_that_is_too_long_goes_back_to_the_model(docs, server):
    plans = (["A", "B", "C"], ["# Bears", "bears", "Swords"])
    server.script += [Call("plan_report", {"title": "T", "chapters": plan}) for plan in plans]
    done = research(Setup(ModelSettings.of(**server.settings())), chapters=2)
    assert "room for 2 chapters" in str(server.seen[1].body) and chapters(done) == ["Bears", "Swords"]


def test_a_workflow_of_ones_own_directs_the_lead_and_the_writers(docs):
    Path("w.yaml").write_text("""
steps:
  - {tool: plan_report, with: {title: Mine, chapters: [One, Two]}}
  - {tool: write_chapters}
workflows:
  chapter:
    steps:
      - {tool: /thesis/write_chapter, with: {number: "${{chapter}}", text: "On ${{chapter_title(chapter)}}."}}
""")
    assert "## 1. One\n\nOn One.\n\n## 2. Two\n\nOn Two." in research(workflow="w.yaml").report.read_text()


def test_writers_get_the_users_tools(docs):
    def look_up() -> str:
        return "Found elsewhere."

    Path("w.yaml").write_text("""
steps: [{tool: plan_report, with: {title: Mine, chapters: [One]}}, {tool: write_chapters}]
workflows: {chapter: {steps: [{tool: look_up}, {tool: /thesis/write_chapter, with: {number: 1, text: "${{result}}"}}]}}
""")
    setup = Setup(MOCK.settings, lenders={"mine": lambda agent: agent.toolbox.add(look_up)})
    assert "Found elsewhere." in research(setup, workflow="w.yaml").report.read_text()


def test_mistakes(docs):
    with pytest.raises(UserError, match="write_chapters"):
        research(workflow="workflow:research")
    with pytest.raises(UserError, match="1 to 20 agents"):
        research(agents=0)
    assert not Path("docs/out").exists()
    research(agents=1, chapters=1)
    with pytest.raises(UserError, match="a run of one agent"):
        research(chapters=1)
