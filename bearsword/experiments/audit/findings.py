"""What the measurements come to: whether the logs can tell, each policy's figures, and the one to deploy."""

import math
from dataclasses import dataclass

from bearsword.experiments.audit.measuring import Measured
from bearsword.experiments.audit.policies import Policy
from bearsword.experiments.audit.replay import SIGNS, TOTALS
from bearsword.experiments.audit.users import FEWEST_USERS, PERIODS
from bearsword.experiments.results.csv_text import Row
from bearsword.experiments.scoring.recall import Units, estimate
from bearsword.experiments.scoring.statistics import Interval
from bearsword.support.kernels import Array
from bearsword.support.phrases import counted

PER = 1000
"""Costs are for this many turns."""
MARGIN = 0.05
"""A policy is clearly worse than another if its whole interval is worse by more than this share."""
LEAST_KEPT, LEAST_LOW = 0.9, 0.7
"""The shares of the wanted use that a policy's estimate, and the low end of its interval, must reach."""
FEWEST_USES = 20
MOST_CHANCE = 0.5

COSTS = ("tokens", "searches", "write_calls")
FIGURES = ("use_kept", "recall", *COSTS, "relative_tokens", "dollars")
COLUMNS = (
    *("policy", "entry", "recommended", "users", "turns"),
    *(f"{figure}{end}" for figure in FIGURES for end in ("", "_low", "_high")),
)
_USE = "use_kept", "use"
_UNKNOWN = Interval(math.nan, math.nan, math.nan)


@dataclass(frozen=True)
class Standing:
    policy: Policy
    units: Units
    figures: dict[str, Interval]


@dataclass(frozen=True)
class Findings:
    measured: Measured
    recall: float
    chance: Interval
    """The share of the use found that strangers' notes would also have shown."""
    obstacle: str
    """Why the logs cannot tell. Empty if they can."""
    standings: list[Standing]
    recommended: Standing | None
    cheapest: Standing | None
    """Of those that keep enough use."""

    @property
    def turns(self) -> int:
        """Of the users that are reported on."""
        return int(self.measured.totals[0, :, 0].sum())

    @property
    def turns_with_use(self) -> int:
        return int(self.measured.signs[:, SIGNS.index("turns_with_use")].sum())

    @property
    def promising(self) -> Standing | None:
        """The cheapest policy that is ruled out only by the width of its interval, if it would clearly save more."""
        kept = [one for one in self.standings if one.figures["use_kept"].mean >= self.recall]
        best = min(kept, key=lambda one: one.figures["tokens"].mean, default=None)
        return best if best and self.recommended and _clearly_costs_more(self.recommended, best) else None

    @property
    def rows(self) -> list[Row]:
        return [
            {"policy": one.policy.name, "entry": one.policy.entry, "recommended": one is self.recommended}
            | {"users": self.measured.reported_users, "turns": self.turns}
            | dict(zip(COLUMNS[5:], (float(end) for name in FIGURES for end in one.figures[name]), strict=True))
            for one in self.standings
        ]


def findings_of(measured: Measured, recall: float, token_price: float | None) -> Findings:
    chance = _not_below_zero(estimate(("placebo", "use"), _units(measured.signs, SIGNS)))
    obstacle, units = _obstacle(measured, chance), [_units(totals, TOTALS) for totals in measured.totals]
    standings = [
        Standing(policy, own, _figures(own, units[0], not obstacle, token_price))
        for policy, own in zip(measured.policies, units, strict=True)
        if own
    ]
    if obstacle:
        return Findings(measured, recall, chance, obstacle, standings, None, None)
    enough = [one for one in standings if _keeps(one.figures["use_kept"], recall)]
    enough = enough or [max(standings, key=lambda one: one.figures["use_kept"].low)]
    cheapest = min(enough, key=lambda one: one.figures["tokens"].mean)
    simplest = next(one for one in enough if not _is_clearly_worse(one, cheapest))
    return Findings(measured, recall, chance, "", standings, simplest, cheapest)


def _units(table: Array, names: tuple[str, ...]) -> Units:
    return {group: dict(zip(names, row, strict=True)) for group, row in enumerate(table.tolist()) if row[0]}


def _figures(own: Units, baseline: Units, with_use: bool, token_price: float | None) -> dict[str, Interval]:
    figures = {cost: Interval(*(PER * end for end in estimate((cost, "turns"), own))) for cost in COSTS}
    figures["relative_tokens"] = estimate(("tokens", "turns"), own, baseline)
    figures["dollars"] = _UNKNOWN if token_price is None else Interval(*(token_price * x for x in figures["tokens"]))
    figures["use_kept"] = estimate(_USE, own, baseline) if with_use else _UNKNOWN
    figures["recall"] = Interval(*(min(end, 1.0) for end in estimate(_USE, own))) if with_use else _UNKNOWN
    return {name: _not_below_zero(figure) for name, figure in figures.items()}


def _not_below_zero(figure: Interval) -> Interval:
    return figure._replace(low=max(figure.low, 0.0))


def _obstacle(measured: Measured, chance: Interval) -> str:
    census, signs = measured.census, dict(zip(SIGNS, measured.signs.T, strict=True))
    found = (measured.totals[0, :, TOTALS.index("use_kept")] > 0).sum()
    if not census.replies:
        return "they hold no reply of the assistant, and it is replies that show which notes were used."
    if not census.returning:
        return (
            "nobody in them returns, so no reply could have drawn on an earlier conversation. If users do return, give "
            "--user the key that names them, or --conversation none where each has one endless thread."
        )
    if census.returning < FEWEST_USERS and not census.cut:
        return (
            f"they have only {counted(census.returning, 'returning user')}. It takes {FEWEST_USERS}, or one with "
            f"{2 * PERIODS} conversations."
        )
    if signs["turns_with_use"].sum() < FEWEST_USES or not (chance.mean < MOST_CHANCE and chance.high < 1):
        return (
            "replies do not clearly repeat more of their own users' earlier conversations than of strangers'. An "
            "assistant with no memory leaves such logs, and so does one that never quotes what it remembers."
        )
    if found < 2 or not measured.tried[0][1][TOTALS.index("use_kept")]:
        return "too few users' replies drew on a note that a search finds. It takes a longer log."
    return ""


def _keeps(kept: Interval, recall: float) -> bool:
    return all(end >= least * recall for end, least in zip(kept, (LEAST_KEPT, LEAST_LOW, 1 - MARGIN), strict=True))


def _is_clearly_worse(one: Standing, cheapest: Standing) -> bool:
    return _clearly_costs_more(one, cheapest) or bool(estimate(_USE, one.units, cheapest.units).high < 1 - MARGIN)


def _clearly_costs_more(one: Standing, other: Standing) -> bool:
    return any(
        estimate((cost, "turns"), other.units, one.units).high < 1 - MARGIN for cost in ("tokens", "write_calls")
    )
