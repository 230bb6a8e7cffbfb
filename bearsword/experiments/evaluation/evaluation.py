"""`bearsword.evaluate`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import get_args

from bearsword.experiments.evaluation.findings import Findings, Per, findings_of
from bearsword.experiments.evaluation.periods import LoggedPeriod, chosen, periods_in_words, periods_of
from bearsword.experiments.evaluation.read_rules import USUAL_RULES, ReadRule
from bearsword.experiments.evaluation.reading import read_history
from bearsword.experiments.evaluation.wording import in_words
from bearsword.scheduling.live.log import open_log
from bearsword.scheduling.observer import checked_number
from bearsword.support.errors import UserError


@dataclass(frozen=True)
class Evaluation(Findings):
    """What `evaluate` found. Print it for the command's own words."""

    learner_name: str
    baseline_name: str | None
    period: int
    """The number of the one period that the figures are for."""
    periods: list[LoggedPeriod]
    """Each that has turns."""

    def __str__(self) -> str:
        words = in_words(self, self.learner_name, self.baseline_name)
        return f"{words}\n\n{periods_in_words(self.periods, self.period)}" if len(self.periods) > 1 else words


def evaluate(
    path: str | os.PathLike[str],
    *,
    per: Per | None = None,
    period: int | None = None,
    since: date | float | None = None,
    final: bool = False,
    read_rules: Mapping[str, ReadRule] | None = None,
    now: date | float | None = None,
) -> Evaluation:
    """Whether the learner in a Scheduler's file or database beats its baseline, and what other read rules would earn.

    `period` is by default the latest that was not paused. `since` leaves out the conversations that began earlier.
    `final` says that no more rewards will come. `read_rules` are estimated beside the usual ones. `now` is for a log
    that was made with a clock of your own.
    """
    if per not in (None, *get_args(Per)):
        raise UserError(f"per is 'turn' or 'conversation', not {per!r}.")
    if not isinstance(read_rules, Mapping | None) or not all(map(callable, (read_rules or {}).values())):
        raise UserError(
            "read_rules holds a function for each name, as in {'long': lambda turns: 3 * (turns['x'] > 0)}."
        )
    start = _seconds(since, "since")
    with open_log(path, _seconds(now, "now")) as log:
        shown = chosen(periods := periods_of(log), period)
        history = read_history(log, {**USUAL_RULES, **(read_rules or {})}, shown)
    if start is not None:
        history = history.only(history.conversations["started"] >= start)
    findings = vars(findings_of(history, per, final=final))
    return Evaluation(
        **findings, learner_name=log.learner, baseline_name=log.baseline, period=shown.number, periods=periods
    )


def _seconds(moment: date | float | None, name: str) -> float | None:
    if isinstance(moment, date):
        try:
            return (moment if isinstance(moment, datetime) else datetime.combine(moment, time())).timestamp()
        except (ValueError, OverflowError, OSError):
            raise UserError(f"{name} is too far from today: {moment}.") from None
    return None if moment is None else checked_number(moment, f"{name}, unless it is a date or a datetime,")
