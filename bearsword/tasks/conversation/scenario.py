"""Conversations as a task: what sweeps, scores and reports ask of a scenario, and who can play it."""

import hashlib
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bearsword.bandits.arms import DEPTHS
from bearsword.bandits.features import Features
from bearsword.bandits.informed import Host
from bearsword.scheduling.observer import COMMON_FEATURES
from bearsword.scheduling.prices import Prices
from bearsword.support.kernels import Array
from bearsword.tasks.conversation.data import TURNS, load
from bearsword.tasks.conversation.library import MOST_GENERATED_TURNS
from bearsword.tasks.conversation.settings import ConversationSettings
from bearsword.tasks.conversation.simulation import INFO, TRAITS, SimulatedConversations
from bearsword.tasks.conversation.suite import SUITE
from bearsword.tasks.protocol import AgentSort, Ceiling, Column, Description, Estimator, Keys, ModelPlay, Scenario

if TYPE_CHECKING:
    from bearsword.agents.llm.agent import Agent
    from bearsword.agents.llm.settings import ModelSettings
    from bearsword.agents.llm.tapes.viewing.frames import Telling

SUCCESS = Column("success", "Success", 2)
_OWN_PRICES = ("read_cost", "append_cost", "summary_cost")
_OF_TOOLS = (
    *("voluntary", "core", "plan", "scratchpad", "triples", "recall", "recall_by", "records", "snapshots", "images"),
    *("quiz", "tool_calls", "rounds"),
)
_WRITES = ((0, "summary"), (1, "append"), ("before-forgetting", "summary"))


class ConversationScenario(Scenario, ConversationSettings):
    task_name, named, failings = "conversation", SUITE, TRAITS
    needing_files = ("locomo", "prefeval")
    compiled = takes_models = True
    info_size, shown = len(INFO), SUCCESS

    @classmethod
    def of(cls, keys: Keys, folder: Path = Path()) -> Self:
        scenario = cls(**keys)
        if scenario.data is not None:
            scenario = scenario.model_copy(update={"data": (folder / scenario.data.expanduser()).resolve()})
            scenario._dataset = load(scenario.data, scenario.half)
        return scenario

    @classmethod
    def changed(cls, base: Keys, given: Keys) -> Keys:
        """An `op_cost` takes the place of the base's three prices, beside which it would do nothing."""
        return {key: value for key, value in base.items() if "op_cost" not in given or key not in _OWN_PRICES} | {
            **given
        }

    def resolved(self) -> dict[str, Any]:
        return dict.fromkeys(_OWN_PRICES, self.op_cost) | super().resolved()

    def entry(self) -> dict[str, Any]:
        return {"task": self.task_name} | self.resolved()

    @classmethod
    def deciding(cls, resolved: Keys, *, simulated: bool) -> dict[str, Any]:
        """Data may move. Its content is among the `inputs`, and in every prompt."""
        return super().deciding(resolved, simulated=simulated) | {"data": "data" in resolved}

    def idle_keys(self, agent: AgentSort) -> dict[str, str]:
        scripted = agent == "scripted"
        model_summarises = not scripted and self.summariser == "model"
        has_facts = self._dataset is not None and all(talk.facts for talk in self._dataset.conversations)
        rules = [
            (self.search == "words", "embedder", "`search` is by words"),
            (not scripted, "embedder", "a model has an `embedder` of its own"),
            (scripted and self.summariser == "model", "summariser", "no model plays"),
            (model_summarises and agent == "model", "summary_loss", "the model writes its own summaries"),
            (has_facts and not model_summarises, "summary_loss", "the data has facts of its own"),
        ]
        return super().idle_keys(agent) | self.idle_prices() | {key: reason for idle, key, reason in rules if idle}

    def idle_model_keys(self, model: "ModelSettings") -> dict[str, str]:
        reasons = dict.fromkeys(_OF_TOOLS, "on conversations a model gets no tools")
        reasons["overflow"] = "on conversations the prompt always holds the last messages"
        if model.force in ("inject", "branch"):
            reasons["force"] = f"on conversations `{model.force}` is the same as the default: only `none` differs"
        if not any(key.startswith("conversation_") for key in model.prompts):
            reasons["prompts"] = "conversations use only those whose names start with `conversation_`"
        if self.search == "words" and model.embedder != "hashed":  # Which asks for no embedding model.
            reasons |= dict.fromkeys(("embedder", "embedder_price"), "the scenario's `search` is by words")
        return reasons

    def code(self, agent: str = "scripted") -> list[str]:
        return [__name__, *[f"{__package__}.model_play"] * (agent == "model")]

    def inputs(self) -> str:
        if self._dataset:
            return self._dataset.digest
        return hashlib.sha256((files(f"{__package__}.data") / "wording.yaml").read_bytes()).hexdigest()[:16]

    @property
    def notice(self) -> str:
        return self._dataset.summary if self._dataset else ""

    @property
    def features(self) -> Features:
        return COMMON_FEATURES

    @property
    def host(self) -> Host:
        return Host(self.costs(one_search=True), steps_stay=False)

    def play(self, agent: Any = None, turns: int | None = None) -> SimulatedConversations:
        library = self.library(turns, None if self.search == "words" else self.embedder)
        return SimulatedConversations(self.simulation(library, self.search), library)

    def model_play(self, agent: "Agent", turns: int | None = None) -> ModelPlay:
        from bearsword.tasks.conversation.model_play import ModelConversations

        return ModelConversations(self, agent, self.library(turns, None))

    def estimator(self, model: Keys) -> Estimator:
        from bearsword.tasks.conversation.fit import ConversationEstimator

        return ConversationEstimator(self.summariser)

    def run_length(self, turns: int) -> int:
        return min(turns, sum(self._lengths) if self._dataset else MOST_GENERATED_TURNS)

    @property
    def _lengths(self) -> list[int]:
        talks = self._dataset.conversations if self._dataset else ()
        return [len(talk.messages) + len(talk.questions) for talk in talks] or [TURNS]

    def reward_range(self, hold: int = 1) -> tuple[float, float]:
        """A deep search is taken to bring 50 tokens a note."""
        read, append, summary = (self.resolved()[price] for price in _OWN_PRICES)
        return -(read + max(append, summary) + self.token_cost * DEPTHS[-1] * 50 / 1000), 1.0

    @property
    def sample_turns(self) -> int:
        return max(2000, 3 * self.longest_episode)

    @property
    def longest_episode(self) -> int:
        return max(self._lengths)

    @property
    def context_sizes(self) -> list[int]:
        return [self.context] * (self.context < self.longest_episode)

    def ceiling(self) -> Ceiling:
        """It is told which turns are questions, and so searches on those alone and saves none of them."""
        told = self.model_copy()
        told._told = True
        rules = [("rule", 0, reads, *write) for reads in range(1, len(DEPTHS)) for write in _WRITES]
        return Ceiling("told", told, [("fixed",), *rules])

    def turn_cells(self, info: Array) -> dict[str, Array]:
        asked, success, evidence, extra_notes, cost, tokens = info.T
        of_questions = {"success": success, "evidence": evidence, "extra_notes": extra_notes}
        cells = {name: np.where(asked, values, np.nan) for name, values in of_questions.items()}
        return {"question": asked > 0, **cells, "memory_cost": cost.round(9), "memory_tokens": tokens.astype(int)}

    def episode_counts(self, info: Array) -> dict[str, Array]:
        asked, success, _, _, cost, tokens = info.T
        return {"questions": asked > 0, "answered": success, "memory_cost": cost, "memory_tokens": tokens.astype(int)}

    def run_cells(self, totals: Array) -> dict[str, float]:
        asked, success, evidence, _, cost, tokens = totals.tolist()
        means = {"success": success / (asked or np.nan), "evidence": evidence / (asked or np.nan)}
        return {"questions": int(asked), **means, "memory_cost": cost, "memory_tokens": int(tokens)}

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        source = f"Conversations from {Path(keys['data']).name}" if "data" in keys else "Generated conversations"
        half = f", the {keys['half']} half" if "half" in keys else ""
        search = {"both": "words and meaning"}.get(keys["search"], keys["search"])
        return Description(
            f"{source}{half}. The prompt holds the last {keys['context']:,} messages, and search is by {search}.",
            f"A right answer pays 1. {Prices.in_words(keys, 'a search')} "
            f"1,000 tokens of notes cost {keys['token_cost']:g}.",
            (Column("memory_cost", "Memory cost"), SUCCESS),
            calls_each_step=False,
        )

    @classmethod
    def telling(cls) -> "Telling":
        from bearsword.agents.llm.tapes.viewing.frames import Telling

        return Telling(lambda turn: f"a question, success {turn['success']:.2f}" if turn["question"] else "a message")
