"""A research run, from a folder of documents to the files that it leaves."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.tape_format import is_tape, read_header
from bearsword.experiments.task_runs import Setup, digest, name_for
from bearsword.tasks.research import outputs, printing
from bearsword.tasks.research.documents import Skip, read_passages
from bearsword.tasks.research.task import FORMAT, Research
from bearsword.workflows.files import parse_workflow, workflow_text
from bearsword.workflows.interpreter import Event

DEFAULT_FOLDER = Path("reports")

_LOG = logging.getLogger(__name__)


class Researched(NamedTuple):
    report: Path
    shortfalls: list[str]
    """Empty where the report has its title, every chapter is written, and every citation is true."""
    counts: Counts
    kept_edits: bool
    """Whether the folder has a report that differs from this one, as after an edit, and which was left alone."""


class ResearchRun:
    def __init__(
        self,
        question: str,
        docs: Path,
        setup: Setup,
        *,
        out: Path | None = None,
        chapters: int = 5,
        workflow: str = "workflow:research",
        skip: Skip = lambda name, reason: _LOG.warning("Skipped %r: %s.", name, reason),
    ) -> None:
        """Reads and checks everything, and writes nothing."""
        self.passages = read_passages(docs, skip)
        self._workflow = parse_workflow(workflow_text(workflow), workflow)
        self._setup = setup
        self._facts = setup.facts(
            "research",
            question=question,
            chapters=chapters,
            documents=digest(self.passages),
            workflow=self._workflow.model_dump(by_alias=True, exclude_defaults=True),
        )
        self.folder = out or DEFAULT_FOLDER / name_for(question, self._facts)
        tape = self.folder / outputs.TAPE
        outputs.require_own(self.folder)
        # The format stays out of the folder's name, so that a run of any release is found, and is not paid for again.
        if not is_tape(tape) or "research_format" in read_header(tape):
            self._facts["research_format"] = FORMAT
        self._research = Research(question, self.passages, chapters, self._facts.get("research_format", 1))
        self._research.runner(setup.rehearsal(), self._workflow)

    def run(self, watch: Callable[[Event], None] = lambda event: None) -> Researched:
        """Write the report, or go on from the folder's tape."""
        research, folder = self._research, self.folder
        with self._setup.agent(research.prompt, folder / outputs.TAPE, self._facts) as agent:

            def save_drafts() -> None:
                # During a replay the files are ahead of the run.
                if not agent.replaying:
                    thesis = research.checked()
                    outputs.save_progress(folder, printing.report(thesis), printing.drafts(thesis, agent.store))

            try:
                research.runner(agent, self._workflow, save_drafts, seed=self._setup.seed, watch=watch).run()
            finally:
                save_drafts()
        written = outputs.finish(folder, printing.report(research.checked()))
        return Researched(folder / outputs.REPORT, research.shortfalls(), agent.counts, kept_edits=not written)
