"""Where a `ScheduledMemory` keeps its notes: the two methods that any store needs, and adapters for three kinds."""

from bearsword.integrations.stores.langgraph import LangGraphStore
from bearsword.integrations.stores.mem0 import Mem0Store
from bearsword.integrations.stores.note_file import NoteFile
from bearsword.integrations.stores.protocol import Store

__all__ = ["LangGraphStore", "Mem0Store", "NoteFile", "Store"]
