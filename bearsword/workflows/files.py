"""Workflows from YAML and back."""

from collections.abc import Callable, Mapping
from functools import reduce
from importlib.resources import files
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from bearsword.support.errors import UserError, suggest
from bearsword.support.files import FileKind, seal_holds
from bearsword.support.yamlfile import Document, Location, dump_yaml, explain, load_yaml, read_text, refuse_blanks
from bearsword.workflows.language import Branch, Loop, Step, StepLearner, Vote, Workflow, walk, workflow_id

FORMAT = Workflow.model_fields["version"].default
MAX_NESTING = 10
SHIPPED = ("main", "keywords", "review", "lesson", "plan", "research")

LEARNED = FileKind("a learned workflow", lambda path: bool(seal_holds(path)))

_KEYS = list(
    dict.fromkeys(
        field.alias or name
        for part in (Step, Branch, Loop, Vote, Workflow, StepLearner)
        for name, field in part.model_fields.items()
    )
)


def workflow_text(name: str | Path, folder: Path = Path()) -> str:
    """The text of a file, or of a shipped workflow such as `workflow:keywords`."""
    if not str(name).casefold().startswith("workflow:"):
        return _text_of_file(folder / name)
    if workflow_id(name) not in SHIPPED:
        raise UserError(f"No workflow {name!r} is shipped. {suggest(name, (f'workflow:{each}' for each in SHIPPED))}")
    return files("bearsword.workflows").joinpath("shipped", f"{workflow_id(name)}.yaml").read_text(encoding="utf-8")


def _text_of_file(path: Path) -> str:
    """An empty key counts as absent. But a step that lost its condition or its prompt to a # must not run without."""
    document = load_yaml(text := read_text(path), str(path))
    refuse_blanks(document, [place for place in document.blanks if str(place[-1]).casefold() in ("if", "aux_prompt")])
    return text


def read_workflow(name: str | Path) -> Workflow:
    """The workflow in a file, or a shipped one such as `workflow:keywords`."""
    return parse_workflow(workflow_text(name), str(name))


def parse_workflow(text: str, source: str = "workflow") -> Workflow:
    """Check the form. Whether its tools and variables exist depends on where it runs, so `Runner` checks that."""
    document = load_yaml(text, source)
    if not isinstance(document.data, dict):
        raise UserError(f"{document.where(())}: a workflow has the key `steps`, such as `steps: [{{tool: NAME}}]`.")
    if type(version := document.data.get("version")) is int and version > FORMAT:
        reads = f"This version reads formats up to {FORMAT}."
        raise UserError(f"{document.where(['version'])}: the workflow has format {version}. {reads}")
    try:
        workflow = Workflow.model_validate(document.data)
    except ValidationError as error:
        raise explain(error, document, _KEYS) from None
    _locate(workflow, document, ())
    for name, inner in workflow.workflows.items():
        _locate(inner, document, ("workflows", name))
        require_callable(inner)
    return workflow


def require_callable(workflow: Workflow) -> None:
    for key in sorted({"workflows", "learner", "reward"} & workflow.model_fields_set):
        raise UserError(f"{workflow.where[key]}: only the main workflow can have `{key}`. Remove that key.")


def dump_workflow(workflow: Workflow, others: Mapping[str, Workflow], changes: Callable[[Step], dict[str, Any]]) -> str:
    """A file with `others` under `workflows`, and with the keys of `changes(step)` set on each step."""

    def plain(source: Workflow) -> dict[str, Any]:
        data = source.model_dump(by_alias=True, exclude_defaults=True, exclude={"workflows", "learner"})
        for location, step in walk(source):
            entry: Any = reduce(getitem, location, data)  # type: ignore[arg-type]
            entry.update(changes(step))
        return data

    inner = {"workflows": {name: plain(other) for name, other in others.items()}} if others else {}
    return dump_yaml({"version": workflow.version} | plain(workflow) | inner)


def _locate(workflow: Workflow, document: Document, under: Location) -> None:
    def where(location: Location) -> str:
        return f"{document.source}, line {document.line(location)}"

    workflow.where.update({key: where((*under, key)) for key in _KEYS})
    for location, step in walk(workflow, under):
        step.state.where = where(location)
        if sum(isinstance(key, int) for key in location) > MAX_NESTING:
            raise UserError(f"{step.state.where}: steps nest deeper than the limit of {MAX_NESTING} levels.")
