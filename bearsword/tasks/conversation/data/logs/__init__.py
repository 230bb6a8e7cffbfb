"""The one reader of conversation data: from files, as they were exported, to each user's conversations in order."""

from bearsword.tasks.conversation.data.logs.names import LogNames
from bearsword.tasks.conversation.data.logs.reader import Logs
from bearsword.tasks.conversation.data.logs.sources import files_of, records_of

__all__ = ["LogNames", "Logs", "files_of", "records_of"]
