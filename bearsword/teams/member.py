"""One agent of a team: who it is, and how it goes about a job."""

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from bearsword.agents.llm.settings import ModelSettings
from bearsword.support.errors import UserError
from bearsword.teams.queue import Job
from bearsword.teams.seat import Seat, Work
from bearsword.teams.sharing import JobText, SharingTools
from bearsword.teams.unicode import require_utf_8
from bearsword.tools import Tool
from bearsword.workflows.files import parse_workflow, read_workflow
from bearsword.workflows.language import Workflow, walk
from bearsword.workflows.runner import Runner

# A name is also a file's, on systems that ignore case too.
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_ONE_STEP = 'steps: [{tool: finish_job, aux_prompt: "${{job}}", rounds: 12}]'


@dataclass(frozen=True)
class Member:
    """One agent of a team."""

    name: str
    model: str | ModelSettings
    task: str
    """Its system prompt."""
    tools: Sequence[Tool | Callable[..., Any]] = ()
    _: KW_ONLY
    role: str = ""
    """A second name that jobs can be sent to, which several members may have."""
    workflow: str | Path | Workflow | None = None
    """Its schedule, which runs once for each job."""
    shares: bool = False
    """Whether its model may write to the shared store and post jobs whenever it likes."""
    notes: str | Path | None = None
    """A file for its own notes. Without one, they are kept on its tape alone."""
    context: int = 16
    seed: int = 0
    work: Callable[[Seat], Work] | None = None
    """Python in place of a workflow. It is given the seat, adds any tools, and returns what does a job."""

    def __post_init__(self) -> None:
        for name in (self.name, self.role or self.name):
            if not _NAME.fullmatch(name):
                raise UserError(f"A name or a role is 1 to 40 small letters, digits, '-' and '_', but got {name!r}.")
        if self.work and self.workflow:
            raise UserError(f"Give {self.name} either `workflow` or `work`, not both.")
        require_utf_8(f"The task of {self.name}", self.task)

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings.of(model=self.model) if isinstance(self.model, str) else self.model

    def prepare(self, seat: Seat) -> Work:
        """Equip the seat's agent. A mistake in the workflow is found here, before anything is paid for."""
        return self.work(seat) if self.work else self._by_workflow(seat)

    def _by_workflow(self, seat: Seat) -> Work:
        results: list[str] = []

        def finish_job(result: JobText) -> str:
            """Hand in the result of your job."""
            results.append(result)
            return "Handed in."

        def work(job: Job) -> str | None:
            results.clear()
            runner.variables["job"] = job.text
            runner.run()
            return results[-1] if results else None

        workflow = self.workflow or parse_workflow(_ONE_STEP)
        sharing = SharingTools(seat)
        seat.agent.toolbox.add(*sharing.readers(), *sharing.writers(offered=self.shares))
        seat.agent.toolbox.add(Tool.of(finish_job, hidden=True))
        schedule = workflow if isinstance(workflow, Workflow) else read_workflow(workflow)
        if not forces(schedule, "finish_job"):
            raise UserError(
                f"The workflow of {self.name} has no step with `tool: finish_job`, so every job would fail."
            )
        runner = Runner(seat.agent, schedule, seed=self.seed, variables={"job": ""})
        return work


def forces(workflow: Workflow, tool: str) -> bool:
    """Whether some step of the file names the tool."""
    steps = (step for part in (workflow, *workflow.workflows.values()) for _, step in walk(part))
    return any(tool in step.tool.casefold() for step in steps)
