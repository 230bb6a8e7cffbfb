"""The schedules that a config can name: a coarse grid over them all, and the steps from each to its neighbours."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from bearsword.bandits.arms import FORCED, MAX_READS, Write
from bearsword.bandits.features import COUNT_CAP
from bearsword.bandits.scheduled import PeriodsSettings, QuestionMarkSettings, RatesSettings, RuleSettings
from bearsword.bandits.schedules import Schedule, Trigger
from bearsword.tasks.protocol import Scenario

FAMILIES = ("fixed", "rates", "periods", "rule", "question-mark")
WATCHING = "before-forgetting"

_SETTINGS: dict[str, Any] = {
    "rates": RatesSettings,
    "periods": PeriodsSettings,
    "rule": RuleSettings,
    "question-mark": QuestionMarkSettings,
}
_RATES = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.33, 0.4, 0.5, 0.6, 0.75, 0.9, 1)


class Candidate(NamedTuple):
    kind: str
    read: Any = 0
    """A chance, a period, a rule's `revisit`, or the arm of `fixed`."""
    read_count: int = 1
    write: Any = 0
    write_kind: str = "summary"

    @property
    def settings(self) -> dict[str, Any]:
        """With the kind, a `bandits` entry that follows this schedule."""
        if self.kind == "fixed":
            return {"arm": self.read}
        reading = {} if self.kind == "question-mark" else {"revisit" if self.kind == "rule" else "read": self.read}
        return reading | {"read_count": self.read_count, "write": self.write, "write_kind": self.write_kind}

    @property
    def schedule(self) -> Schedule:
        if self.kind == "fixed":
            reads, write = FORCED[self.read].tolist()
            return Schedule(Trigger.CHANCE, 1, reads, Trigger.CHANCE, 1, Write(write))
        schedule: Schedule = _SETTINGS[self.kind](**self.settings).schedule()
        return schedule

    def plainest(self) -> "Candidate":
        """One spelling for all those that differ only in a setting that has no effect."""
        plain = self if self.write else self._replace(write_kind="summary")
        if self.kind == "question-mark":
            return plain._replace(read=0)
        if self.kind == "rule":
            return plain if self.read_count else plain._replace(read=0)
        return plain if self.read and self.read_count else plain._replace(read=0, read_count=1)


def grid(scenario: Scenario) -> list[Candidate]:
    # Rewards jump at the period at which a note is renewed just before it leaves the context.
    contexts = scenario.context_sizes
    summaries = (0, 2, 3, 4, 6, 8, 16, 32, *(size - 1 for size in contexts))
    writes = [*product(summaries, ["summary"]), *product((1, 2, 3, 4, 6), ["append"])]
    shapes: dict[str, tuple[list[Any], list[Any]]] = {
        "rates": (
            [*product((0, 0.1, 0.25, 0.5, 1), [1]), (0.25, 2), (0.5, 2), (0.25, 3)],
            [*product((0, 0.05, 0.15, 0.4), ["summary"]), *product((0.25, 0.5, 1), ["append"])],
        ),
        "periods": (
            [*product((0, 1, 2, 3, 4, 6, 8, 16, 32, *contexts), [1]), *product((2, 4, 8, 16), [2]), (3, 3), (8, 3)],
            writes,
        ),
        "rule": (
            [(0, 0), *product((0, 1, 2, 4, 8, COUNT_CAP), (1, 2)), *product((0, 3, COUNT_CAP), [3])],
            [*product([WATCHING], ("summary", "append")), *writes],
        ),
        "question-mark": ([*product([0], (1, 2, 3))], [(WATCHING, "summary"), *writes]),
    }
    found = [Candidate("fixed", arm) for arm in range(len(FORCED))]
    for kind, shape in shapes.items():
        found += [Candidate(kind, *reading, *writing).plainest() for reading, writing in product(*shape)]
    return list(dict.fromkeys(found))


def neighbours(one: Candidate) -> list[Candidate]:
    """Those that differ by a step in one setting, or in both periods, since a read and a write may go in step."""
    if one.kind == "fixed":
        return []
    steps = _rate_steps if one.kind == "rates" else _period_steps
    near = [one._replace(read=read) for read in steps(one.read) if one.kind != "rule" or read <= COUNT_CAP]
    near += [one._replace(write=write) for write in ((2, 4, 8) if one.write == WATCHING else steps(one.write))]
    near += [one._replace(read_count=count) for count in range(MAX_READS + 1) if abs(count - one.read_count) == 1]
    near.append(one._replace(write_kind="append" if one.write_kind == "summary" else "summary"))
    if one.kind == "rule":
        near += [one._replace(write=WATCHING), one._replace(read=0 if one.read else COUNT_CAP)]
    if one.kind == "periods":
        near += [one._replace(read=period, write=period) for period in (one.read, one.write)]
        near += [one._replace(read=max(one.read + by, 0), write=max(one.write + by, 0)) for by in (-1, 1)]
    return [other for other in dict.fromkeys(map(Candidate.plainest, near)) if other != one]


def _rate_steps(rate: float) -> tuple[float, ...]:
    at = _RATES.index(rate)
    return _RATES[max(at - 2, 0) : at + 3]


def _period_steps(period: int) -> Iterator[int]:
    """0 is never, and so lies beyond the longest."""
    yield from (period - 1, period + 1, round(period / 1.4), round(period * 1.4), 2 * period) if period else (64,)
