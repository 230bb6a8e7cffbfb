"""An agent's triples, records and snapshots: the tools that its settings switch on, and what joins its prompts."""

from collections.abc import Callable, Sequence

from bearsword.agents.llm.messages import tagged
from bearsword.agents.llm.released_records import records_of
from bearsword.agents.llm.session import Session
from bearsword.agents.llm.settings import ModelSettings
from bearsword.memory.structured.record_tools import SAVE, RecordTools
from bearsword.memory.structured.snapshots import Camera, Snapshots, SnapshotTools
from bearsword.memory.structured.triple_tools import TripleTools
from bearsword.memory.structured.triples import Triples
from bearsword.memory.tools import lines_of
from bearsword.support.errors import UserError
from bearsword.tools import Toolbox


class StructuredMemory:
    def __init__(self, settings: ModelSettings, session: Session, toolbox: Toolbox, turn: Callable[[], str]) -> None:
        self._settings, self._toolbox, self._hidden = settings, toolbox, not settings.voluntary
        self.triples = Triples(session.store, session.search, read=session.read)
        self.records = records_of(session, settings.records)
        self.snapshots = Snapshots(session.store, read=session.read)
        self.reads: list[str] = []
        """The further tools that can end a forced read."""
        self.writes: list[str] = []
        """And a forced write."""
        if settings.triples:
            toolbox.add(*TripleTools(self.triples, settings.recall_by, turn).tools(hidden=self._hidden))
            self.reads += ["memory_triple_search", "memory_triple_entity"]
            self.writes += ["memory_triple_new"]
        if settings.records:
            toolbox.add(*RecordTools(self.records).tools(hidden=self._hidden))
            self.reads += ["memory_record_read"]
            self.writes += [SAVE + kind for kind in settings.records]
        if settings.snapshots:
            toolbox.add(self.snapshots.showing(toolbox["memory_read"]))

    def use_camera(self, camera: Camera) -> None:
        if not self._settings.snapshots:
            raise UserError("A camera needs the setting `snapshots`. Set it to true.")
        tools = SnapshotTools(self.snapshots, camera).tools(hidden=self._hidden)
        self.writes += [tool.name for tool in tools if tool.name not in self.writes]
        self._toolbox.add(*tools)

    def reminders(self, text: str) -> list[str]:
        """The pinned records, and the triples that `text` calls to mind."""
        settings = self._settings
        recalls = settings.triples and settings.recall
        sections: dict[str, Sequence[object]] = {
            "records": self.records.pinned() if settings.records else [],
            "triples": self.triples.recall(text, settings.recall, settings.recall_by) if recalls else [],
        }
        return [tagged(tag, lines_of(entries)) for tag, entries in sections.items() if entries]
