"""A research run, from a folder of documents to the files that it leaves."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.counts import Counts
from bearsword.experiments.task_runs import Setup, digest, name_for
from bearsword.support.errors import UserError
from bearsword.tasks.research import outputs, printing, roles
from bearsword.tasks.research.documents import Passage, Skip
from bearsword.tasks.research.library import PassageLibrary
from bearsword.tasks.research.progress import ProgressFiles
from bearsword.tasks.research.released.runs import as_begun
from bearsword.tasks.research.task import MAX_CHAPTERS, Research
from bearsword.tasks.research.web.gathering import Web
from bearsword.tasks.research.writing import Writing
from bearsword.teams.member import Member
from bearsword.teams.team import Team
from bearsword.workflows.files import read_workflow
from bearsword.workflows.interpreter import Event

__all__ = ["ResearchRun", "Researched", "Web"]

DEFAULT_FOLDER = Path("reports")

_LOG = logging.getLogger(__name__)


class Researched(NamedTuple):
    """Where the report is, how it falls short, and what it used."""

    report: Path
    shortfalls: list[str]
    """Empty where the report has its title, every chapter is written, and every citation is true."""
    counts: Counts
    kept_edits: bool
    """Whether the folder has a report that differs from this one, as after an edit, and which was left alone."""


class ResearchRun:
    """A cited report on one question, from a folder of documents or the web."""

    def __init__(
        self,
        question: str,
        docs: Path | None,
        setup: Setup,
        *,
        out: Path | None = None,
        chapters: int = 5,
        workflow: str | None = None,
        skip: Skip = lambda name, reason: _LOG.warning("Skipped %r: %s.", name, reason),
        agents: int = 1,
        search: str = "words",
        web: Web | None = None,
    ) -> None:
        """Reads and checks everything, and writes nothing."""
        if docs is None and web is None:
            raise UserError("Name the sources, with --docs, --url or --web.")
        if not 1 <= agents <= MAX_CHAPTERS:
            raise UserError(f"A report has 1 to {MAX_CHAPTERS} agents, but got {agents}.")
        if web and web.provider:  # Searches cost money, even with a free model.
            setup = replace(setup, limits=setup.limits or Limits())
        self._setup, self._agents, self._web, self._skip = setup, agents, web, skip
        self._workflow = (
            roles.shipped_workflow() if agents > 1 and not workflow else read_workflow(workflow or "workflow:research")
        )
        # Options that are not used stay out, so that a released run keeps its folder. So does the number of agents,
        # which a resumed run may change.
        options: dict[str, Any] = {"team": agents > 1, "search": search != "words" and search}
        options |= {"web": web.provider, "urls": list(web.urls)} if web else {}

        def identify(passages: list[Passage]) -> tuple[dict[str, Any], Path]:
            header = setup.facts(
                "research",
                question=question,
                chapters=chapters,
                documents=digest([passage if passage.where else passage[:-1] for passage in passages]),
                workflow=self._workflow.model_dump(by_alias=True, exclude_defaults=True),
                **{name: value for name, value in options.items() if value},
            )
            return header, out or DEFAULT_FOLDER / name_for(question, header)

        # The format stays out of the folder's name, so that a run of any release is found, and is not paid for again.
        reading = as_begun(docs, skip, lambda passages: identify(passages)[1], is_named=bool(out))
        self.passages = reading.passages
        self._header, self.folder = identify(self.passages)
        self._header |= reading.header
        outputs.require_own(self.folder, team=agents > 1, embeds=search != "words")
        if web and not outputs.has_begun(self.folder):
            web.check_provider()
        library = PassageLibrary(reading.shown, search, self.folder / outputs.VECTORS)
        self._research = Research(question, library, chapters, reading.checks, web=web is not None)
        self._rehearse()

    def run(self, watch: Callable[[Event], None] = lambda event: None) -> Researched:
        """Write the report, or go on from the folder's tapes."""
        setup, folder, prompt = self._setup, self.folder, self._research.prompt
        writing = Writing(self._research, self._workflow, self._web, ProgressFiles(folder), self._skip, watch)
        if self._agents > 1:
            like = Member(roles.LEAD, setup.settings, prompt, context=setup.context, seed=setup.seed)
            members = writing.members(like, self._agents, setup.equip)
            team = Team(folder, members, limits=setup.limits, facts=self._header)
            writing.together(team)
            counts = team.counts()
        else:
            with setup.agent(prompt, folder / outputs.TAPE, self._header) as agent:
                writing.alone(agent)
            counts = agent.counts
        written = outputs.finish(folder, printing.report(writing.research.checked()))
        return Researched(folder / outputs.REPORT, writing.research.shortfalls(), counts, kept_edits=not written)

    def _rehearse(self) -> None:
        """Find any mistake in the workflow before anything is paid for."""
        if self._agents > 1:
            roles.check(self._research, self._setup.rehearsal, self._workflow)
        else:
            self._research.runner(self._setup.rehearsal(), self._workflow)
