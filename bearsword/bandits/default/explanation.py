"""What a `default` learner has learned, in words."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from typing import Any

import numpy as np

from bearsword.bandits.arms import Write
from bearsword.bandits.default import credit, gate, hashing
from bearsword.bandits.default.picker import explanation as picker
from bearsword.bandits.default.plans import FREQUENT, LISTS, MemoryPlan, WriteMode
from bearsword.bandits.default.reward_model import CONTRACTION, GAP, LOGIT, MEAN
from bearsword.bandits.informed import Vocabulary
from bearsword.bandits.learner import Learner
from bearsword.bandits.schedules import Schedule, Trigger
from bearsword.support.kernels import Array, Record

_NAMED = 6
_LEAST_EFFECT, _LEAST_CONTRACTION = 0.4, 0.05  # In logits, and as a posterior contraction.
_LEAST_APPENDS, _LEAST_WORTH = 8, 1.5
_MOST_SHARE = 0.98  # A feature that every turn has tells none apart.
_WRITE_MODES = {
    WriteMode.NOTHING: "It writes nothing.",
    WriteMode.MESSAGES: "It appends every message.",
    WriteMode.SUMMARIES: "It writes a summary just before the context forgets something unsaved.",
    WriteMode.FREQUENT_SUMMARIES: f"It writes a summary every {FREQUENT} turns.",
}
_LENGTHS = dict(
    enumerate(f"a text of {count} words" for count in ("1 or 2", "3 to 9", "10 to 17", "18 to 26", "over 26"))
)
_OF_THE_TEXT = ("text_length", "question_mark")
_LEVELS = (4, *range(4), *range(5, 41), *range(-1, -13, -1))  # The usual first. A flag that is set has level 4.
_FIXED_NAMES = {
    hashing.NO_NOTES: "an empty store",
    hashing.FIRST_TURN: "a conversation's first turn",
    hashing.CONTEXT_NOT_FULL: "a context that is not yet full",
}


class _Fields:
    """A record's fields as attributes, as kernels have them. `np.recarray` takes longer than a short run."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def __getattr__(self, name: str) -> Any:
        value = self._record[name]
        return _Fields(value) if value.dtype.names else value


def in_words(learner: Learner, vocabulary: Vocabulary) -> list[str]:
    """Sentences. A learner keeps only hashes, so it can name just the words and features of the `vocabulary`.

    They claim no gain: a plan's value is mostly its optimistic prior, and only a run without memory can measure one.
    """
    state = _Fields(learner.state[0])
    return picker.in_words(state) + ([] if state.saves else _of_plans(state, vocabulary))


def _of_plans(state: Record, vocabulary: Vocabulary) -> list[str]:
    plans = LISTS[int(state.steps_stay)]
    if not state.steps_stay and not state.plan_values.any():
        length = f"{state.hyper.safe_rewards:.0f} rewards"
        return [f"It is still in its safe start, in which it saves every message. That ends after {length}."]
    if not state.plan_values.any():
        return ["It has tried nothing yet."]
    plan, names = plans[int(state.plan_values[: len(plans)].argmax())], _Names(vocabulary)
    if not (plan.schedule.read_level or plan.schedule.write_level) or (plan.gated and _hardly_reads(state, plan)):
        return ["It uses no memory, as it estimates that none repays its price."]
    reading = _gate(state, plan, names) if plan.gated else [_scheduled_reads(plan.schedule)]
    writing = _picking(state, names) if plan.write_mode == WriteMode.PICKED else [_writes(plan)]
    return [*reading, *writing]


def _hardly_reads(state: Record, plan: MemoryPlan) -> bool:
    mode = plan.write_mode
    hardly_writes = mode == WriteMode.NOTHING or (mode == WriteMode.PICKED and credit.picking(state)[0] < 0.05)
    return bool(hardly_writes and state.expected_gains[mode, gate.READS] < 0.01)


def _every(period: float) -> str:
    return "on every turn" if period == 1 else f"every {period:.0f} turns"


def _scheduled_reads(schedule: Schedule) -> str:
    if not (schedule.read_level and schedule.reads):
        return "It never reads."
    when = (
        "when its last read has left the context"
        if schedule.read_trigger == Trigger.WATCH
        else _every(schedule.read_level)
    )
    return f"It makes {schedule.reads} read{'s' * (schedule.reads > 1)} {when}."


def _writes(plan: MemoryPlan) -> str:
    schedule = plan.schedule
    if plan.write_mode or not schedule.write_level:
        return _WRITE_MODES[WriteMode(plan.write_mode)]
    if schedule.write_trigger == Trigger.WATCH:
        return "It writes a summary just before its last read leaves the context."
    return f"It {'appends' if schedule.write == Write.APPEND else 'writes a summary'} {_every(schedule.write_level)}."


def _gate(state: Record, plan: MemoryPlan, names: "_Names") -> Iterator[str]:
    share = state.expected_gains[plan.write_mode, gate.READS]
    yield f"It reads where a read should repay its price, which is on about {share:.0%} of turns."
    beliefs = state.weights
    known = np.flatnonzero(beliefs[:, LOGIT, CONTRACTION] > _LEAST_CONTRACTION)
    logit, gap = (beliefs[known, head, MEAN].astype(float) for head in (LOGIT, GAP))
    # A feature is added to a turn that has each other one as often as the appended messages had.
    shares = state.feature_credit[known, credit.APPENDS] / max(state.feature_credit[hashing.BIAS, credit.APPENDS], 1.0)
    rest = shares @ logit - shares * logit, state.hyper.prior_gap + shares @ gap - shares * gap
    effects = (_log_gain(rest[0] + logit, rest[1] + gap) - _log_gain(*rest)) * (shares < _MOST_SHARE)
    for sign, verb in ((1, "likelier"), (-1, "less likely")):
        if found := names.first(known, sign * effects, _LEAST_EFFECT):
            yield f"A read is {verb} with {found}."


def _log_gain(logit: Array, gap: Array) -> Array:
    """The logarithm of what a read gains."""
    with_memory, without = ((1 + np.tanh(one / 2)) / 2 for one in (logit, logit - gap))
    return np.log(np.maximum(with_memory - without, 1e-6))  # type: ignore[no-any-return]


def _picking(state: Record, names: "_Names") -> Iterator[str]:
    share = credit.picking(state)[0]
    yield f"It appends the messages that later reads should need, which is about {share:.0%} of them."
    sums = state.feature_credit
    known = np.flatnonzero(sums[:, credit.APPENDS] >= _LEAST_APPENDS)
    worth = sums[known, credit.CREDIT] / sums[known, credit.APPENDS] / max(credit.mean_credit(state), 1e-12)
    # A feature counts for more if it is common as well as telling.
    if found := names.first(known, (worth > _LEAST_WORTH) * (worth - 1) * np.sqrt(sums[known, credit.APPENDS]), 0.0):
        yield f"An append is likelier with {found}."


class _Names:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._features, self._vocabulary = _feature_names(vocabulary.features), vocabulary

    def first(self, some: Array, effects: Array, least: float) -> str:
        """The names of those hashed features that have the largest effects."""
        strong = np.flatnonzero(effects > least)
        names = filter(None, map(self._of, some[strong[np.argsort(-effects[strong])]].tolist()))
        first = list(islice(names, _NAMED))
        words = [name for name in first if name.startswith("“")]
        others = [name for name in first if name not in words]
        return "; ".join([*others, *[f"the word{'s' * (len(words) > 1)} {', '.join(words)}"] * bool(words)])

    def _of(self, index: int) -> str | None:
        if index >= hashing.FIRST_WORD:
            word = self._vocabulary.words.get(index - hashing.FIRST_WORD)
            return word and f"“{word}”"
        if index >= hashing.FIRST_OPENING:
            word = next(
                (word for code, word in self._vocabulary.openings.items() if hashing.opening_index(code) == index), None
            )
            return word and f"the opening “{word}”"
        return self._features.get(index)


@lru_cache(16)
def _feature_names(features: tuple[tuple[str, str], ...]) -> dict[int, str]:
    """Where two share a hash, a feature of the text stands for it, or else the one with the more usual value."""
    names = dict(_FIXED_NAMES)
    for some in ([one for one in features if one[0] in _OF_THE_TEXT], features):
        for level, (name, shown) in product(_LEVELS, some):
            if (salt := hashing.salt_of(name)) and not hashing.is_bucket(name) and (words := _at_level(shown, level)):
                names.setdefault(hashing.feature_index(salt, level), words)
    return names


def _at_level(name: str, level: int) -> str | None:
    value = np.sign(level) * (2 ** (abs(level) / 4) - 1)
    if name == "question_mark":
        return {0: "no question mark at the end", 4: "a question mark at the end"}.get(level)
    if name == "text_length":
        return _LENGTHS.get(level)
    return f"{name} near {value:.2g}"
