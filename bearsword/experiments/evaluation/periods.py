"""Which period of a log is evaluated. Turns under other prices or another recall target are never mixed with it."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from bearsword.scheduling.live.log import Log, Period
from bearsword.scheduling.live.settings import OF_A_PERIOD
from bearsword.support.errors import UserError
from bearsword.support.phrases import counted

_LISTED = 10


class LoggedPeriod(NamedTuple):
    period: Period
    turns: int


def periods_of(log: Log) -> list[LoggedPeriod]:
    """Those that have turns or, if none has, the present one."""
    turns = Counter[int]()
    for one in log.conversations() if len(log.periods) > 1 else ():
        turns[one.period] += one.turns
    used = [LoggedPeriod(period, turns[period.number]) for period in log.periods if turns[period.number]]
    return used or [LoggedPeriod(log.periods[-1], 0)]


def chosen(periods: Sequence[LoggedPeriod], number: int | None) -> Period:
    """By default the latest in which the learner ran, since that is the one to judge after a pause."""
    known = {one.period.number: one.period for one in periods}
    if number is None:
        return max(known.values(), key=lambda period: (not period.paused, period.number))
    if not isinstance(number, int) or number not in known:
        raise UserError(f"The log has no turns of period {number!r:.40}. It has {', '.join(map(str, known))}.")
    return known[number]


def periods_in_words(periods: Sequence[LoggedPeriod], shown: int) -> str:
    """Only the settings that differ between them are named."""
    names = [name for name in OF_A_PERIOD if len({getattr(one.period.settings, name) for one in periods}) > 1]
    lines = [f"This is period {shown} alone. Choose another with --period."]
    for period, turns in periods[-_LISTED:]:
        until = "now" if period.ended is None else f"{datetime.fromtimestamp(period.ended, UTC):%Y-%m-%d %H:%M} UTC"
        facts = [counted(turns, "turn"), *(f"{name} {getattr(period.settings, name)}" for name in names)]
        lines.append(f"Period {period.number}, until {until}: {', '.join(facts + ['paused'] * period.paused)}.")
    return "\n".join(lines)
