"""One taped agent outside a sweep: what `workflow run` and `research` share."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from bearsword.agents.llm.agent import Agent
from bearsword.agents.llm.budget import Limits
from bearsword.agents.llm.messages import ModelError
from bearsword.agents.llm.settings import ModelSettings
from bearsword.agents.llm.tapes.tape import Tape
from bearsword.memory.store import NoteStore
from bearsword.support.errors import UserError
from bearsword.support.plugins import load_class
from bearsword.tools import Tool


@dataclass(frozen=True)
class Setup:
    """The model, tools and limits from which a workflow's or a research run's agent is made."""

    settings: ModelSettings
    seed: int = 0
    context: int = 16
    limits: Limits | None = None
    """None gives a paid model the default limits."""
    tools: Sequence[str] = ()
    """The user's own tools, each as `module:function`."""
    lenders: Mapping[str, Callable[[Agent], None]] = field(default_factory=dict)
    """Each adds another program's tools to an agent, and tapes them itself. Its key goes in the tape's header."""

    def facts(self, task: str, **more: Any) -> dict[str, Any]:
        """Everything that decides what the run does, for the header of its tape."""
        own = {"agent": self.settings.essentials(), "seed": self.seed, "context": self.context}
        header = {"task": task, **own, "tools": list(self.tools), **more}
        header |= {"lenders": list(self.lenders)} if self.lenders else {}
        try:
            to_json(header)
        except PydanticSerializationError:
            raise UserError("The command holds text that is not UTF-8. Set PYTHONUTF8=1, or a UTF-8 locale.") from None
        return header

    def equip(self, agent: Agent) -> None:
        """Give an agent the user's tools."""
        for tool in map(_load_tool, self.tools):
            # A resumed run takes their results from the tape, and so repeats none of their effects.
            agent.toolbox.add(replace(tool, function=agent.recorded(tool.function)))
        for lend in self.lenders.values():
            lend(agent)

    def rehearsal(self) -> Agent:
        """An agent with the same tools and no tape, to check a workflow on before anything is written or paid for."""
        return self._agent("", None, None)

    @contextmanager
    def agent(self, prompt: str, tape: Path, header: dict[str, Any], store: NoteStore | None = None) -> Iterator[Agent]:
        """An agent that goes on from `tape` if it exists."""
        try:
            with self._agent(prompt, Tape(tape, header), store) as agent:
                yield agent
        except (ModelError, OSError) as error:
            raise UserError(f"{error}\nWhen that is fixed, the same command goes on from {tape}.") from None

    def _agent(self, prompt: str, tape: Tape | None, store: NoteStore | None) -> Agent:
        agent = Agent(
            self.settings, prompt, context=self.context, seed=self.seed, store=store, tape=tape, limits=self.limits
        )
        self.equip(agent)
        return agent


def _load_tool(name: str) -> Tool:
    found = load_class(name) if ":" in name else None
    if not isinstance(found, Tool) and not inspect.isroutine(found):
        raise UserError(f"A tool is a typed Python function, named as module:function, but got {name!r}.")
    return found if isinstance(found, Tool) else Tool.of(found)


def digest(value: object) -> str:
    return blake2b(to_json(value), digest_size=8).hexdigest()


def name_for(words: str, header: dict[str, Any]) -> str:
    """A file name that the same command comes back to, and that no other command shares."""
    slug = "-".join("".join(letter if letter.isalnum() else " " for letter in words.casefold()).split())
    return f"{slug[:40].strip('-') or 'run'}-{digest(header)[:8]}"
