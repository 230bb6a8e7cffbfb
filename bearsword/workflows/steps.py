"""The forced step, and the protocol through which a workflow asks an agent to take one."""

from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.tools import MemoryTools
from bearsword.support.errors import UserError
from bearsword.tools import Tool, Toolbox
from bearsword.workflows.votes import Poll

SKIP = "skip"


@dataclass(frozen=True)
class ForcedStep:
    """Use whatever helps, but end by calling one of `tools`. `SKIP` among them lets the model decline."""

    tools: tuple[str, ...]
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Fixed arguments. Where they are all that a single tool needs, the step runs with no model call."""
    prompt: str = ""
    rounds: int | None = None
    """Model calls that a long step may take, where the agent's own limit is too few."""
    poll: Poll | None = None
    """Set where several samples answer, and the majority's call is made."""

    def needs_no_model(self, enders: Mapping[str, Tool]) -> bool:
        """`enders` are its tools, by name."""
        if not enders:
            raise UserError("A forced step needs at least one tool.")
        complete = len(enders) == 1 and all(name in self.arguments for name in enders[self.tools[0]].required)
        return complete and bool(self.arguments or not self.prompt)


@dataclass(frozen=True)
class StepResult:
    tool: str | None
    """The tool that ended the step, `SKIP`, or None where the model never made a valid call."""
    value: Any = None
    """What the tool returned. The model saw `str(value)`."""
    agreement: float = 0.0
    """In a vote, the share of those asked that made this call."""


class Performer(Protocol):
    toolbox: Toolbox
    store: NoteStore
    search: Searcher
    memory: MemoryTools
    boards: MutableMapping[str, str]
    """`core`, `plan` and `scratchpad`: the texts that every prompt repeats."""
    last_result: Any
    """What the latest tool call returned."""
    between_rounds: Callable[[], None] | None
    """Called between the model calls of one step, and never from within itself."""

    def perform(self, step: ForcedStep) -> StepResult: ...

    def ask(self, question: str) -> bool:
        """Put a yes-or-no question to the model."""

    def once(self, name: str, arguments: Mapping[str, Any], operation: Callable[[], Any]) -> Any:
        """The JSON value that `operation` gives, which a replay takes from the tape."""

    def announce(self, text: str) -> None:
        """Tell the model something with its next step. This makes no model call."""
