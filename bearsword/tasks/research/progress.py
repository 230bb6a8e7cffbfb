"""The files that show a run's work so far, from the drafts and notes of all its agents."""

from dataclasses import replace
from pathlib import Path
from threading import Lock

from bearsword.agents.llm.agent import Agent
from bearsword.memory.notes import Note
from bearsword.tasks.research import outputs, printing
from bearsword.tasks.research.roles import LEAD
from bearsword.tasks.research.task import Research
from bearsword.tasks.research.thesis import Chapter, Thesis


class ProgressFiles:
    def __init__(self, folder: Path) -> None:
        self.agents: dict[str, Agent] = {}
        self._folder = folder
        self._lock = Lock()
        self._theses: dict[str, Thesis] = {}
        self._notes: dict[str, list[Note]] = {}

    def update(self, name: str, research: Research) -> None:
        """Each agent calls this from its own thread. One that works alone is the lead."""
        with self._lock:
            self._theses[name], self._notes[name] = research.checked(), list(self.agents[name].store)
        self.save()

    def save(self) -> None:
        with self._lock:
            # During a replay the files are ahead of the run.
            if LEAD in self._theses and not any(agent.replaying for agent in self.agents.values()):
                thesis = self._theses[LEAD]
                thesis = replace(thesis, every_chapter=list(map(self._with_writers_drafts, thesis.every_chapter)))
                notes = [note for name in sorted(self._notes) for note in self._notes[name]]
                outputs.save_progress(self._folder, printing.report(thesis), printing.drafts(thesis, notes))

    def _with_writers_drafts(self, chapter: Chapter) -> Chapter:
        """Until they have been handed in."""
        copies = (thesis.chapters.get(chapter.number) for _, thesis in sorted(self._theses.items()))
        return replace(chapter, drafts=chapter.drafts or [draft for each in copies if each for draft in each.drafts])
