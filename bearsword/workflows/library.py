"""The workflows of one run, by id, and the edits that their pins allow."""

from collections import ChainMap
from functools import cache
from itertools import count

from bearsword.support.errors import suggest
from bearsword.tools import ToolError
from bearsword.workflows.files import read_workflow
from bearsword.workflows.language import (
    MAIN,
    MAX_ENTRIES,
    MAX_WORKFLOWS,
    Step,
    Workflow,
    alternatives,
    walk,
    workflow_id,
)

FIRST_ID = 1000
ALWAYS_THERE = ("keywords", "review")
WHEN_CALLED = ("lesson", "plan")
"""Shipped too, but the model is told of one only where the file calls it."""

_shipped = cache(read_workflow)


class WorkflowLibrary(ChainMap[str, Workflow]):
    """Methods take ids in any form that `workflow_id` reads, and raise `ToolError` where a model could fix a call."""

    def __init__(self, main: Workflow) -> None:
        self.main = main.model_copy(deep=True)
        self.own = self.main.workflows
        """Those from the file, and those that the model has made."""
        self.deleted: set[str] = set()
        called = {step.callee for workflow in (self.main, *self.own.values()) for _, step in walk(workflow)}
        shipped = [*ALWAYS_THERE, *(name for name in WHEN_CALLED if name in called - self.own.keys())]
        super().__init__(self.own, {MAIN: self.main} | {name: _shipped(f"workflow:{name}") for name in shipped})

    def find(self, written: object) -> str:
        """The id of a workflow that exists."""
        name = workflow_id(written)
        if name not in self:
            raise ToolError(f"There is no workflow {str(written)[:40]!r}. {suggest(name, self)}")
        return name

    def find_callable(self, written: object) -> str:
        name = self.find(written)
        if name == MAIN:
            raise ToolError("workflow:main cannot be called: it runs by itself.")
        return name

    def title(self, name: str) -> str:
        return f"[workflow:{name}] {self[name].name}".strip()

    def next_id(self) -> str:
        """Ids are never used twice, so that an entry cannot come to call a workflow that it did not name."""
        return next(name for name in map(str, count(FIRST_ID)) if name not in self and name not in self.deleted)

    def add(self, workflow: Workflow) -> str:
        if len(self.own) >= MAX_WORKFLOWS:
            raise ToolError(f"There are {MAX_WORKFLOWS} workflows, which is the limit. Delete one first.")
        name = self.next_id()
        self.own[name] = workflow
        return name

    def delete(self, written: object) -> str:
        name = self.find(written)
        workflow, title = self[name], self.title(name)
        if name not in self.own or workflow.pin != "none" or any(step.pin != "none" for _, step in walk(workflow)):
            raise ToolError(f"{title} is pinned, or has a pinned entry, and cannot be deleted.")
        del self.own[name]
        self.deleted.add(name)
        return title

    def schedule(self, written: object, entry: Step) -> str:
        """Add the entry first, or give its `times` and `prob` to the entry that it names. Says what was done."""
        name = self.find(written)
        workflow = self[name]
        if workflow.pin == "write":
            raise ToolError(f"{self.title(name)} is pinned and cannot be changed.")
        # A new list each time: a pass that is under way keeps the entries that it began with.
        entries = [step for step in workflow.steps if step.state.where or not step.state.spent]
        existing = next((step for step in entries if _names(entry, step)), None)
        off = not entry.times or not entry.prob
        if existing is None:
            if off:
                raise ToolError(f"{self.title(name)} has no such entry to remove. bandit_list shows its entries.")
            if len(entries) >= MAX_ENTRIES:
                raise ToolError(f"{self.title(name)} is full at {MAX_ENTRIES} entries. Remove one first.")
            workflow.steps = [entry, *entries]
            return f"Added the entry to {self.title(name)}."
        if existing.pin == "write":
            raise ToolError("That entry is pinned and cannot be changed.")
        if off and existing.pin == "none":
            workflow.steps = [step for step in entries if step is not existing]
            return f"Removed the entry from {self.title(name)}."
        existing.times, existing.prob = entry.times, entry.prob
        return f"Changed the entry in {self.title(name)}."


def _names(entry: Step, step: Step) -> bool:
    """Whether `entry` means `step`. A model need not retype the prompt of an entry to change its chance."""
    return (
        not step.state.spent
        and (_identity(entry), entry.exec_mode) == (_identity(step), step.exec_mode)
        and entry.aux_prompt in ("", step.aux_prompt)
    )


def _identity(step: Step) -> tuple[set[str], dict[str, str]]:
    """A step's tools and arguments, less the ways in which one name or id can be written."""
    tools = {name.casefold().rsplit("/", 1)[-1] for name in alternatives(step.tool)}
    arguments = {key.casefold(): str(value).casefold() for key, value in step.arguments.items()}
    return tools, {key: value.removeprefix(f"{key.removesuffix('_id')}:") for key, value in arguments.items()}
