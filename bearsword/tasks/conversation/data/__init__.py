"""Conversations from LoCoMo, PrefEval, RealMem, a user's JSONL or the generators, all in one form."""

from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.generator import TURNS, generate
from bearsword.tasks.conversation.data.halves import Half, halve
from bearsword.tasks.conversation.data.loading import Dataset, load, numbers_in, returning_users
from bearsword.tasks.conversation.data.logs import LogNames, Logs, files_of
from bearsword.tasks.conversation.data.records import (
    IMPLICIT_PREFERENCE,
    Conversation,
    Fact,
    Message,
    Question,
    histories,
)
from bearsword.tasks.conversation.data.returning import MOST_TURNS, generate_user

__all__ = [
    "IMPLICIT_PREFERENCE",
    "MOST_TURNS",
    "TURNS",
    "Conversation",
    "Dataset",
    "Fact",
    "Flaw",
    "Half",
    "LogNames",
    "Logs",
    "Message",
    "Question",
    "files_of",
    "generate",
    "generate_user",
    "halve",
    "histories",
    "load",
    "numbers_in",
    "public",
    "returning_users",
]
