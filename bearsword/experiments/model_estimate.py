"""`--dry-run`: what a sweep would spend, from a pilot's tapes or from a rehearsal with the mock."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from bearsword.agents.llm.counts import Counts
from bearsword.agents.llm.messages import Reply
from bearsword.agents.llm.provider import Provider
from bearsword.agents.llm.settings import MOCK
from bearsword.agents.llm.tape import reply_in
from bearsword.agents.llm.tape_format import read_events, read_header, tapes_of
from bearsword.errors import UserError
from bearsword.experiments.config import load_plan
from bearsword.experiments.model_run import ModelRun, run_name
from bearsword.experiments.model_sweep import budget_of
from bearsword.experiments.plan import Group, Names, Plan
from bearsword.experiments.run import Job
from bearsword.experiments.sweep import default_folder
from bearsword.experiments.terminal import plain

REHEARSED_TURNS = 100


class Usage(NamedTuple):
    calls: float
    tokens: float
    cost: float | None


@dataclass(frozen=True)
class Estimate:
    names: Names
    turns: int
    """Still to play, over all seeds."""
    usage: Usage
    basis: str


class _Sample(NamedTuple):
    """A tape's finished turns."""

    name: str
    labels: tuple[str, ...]
    model: str
    turns: int
    counts: Counts


def estimate(plan: Plan, folder: Path, pilot: Path | None = None) -> list[Estimate]:
    """One for each group of model runs. This makes no model call and writes nothing."""
    own = _samples(folder)
    pilots = own if pilot is None else _samples(pilot)
    if pilot is not None and not pilots:
        raise UserError(f"{pilot} has no tapes with a finished turn.")
    played = {sample.name: sample.turns for sample in own}
    by_group: dict[tuple[str, ...], list[_Sample]] = defaultdict(list)
    for sample in pilots:
        by_group[sample.model, *sample.labels].append(sample)
    estimates = []
    for group in plan.groups:
        if model := group.agent.model:
            turns = sum(plan.turns - played.get(run_name(group, seed), 0) for seed in plan.seeds)
            if samples := by_group[model.model, *group.names]:
                per_turn, basis = _per_turn(samples), f"{sum(one.turns for one in samples):,} taped turns"
            elif others := [sample for sample in pilots if sample.model == model.model]:
                per_turn, basis = _scaled_rehearsal(group, others), "rehearsal, other tapes"
            else:
                per_turn, basis = _rehearsal(group), "rehearsal"
            cost = None if per_turn.cost is None else per_turn.cost * turns
            usage = Usage(per_turn.calls * turns, per_turn.tokens * turns, cost)
            estimates.append(Estimate(group.names, turns, usage, basis))
    return estimates


def print_estimate(config: Path | None, out: Path | None, pilot: Path | None, console: Console) -> None:
    plan = load_plan(config)
    folder = out or default_folder(config)
    estimates = estimate(plan, folder, pilot)
    console.print(f"{len(plan.groups) * len(plan.seeds):,} runs of {plan.turns:,} turns.")
    if not estimates:
        console.print("No model plays, so there is nothing to pay.")
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.add_column("runs", overflow="fold")
    for title in ("turns left", "calls", "tokens", "cost"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("from")
    for one in estimates:
        table.add_row(plain(" / ".join(one.names)), f"{one.turns:,}", *_cells(one.usage), one.basis)
    total = _total(one.usage for one in estimates)
    table.add_row("total", f"{sum(one.turns for one in estimates):,}", *_cells(total), style="bold")
    console.print(table)
    if any(one.basis == "rehearsal" for one in estimates):
        console.print("A rehearsal is played by the mock, which never thinks or errs. Expect a real model to use more.")
    if total.cost is None:
        console.print("A model has no known price, so the limit on cost cannot bind it. Give it a `price`.")
    if limited := {group.names for group in plan.groups if plan.is_limited(group)}:
        needed = _total(one.usage for one in estimates if one.names in limited)._asdict()
        budget = budget_of(plan, folder)
        for key, limit in budget.limits.model_dump(exclude_none=True).items():
            if budget.spent[key] + (needed[key] or 0) > limit:
                console.print(f"The limit on {key}, {limit:,}, would stop this sweep early. `limits` raises it.")


def _samples(folder: Path) -> list[_Sample]:
    samples = []
    for path in tapes_of(folder):
        facts, turns, counts, this_turn = read_header(path), 0, Counts(), list[Reply]()
        for event in read_events(path):
            this_turn += filter(None, [reply_in(event)])
            if event["type"] == "turn":
                turns += 1
                while this_turn:
                    counts.add_call(this_turn.pop())
        if turns:
            samples.append(_Sample(path.stem, tuple(facts["labels"].values()), facts["agent"]["model"], turns, counts))
    return samples


def _per_turn(samples: list[_Sample]) -> Usage:
    turns = sum(sample.turns for sample in samples)
    total = _total(Usage(one.counts.calls, one.counts.tokens, one.counts.cost) for one in samples)
    return Usage(total.calls / turns, total.tokens / turns, None if total.cost is None else total.cost / turns)


def _rehearsal(group: Group) -> Usage:
    model, turns = group.agent.model, min(group.turns, REHEARSED_TURNS)
    assert model is not None
    stand_in = replace(group.agent, model=model.model_copy(update={"model": MOCK, "embedder": "hashed"}))
    run = ModelRun(Job(replace(group, agent=stand_in, turns=turns), (0,), False, False), 0, None)
    run.play()
    counts = run.agent.counts
    cost = 0.0 if model.is_mock else Provider(model).price(counts.prompt_tokens, counts.completion_tokens)
    return Usage(counts.calls / turns, counts.tokens / turns, None if cost is None else cost / turns)


def _scaled_rehearsal(group: Group, others: list[_Sample]) -> Usage:
    """The rehearsal's number of calls, each as large as this model's calls were elsewhere."""
    calls, seen = _rehearsal(group).calls, _per_turn(others)
    scale = calls / (seen.calls or 1)
    return Usage(calls, seen.tokens * scale, None if seen.cost is None else seen.cost * scale)


def _total(usages: Iterable[Usage]) -> Usage:
    calls, tokens, costs = zip(*usages, strict=True)
    return Usage(sum(calls), sum(tokens), None if None in costs else sum(costs))


def _cells(usage: Usage) -> list[str]:
    return [f"{usage.calls:,.0f}", f"{usage.tokens:,.0f}", "unknown" if usage.cost is None else f"${usage.cost:,.2f}"]
