"""A conversation scenario's keys: the data, the assistant's limits, and the prices."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from bearsword.bandits.informed import CLUES, Safeguard
from bearsword.memory.search import By
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.play import MAX_DELAY
from bearsword.scheduling.prices import Price, Prices
from bearsword.tasks.conversation.data import Dataset, Half
from bearsword.tasks.conversation.index import new_index
from bearsword.tasks.conversation.items import NoteSource
from bearsword.tasks.conversation.library import MOST_USERS, ConversationLibrary, generated_library, library_of
from bearsword.tasks.conversation.replies import NO_REPLIES
from bearsword.tasks.conversation.simulation import ASSISTANT, REPLY_TRAITS, SHOWN_NOTE, TRAITS, AssistantState
from bearsword.tasks.conversation.timeline import new_timeline

Chance = Annotated[float, Field(ge=0, le=1)]

REWARD_KEYS = ("reward_rate", "reward_delay")
TOOL_KEYS = ("tools", "tool_use")
CACHE_KEYS = ("charge_context", "cache_discount")
USERS_KEYS = ("users", "notes", "lossy_writes", "filler", "replies", *REPLY_TRAITS)


class ConversationSettings(Prices):
    data: Path | None = None
    """LoCoMo's JSON, the folder of PrefEval or RealMem, or a JSONL file. Without it, conversations are generated."""
    names: dict[Literal["user", "conversation", "time", "role", "text", "assistant", "time_format"], str] = Field({})
    """Where the data keeps things, if not under a usual name."""
    returning: bool = False
    """Whether conversations have users, who share notes between them. A file says so itself."""
    half: Half | None = None
    context: int = Field(20, ge=1, le=MAX_CONTEXT)
    """How many of the last messages the prompt holds, each with its replies."""
    search: By = "words"
    embedder: Literal["local", "hashed"] = "local"
    """For the simulated assistant's search by meaning. A model has an `embedder` of its own."""
    summariser: Literal["model", "data"] = "model"
    """Whether a model writes its own summaries, or saves what the simulated assistant would."""
    summary_loss: Chance = 0.2
    """The chance that a summary leaves out a fact. A data set's own facts have been through a real summary already."""
    token_cost: Price = 0.0
    """For 1,000 tokens of notes brought into a prompt."""
    charge_context: bool = False
    """Whether the prompt's earlier messages are charged as its notes are."""
    cache_discount: Chance = 0.9
    """The share of a token's price that is waived where a provider's prompt cache holds it."""
    with_evidence: Chance = 1.0
    """Success on a question whose evidence is all in the prompt."""
    without_evidence: Chance = 0.0
    note_harm: Chance = 0.0
    """The share of the evidence's benefit that each other note in the prompt takes away."""
    reward_rate: Chance = 1.0
    """The share of turns whose reward a learner is told."""
    reward_delay: int = Field(0, ge=0, le=MAX_DELAY)
    """How many turns late it is told."""

    tools: bool = False
    """Whether a model is also offered a search and a save, to use as it sees fit."""
    tool_use: Chance = 0.5
    """The chance that the mock then searches on a turn that needs memory, and saves on any other."""

    # The rest are for conversations with users.
    users: int | None = Field(None, ge=1, le=MOST_USERS)
    """How many to generate, for a run that ends after one pass. Without it, they never run out."""
    notes: NoteSource = "messages"
    """What every write saves: the pending messages and replies, or the data's facts."""
    lossy_writes: bool = False
    """Whether what is pending is lost, and not written, when it leaves the context or the conversation ends."""
    filler: bool = True
    replies: Literal["agent", "data"] = "agent"
    repeat_evidence: Chance = 0.7
    """The chance that the agent's reply repeats a note in its prompt that holds evidence."""
    repeat_other: Chance = 0.1

    _dataset: Dataset | None = PrivateAttr(None)
    _told: bool = PrivateAttr(False)

    @property
    def agent_replies(self) -> bool:
        return self.returning and self.replies == "agent"

    def library(self, turns: int | None, embedder: str | None) -> ConversationLibrary:
        notes = self.notes if self.returning else None
        if self._dataset:
            return library_of(self._dataset, embedder, notes)
        return generated_library(self.half, turns, embedder, notes)

    def simulation(self, library: ConversationLibrary, search: By, *, keeps_searches: bool = False) -> AssistantState:
        assistant, corpus = np.zeros(1, ASSISTANT), library.corpus
        assistant["memory"]["context"], assistant["prices"], assistant["told"] = self.context, self.prices(), self._told
        for key in ("token_cost", "reward_rate", *TRAITS, *REPLY_TRAITS):
            assistant[key] = getattr(self, key)
        assistant["writes_replies"], writer = self.agent_replies, assistant["writer"]
        assistant["cache"]["discount"], assistant["cache"]["charges_context"] = self.cache_discount, self.charge_context
        writer["has_users"], writer["saves_facts"] = self.returning, self.notes == "facts"
        writer["never_drops"] = self.returning and not self.lossy_writes
        timeline = new_timeline(corpus, library.batch, self.summary_loss)
        notes = new_index(corpus, search, library.stores, keeps_searches=keeps_searches)
        written, shown = np.zeros(len(notes.items), np.int64), np.zeros(len(notes.items), SHOWN_NOTE)
        clues, pairs = np.zeros(1, CLUES), library.pairs if self.returning and not self.agent_replies else NO_REPLIES
        clues["safeguard"] = Safeguard.WRITES if writer["never_drops"] else Safeguard.NONE
        return AssistantState(assistant, corpus, timeline, notes, written, shown, clues, pairs)
