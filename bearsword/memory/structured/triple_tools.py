"""The tools through which a model saves and finds triples."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from bearsword.memory.search import By
from bearsword.memory.structured.triples import Triples
from bearsword.memory.tools import lines_of
from bearsword.tools import Charge, Tool

Entity = Annotated[str, "A subject or an object, by its whole name"]


class TripleTools:
    """Each public method but `tools` is a tool, and its docstring is what the model reads."""

    def __init__(self, triples: Triples, by: By = "words", turn: Callable[[], str] = lambda: "") -> None:
        """`by` is how a search ranks. `turn` names the present turn, which is saved with each triple."""
        self._triples, self._by, self._turn = triples, by, turn

    def tools(self, *, hidden: bool = False) -> list[Tool]:
        reads = (self.memory_triple_search, self.memory_triple_entity, self.memory_triple_history)
        return [
            Tool.of(self.memory_triple_new, hidden=hidden, charge=Charge.WRITE),
            *(Tool.of(read, hidden=hidden, charge=Charge.READ) for read in reads),
        ]

    def memory_triple_new(
        self,
        subject: str,
        predicate: str,
        object: str,
        source: Annotated[str, "The note that says so, if any, such as memory:1002"] = "",
        replaces: Annotated[str, "A triple that is no longer true, if any, such as triple:7"] = "",
    ) -> str:
        """Save one fact, such as Tove | likes | pizza. Call a person or a thing by the same name every time."""
        old = [replaces] if replaces.strip() else []
        triple = self._triples.add(
            subject, predicate, object, note=source.strip() or None, turn=self._turn(), replaces=old
        )
        if rivals := self._triples.rivals(triple):
            advice = "If one of these is no longer true, save the new fact again with its id as `replaces`:"
            return lines_of([f"Saved [{triple.name}]. {advice}", *rivals])
        return f"Saved [{triple.name}]."

    def memory_triple_search(self, query: str) -> str:
        """Find the facts that best fit a sentence, and those linked to them."""
        return lines_of(self._triples.recall(query, by=self._by))

    def memory_triple_entity(self, entity: Entity, hops: Annotated[int, Field(ge=1, le=2)] = 1) -> str:
        """List the newest facts about a person or a thing. With 2 hops, also facts about what those name."""
        found = self._triples.about(entity, hops)
        return lines_of(found) if found else "Nothing has just that name. Try memory_triple_search."

    def memory_triple_history(self, entity: Entity) -> str:
        """List the facts about a person or a thing, oldest first, with those that were replaced."""
        return lines_of(self._triples.history(entity))
