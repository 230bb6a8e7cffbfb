"""A workflow on its own, with notes and no other task: `workflow check` and `workflow run`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.maze import ModelPlayer
from bearsword.errors import UserError, suggest
from bearsword.experiments.task_runs import Setup, name_for
from bearsword.experiments.workflow_runs import maze_runner
from bearsword.memory.store import NoteStore
from bearsword.research.task import Research
from bearsword.workflows.expressions import Value, escape
from bearsword.workflows.interpreter import Event
from bearsword.workflows.language import Workflow
from bearsword.workflows.runner import Runner

DEFAULT_TASK = "Carry out the steps of a workflow, one at a time."
DEFAULT_FOLDER = Path("tapes")

ALONE = "`bearsword workflow run`"


class Finished(NamedTuple):
    runner: Runner
    variables: dict[str, Value]
    """As the last repeat left them."""
    counts: Counts
    tape: Path
    only_replayed: bool


def where_it_runs(workflow: Workflow, setup: Setup) -> str:
    """The command whose tools and variables the workflow uses. Where there is none, the nearest one's complaints."""
    complaints: list[UserError] = []
    for place, attach in _places(workflow, setup):
        try:
            attach()
            return place
        except UserError as error:
            complaints.append(error)
    raise min(complaints, key=lambda error: str(error).count("\n"))


def _places(workflow: Workflow, setup: Setup) -> Iterator[tuple[str, Callable[[], Runner]]]:
    yield ALONE, lambda: Runner(setup.rehearsal(), workflow)
    yield "a sweep, among its `bandits`", lambda: maze_runner(ModelPlayer(setup.rehearsal()).agent, workflow)
    yield "`bearsword research --workflow`", lambda: Research("?", []).runner(setup.rehearsal(), workflow)


def with_variables(workflow: Workflow, values: Mapping[str, Value]) -> Workflow:
    """The workflow with other starting values in its `env`. Text among them is never expanded."""
    for name in values.keys() - workflow.env.keys():
        raise UserError(f"The workflow's `env` has no variable {name!r}. {suggest(name, workflow.env)}")
    literal = {name: escape(value) if isinstance(value, str) else value for name, value in values.items()}
    return workflow.model_copy(update={"env": workflow.env | literal})


def run_alone(
    workflow: Workflow,
    setup: Setup,
    *,
    task: str = DEFAULT_TASK,
    repeat: int = 1,
    notes: Path | None = None,
    tape: Path | None = None,
    watch: Callable[[Event], None] = lambda event: None,
) -> Finished:
    """Run the workflow `repeat` times, or go on from its tape."""
    if (place := where_it_runs(workflow, setup)) != ALONE:
        raise UserError(f"This workflow uses tools or variables of another task. It runs with {place}.")
    if Runner(setup.rehearsal(), workflow).learned() and not workflow.reward:
        raise UserError("`prob: learn` needs a reward. Add one, such as `reward: ${{subwork_done}}`, or use a sweep.")
    written = workflow.model_dump(by_alias=True, exclude_defaults=True)
    facts = setup.facts("workflow", prompt=task, workflow=written, notes=notes and str(notes))
    path = tape or DEFAULT_FOLDER / f"{name_for(workflow.name or 'workflow', facts)}.jsonl"
    with closing(NoteStore(notes)) as store, setup.agent(task, path, facts, store) as agent:

        def log_and_watch(event: Event) -> None:
            agent.log("workflow_step", step=event.step, tool=event.tool)
            watch(event)

        runner = Runner(agent, workflow, seed=setup.seed, self_scheduling=True, watch=log_and_watch)
        for number in range(1, repeat + 1):
            variables = runner.run()
            only_replayed = agent.replaying
            agent.log("workflow_end", repeat=number)
    return Finished(runner, variables, agent.counts, path, only_replayed)
