"""Conversations from LoCoMo, PrefEval, a user's JSONL or the generator, all in one form."""

from bearsword.tasks.conversation.data.flaws import Flaw
from bearsword.tasks.conversation.data.generator import TURNS, generate
from bearsword.tasks.conversation.data.halves import Half
from bearsword.tasks.conversation.data.loading import Dataset, load
from bearsword.tasks.conversation.data.records import Conversation, Fact, Message, Question

__all__ = [
    "TURNS",
    "Conversation",
    "Dataset",
    "Fact",
    "Flaw",
    "Half",
    "Message",
    "Question",
    "generate",
    "load",
    "public",
]
