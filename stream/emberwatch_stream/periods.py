"""Cutting time into periods that follow a time zone's calendar."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.errors import UserError

END_OF_TIME = 7_258_118_400
"""The year 2200, which no post reaches."""
_DAY = 86400
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": _DAY, "w": 7 * _DAY}
_FIRST_MONDAY = date(1970, 1, 5).toordinal()


def seconds(span: str) -> int:
    """The length of a span such as 90s, 5m, 6h, 1d or 2w."""
    match = re.fullmatch(r"([1-9][0-9]{0,5})([smhdw])", span)
    if not match:
        raise UserError(f"{span!r} is not a span of time: write it as 5m, 6h, 1d or 1w")
    return int(match[1]) * _SECONDS[match[2]]


def moment(text: str, timezone: tzinfo = UTC) -> int:
    """Unix time from an ISO 8601 date or time, or from Unix time itself."""
    if re.fullmatch(r"[0-9]{9,10}", text):
        return min(int(text), END_OF_TIME)
    try:
        # An unescaped "+" in a URL arrives as a space.
        read = datetime.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d:\d\d$)", "+", text))
        time = int(read.replace(tzinfo=read.tzinfo or timezone).timestamp())
    except (ValueError, OverflowError):
        raise UserError(f"{text!r} is not an ISO 8601 time, such as 2026-03-01") from None
    return min(max(time, 0), END_OF_TIME)


def iso(time: float, timezone: tzinfo = UTC) -> str:
    return datetime.fromtimestamp(int(time), timezone).isoformat()


@dataclass(frozen=True)
class Periods:
    """Days begin at local midnight, weeks on Monday, and months on the first."""

    length: int
    """Seconds, or for calendar months, 0."""
    months: int
    timezone: tzinfo

    @classmethod
    def parse(cls, every: str, timezone: tzinfo = UTC) -> Self:
        if match := re.fullmatch(r"([1-9][0-9]?)(mo|y)", every):
            return cls(0, int(match[1]) * (12 if match[2] == "y" else 1), timezone)
        length = seconds(every)
        if length % 60 or (_DAY % length and length % _DAY) or length > 366 * _DAY:
            raise UserError(
                f"{every} is not a period: use minutes or hours that divide a day, such as 5m or "
                "6h, or whole days up to a year (1d, 1w), months (1mo) or years (1y)"
            )
        return cls(length, 0, timezone)

    def count(self, start: int, end: int) -> int:
        """Roughly how many periods the stretch holds, without making them."""
        return (end - start) // self.usual_length

    @property
    def usual_length(self) -> int:
        return self.length or self.months * 30 * _DAY

    def edges(self, start: int, end: int) -> NDArray[np.int64]:
        """The starts of the periods that touch `start` up to `end`, and the end of the last."""
        first = datetime.fromtimestamp(start, self.timezone).date()
        last = datetime.fromtimestamp(end - 1, self.timezone).date()
        if self.months:
            low, high = (day.year * 12 + day.month - 1 for day in (first, last))
            months = range(low - low % self.months, high + self.months + 1, self.months)
            days = [date(month // 12, month % 12 + 1, 1) for month in months]
        else:
            step = max(self.length // _DAY, 1)
            low = first.toordinal() - (first.toordinal() - _FIRST_MONDAY) % step
            days = list(map(date.fromordinal, range(low, last.toordinal() + step + 1, step)))
        marks = [
            int(datetime(d.year, d.month, d.day, tzinfo=self.timezone).timestamp()) for d in days
        ]
        # Counts are by the minute, and until 1972 some zones were not.
        marks = [mark - mark % 60 for mark in marks]
        if 0 < self.length < _DAY:
            parts = [np.arange(a, b, self.length) for a, b in pairwise(marks)]
            edges = np.concatenate([*parts, marks[-1:]])
        else:
            edges = np.array(marks)
        kept = slice(edges.searchsorted(start, side="right") - 1, edges.searchsorted(end) + 1)
        return edges[kept].astype(np.int64)
