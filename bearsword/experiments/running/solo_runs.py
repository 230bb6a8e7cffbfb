"""A workflow on its own, with notes and no other task: `workflow check` and `workflow run`."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.tape_format import TAPE, is_tape
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.experiments.config.workflows import turn_runner
from bearsword.experiments.task_runs import Setup, name_for
from bearsword.memory.namespaces import DEFAULT_NAMESPACE, checked_name
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.support.files import require_ours
from bearsword.tasks.registry import make_scenario
from bearsword.tasks.research import roles
from bearsword.tasks.research.library import PassageLibrary
from bearsword.tasks.research.task import Research
from bearsword.teams.member import Member, forces
from bearsword.teams.seat import Seat
from bearsword.workflows.expressions import Value
from bearsword.workflows.interpreter import Event
from bearsword.workflows.language import Workflow
from bearsword.workflows.runner import Runner

DEFAULT_TASK = "Carry out the steps of a workflow, one at a time."
DEFAULT_FOLDER = Path("tapes")

RESEARCH = "`bearsword research --workflow`"


class Finished(NamedTuple):
    runner: Runner
    variables: dict[str, Value]
    """As the last repeat left them."""
    counts: Counts
    tape: Path
    only_replayed: bool


def where_it_runs(workflow: Workflow, setup: Setup) -> str:
    """The commands that have all the workflow's tools and variables. Where none has, the nearest one's complaints."""
    checks: dict[str, Callable[[], object]] = {
        "`bearsword workflow run`": lambda: _check_alone(workflow, setup),
        "a sweep, among its `bandits`": lambda: _check_in_a_sweep(workflow, setup),
        RESEARCH: lambda: Research("?", PassageLibrary([])).runner(setup.rehearsal(), workflow),
    }
    # Only where the workflow is meant for a team: the lack of such a step would hide its real mistakes.
    if forces(workflow, "finish_job"):
        checks["a `Team`, as a member's `workflow`"] = lambda: _check_as_a_member(workflow, setup)
    if forces(workflow, "write_chapters"):
        checks["`bearsword research --agents N --workflow`"] = lambda: _check_as_a_lead(workflow, setup)
    complaints: dict[str, UserError] = {}
    for place, check in checks.items():
        try:
            check()
        except UserError as error:
            complaints[place] = error
    places = [place for place in checks if place not in complaints]
    if not places:
        raise min(complaints.values(), key=lambda error: str(error).count("\n"))
    # Any workflow could stand in for the research phases, but only one that uses their tools would write a report.
    return ", or with ".join([place for place in places if place != RESEARCH] or places)


def _check_in_a_sweep(workflow: Workflow, setup: Setup) -> None:
    scenario = make_scenario()
    turn_runner(scenario.model_play(setup.rehearsal()), scenario.features, workflow)


def _check_as_a_member(workflow: Workflow, setup: Setup) -> None:
    Member("member", "mock", "", workflow=workflow).prepare(Seat("", setup.rehearsal(), (), None))


def _check_as_a_lead(workflow: Workflow, setup: Setup) -> None:
    roles.check(Research("?", PassageLibrary([])), setup.rehearsal, workflow)


def _check_alone(workflow: Workflow, setup: Setup) -> None:
    for step, _ in Runner(setup.rehearsal(), workflow).learned():
        if not workflow.reward:
            raise UserError(f"{step.state.where}: `prob: learn` needs a reward, such as `reward: subwork_done`.")


def _check_tape(path: Path, header: dict[str, Any], notes: Path) -> None:
    """Before the store is opened, so that a tape that is refused leaves no new store behind."""
    require_ours(path, TAPE, inputs=[notes])
    if is_tape(path):
        Tape(path, header).close()


def run_alone(
    workflow: Workflow,
    setup: Setup,
    *,
    task: str = DEFAULT_TASK,
    repeat: int = 1,
    notes: Path | None = None,
    namespace: str = DEFAULT_NAMESPACE,
    tape: Path | None = None,
    watch: Callable[[Event], None] = lambda event: None,
) -> Finished:
    """Run the workflow `repeat` times, or go on from its tape."""
    places = where_it_runs(workflow, setup)
    try:
        _check_alone(workflow, setup)
    except UserError as error:
        raise UserError(f"{error}\nAs it stands, this workflow runs with {places}.") from None
    written = workflow.model_dump(by_alias=True, exclude_defaults=True)
    header = setup.facts("workflow", prompt=task, workflow=written, notes=notes and str(notes))
    if checked_name(namespace) != DEFAULT_NAMESPACE:
        if not notes:
            raise UserError("A namespace is a part of a note store. Give --notes too.")
        header["namespace"] = namespace
    path = tape or DEFAULT_FOLDER / f"{name_for(workflow.name or 'workflow', header)}.jsonl"
    if notes:
        _check_tape(path, header, notes)
    with closing(NoteStore(notes, namespace=namespace)) as store, setup.agent(task, path, header, store) as agent:

        def log_and_watch(event: Event) -> None:
            agent.log("workflow_step", step=event.step, tool=event.tool)
            watch(event)

        runner = Runner(agent, workflow, seed=setup.seed, self_scheduling=True, watch=log_and_watch)
        for number in range(1, repeat + 1):
            variables = runner.run()
            only_replayed = agent.replaying
            agent.log("workflow_end", repeat=number)
    return Finished(runner, variables, agent.counts, path, only_replayed)
