"""A log's times as Unix seconds. One with no zone is taken to be in UTC."""

import math
import re
import warnings
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from bearsword.support.errors import UserError

EARLIEST = 1e8
"""A smaller number gives an order, and no date."""

_LATEST = 1e11  # A larger number counts in thousandths of a second, or less.
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d\d)\b")
_YEAR = re.compile(r"\b\d{4}\b")


class Times:
    """Every time is shown to `notice` before any is read, since one 13/01 tells how to read every 01/02."""

    def __init__(self, time_format: str | None) -> None:
        self._format = time_format
        self._signs: dict[str, tuple[str, str]] = {}

    def notice(self, text: str, where: str) -> None:
        if not self._format and (found := _DAY_AND_MONTH.match(text)) and int(found[1]) != int(found[3]):
            sign = "day" if int(found[1]) > 12 or found[2] == "." else "month" if int(found[3]) > 12 else "either"
            self._signs.setdefault(sign, (text, where))

    def require_one_reading(self) -> None:
        if self._signs and ("day" in self._signs) == ("month" in self._signs):
            text, where = self._signs.get("month") or self._signs["either"]
            raise UserError(
                f"{where}: {text!r} could have the day or the month first, and the other times do not settle it. "
                "Give `--time-format`, as in '%d/%m/%Y %H:%M', or export ISO 8601 times."
            )

    def seconds(self, text: str) -> float | None:
        """
        >>> [Times(None).seconds(text) for text in ("1970-01-02", "1700000000500", "2 Jan 1970 1:00 AM", "3 May")]
        [86400.0, 1700000000.5, 90000.0, None]
        """
        with suppress(ValueError, OverflowError):
            if self._format:
                return _in_seconds(datetime.strptime(text, self._format))
            with suppress(ValueError):
                return _of_number(float(text.replace(",", ".")))
            with suppress(ValueError):
                return _in_seconds(datetime.fromisoformat(text))
            is_numeric = _DAY_AND_MONTH.match(text)
            if is_numeric or _YEAR.search(text):
                with warnings.catch_warnings(action="ignore"):  # Of a zone that it does not know.
                    day_first = bool(is_numeric) and "day" in self._signs
                    return _in_seconds(parser.parse(text, default=datetime(2000, 1, 1), dayfirst=day_first))
        return None


def day_of(seconds: float | None) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat() if seconds and EARLIEST < seconds < _LATEST else ""


def _in_seconds(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _of_number(number: float) -> float | None:
    while _LATEST <= number < math.inf:
        number /= 1000
    return number if math.isfinite(number) else None
