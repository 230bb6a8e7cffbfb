import re
import shutil
from functools import partial
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import LimitError, Limits
from bearsword.agents.llm.messages import Reply
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tape_format import read_events
from bearsword.experiments.research_runs import ResearchRun
from bearsword.experiments.task_runs import Setup
from bearsword.support.errors import UserError
from bearsword.tasks.research import printing
from bearsword.tasks.research.documents import read_passages
from bearsword.tasks.research.library import PassageLibrary
from bearsword.tasks.research.task import Research
from bearsword.tools import ToolError
from bearsword.workflows.files import parse_workflow, read_workflow
from tests.workflows.stage import Script

QUESTION = "What stops a bear? 熊"
MOCK = ModelSettings(model="mock")
TRUE = '[source:1 "can run at fifty kilometres"]'


def attach(docs, backend, workflow=None, **options):
    research = Research(QUESTION, PassageLibrary(read_passages(docs)))
    agent = Agent("mock", research.prompt, context=16, backend=backend)
    return research, agent, research.runner(agent, workflow or read_workflow("workflow:research"), **options)


@pytest.fixture
def desk(docs):
    """The task, and a way to call its tools as a model would."""
    research, agent, _ = attach(docs, Script())

    def do(name, **arguments):
        return agent.toolbox["subtool_do"].call({"path": f"/thesis/{name}", "args": arguments})

    do("add_chapter", title="Speed")
    return research, do


def test_each_citation_in_the_report_is_found_at_the_lines_that_it_names(docs):
    done = ResearchRun(QUESTION, docs, Setup(MOCK)).run()
    text = done.report.read_text(encoding="utf-8")
    assert done.shortfalls == []
    assert sorted(re.findall(r"^## \d\. (.*)", text, re.MULTILINE)) == ["Bears", "Swords", "日本語"]
    sources = re.findall(r'^\[\^(\d+)\]: (.*), lines (\d+)-(\d+): "(.*)"$', text, re.MULTILINE)
    assert {number for number, *_ in sources} == set(re.findall(r"\[\^(\d+)\](?!:)", text))
    assert len(sources) == 4
    for _, file, first, last, quote in sources:
        assert quote in " ".join((docs / file).read_text(encoding="utf-8").splitlines()[int(first) - 1 : int(last)])


def test_a_run_stopped_anywhere_resumes_to_the_same_report(docs):
    whole = ResearchRun(QUESTION, docs, Setup(MOCK), out=Path("whole")).run()
    for calls in range(0, whole.counts.calls, 6):
        with pytest.raises(LimitError):
            ResearchRun(QUESTION, docs, Setup(MOCK, limits=Limits(calls=calls)), out=docs / "parts").run()
    assert "draft 1" in (docs / "parts/drafts.txt").read_text(encoding="utf-8")
    assert "[^1]" in (docs / "parts/unfinished.md").read_text(encoding="utf-8")
    ResearchRun(QUESTION, docs, Setup(MOCK), out=docs / "parts").run()
    for name in ("report.md", "drafts.txt"):
        assert (docs / "parts" / name).read_bytes() == Path("whole", name).read_bytes()
    assert list(read_events(docs / "parts/tape.jsonl")) == list(read_events(Path("whole/tape.jsonl")))
    assert not (docs / "parts/unfinished.md").exists()


def test_a_rerun_overwrites_no_edit_and_no_other_file(docs):
    report = ResearchRun(QUESTION, docs, Setup(MOCK)).run().report
    report.write_text("My edit.")
    assert ResearchRun(QUESTION, docs, Setup(MOCK)).run().kept_edits
    with pytest.raises(UserError, match="other settings"):
        ResearchRun("Another question?", docs, Setup(MOCK), out=report.parent).run()
    assert report.read_text() == "My edit."
    Path("report.md").write_text("Mine.")
    with pytest.raises(UserError, match="would be overwritten"):
        ResearchRun(QUESTION, docs, Setup(MOCK), out=Path())


def test_a_model_that_only_talks_ends_with_its_shortfalls_named(docs):
    class Talker(Script):
        def __call__(self, request, number):
            return Reply({"role": "assistant", "content": "Certainly!"})

    research, agent, runner = attach(docs, Talker())
    runner.run()
    assert agent.counts.calls < 200
    assert research.shortfalls() == [
        "The model gave no title, so the question stands in for it.",
        "Chapter 1: It has not been written.",
    ]
    assert printing.report(research.thesis).startswith(f"# {QUESTION}\n")


def test_a_false_citation_sends_the_model_back_to_research_with_the_fault(docs):
    class Careless(Script):
        def __call__(self, request, number):
            if 'ends_with="write_chapter"' in (last := request.messages[-1]["content"]) and "Faults" not in last:
                self.calls.append(("write_chapter", {"text": '[source:1 "bears can fly for miles"]'}))
            return super().__call__(request, number)

    events = []
    research, _, runner = attach(docs, Careless(), watch=events.append)
    runner.run()
    steps = [event.step for event in events if event.step in ("Search", "Write")]
    assert steps[steps.index("Write") + 1] == "Search"
    assert all("can fly" in chapter.drafts[0] for chapter in research.thesis.chapters.values())
    assert research.shortfalls() == []
    assert "can fly" not in printing.report(research.thesis)


def test_scheduled_memory_steps_fire_inside_a_long_phase(docs):
    class Dogged(Script):
        def __call__(self, request, number):
            if "Search and read on" in request.messages[-1]["content"] and not request.insist:
                self.calls.append(("read_passage", {"number": 1}))
            return super().__call__(request, number)

    events = []
    attach(docs, Dogged(), watch=events.append)[2].run()
    steps = " ".join(event.step for event in events)
    assert re.search("Search (Look over the notes )*Keep what was found .*?Research", steps)


def test_the_execution_map_marks_the_current_phase(docs):
    text = "steps: [{name: Plan, steps: [{name: Look, tool: show_execution_map}]}, {name: End, tool: subwork_done}]"
    events = []
    attach(docs, Script(), parse_workflow(text), watch=events.append)[2].run()
    assert events[0].detail == "[workflow:main]\n- Plan\n  - Look  <-- you are here\n- End"


def test_no_draft_is_lost(desk):
    research, do = desk
    do("write_chapter", number=1, text=f"Good {TRUE}")
    assert "no citation" in do("write_chapter", number=1, text="See above.")
    assert do("read_chapter", number=1) == f"Speed\nGood {TRUE}"
    do("delete_chapter", number=1)
    assert do("add_chapter", title="Speed") == "Added chapter 2."
    assert do("list_chapters") == "2. Speed (0 characters)"
    assert re.search("Good.*See above", printing.drafts(research.thesis, []), re.DOTALL)


def test_a_citation_that_stays_false_is_marked_and_reported(desk):
    research, do = desk
    do("write_chapter", number=1, text=f'Fast {TRUE}. Flies [source:1 "can fly for many miles"].')
    assert "Fast [^1]. Flies \\[unverified\\]." in printing.report(research.thesis)
    assert "not in that passage" in research.shortfalls()[-1]


def test_no_link_to_a_note_reaches_the_report(desk):
    research, do = desk
    links = "[memory:1002], (memory:1002, memory:1003) memory:1004 [mem[memory:1]ory:1005] [Memory: 1006]"
    do("set_title", title=f"Title {links}")
    do("set_overview", text=f"Overview {links}")
    do("write_chapter", number=1, text=f"Set memory: 512 {links} {TRUE}")
    assert re.findall(r"memory:.*", printing.report(research.thesis), re.IGNORECASE) == ["memory: 512, [^1]"]
    with pytest.raises(ToolError, match="link to a note is not enough"):
        do("write_chapter", number=1, text="[memory:1002]")


@pytest.mark.parametrize(
    "text",
    [
        "<script>a</script>",
        "a <img src=x>",
        "![a](http://127.0.0.1/)",
        "```\nopen",
        "# Big\n\nBig\n===",
        "[^1]: fake.md",
    ],
)
def test_a_models_text_adds_no_html_image_chapter_or_source(desk, text):
    research, do = desk
    do("set_title", title=text)
    do("write_chapter", number=1, text=f"{TRUE}\n\n{text}")
    report = printing.report(research.thesis)
    tags = re.findall(r"<(script|img|h1|h2|pre)\b", MarkdownIt().render(report))
    assert tags == ["h1", "h2", "h2"]
    assert len(re.findall(r"^\[\^1\]:", report, re.MULTILINE)) == 1


def test_code_is_printed_as_written(desk):
    research, do = desk
    do("write_chapter", number=1, text=f"## Speed\nUse `List<int>` {TRUE}\n```\n# a <b> [^a-z]\n```")
    assert "## 1. Speed\n\nUse `List<int>` [^1]\n```\n# a <b> [^a-z]\n```" in printing.report(research.thesis)


def test_colour_codes_reach_neither_the_model_nor_the_report(docs):
    link = "\x1b]8;;file:log\x1b\\collar\x1b]8;;\x07"
    (docs / "log.txt").write_text(f"The {link} test \x1b[1;32mpassed\x1b(B\x1b[m on every bear.")
    done = ResearchRun("collar test", docs, Setup(MOCK)).run()
    assert '"The collar test passed on every bear."' in done.report.read_text() and not done.shortfalls
    assert "32m" not in (done.report.parent / "tape.jsonl").read_text()


def test_a_released_run_replays_and_its_reader_gets_the_full_check(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "stored/research-1", tmp_path / "here"))
    (report,), (tape,) = Path().glob("reports/*/report.md"), Path().glob("reports/*/tape.jsonl")
    recorded = tape.read_bytes()
    run = partial(ResearchRun, "How many bears?", Path("docs"), Setup(MOCK), workflow="phases.yaml")
    done = run().run()
    assert (done.report, done.kept_edits, tape.read_bytes()) == (report, True, recorded)
    assert "500 bears were" in done.shortfalls[0] and "cuts or joins" in done.shortfalls[0]
    report.unlink()
    text = run().run().report.read_text()
    assert "last spring \\[unverified\\]" in text and '"The collar test passed on every bear in the valley."' in text
    assert "32m" not in text
