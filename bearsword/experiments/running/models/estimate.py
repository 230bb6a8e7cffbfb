"""What a sweep would spend, from a pilot's tapes or from a rehearsal with the mock."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import NamedTuple

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import Reply
from bearsword.agents.llm.providers.prices import price
from bearsword.agents.llm.settings import MOCK, ModelSettings
from bearsword.agents.llm.tape_format import read_events
from bearsword.agents.llm.tapes.tape import reply_in
from bearsword.experiments.config.plan import Group, Names, SweepPlan
from bearsword.experiments.results.rows import saved_rows
from bearsword.experiments.running.jobs import RunJob
from bearsword.experiments.running.models.run import ModelRun, follows
from bearsword.experiments.running.models.tape_index import TapeIndex
from bearsword.support.errors import UserError

REHEARSED_TURNS = 100
REHEARSAL = "mock run"


class Usage(NamedTuple):
    calls: float
    tokens: float
    cost: float | None

    def times(self, factor: float) -> "Usage":
        return Usage(self.calls * factor, self.tokens * factor, None if self.cost is None else self.cost * factor)


@dataclass(frozen=True)
class UsageEstimate:
    names: Names
    turns: int
    """Still to play, over all seeds."""
    usage: Usage
    basis: str


class TapedRun(NamedTuple):
    """A tape's finished turns."""

    labels: tuple[str, ...]
    model: str
    seed: int
    rewards: list[float]
    counts: Counts


class UsageEstimator:
    """It makes no model call and writes nothing."""

    def __init__(self, folder: Path, pilot: Path | None = None) -> None:
        self.tapes = TapeIndex(folder)
        self._own = _samples(self.tapes)
        pilots = self._own if pilot is None else _samples(TapeIndex(pilot))
        if pilot is not None and not pilots and not saved_rows(pilot):
            raise UserError(f"{pilot} has no finished runs, and no tapes with a finished turn.")
        self._by_model: dict[str, list[TapedRun]] = defaultdict(list)
        for sample in pilots.values():
            self._by_model[sample.model].append(sample)
        self._rehearsed: dict[tuple[Names, int], Usage] = {}

    def played(self, group: Group, seed: int) -> int:
        """The turns of this run that are on tape, and so cost nothing."""
        sample = self._own.get(self.tapes.path(group, seed))
        return len(sample.rewards) if sample else 0

    def drop_stale_tapes(self, plan: SweepPlan) -> list[Path]:
        """Stop counting as played the tapes that no longer replay, as after a change in a warm start. Return them."""
        runs = [(group, seed) for group in plan.groups if group.agent.model for seed in plan.seeds]
        taped = [(self.tapes.path(*run), *run) for run in runs if self.played(*run)]
        stale = [path for path, group, seed in taped if not follows(path, group, seed)]
        self._own = {path: sample for path, sample in self._own.items() if path not in stale}
        return stale

    def samples(self, group: Group) -> list[TapedRun]:
        """The pilot's runs of the same model under the same names."""
        return [sample for sample in self._by_model[_model(group).model] if sample.labels == group.names]

    def per_turn(self, group: Group) -> tuple[Usage, str]:
        """What a turn uses, and how that is known."""
        if samples := self.samples(group):
            return _per_turn(samples, _model(group)), f"{sum(len(one.rewards) for one in samples):,} taped turns"
        key = group.names, min(group.turns, REHEARSED_TURNS)
        if key not in self._rehearsed:
            self._rehearsed[key] = _rehearsal(replace(group, turns=key[1]))
        rehearsed = self._rehearsed[key]
        if others := self._by_model[_model(group).model]:
            # The rehearsal's number of calls, each as large as this model's calls were elsewhere.
            seen = _per_turn(others, _model(group))
            return seen.times(rehearsed.calls / (seen.calls or 1)), f"{REHEARSAL}, other tapes"
        return rehearsed, REHEARSAL

    def estimates(self, plan: SweepPlan) -> list[UsageEstimate]:
        """One for each group of model runs."""
        return [self._estimate(group, plan.seeds) for group in plan.groups if group.agent.model]

    def _estimate(self, group: Group, seeds: Iterable[int]) -> UsageEstimate:
        turns = sum(max(group.turns - self.played(group, seed), 0) for seed in seeds)
        per_turn, basis = self.per_turn(group)
        return UsageEstimate(group.names, turns, per_turn.times(turns), basis)


def with_the_mock(group: Group) -> Group:
    mock = _model(group).model_copy(update={"model": MOCK, "policy": None, "embedder": "hashed"})
    return replace(group, agent=replace(group.agent, policy=None, model=mock))


def total(usages: Iterable[Usage]) -> Usage:
    calls, tokens, costs = zip(Usage(0, 0, 0.0), *usages, strict=True)
    return Usage(sum(calls), sum(tokens), None if None in costs else sum(costs))


def usage_of(model: ModelSettings, calls: int, prompt_tokens: int, completion_tokens: int) -> Usage:
    """Priced call by call, since a long prompt may cost more for each token."""
    if model.is_scripted or not calls:
        return Usage(calls, prompt_tokens + completion_tokens, 0.0)
    each = price(model, ceil(prompt_tokens / calls), ceil(completion_tokens / calls))
    return Usage(calls, prompt_tokens + completion_tokens, None if each is None else each * calls)


def _samples(tapes: TapeIndex) -> dict[Path, TapedRun]:
    samples = {}
    for path, header in tapes.headers.items():
        rewards, counts, this_turn = [], Counts(), list[Reply]()
        for event in read_events(path) if "labels" in header else ():
            this_turn += filter(None, [reply_in(event)])
            if event["type"] == "turn":
                rewards.append(event["reward"])
                while this_turn:
                    counts.add_call(this_turn.pop())
        if rewards:
            labels = tuple(header["labels"].values())
            samples[path] = TapedRun(labels, header["agent"]["model"], header["seed"], rewards, counts)
    return samples


def _per_turn(samples: list[TapedRun], model: ModelSettings) -> Usage:
    """A tape's own cost allows for cached tokens. It gives way to a `price`, which may be newer."""
    usages = [
        usage_of(model, counts.calls, counts.prompt_tokens, counts.completion_tokens)
        if model.price or counts.cost is None
        else Usage(counts.calls, counts.tokens, counts.cost)
        for counts in (sample.counts for sample in samples)
    ]
    return total(usages).times(1 / sum(len(sample.rewards) for sample in samples))


def _rehearsal(group: Group) -> Usage:
    counts, turns = Counts(), 0
    # A user's learner may fail. The run itself reports that, and pays only for the turns before it.
    with suppress(Exception, SystemExit), closing(ModelRun(RunJob(with_the_mock(group), (0,)))) as run:
        counts = run.agent.counts
        while not run.finished:
            run.advance()
            turns += 1
    return usage_of(_model(group), counts.calls, counts.prompt_tokens, counts.completion_tokens).times(
        1 / max(turns, 1)
    )


def _model(group: Group) -> ModelSettings:
    assert group.agent.model is not None
    return group.agent.model
