"""`--dry-run`: what a sweep would spend, and how small a difference it could detect."""

import math
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from rich.console import Console
from rich.table import Table

from bearsword.experiments.config.plan import SweepPlan
from bearsword.experiments.config.reader import load_plan
from bearsword.experiments.results.rows import reward_span
from bearsword.experiments.results.store import outdated_in
from bearsword.experiments.results.terminal import bare_table, plain, tell
from bearsword.experiments.running.models.admission import Purse, require_own_files
from bearsword.experiments.running.models.estimate import REHEARSAL, Usage, UsageEstimator, total
from bearsword.experiments.running.models.noise import noise_of
from bearsword.experiments.scoring.statistics import MAX_SEEDS, POWER, detectable_difference, seeds_needed
from bearsword.experiments.sweep import default_folder, require_adoptable
from bearsword.support.errors import UserError
from bearsword.support.phrases import counted


def print_dry_run(
    config: Path | None, out: Path | None, pilot: Path | None, difference: float | None, console: Console
) -> None:
    """`difference` is one in mean reward a turn, for which the seeds that it needs are shown."""
    if difference is not None and not 0 < difference < math.inf:
        raise UserError(f"--difference is a number above 0, in reward a turn, not {difference}.")
    plan, folder = load_plan(config), out or default_folder(config)
    estimator = UsageEstimator(folder, pilot)
    console.print(f"{len(plan.groups) * len(plan.seeds):,} runs of {plan.turns:,} turns.")
    for notice in plan.notices():
        tell(console, notice)
    stale = estimator.drop_stale_tapes(plan)
    _print_spending(plan, estimator, console)
    if verdict := _verdict(plan, folder, estimator, stale):
        tell(console, verdict)
    _print_power(plan, estimator, pilot or folder, difference, console)


def _print_spending(plan: SweepPlan, estimator: UsageEstimator, console: Console) -> None:
    estimates = estimator.estimates(plan)
    if not estimates:
        console.print("No model plays, so there is nothing to pay.")
        return
    table = _table("runs", "turns left", "calls", "tokens", "cost")
    for one in estimates:
        table.add_row(plain(" / ".join(one.names)), f"{one.turns:,}", *_cells(one.usage), one.basis)
    whole = total(one.usage for one in estimates)
    table.add_row("total", f"{sum(one.turns for one in estimates):,}", *_cells(whole), style="bold")
    console.print(table)
    if any(one.basis == REHEARSAL for one in estimates):
        console.print(
            "The mock uses no reasoning tokens and makes no malformed calls. Expect a real model to use more."
        )


def _verdict(plan: SweepPlan, folder: Path, estimator: UsageEstimator, stale: list[Path]) -> str:
    """Why the sweep would not finish, if there is a reason."""
    try:
        require_own_files(plan, folder)
        require_adoptable(plan, folder, outdated_in(folder, plan))
        warnings = [Purse(plan, estimator).check()] if plan.has_model else []
    except UserError as refusal:
        return f"Without --dry-run, this sweep would be refused.\n{refusal}"
    if stale:
        warnings.append(
            f"{counted(len(stale), 'run')} would fail, because the settings, files or code have changed since the tape "
            f"was made. To start such a run afresh, move its tape away. The first is {stale[0]}."
        )
    return "\n".join(filter(None, warnings))


def _print_power(
    plan: SweepPlan, estimator: UsageEstimator, pilot: Path, difference: float | None, console: Console
) -> None:
    if len(plan.seeds) == 1 and not difference:  # Known without a rehearsal, which is most of a dry run's time.
        tell(console, "One seed cannot detect a difference. --difference 0.05 says how many seeds one of 0.05 needs.")
        return
    table = _table("scenario", "detects", *([f"seeds for {difference:g}"] if difference else []))
    measured, notes = [], []
    for scenario, listed in groupby(plan.groups, key=lambda group: group.scenario):
        if len(groups := list(listed)) < 2:
            continue
        if (noise := noise_of(plan, groups, estimator, pilot)) is None:
            notes.append(f"On {scenario.name!r}, no two entries were seen to differ. Run a pilot, and give --pilot.")
            continue
        deviations = noise.typical, noise.highest
        test = len(groups), reward_span(groups[0]) / plan.turns
        cells = [_span(_size(detectable_difference(one, len(plan.seeds), *test)) for one in deviations)]
        if difference:
            cells.append(_span(_count(seeds_needed(difference, one, *test)) for one in deviations))
        table.add_row(plain(scenario.name), *cells, f"{noise.basis}, {noise.seeds:,} seeds of {noise.turns:,.0f} turns")
        measured.append(noise)
    if measured:
        seeds = counted(len(plan.seeds), "seed")
        console.print(
            f"\nThe smallest difference in reward a turn that {seeds} would call clear {POWER:.0%} of the time:"
        )
        console.print(table)
        notes.append("A range runs from a typical pair of entries to the noisiest pair.")
        if any(noise.turns < plan.turns for noise in measured):
            notes.append("This was measured on runs shorter than the sweep's. Longer ones usually vary somewhat less.")
        if any(noise.basis == "mock" for noise in measured):
            notes.append("A real model may vary more or less than the mock. --pilot measures yours.")
        if not difference:
            notes.append("--difference 0.05 says how many seeds a difference of 0.05 needs.")
    for note in notes or ["No scenario has two entries, so there is no difference to detect."]:
        tell(console, note)


def _table(first: str, *numbers: str) -> Table:
    table = bare_table()
    table.add_column(first, overflow="fold")
    for title in numbers:
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("from")
    return table


def _span(ends: Iterable[str]) -> str:
    return " to ".join(dict.fromkeys(ends))


def _size(difference: float) -> str:
    return "nothing" if math.isinf(difference) else f"{difference:#.3g}"


def _count(seeds: int | None) -> str:
    return f"over {MAX_SEEDS:,}" if seeds is None else f"{seeds:,}"


def _cells(usage: Usage) -> list[str]:
    return [f"{usage.calls:,.0f}", f"{usage.tokens:,.0f}", "unknown" if usage.cost is None else f"${usage.cost:,.2f}"]
