"""What `bearsword mcp` offers: one namespace's notes and triples, and the stepping of workflows."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from bearsword.agents.llm.calls import shown
from bearsword.integrations.mcp.workflow_tools import Desk, WorkflowTools
from bearsword.memory import embedders
from bearsword.memory.search import Searcher
from bearsword.memory.store import NoteStore
from bearsword.memory.structured.triple_tools import TripleTools
from bearsword.memory.structured.triples import Triples
from bearsword.memory.tools import MemoryTools, lines_of
from bearsword.support.errors import require_extra, suggest
from bearsword.tools import Toolbox, ToolError
from bearsword.workflows.subtools import tools_of

HITS = 5


class Service:
    """It takes one call at a time."""

    def __init__(self, store: NoteStore, workflows: Mapping[str, Path] = {}, *, by_meaning: bool = False) -> None:
        """`workflows` are files, by their names in lower case. Only `by_meaning` loads an embedding model."""
        if by_meaning:
            require_extra("llm", "fastembed")
        search = Searcher(store, embedders.local if by_meaning else embedders.hashed)
        memory = MemoryTools(store, search, Random())
        triples = TripleTools(Triples(store, search), by="both" if by_meaning else "words")
        self._memory_tools = Toolbox([*memory.tools(), *triples.tools()])
        if not by_meaning:
            by_words = replace(
                self._memory_tools["memory_semantic_search"],
                description="Find the notes that best fit a plain sentence. They are ranked by its words.",
                function=lambda query: lines_of(search.ranked(query, HITS)),
            )
            self._memory_tools.add(by_words)
        self._desk = Desk(store, search, memory, self._memory_tools.values(), workflows)
        self.toolbox = Toolbox([*self._memory_tools.values(), *tools_of(WorkflowTools(self._desk))])

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        if name not in self.toolbox:
            raise ToolError(f"There is no tool {name[:64]!r}. {suggest(name[:64], self.toolbox)}")
        if name not in self._memory_tools:
            return str(self.toolbox[name].call(arguments))  # Whole, since it ends with the next step.
        if stepper := self._desk.waiting:
            return stepper.call(name, arguments)  # It may be what the step asks for.
        return shown(self.toolbox[name].call(arguments))

    def close(self) -> None:
        self._desk.clear()
