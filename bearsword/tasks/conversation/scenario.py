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
from bearsword.support.errors import UserError
from bearsword.support.kernels import Array
from bearsword.tasks.conversation.data import MOST_TURNS, TURNS, Dataset, LogNames, load, returning_users
from bearsword.tasks.conversation.library import MOST_GENERATED_TURNS
from bearsword.tasks.conversation.settings import CACHE_KEYS, REWARD_KEYS, TOOL_KEYS, USERS_KEYS, ConversationSettings
from bearsword.tasks.conversation.simulation import INFO, REPLY_TRAITS, TRAITS, SimulatedConversations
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
    task_name, named, failings = "conversation", SUITE, TRAITS + REPLY_TRAITS
    needing_files, feedback_keys = ("locomo", "prefeval", "realmem"), REWARD_KEYS
    compiled = takes_models = True
    info_size, shown = SimulatedConversations.info_size, SUCCESS

    @classmethod
    def of(cls, keys: Keys, folder: Path = Path()) -> Self:
        scenario = cls(**keys)
        if scenario.data is not None:
            path = (folder / scenario.data.expanduser()).resolve()
            dataset = load(path, scenario.half, filler=scenario.filler, names=LogNames(**scenario.names))
            _check_against(dataset, scenario, path)
            scenario = scenario.model_copy(update={"data": path, "returning": dataset.has_users})
            scenario._dataset = dataset
        elif scenario.returning and scenario.users:
            scenario._dataset = returning_users(scenario.half, count=scenario.users)
            if not any(talk.scored_turns for talk in scenario._dataset.conversations):
                raise UserError(f"With `users: {scenario.users}` no turn needs memory. Ask for more.")
        if not scenario.returning and not scenario.lossy_writes and "lossy_writes" in keys:
            raise UserError("`lossy_writes: false` needs conversations with a `user`. Others may skip writes.")
        return scenario

    @classmethod
    def changed(cls, base: Keys, given: Keys) -> Keys:
        """An `op_cost` takes the place of the base's three prices, beside which it would do nothing."""
        return {key: value for key, value in base.items() if "op_cost" not in given or key not in _OWN_PRICES} | {
            **given
        }

    def resolved(self) -> dict[str, Any]:
        return dict.fromkeys(_OWN_PRICES, self.op_cost) | self._without_unused(super().resolved())

    @classmethod
    def _without_unused(cls, keys: Keys) -> dict[str, Any]:
        """Keys that few scenarios need are listed only where they are used."""
        rare = (
            "names",
            "returning",
            "users",
            *CACHE_KEYS,
            *REWARD_KEYS,
            *TOOL_KEYS,
            *USERS_KEYS * (not keys["returning"]),
        )
        return {key: value for key, value in keys.items() if key not in rare or value != cls.model_fields[key].default}

    def entry(self) -> dict[str, Any]:
        return {"task": self.task_name} | self.resolved()

    @classmethod
    def deciding(cls, resolved: Keys, *, simulated: bool) -> dict[str, Any]:
        """Data may move. Its content is among the `inputs`, and in every prompt."""
        return cls._without_unused(super().deciding(resolved, simulated=simulated)) | {"data": "data" in resolved}

    @property
    def full_context_keys(self) -> tuple[str, ...]:
        return () if self.charge_context else ("cache_discount",)

    def idle_keys(self, agent: AgentSort) -> dict[str, str]:
        scripted = agent == "scripted"
        model_summarises = not scripted and self.summariser == "model"
        has_facts = self._dataset is not None and all(talk.facts for talk in self._dataset.conversations)
        talks = self._dataset.conversations if self._dataset else ()
        no_filler = not any(talk.filler for talk in talks) and (self.data is None or bool(talks and self.filler))
        rules = [
            (self.search == "words", "embedder", "`search` is by words"),
            (not scripted, "embedder", "a model has an `embedder` of its own"),
            (scripted and self.summariser == "model", "summariser", "no model plays"),
            (model_summarises and agent == "model", "summary_loss", "the model writes its own summaries"),
            (has_facts and not model_summarises, "summary_loss", "the data has facts of its own"),
            (self.data is None, "names", "there is no `data`"),
            (self.data is not None, "users", "the data has its own"),
            (no_filler, "filler", "no conversation is filler"),
            *((self.replies == "data", key, "the replies are the data's") for key in REPLY_TRAITS),
            *((self.returning, key, "every write saves what `notes` names") for key in ("summariser", "summary_loss")),
            *((not self.returning, key, "the conversations have no users") for key in USERS_KEYS),
            (scripted, "tools", "no model plays"),
            (agent != "mock" or not self.tools, "tool_use", "it shapes only the mock, under `tools: true`"),
            (self.reward_rate == 0, "reward_delay", "`reward_rate` is 0"),
        ]
        return super().idle_keys(agent) | self.idle_prices() | {key: reason for idle, key, reason in rules if idle}

    def idle_model_keys(self, model: "ModelSettings") -> dict[str, str]:
        reasons = dict.fromkeys(_OF_TOOLS, "on conversations a model gets only the scenario's `tools`")
        if self.tools:
            del reasons["rounds"]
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
        sentences = files(f"{__package__}.data") / ("returning.yaml" if self.returning else "wording.yaml")
        return hashlib.sha256(sentences.read_bytes()).hexdigest()[:16]

    @property
    def notice(self) -> str:
        return self._dataset.summary if self._dataset else ""

    @property
    def features(self) -> Features:
        return COMMON_FEATURES

    @property
    def host(self) -> Host:
        costs = self.costs(one_search=True)
        return Host(costs, steps_stay=False, searches=True, replies=self.returning, token_cost=self.token_cost)

    def play(self, agent: Any = None, turns: int | None = None) -> SimulatedConversations:
        library = self.library(turns, None if self.search == "words" else self.embedder)
        return SimulatedConversations(self.simulation(library, self.search), library, self.reward_delay)

    def model_play(self, agent: "Agent", turns: int | None = None) -> ModelPlay:
        from bearsword.tasks.conversation.model_play import ModelConversations

        return ModelConversations(self, agent, self.library(turns, None))

    def estimator(self, model: Keys) -> Estimator:
        from bearsword.tasks.conversation.fit import ConversationEstimator, ReplyEstimator

        summariser = "data" if self.returning else self.summariser
        return (ReplyEstimator if self.agent_replies else ConversationEstimator)(summariser)

    def run_length(self, turns: int) -> int:
        if self._dataset:
            return min(turns, sum(self._lengths))
        return turns if self.returning else min(turns, MOST_GENERATED_TURNS)

    @property
    def _lengths(self) -> list[int]:
        talks = self._dataset.conversations if self._dataset else ()
        return [len(talk.turns) for talk in talks] or [MOST_TURNS if self.returning else TURNS]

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
        """It is told which turns need memory, and so searches on those alone and appends on no question."""
        told = self.model_copy()
        told._told = True
        rules = [("rule", 0, reads, *write) for reads in range(1, len(DEPTHS)) for write in _WRITES]
        return Ceiling("told", told, [("fixed",), *rules])

    def turn_cells(self, info: Array) -> dict[str, Array]:
        asked, success, evidence, extra_notes, cost, tokens = info.T[: len(INFO)]
        of_questions = {"success": success, "evidence": evidence, "extra_notes": extra_notes}
        cells = {name: np.where(asked, values, np.nan) for name, values in of_questions.items()}
        cells = {"question": asked > 0, **cells, "memory_cost": cost.round(9), "memory_tokens": tokens.astype(int)}
        if not self.returning:
            return cells
        calls, user, filler, implicit, _, *repeats = info.T[len(INFO) :].astype(int)
        cells |= {"write_calls": calls, "user": user, "filler": filler > 0, "implicit": implicit > 0}
        return cells | self._repeats(repeats)

    def episode_counts(self, info: Array) -> dict[str, Array]:
        asked, success, _, _, cost, tokens, calls, *_ = info.T
        counts = {"questions": asked > 0, "answered": success, "memory_cost": cost, "memory_tokens": tokens.astype(int)}
        return counts | ({"write_calls": calls.astype(int)} if self.returning else {})

    def user_counts(self, info: Array) -> dict[str, Array]:
        asked, _, evidence, _, _, tokens, calls, user, *_ = info.T
        counts = {"questions": asked, "evidence_found": evidence, "memory_tokens": tokens, "write_calls": calls}
        return {"user": user, "turns": np.ones(len(info)), **counts}

    def run_cells(self, totals: Array) -> dict[str, float]:
        asked, success, evidence, _, cost, tokens, calls, _, _, implicit, implicit_evidence, *repeats = totals.tolist()
        means = {"success": success / (asked or np.nan), "evidence": evidence / (asked or np.nan)}
        cells = {"questions": int(asked), **means, "memory_cost": cost, "memory_tokens": int(tokens)}
        if not self.returning:
            return cells
        cells |= {"write_calls": int(calls), "implicit_evidence": implicit_evidence / (implicit or np.nan)}
        return cells | self._repeats(list(map(int, repeats)))

    def _repeats(self, counts: list[Any]) -> dict[str, Any]:
        return dict(zip(("repeated_evidence", "repeated_other"), counts, strict=True)) if self.agent_replies else {}

    @classmethod
    def describe(cls, keys: Keys) -> Description:
        source = f"Conversations from {Path(keys['data']).name}" if "data" in keys else "Generated conversations"
        half = f", the {keys['half']} half" if "half" in keys else ""
        search = {"both": "words and meaning"}.get(keys["search"], keys["search"])
        users = f" Each user has a store of {keys['notes']}." if keys.get("returning") else ""
        return Description(
            f"{source}{half}.{users} The prompt holds the last {keys['context']:,} messages, "
            f"and search is by {search}.",
            f"A right answer pays 1. {Prices.in_words(keys, 'a search')} "
            f"1,000 tokens of notes cost {keys['token_cost']:g}.",
            (Column("memory_cost", "Memory cost"), SUCCESS),
            calls_each_step=False,
            unit="user" if keys.get("returning") else "conversation",
            source=keys.get("data") or ("generated users" if keys.get("returning") else "generated conversations"),
        )

    @classmethod
    def telling(cls) -> "Telling":
        from bearsword.agents.llm.tapes.viewing.frames import Telling

        return Telling(lambda turn: f"a question, success {turn['success']:.2f}" if turn["question"] else "a message")


def _check_against(dataset: Dataset, given: ConversationSettings, path: Path) -> None:
    """Refuse keys that ask for what the data does not have."""
    talks = dataset.conversations
    if "returning" in given.model_fields_set and given.returning != dataset.has_users:
        state = "have users" if dataset.has_users else "have no `user`"
        raise UserError(f"The conversations of {path} {state}, which `returning`, or the scenario's `base`, denies.")
    if dataset.has_users and given.notes == "facts" and not any(talk.facts for talk in talks):
        raise UserError(f"{path} has no facts to save. Give `notes: messages`.")
    has_replies = any(message.is_reply for talk in talks for message in talk.messages)
    if dataset.has_users and given.replies == "data" and not has_replies:
        raise UserError(f"{path} has no message of the assistant. Give `replies: agent`.")
