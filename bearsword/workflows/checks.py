"""Finds, before a run, the tools, arguments, variables and workflows that a workflow names and that do not exist."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from bearsword.support.errors import suggest
from bearsword.tools import Tool
from bearsword.workflows import expressions
from bearsword.workflows.interpreter import Interpreter, spelled_as
from bearsword.workflows.language import MAIN, MOVE, Step, Vote, Workflow, alternatives, walk, workflow_id
from bearsword.workflows.steps import SKIP
from bearsword.workflows.subtools import SubTools


def mistakes(workflows: Mapping[str, Workflow], interpreter: Interpreter) -> list[str]:
    """What is wrong with these workflows, by id, if they join those that the interpreter has."""
    everything = {**interpreter.library, **workflows}
    variables = {*interpreter.variables, *(name for workflow in everything.values() for name in _declared(workflow))}
    functions = {*expressions.PURE_FUNCTIONS, *interpreter.functions}
    names = _Scope(interpreter.subtools, sorted(variables), sorted(functions), list(everything))
    return [mistake for name in workflows for mistake in names.check(workflows[name], name == MAIN)]


def _declared(workflow: Workflow) -> Iterator[str]:
    yield from workflow.env
    for _, step in walk(workflow):
        if step.vote and step.vote.agreement:
            yield step.vote.agreement
        if "setvar" in step.tool.casefold():
            yield from (str(value) for key, value in step.arguments.items() if key.casefold() == "name")


@dataclass
class _Scope:
    subtools: SubTools
    variables: Collection[str]
    functions: Collection[str]
    workflows: Collection[str]

    def check(self, workflow: Workflow, may_move: bool) -> Iterator[str]:
        for key, sources in ("env", expressions.sources(workflow.env)), ("reward", filter(None, [workflow.reward])):
            yield from (f"{workflow.where[key]}: {cause}" for source in sources for cause in self._expression(source))
        for location, step in walk(workflow):
            causes = self._step(step, may_move and location[0] != "meanwhile")
            yield from (f"{step.state.where or 'The entry'}: {cause}" for cause in causes)

    def _step(self, step: Step, may_move: bool) -> Iterator[str]:
        for source in (*step.conditions().values(), *expressions.sources([step.aux_prompt, step.arguments])):
            yield from self._expression(source)
        if not step.tool:
            return
        found = {name: self.subtools.find(name) for name in alternatives(step.tool) if name != SKIP}
        tools = [tool for tool in found.values() if tool]
        if not found:
            yield f"{SKIP} needs a tool beside it, as in `subwork_done OR {SKIP}`."
        for name in (name for name, tool in found.items() if tool is None):
            yield f"there is no tool {name[:80]!r}. {suggest(name, self.subtools.known())}"
        if not may_move and any(tool.name == MOVE for tool in tools):
            yield f"{MOVE} runs once a turn, as a step of the main workflow. It cannot be scheduled anywhere else."
        if tools and len(tools) == len(found):
            yield from self._arguments(tools, spelled_as(tools, step.arguments), step.times > 0)
            if step.vote:
                yield from _vote(step.vote, step, tools)

    def _arguments(self, tools: list[Tool], arguments: dict[str, Any], may_fire: bool) -> Iterator[str]:
        takes = list(dict.fromkeys(name for tool in tools for name in tool.parameters["properties"]))
        for name in (name for name in arguments if name not in takes):
            hint = suggest(name, takes) if takes else "It takes none."
            yield f"{' OR '.join(tool.name for tool in tools)} has no argument {name[:80]!r}. {hint}"
        literal = {name: value for name, value in arguments.items() if not any(expressions.sources(value))}
        for tool in tools:
            yield from _wrong_types(tool, literal)
            if tool.name == "workflow_do" and "workflow_id" in literal and may_fire:
                yield from self._callee(workflow_id(literal["workflow_id"]))

    def _callee(self, name: str) -> Iterator[str]:
        if name == MAIN:
            yield "workflow:main cannot be called: it runs by itself."
        elif name not in self.workflows:
            yield f"there is no workflow {name[:80]!r}. {suggest(name, self.workflows)}"

    def _expression(self, source: str) -> Iterator[str]:
        for name, is_called in expressions.references(source):
            if is_called and name not in self.functions:
                yield f"there is no function {name!r}. {suggest(name, self.functions)}"
            elif not is_called and name not in self.variables:
                yield f"the variable {name!r} is not declared under `env`. {suggest(name, self.variables)}"


def _vote(vote: Vote, step: Step, tools: list[Tool]) -> Iterator[str]:
    fixed = spelled_as(tools, step.arguments)
    free = [name for tool in tools for name in tool.parameters["properties"] if name not in fixed]
    if len(alternatives(step.tool)) == 1 and set(tools[0].required) <= set(fixed):
        yield f"there is nothing to vote on: {tools[0].name} has all the arguments that it needs."
    for name in (name for name in spelled_as(tools, dict.fromkeys(vote.by)) if name not in free):
        yield f"`by` names {name[:80]!r}, which is no argument that the model fills in. {suggest(name, free)}"


def _wrong_types(tool: Tool, arguments: Mapping[str, Any]) -> Iterator[str]:
    try:
        tool.validator.model_validate(arguments)
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] not in ("missing", "extra_forbidden"):
                yield f"{fault['loc'][0]} of {tool.name}: {fault['msg']}, not {str(fault['input'])[:40]!r}."
