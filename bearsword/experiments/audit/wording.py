"""An audit's findings as sentences, a table and code, for the terminal and the report alike."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from bearsword.experiments.audit.findings import LEAST_KEPT, PER, Findings, Standing
from bearsword.experiments.audit.policies import BASELINE, LEARNER
from bearsword.experiments.scoring.statistics import Interval
from bearsword.support.phrases import counted

TITLES = {
    "use_kept": "Use kept",
    "tokens": "Prompt tokens",
    "searches": "Searches",
    "write_calls": "Write calls",
    "dollars": "Dollars",
}


class Cell(NamedTuple):
    mean: str
    ends: str
    half_width: str


def census(findings: Findings) -> str:
    found = findings.measured.census
    size = f"{counted(found.turns, 'turn')} in {counted(found.conversations, 'conversation')}"
    words = f"The logs hold {size} of {counted(found.users, 'user')}, of whom {found.returning:,} returned."
    periods = f" The history of {counted(found.cut, 'user')} is cut into periods, which stand for users below."
    return words + periods * bool(found.cut)


def use(findings: Findings) -> str:
    share = findings.turns_with_use / findings.measured.census.turns
    found = findings.standings[0].figures["recall"].mean
    return (
        f"On {share:.0%} of turns the reply drew on an earlier conversation. Strangers' notes show that chance "
        f"explains {findings.chance.mean:.0%} of that use. Reading ten notes on each turn finds {found:.0%} of it."
    )


def method(findings: Findings, price: str) -> str:
    measured = findings.measured
    split = f"{counted(measured.reported_users, 'user')} with {counted(findings.turns, 'turn')}"
    tuned = f"Policies were tuned on {measured.tuning_users:,} others, and use kept is a multiple of {BASELINE}'s. "
    dollars = f" Dollars are for the notes' tokens alone, {price}." * bool(price)
    return (
        f"Costs are for {PER:,} turns, with 95% intervals over {split}. {tuned * (not findings.obstacle)}".strip()
        + dollars
    )


def verdict(findings: Findings) -> list[str]:
    chosen, cheapest = findings.recommended, findings.cheapest
    if not chosen or not cheapest:
        return [f"These logs cannot tell which policy to use: {findings.obstacle}", "No learner was written."]
    baseline, kept = findings.standings[0], chosen.figures["use_kept"]
    if chosen is baseline:
        stay = f"Recommended: stay with {BASELINE}. No policy keeps enough of its use at a clearly lower cost."
        return [stay, *_promise(findings)]
    calls = chosen.figures["write_calls"].mean / baseline.figures["write_calls"].mean
    saved = baseline.figures["dollars"].mean - chosen.figures["dollars"].mean
    sentences = [
        f"Recommended: {name_of(chosen)}. Against {BASELINE} it keeps {spread(kept, 2)} of the use, for "
        f"{spread(chosen.figures['relative_tokens'], 2)} of the tokens and {calls:.2f} of the write calls."
    ]
    if saved > 0:
        sentences[0] += f" That saves ${saved:,.{_digits(saved)}f} on {PER:,} turns."
    if chosen is not cheapest:
        sentences.append(f"It is simpler than {cheapest.policy.name}, and not clearly worse.")
    if not kept.low >= LEAST_KEPT * findings.recall:
        sentences.append(f"It may keep as little as {kept.low:.2f}. More users' logs would narrow that.")
    return sentences + _promise(findings)


def _promise(findings: Findings) -> list[str]:
    if not (one := findings.promising):
        return []
    return [
        f"{name_of(one)} may do better, with {spread(one.figures['use_kept'], 2)} of the use for "
        f"{one.figures['relative_tokens'].mean:.2f} of the tokens, but there are too few users to be sure."
    ]


def deployment(findings: Findings, learner: Path, context: int) -> str:
    """Python that runs the recommended policy. Empty if there is none."""
    if not findings.recommended:
        return ""
    entry = findings.recommended.policy.entry
    named = json.dumps(learner.as_posix() if entry["kind"] == LEARNER else entry, ensure_ascii=False)
    scale = "  # For a store with another scale of scores, try `relative`." * ("score" in entry)
    return f"""from bearsword import Scheduler
from bearsword.integrations.memory import ScheduledMemory
from bearsword.integrations.stores import NoteFile

policy = {named}{scale}
scheduler = Scheduler("memory.db", policy, one_search=True, context={context})
store = NoteFile("notes.db")  # Or an adapter for your own.
# As in the audit, both sides' messages are saved.
memory = ScheduledMemory(store, scheduler, summarise=lambda messages: [each["content"] for each in messages])"""


def name_of(standing: Standing) -> str:
    name, settings = standing.policy.name, standing.policy.settings
    return f"{name} ({settings})" if settings else name


def table(findings: Findings) -> tuple[list[str], list[list[Cell]]]:
    """The titles of the figures that are known, and for each policy their means and intervals."""
    first = findings.standings[0].figures
    digits = {"use_kept": 2, "dollars": _digits(first["dollars"].mean)}
    names = [name for name in TITLES if not math.isnan(first[name].mean)]
    rows = [[_cell(one.figures[name], digits.get(name, 0)) for name in names] for one in findings.standings]
    return [TITLES[name] for name in names], rows


def spread(figure: Interval, digits: int) -> str:
    mean, ends, _ = _cell(figure, digits)
    return f"{mean} ({ends})" if ends else mean


def _cell(figure: Interval, digits: int) -> Cell:
    mean, low, high = (f"{end:,.{digits}f}" for end in figure)
    if math.isnan(figure.high) or low == high:
        return Cell(mean, "", "")
    return Cell(mean, f"{low} to {high}", f" ±{figure.high - figure.mean:,.{digits}f}")


def _digits(dollars: float) -> int:
    return 4 if dollars < 0.1 else 2
