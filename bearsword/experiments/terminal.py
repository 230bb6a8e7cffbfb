"""A sweep's result as ranked tables for the terminal."""

import math
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bearsword.experiments.csv_text import Row
from bearsword.experiments.run import OK
from bearsword.experiments.tables import SweepResult

_FAILURES_SHOWN = 3


def plain(text: str) -> Text:
    """Users' text, with no markup or control character taking effect."""
    return Text("".join(char if char.isprintable() or char in "\n　" else "?" for char in text))


def print_result(result: SweepResult, console: Console) -> None:
    if result.stopped:
        _print_stop(result, console)
        return
    several_agents = len({row["agent"] for row in result.summary}) > 1
    for scenario, rows in groupby(result.summary, key=lambda row: row["scenario"]):
        console.print()
        console.print(plain(scenario), style="bold")
        console.print(_ranking(list(rows), several_agents))
        for note in (_references(result, scenario), _leader(result, scenario, several_agents)):
            if note:
                console.print(plain(note))
    one_of_each = {run.names: run for run in reversed(result.failures)}
    for run in list(one_of_each.values())[:_FAILURES_SHOWN]:
        console.print(plain(f"\n{' / '.join(run.names)} failed on seed {run.seed}:\n{run.error}"), soft_wrap=True)
    if result.failures:
        console.print(plain(f"{len(result.failures)} runs failed. See {result.folder / 'errors.log'}"), soft_wrap=True)
    if spent := spending(result.runs):
        console.print(plain(f"\n{spent}"), soft_wrap=True)
    console.print(plain(f"\nThe CSV files are in {result.folder}, starting with runs.csv."), soft_wrap=True)


def spending(runs: list[Row]) -> str:
    """What the model runs among these rows used, if there are any."""
    counted = [row for row in runs if "calls" in row]
    if not counted:
        return ""
    calls, tokens = (sum(row[name] for row in counted) for name in ("calls", "tokens"))
    costs = [row["cost"] for row in counted]
    cost = "no known price" if None in costs else f"${sum(costs):,.4f}"
    return f"{calls:,} model calls, {tokens:,} tokens, {cost}."


def _print_stop(result: SweepResult, console: Console) -> None:
    if result.partial:
        console.print(f"\nThe first {result.partial.runs[0]['turns']:,} turns, which every model run has played:")
        print_result(result.partial, console)
    done = sum(row["status"] == OK for row in result.runs)
    lines = [f"{done:,} of {len(result.runs):,} runs in {result.folder} are finished. {spending(result.runs)}"]
    lines += [f"{len(result.failures)} failed. See {result.folder / 'errors.log'}"] * bool(result.failures)
    console.print(plain("\n".join(["", *lines, result.stopped])), soft_wrap=True)


def _ranking(rows: list[Row], several_agents: bool) -> Table:
    scored = any(_is_number(row.get("score")) for row in rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.add_column("#", justify="right")
    table.add_column("bandit", overflow="fold")
    for title in ["reward ± 95%", *["score ± 95%"] * scored, "goals", "ops/turn"]:
        table.add_column(title, justify="right", no_wrap=True)
    for row in rows:
        name = _name(row["agent"], row["bandit"], several_agents) + (f" ({row['failed']} failed)" * bool(row["failed"]))
        if not row["runs"]:
            table.add_row("", plain(name))
            continue
        cells = [_with_error(row, "mean_reward", 3), *[_with_error(row, "score", 2)] * scored]
        operations = (row["reads"] + row["writes"]) / row["turns"]
        table.add_row(str(row["rank"]), plain(name), *cells, f"{row['goals']:.1f}", f"{operations:.2f}")
    return table


def _with_error(row: Row, column: str, digits: int) -> str:
    if not _is_number(row.get(column)):
        return ""
    half = row[f"{column}_high"] - row[column]
    return f"{row[column]:z.{digits}f}" + (f" ± {half:.{digits}f}" if _is_number(half) else "")


def _references(result: SweepResult, scenario: str) -> str:
    rows = [row for row in result.references if row["scenario"] == scenario]
    if not rows:
        return ""
    reward, best = {row["reference"]: row["reward"] for row in rows}, next(row for row in rows if row["best"])
    figures = f"uniform {reward['uniform']:.3f}, no memory {reward['no-memory']:.3f}, best known {best['reward']:.3f}"
    if not best["learnable"]:
        return f"There is nothing to learn here: best known is not clearly above uniform ({figures})."
    return f"References: {figures}, perfect memory {reward['perfect-memory']:.3f}."


def _leader(result: SweepResult, scenario: str, several_agents: bool) -> str:
    pairs = [pair for pair in result.pairs if pair["scenario"] == scenario]
    own = [pair for pair in pairs if (pair["agent"], pair["bandit"]) == (pairs[0]["agent"], pairs[0]["bandit"])]
    if not own:
        return ""
    leader = _name(own[0]["agent"], own[0]["bandit"], several_agents)
    level = [_name(pair["other_agent"], pair["other_bandit"], several_agents) for pair in own if not pair["clear"]]
    return f"No clear difference between {leader} and {'; '.join(level)}." if level else f"{leader} is clearly first."


def _name(agent: str, bandit: str, several_agents: bool) -> str:
    return f"{bandit} [{agent}]" if several_agents else bandit


def _is_number(value: Any) -> bool:
    return value is not None and not math.isnan(value)
