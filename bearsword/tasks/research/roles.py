"""The two roles in a team that writes a report: a lead who plans it, and writers who each take a chapter at a time."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter

from bearsword.agents.llm.agent import Agent
from bearsword.support.errors import UserError
from bearsword.tasks.research.task import Research
from bearsword.tasks.research.thesis import Chapter, Title, heading
from bearsword.teams.member import forces
from bearsword.teams.queue import Job
from bearsword.teams.seat import Seat
from bearsword.tools import Tool, ToolError
from bearsword.workflows.files import parse_workflow, read_workflow
from bearsword.workflows.language import Workflow
from bearsword.workflows.runner import Runner

LEAD, WRITER = "lead", "writer"
SHOWN_CHARACTERS = 40_000
"""Of all chapters together, to the lead."""

_LEADS_TOOLS = ("add_chapter", "delete_chapter", "set_title", "set_overview", "plan_report", "write_chapters")
_ONE_CHAPTER = "steps: [{name: Research and write one, tool: /sys/workflow_do, with: {workflow_id: chapter}}]"
_DRAFTS = TypeAdapter(list[str])


class _Assignment(BaseModel):
    chapter: int
    title: str
    plan: dict[int, str]


def shipped_workflow() -> Workflow:
    return parse_workflow(files(__package__).joinpath("team.yaml").read_text(encoding="utf-8"), "team.yaml")


def lead(research: Research, seat: Seat, workflow: Workflow, drafted: Callable[[], None], **options: Any) -> Runner:
    """`options` go to `Runner`."""
    if not forces(workflow, "write_chapters"):
        raise UserError("With --agents, the workflow needs a step with `tool: write_chapters`, which hands them out.")
    return _runner(research, seat, workflow, drafted, **options)


def writer(
    research: Research, seat: Seat, workflow: Workflow, drafted: Callable[[], None], **options: Any
) -> Callable[[Job], str]:
    """What does one chapter's job, and gives its drafts. `workflow` is the lead's."""
    thesis, runner = research.thesis, _runner(research, seat, _for_writers(workflow), drafted, **options)
    for name in _LEADS_TOOLS:
        seat.agent.toolbox.remove(name)

    def write(job: Job) -> str:
        assignment = _Assignment.model_validate_json(job.text)
        thesis.title = assignment.title
        thesis.every_chapter += [Chapter(*each) for each in assignment.plan.items() if each[0] not in thesis.chapters]
        contents = "\n".join(f"{number}. {title}" for number, title in assignment.plan.items())
        seat.agent.announce(f"The report's chapters:\n{contents}\nOthers write the rest, so keep to your own.")
        runner.variables["chapter"] = assignment.chapter
        runner.run()
        return _DRAFTS.dump_json(thesis.chapters[assignment.chapter].drafts).decode()

    return write


def check(research: Research, make_agent: Callable[[], Agent], workflow: Workflow) -> None:
    """Find any mistake in the workflow for either role, with no model call."""
    for role in (lead, writer):
        role(research, Seat("", make_agent(), (), None), workflow, lambda: None)


def _runner(research: Research, seat: Seat, workflow: Workflow, drafted: Callable[[], None], **options: Any) -> Runner:
    thesis = research.thesis

    def plan_report(title: Title, chapters: Annotated[list[Title], Field(min_length=1), "Their titles"]) -> str:
        """Set the title of the whole report, and add its chapters in order."""
        known = {chapter.title.casefold() for chapter in thesis.chapters.values()}
        new: dict[str, str] = {}
        for each in map(heading, chapters):
            if each.casefold() not in known:
                new.setdefault(each.casefold(), each)
        if len(known) + len(new) > thesis.max_chapters:
            raise ToolError(f"The report has room for {thesis.max_chapters - len(known)} chapters.")
        thesis.title = heading(title)
        thesis.every_chapter += [Chapter(*each) for each in enumerate(new.values(), len(thesis.every_chapter) + 1)]
        return f"Planned {len(thesis.chapters)} chapters."

    def write_chapters() -> str:
        """Hand each unwritten chapter to a writer, wait for them all, and read the result."""
        plan = {number: chapter.title for number, chapter in thesis.chapters.items()}
        unwritten = [chapter for chapter in thesis.chapters.values() if not chapter.drafts]
        assignments = (_Assignment(chapter=each.number, title=thesis.title, plan=plan) for each in unwritten)
        jobs = seat.wait([seat.post(each.model_dump_json(), WRITER) for each in assignments])
        for chapter, job in zip(unwritten, jobs, strict=True):
            chapter.drafts += _DRAFTS.validate_json(job.result or "[]")
        drafted()
        share = SHOWN_CHARACTERS // max(len(plan), 1)
        return "\n\n".join(f"{n}. {each.title}\n{thesis.text(each)[:share]}" for n, each in thesis.chapters.items())

    seat.agent.toolbox.add(Tool.of(plan_report, hidden=True), Tool.of(write_chapters, hidden=True))
    return research.runner(seat.agent, workflow, drafted, variables={"chapter": 0}, seed=seat.agent.seed, **options)


@cache
def _single_agents_workflow() -> Workflow:
    return read_workflow("workflow:research")


def _for_writers(workflow: Workflow) -> Workflow:
    """The lead's `chapter` workflow, or else that of a single agent, less the steps that are the lead's."""
    source = workflow if "chapter" in workflow.workflows else _single_agents_workflow()
    chapter = source.workflows["chapter"]
    own = [step for step in chapter.steps if not step.tool.endswith(_LEADS_TOOLS)]
    return source.model_copy(
        update={
            "steps": parse_workflow(_ONE_CHAPTER).steps,
            "env": {name: value for name, value in source.env.items() if name != "chapter"},
            "workflows": source.workflows | {"chapter": chapter.model_copy(update={"steps": own})},
        }
    )
