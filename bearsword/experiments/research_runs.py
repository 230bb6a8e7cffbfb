"""A research run, from a folder of documents to the files that it leaves."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.counts import Counts
from bearsword.experiments.task_runs import Setup, digest, name_for, write_whole
from bearsword.research import outputs, printing
from bearsword.research.documents import read_passages
from bearsword.research.task import Research
from bearsword.workflows.files import parse_workflow, workflow_text
from bearsword.workflows.interpreter import Event

DEFAULT_FOLDER = Path("reports")


class Researched(NamedTuple):
    report: Path
    shortfalls: list[str]
    """Empty where the report has its title, every chapter is written, and every citation is true."""
    counts: Counts
    kept_edits: bool
    """Whether the file was edited after an earlier run wrote it, and so was left alone."""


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
    ) -> None:
        """Reads and checks everything, and writes nothing."""
        self.passages = read_passages(docs)
        self._research = Research(question, self.passages, chapters)
        self._workflow = parse_workflow(workflow_text(workflow), workflow)
        self._research.runner(setup.rehearsal(), self._workflow)
        self._setup = setup
        self._facts = setup.facts(
            "research",
            question=question,
            chapters=chapters,
            documents=digest(self.passages),
            workflow=self._workflow.model_dump(by_alias=True, exclude_defaults=True),
        )
        self.folder = out or DEFAULT_FOLDER / name_for(question, self._facts)
        outputs.require_own(self.folder)

    def run(self, watch: Callable[[Event], None] = lambda event: None) -> Researched:
        """Write the report, or go on from the folder's tape."""
        research, folder = self._research, self.folder
        with self._setup.agent(research.prompt, folder / outputs.TAPE, self._facts) as agent:

            def save_drafts() -> None:
                # During a replay the files are ahead of the run.
                if not agent.replaying:
                    write_whole(folder / outputs.DRAFTS, printing.drafts(research.thesis, agent.store))
                    write_whole(folder / outputs.UNFINISHED, printing.report(research.thesis))

            try:
                research.runner(agent, self._workflow, save_drafts, seed=self._setup.seed, watch=watch).run()
            finally:
                save_drafts()
        report, text = folder / outputs.REPORT, printing.report(research.thesis)
        edited = report.exists() and report.read_text(encoding="utf-8", errors="replace") != text
        if not edited:
            write_whole(report, text)
        (folder / outputs.UNFINISHED).unlink(missing_ok=True)
        return Researched(report, research.shortfalls(), agent.counts, edited)
