"""A built-in learner from Python: its kernels behind `decide` and `learn`, and behind `select` and `update`."""

import math
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from bearsword.bandits.arms import checked_choice
from bearsword.bandits.candidates import Offer, as_records
from bearsword.bandits.features import Features, named_context, places_in, require
from bearsword.bandits.informed import Host, Outcome, Turn
from bearsword.bandits.kind import MAX_CONTEXT, Decide, Kind, Learn, LearnerSettings, OutcomeView, Pick, TurnView
from bearsword.bandits.pending import Pending, Select
from bearsword.bandits.registry import kind_named
from bearsword.support.chance import Purpose, new_stream
from bearsword.support.kernels import Array, bind, inline, read_only, type_of, typed

NO_CONTEXT = np.zeros(0, np.float32)
_NO_WORDS = np.zeros(0, np.uint16)
MAX_REWARD = 1e100  # Its square, summed over any run, is still finite.


class Bandit(Protocol):
    """A learner, as `make` returns it."""

    arms: int

    def select(self, context: Any = None) -> int:
        """The arm for this turn. `context` holds the turn's features."""

    def update(self, arm: int, reward: float) -> None:
        """Credit a reward to a turn on which `arm` was selected."""

    def end_episode(self) -> None:
        """Say that the episode is over."""

    @property
    def probability(self) -> float:
        """The probability with which the last arm was selected, or NaN where the learner has none."""


class Made(Bandit, Protocol):
    """A learner as `make` gives it, whose rewards may come late."""

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        """Credit the oldest select of this arm that has no reward yet or, with `context`, the one that was given it."""

    def give_up(self, arm: int, context: Any = None) -> None:
        """Say that no reward will come for the select that `update` would credit."""


def checked_reward(reward: Any) -> float:
    try:
        if math.fabs(reward) <= MAX_REWARD:
            return float(reward)
    except (TypeError, OverflowError):
        pass
    raise ValueError(f"A reward is a finite number within ±{MAX_REWARD}, not {reward!r}.")


def checked_context(context: Any) -> Array:
    numbers = NO_CONTEXT if context is None else np.ascontiguousarray(context, np.float32)
    if numbers.ndim != 1 or len(numbers) > MAX_CONTEXT:
        raise ValueError(f"A context is a flat list of at most {MAX_CONTEXT} numbers, not {numbers.shape}.")
    return numbers


# `bind` gives these names a kind's kernels.
decide: Decide
pick: Pick
observe: Pick
learn: Learn
finish: Callable[..., None]
is_sound: Callable[..., bool]


@inline
def _need_finite(context: Array) -> None:
    for value in context:
        if not math.isfinite(value):
            raise ValueError("A context holds only finite numbers.")


@inline
def _need(holds: bool) -> None:
    if not holds:
        raise ValueError("A stored conversation or decision is damaged.")


def _decide(state: Array, context: Array, words: Array, has_words: bool, safeguard: int, tokens: int) -> int:
    learner = state[0]
    _need_finite(context)
    _need(is_sound(learner, learner.decision))
    arm = decide(learner, TurnView(context, words, has_words, safeguard, tokens), learner.decision)
    learner.decision.arm = arm
    return arm


def _pick(state: Array, candidates: Array) -> None:
    _need(is_sound(state[0], state[0].decision))
    pick(state[0], state[0].decision, candidates)


def _observe(state: Array, candidates: Array) -> None:
    _need(is_sound(state[0], state[0].decision))
    if not state[0].frozen:
        observe(state[0], state[0].decision, candidates)


def _learn(
    state: Array,
    arm: int,
    reward: float,
    gross: float,
    cost: float,
    count: int,
    imputed: bool,
    off_policy: bool,
    contexts: Array,
    width: int,
) -> None:
    """Each array slows a call, so `recalled` is in the state, and one array holds both contexts."""
    learner, context, next_context = state[0], contexts[:width], contexts[width:]
    recalled = learner.recalled[:count]
    learner.decision.arm = arm
    _need_finite(context)
    _need(0 <= arm < learner.arms and is_sound(learner, learner.decision))
    for place in range(len(recalled)):
        _need(recalled[place].arm < learner.arms and is_sound(learner, recalled[place]))
    if not learner.frozen:
        learner.updates += 1
        outcome = OutcomeView(reward, gross, cost, recalled, imputed, off_policy, context, next_context)
        learn(learner, learner.decision, outcome)


def _finish(state: Array, reward: float) -> None:
    _need(is_sound(state[0], state[0].decision))
    finish(state[0], reward)


@cache
def _entries(name: str) -> tuple[Callable[..., int], Callable[..., None], Callable[..., None]]:
    kind = kind_named(name)
    kernels = {role: getattr(kind, role) for role in ("decide", "learn", "finish", "is_sound")}
    state, context = np.zeros(1, kind.state), read_only(NO_CONTEXT)
    return (
        typed(bind(_decide, name, **kernels), type_of(state, context, read_only(_NO_WORDS), False, 0, 0)),
        typed(bind(_learn, name, **kernels), type_of(state, 0, 0.0, 0.0, 0.0, 0, False, False, context, 0)),
        typed(bind(_finish, name, **kernels), type_of(state, 0.0)),
    )


@cache
def _picking_entries(name: str) -> tuple[Callable[..., None], Any]:
    """Apart from the rest, since only a host that searches has them compiled."""
    kind = kind_named(name)
    kernels = {role: getattr(kind, role) for role in ("pick", "observe", "is_sound")}
    types = type_of(np.zeros(1, kind.state), as_records([]))
    return typed(bind(_pick, name, **kernels), types), kind.observe and typed(bind(_observe, name, **kernels), types)


class _Entries:
    """What Python needs to call one learner's kernels. A compiled sweep does without it."""

    def __init__(self, name: str, state: Array) -> None:
        self.decide, self.learn, self.finish = _entries(name)
        self.costs, self.arm_at = state["costs"][0].tolist(), state.dtype["decision"].fields["arm"][1]
        # Bytes are copied through views of the state, which is quicker than making an array of each.
        self.decision, self.recalled = state["decision"].view(np.uint8).data, state["recalled"][0].view(np.uint8).data
        has_episodes = "episode" in (state.dtype.names or ())
        self.episode = state["episode"].view(np.uint8).data if has_episodes else self.decision[:0]
        self.no_decision, self.no_episode = bytes(len(self.decision)), bytes(len(self.episode))

    def hold(self, record: bytes) -> None:
        """A record that an earlier release stored lacks the last fields."""
        self.decision[:] = record.ljust(len(self.decision), b"\0")


class Learner:
    """A built-in learner. The fields of its state read as attributes, such as `values`, `mean` or `count`.

    A host calls one that `is_informed` as a `Policy`. Behind `select` and `update`, it keeps its own decision records.
    """

    def __init__(
        self,
        name: str,
        arms: int,
        seed: int,
        settings: LearnerSettings,
        part: int = 0,
        features: Features = (),
        host: Host | None = None,
    ) -> None:
        """A learner with no `host` chooses among something other than one turn's arms."""
        require(settings.needs(), features, name)
        self.features = features
        self.name, self.arms, self.settings = name, arms, settings
        self.state = np.zeros(1, self.kind.state)
        self.state["arms"], self.state["probability"] = arms, math.nan
        self.state["stream"] = new_stream(seed, Purpose.LEARNER, part)
        self.state["places"] = places_in(features)
        settings.apply(self.state)
        if self.kind.hyperparameters:
            self.state["hyper"] = tuple(self.kind.hyperparameters.values())
        self.is_informed = bool(self.kind.configure and host and self.kind.configure(self.state, features, host))
        self.observes = bool(self.is_informed and self.kind.observe and host and host.replies)
        self.offer = self.kind.offer if self.is_informed and (self.observes or not self.kind.observe) else Offer.TOP
        self._contextual, self.context_length = self.kind.contextual, -1
        self._pending = Pending()
        # The last select joins the pending ones only if its reward is not the next thing to come.
        self._latest: int | None = None
        self._context: bytes | None = None

    def decide(self, turn: Turn) -> tuple[int, bytes]:
        call, words = self._call, _NO_WORDS if turn.words is None else turn.words
        call.decision[:], call.episode[:] = call.no_decision, turn.episode or call.no_episode
        if self.kind.reads_text:
            self.settings.hear(self.state, turn.text or "")
        arm = call.decide(self.state, turn.features, words, words is turn.words, turn.safeguard, turn.tokens)
        turn.episode = call.episode.tobytes()
        return arm, call.decision.tobytes()

    def pick(self, record: bytes, candidates: Array, texts: Iterable[str] = (), text: str = "") -> bytes:
        self._call.hold(record)
        _picking_entries(self.name)[0](self.state, candidates)
        return self._call.decision.tobytes()

    def observe(self, record: bytes, candidates: Array) -> None:
        self._call.hold(record)
        _picking_entries(self.name)[1](self.state, candidates)

    def overruled(self, record: bytes, arm: int) -> bytes:
        at = self._call.arm_at
        return record[:at] + arm.to_bytes() + record[at + 1 :]

    def learn(self, record: bytes, outcome: Outcome) -> None:
        call = self._call
        call.hold(record)
        if count := len(outcome.recalled):
            size = len(call.decision)
            call.recalled[: count * size] = b"".join([(one or b"").ljust(size, b"\0") for one in outcome.recalled])
        arm, gross, cost = record[call.arm_at], outcome.gross, outcome.cost
        call.learn(self.state, arm, outcome.reward, gross, cost, count, outcome.imputed, False, NO_CONTEXT, 0)

    def finish(self, episode: bytes, reward: float) -> None:
        call = self._call
        call.decision[:], call.episode[:] = call.no_decision, episode or call.no_episode
        call.finish(self.state, reward)

    def select(self, context: Any = None) -> int:
        if self._latest is not None:
            self._queue_latest()
        numbers = self._checked(context) if self._contextual else NO_CONTEXT
        arm = self._latest = self._call.decide(self.state, numbers, _NO_WORDS, False, 0, 0)
        self._context = numbers.tobytes() if self._contextual else b""
        if self._pending:
            self._pending.follow_with(self._context)
        return arm

    def update(self, arm: int, reward: float, context: Any = None) -> None:
        arm, reward = checked_choice(arm, self.arms), checked_reward(reward)
        named = self._checked(context).tobytes() if context is not None and self._contextual else None
        call, select, following, off_policy = self._call, None, b"", self._context is None
        if not self._pending and (named is None or (self._latest is not None and self._context == named)):
            self._latest = None
        elif select := self.pending().take(arm, named):
            self._count_waiting(select.arm, -1)
            call.decision[:], self._context, off_policy = select.record, select.context, False
            following = select.following or b""
        elif named is not None:
            call.decision[:], self._context, off_policy = call.no_decision, named, True
        cost, contexts, width = call.costs[arm], NO_CONTEXT, 0
        if self._context:
            contexts, width = np.frombuffer(self._context + following, np.float32), len(self._context) // 4
        call.learn(self.state, arm, reward, reward + cost, cost, 0, False, off_policy, contexts, width)
        if select and select.ends_episode:
            self.end_episode_now()

    def give_up(self, arm: int, context: Any = None) -> None:
        named = self._checked(context).tobytes() if context is not None and self._contextual else None
        if select := self.pending().take(arm, named):
            self._count_waiting(select.arm, -1)
            if select.ends_episode:
                self.end_episode_now()

    def end_episode(self) -> None:
        if not self.pending().defer_end():
            self.end_episode_now()

    def end_episode_now(self) -> None:
        self._call.finish(self.state, 0.0)

    def pending(self) -> Pending:
        self._queue_latest()
        return self._pending

    def wait_for(self, select: Select) -> None:
        self._count_waiting(select.arm, 1)
        if given_up := self._pending.add(select):
            self._count_waiting(given_up.arm, -1)

    def _queue_latest(self) -> None:
        if self._latest is not None:
            self.wait_for(Select(self._latest, self._context or b"", self._call.decision.tobytes()))
            self._latest = None

    def _count_waiting(self, arm: int, change: int) -> None:
        self.state["waiting"][0, arm] += change
        self.state["waits"][0] += change

    @property
    def probability(self) -> float:
        return float(self.state["probability"][0])

    @cached_property
    def kind(self) -> Kind:
        return kind_named(self.name)

    @cached_property
    def _call(self) -> _Entries:
        return _Entries(self.name, self.state)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("kind", "_call")}

    def move_to(self, state: Array) -> None:
        self.state = state
        vars(self).pop("_call", None)

    def __getattr__(self, name: str) -> Any:
        if "state" not in vars(self) or name not in self.state.dtype.names:
            raise AttributeError(name)
        value = self.state[name][0]
        return value[: self.arms].copy() if value.ndim == 1 else value.copy()

    def _checked(self, context: Any) -> Array:
        numbers = checked_context(context)
        if self.kind.watches and len(numbers) != len(self.features):
            return named_context(numbers, self.features, self.name, needed=bool(self.settings.needs()))
        if len(numbers) != self.context_length:
            if self.context_length >= 0:
                raise ValueError(f"This context has {len(numbers)} numbers, and the first had {self.context_length}.")
            self.context_length = len(numbers)
        return numbers
