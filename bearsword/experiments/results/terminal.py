"""A sweep's result as ranked tables for the terminal."""

import math
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bearsword.experiments.results.csv_text import Row
from bearsword.experiments.results.run_result import OK
from bearsword.experiments.results.tables import SweepResult
from bearsword.experiments.scoring.schedule_space import FAMILIES
from bearsword.experiments.scoring.verdicts import Key, bluntness, clear_first, conclusion, key_of, label
from bearsword.support.phrases import printable
from bearsword.tasks.protocol import Column

_FAILURES_SHOWN = 3


def plain(text: str) -> Text:
    """Users' text, with no markup or control character taking effect."""
    return Text(printable(text, "?"))


def tell(console: Console, text: str) -> None:
    """Print plain text, with its paths and commands unbroken."""
    console.print(plain(text), soft_wrap=True)


def bare_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)


def print_result(result: SweepResult, console: Console) -> None:
    if result.stopped:
        _print_stop(result, console)
        return
    several_agents = len({row["agent"] for row in result.summary}) > 1
    for scenario, rows in groupby(result.summary, key=lambda row: row["scenario"]):
        console.print()
        console.print(plain(scenario), style="bold")
        pairs = [pair for pair in result.pairs if pair["scenario"] == scenario]
        console.print(_ranking(list(rows), several_agents, result.shown[scenario], clear_first(pairs)))
        for note in (_references(result, scenario), conclusion(pairs, lambda key: label(key, several_agents))):
            if note:
                console.print(plain(note))
    one_of_each = {run.names: run for run in reversed(result.failures)}
    for run in list(one_of_each.values())[:_FAILURES_SHOWN]:
        tell(console, f"\n{' / '.join(run.names)} failed on seed {run.seed}:\n{run.error}")
    if result.failures:
        tell(console, f"{len(result.failures)} runs failed. See {result.folder / 'errors.log'}")
    if spent := spending(result.runs):
        tell(console, f"\n{spent}")
    tell(console, f"\nThe CSV files are in {result.folder}, starting with runs.csv.")


def spending(runs: list[Row]) -> str:
    """What the model runs among these rows used, if there are any."""
    counted = [row for row in runs if "calls" in row and not row.get("policy")]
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
    tell(console, "\n".join(["", *lines, result.stopped]))


def _ranking(rows: list[Row], several_agents: bool, shown: Column | None, lead: Key | None) -> Table:
    scored = any(_is_number(row.get("score")) for row in rows)
    table = bare_table()
    table.add_column("#", justify="right")
    table.add_column("bandit", overflow="fold")
    for title in ["reward ± 95%", *["score ± 95%"] * scored, *([shown.name] if shown else []), "ops/turn"]:
        table.add_column(title, justify="right", no_wrap=True)
    for row in rows:
        name = label(key_of(row), several_agents) + (f" ({row['failed']} failed)" * bool(row["failed"]))
        if not row["runs"]:
            table.add_row("", plain(name), "no finished run")
            continue
        cells = [_with_error(row, "mean_reward", 3), *[_with_error(row, "score", 2)] * scored]
        cells += [f"{row[shown.name]:.{shown.digits}f}" * _is_number(row[shown.name])] if shown else []
        operations = (row["reads"] + row["writes"]) / row["turns"]
        table.add_row(
            str(row["rank"]), plain(name), *cells, f"{operations:.2f}", style="bold" if key_of(row) == lead else None
        )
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
    ceilings = [name for name in reward if name not in (*FAMILIES, "uniform", "no-memory")]
    figures += "".join(f", {name.replace('-', ' ')} {reward[name]:.3f}" for name in ceilings)
    warning = bluntness((reward["no-memory"] - reward["uniform"]) / (best["reward"] - reward["uniform"]))
    return f"References: {figures}. {warning}".rstrip()


def _is_number(value: Any) -> bool:
    return value is not None and not math.isnan(value)
