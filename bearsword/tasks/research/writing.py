"""How a report gets written, by one agent or by a team: first any web pages, and then the workflow."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from threading import Lock

from bearsword.agents.llm.agent import Agent
from bearsword.tasks.research import roles
from bearsword.tasks.research.documents import Skip
from bearsword.tasks.research.progress import ProgressFiles
from bearsword.tasks.research.roles import LEAD, WRITER
from bearsword.tasks.research.task import Research
from bearsword.tasks.research.web.gathering import PAGES, Web, gather
from bearsword.tasks.research.web.pages import Page
from bearsword.teams.member import Member
from bearsword.teams.queue import Job
from bearsword.teams.seat import Seat, Work
from bearsword.teams.team import Team
from bearsword.workflows.interpreter import Event
from bearsword.workflows.language import Workflow

_GATHER, _REPORT = "Gather the web pages.", "Have the report written."
_GATHERING_JOB = 1


@dataclass
class Writing:
    research: Research
    """As it starts. Once the report is written, the lead's."""
    workflow: Workflow
    web: Web | None
    progress: ProgressFiles
    skip: Skip
    watch: Callable[[Event], None]

    def __post_init__(self) -> None:
        self._blank = self.research
        self._watching = Lock()

    def alone(self, agent: Agent) -> None:
        self.progress.agents[LEAD] = agent
        self.research = self._blank.afresh(self._gather(agent))
        drafted = partial(self.progress.update, LEAD, self.research)
        try:
            self.research.runner(agent, self.workflow, drafted, seed=agent.seed, watch=self.watch).run()
        finally:
            drafted()

    def members(self, like: Member, writers: int, equip: Callable[[Agent], None]) -> list[Member]:
        """The lead only waits while they write, so there are never more calls in flight than `writers`."""

        def member(name: str, number: int, work: Callable[[Seat], Work]) -> Member:
            def seated(seat: Seat) -> Work:
                equip(seat.agent)
                self.progress.agents[name] = seat.agent
                return work(seat)

            return replace(like, name=name, role=WRITER if number else "", seed=like.seed + number, work=seated)

        return [member(LEAD, 0, self._lead), *(member(f"{WRITER}-{n}", n, self._writer) for n in range(1, writers + 1))]

    def together(self, team: Team) -> None:
        for job in [_GATHER, _REPORT] if self.web else [_REPORT]:
            team.post(job, to=LEAD)
        try:
            team.run()
        finally:
            self.progress.save()

    def _lead(self, seat: Seat) -> Work:
        def work(job: Job) -> str:
            if job.text == _GATHER:
                return PAGES.dump_json(self._gather(seat.agent)).decode()
            self.research, drafted = self._join(seat)
            try:
                roles.lead(self.research, seat, self.workflow, drafted, watch=partial(self._show, seat)).run()
            finally:
                drafted()
            return "Written."

        return work

    def _writer(self, seat: Seat) -> Work:
        @cache
        def settled_in() -> tuple[Work, Callable[[], None]]:
            research, drafted = self._join(seat)
            return roles.writer(research, seat, self.workflow, drafted, watch=partial(self._show, seat)), drafted

        def work(job: Job) -> str | None:
            write, drafted = settled_in()
            try:
                return write(job)
            finally:
                drafted()

        return work

    def _gather(self, agent: Agent) -> list[Page]:
        return gather(agent, self._blank.thesis.question, self.web, self.skip, self.watch) if self.web else []

    def _join(self, seat: Seat) -> tuple[Research, Callable[[], None]]:
        """A member's own copy of the task, and what it calls after each draft."""
        pages = PAGES.validate_json(seat.wait([_GATHERING_JOB])[0].result) if self.web else []
        research = self._blank.afresh(pages)
        return research, partial(self.progress.update, seat.name, research)

    def _show(self, seat: Seat, event: Event) -> None:
        with self._watching:
            self.watch(event if event.step == "setvar" else event._replace(step=f"{seat.name}: {event.step}"))
