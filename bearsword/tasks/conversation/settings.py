"""A conversation scenario's keys: the data, the assistant's limits, and the prices."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PrivateAttr

from bearsword.bandits.informed import CLUES
from bearsword.memory.search import By
from bearsword.scheduling.memory_state import MAX_CONTEXT
from bearsword.scheduling.prices import Price, Prices
from bearsword.tasks.conversation.data import Dataset, Half
from bearsword.tasks.conversation.index import new_index
from bearsword.tasks.conversation.library import ConversationLibrary, generated_library, library_of
from bearsword.tasks.conversation.simulation import ASSISTANT, TRAITS, AssistantState
from bearsword.tasks.conversation.timeline import new_timeline

Chance = Annotated[float, Field(ge=0, le=1)]


class ConversationSettings(Prices):
    data: Path | None = None
    """LoCoMo's JSON, PrefEval's folder or a JSONL file. Without it, conversations are generated."""
    half: Half | None = None
    context: int = Field(20, ge=1, le=MAX_CONTEXT)
    """How many of the last messages the prompt holds."""
    search: By = "words"
    embedder: Literal["local", "hashed"] = "local"
    """For the simulated assistant's search by meaning. A model has an `embedder` of its own."""
    summariser: Literal["model", "data"] = "model"
    """Whether a model writes its own summaries, or saves what the simulated assistant would."""
    summary_loss: Chance = 0.2
    """The chance that a summary leaves out a fact. A data set's own facts have been through a real summary already."""
    token_cost: Price = 0.0
    """For 1,000 tokens of notes brought into a prompt."""
    with_evidence: Chance = 1.0
    """Success on a question whose evidence is all in the prompt."""
    without_evidence: Chance = 0.0
    note_harm: Chance = 0.0
    """The share of the evidence's benefit that each other note in the prompt takes away."""

    _dataset: Dataset | None = PrivateAttr(None)
    _told: bool = PrivateAttr(False)

    def library(self, turns: int | None, embedder: str | None) -> ConversationLibrary:
        return library_of(self._dataset, embedder) if self._dataset else generated_library(self.half, turns, embedder)

    def simulation(self, library: ConversationLibrary, search: By) -> AssistantState:
        assistant, corpus = np.zeros(1, ASSISTANT), library.corpus
        assistant["memory"]["context"], assistant["prices"], assistant["told"] = self.context, self.prices(), self._told
        for key in ("token_cost", *TRAITS):
            assistant[key] = getattr(self, key)
        timeline = new_timeline(corpus, library.batch, self.summary_loss)
        notes = new_index(corpus, search)
        return AssistantState(assistant, corpus, timeline, notes, np.zeros_like(notes.items), np.zeros(1, CLUES))
