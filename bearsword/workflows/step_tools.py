"""The tools that steps use to end a phase, to reach variables and to save a result."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from bearsword.memory.notes import Note
from bearsword.support.errors import suggest
from bearsword.support.yamlfile import plain_scalar
from bearsword.tools import Charge, Tool, Toolbox, ToolError
from bearsword.workflows.expressions import ExpressionError, Value, as_text
from bearsword.workflows.language import lower, variable_name
from bearsword.workflows.steps import Performer
from bearsword.workflows.subtools import tools_of
from bearsword.workflows.variables import DONE, SCRATCHPAD, Variables, is_scratchpad

VariableName = Annotated[str, AfterValidator(variable_name)]
VariableValue = Annotated[Value, WithJsonSchema({"type": "string"}), "Text, a number, true or false"]

_CHARGES = {"getvar": Charge.READ, "setvar": Charge.WRITE, "memory_save_result": Charge.WRITE}


class StepTools:
    """Each public method is a tool, and its docstring is what the model reads."""

    def __init__(self, performer: Performer, variables: Variables) -> None:
        self._performer = performer
        self._variables = variables

    def subwork_done(self) -> str:
        """Say that the current piece of work is finished."""
        self._variables[DONE] = True
        return "Marked as done."

    def subwork_not_done(self) -> str:
        """Say that the current piece of work needs more effort."""
        self._variables[DONE] = False
        return "Marked as not done."

    def getvar(self, name: str) -> Value:
        """Read a variable of the current workflow."""
        if name not in self._variables:
            raise ToolError(f"There is no variable {name[:40]!r}. {suggest(name, self._variables)}")
        return self._variables[name]

    def setvar(self, name: VariableName, value: VariableValue) -> str:
        """Set a variable of the current workflow."""
        # Models send every value as text, and the text "false" would count as true.
        if isinstance(value, str) and isinstance(self._variables.get(name), int | float):
            value = plain_scalar(value.strip())
        try:
            self._variables[name] = value
        except ExpressionError as error:
            raise ToolError(f"Cannot set {name}: {error}") from None
        return f"Set {name}."

    def memory_save_result(
        self,
        target: Annotated[str, "new, scratchpad, or the id of a note to overwrite"] = "new",
        title: str = "",
        format: Annotated[
            Literal["auto", "repr", "memory"],
            BeforeValidator(lower),
            "repr: the result as you saw it. memory: the text of the note just read. auto: whichever fits",
        ] = "auto",
    ) -> str:
        """Save the result of the previous tool call without typing it again."""
        result, store = self._performer.last_result, self._performer.store
        if result is None:
            raise ToolError("There is no result to save yet. Call another tool first.")
        if format == "memory" and not isinstance(result, Note):
            raise ToolError("The previous result is not a note. Use the format auto or repr.")
        text = result.text if isinstance(result, Note) and format != "repr" else str(result)
        if is_scratchpad(target):
            self._variables[SCRATCHPAD] = text
            return "Saved to the scratchpad."
        note = store.new(title or "Saved result", text) if lower(target) == "new" else store.update(target, text, title)
        return f"Saved [{note.name}]."


def add_step_tools(performer: Performer, variables: Variables, *, offered: bool) -> None:
    """Those that hold text are memory by another name: they are charged, and offered only where notes are."""
    toolbox = performer.toolbox
    offered &= "memory_new" in toolbox and not toolbox["memory_new"].hidden
    for tool in tools_of(StepTools(performer, variables)):
        toolbox.add(replace(tool, charge=_CHARGES.get(tool.name), hidden=not (offered and tool.name in _CHARGES)))
    if SCRATCHPAD in performer.boards:
        _treat_scratchpad_as_note(toolbox, variables)


def _treat_scratchpad_as_note(toolbox: Toolbox, variables: Variables) -> None:
    def read() -> str:
        return as_text(variables[SCRATCHPAD])

    def update(text: str, **_: str) -> str:
        variables[SCRATCHPAD] = text
        return "Updated the scratchpad."

    def append(text: str) -> str:
        return update(f"{read()}\n{text}" if read() else text)

    def route(tool: Tool, on_scratchpad: Any) -> Tool:
        def call(memory_id: str, **rest: str) -> Any:
            return on_scratchpad(**rest) if is_scratchpad(memory_id) else tool.function(memory_id=memory_id, **rest)

        return replace(tool, function=call)

    routes = {"memory_read": read, "memory_update_string": update, "memory_append_string": append}
    toolbox.add(*(route(toolbox[name], action) for name, action in routes.items() if name in toolbox))
