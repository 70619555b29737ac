"""The buckets in which a table of counts was made, as found from its times."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_DAY = 86400


@dataclass(frozen=True)
class Buckets:
    """Bucket 0 starts at `origin`. Each is `width` seconds wide, or else `months` months."""

    width: int
    origin: int
    months: int = 0
    first_month: int = 0
    """Counted from January 1970. With months, `origin` is the seconds past a month's start."""

    @classmethod
    def fit(cls, times: Integers, width: int | None) -> tuple[Self, Integers]:
        """The buckets of these distinct, sorted times, and the one that each time falls in."""
        if width is None and (monthly := cls._monthly(times)):
            return monthly
        own_width = _width(times) or width or 60
        width = width or own_width
        # The file's buckets keep their edges. Wider ones start on round times, if those are edges.
        narrower = min(own_width, width)
        origin = _usual(times % narrower)
        # A clock that is a second early does not move a row into the bucket before.
        return cls(width, origin), (times - origin + narrower // 10) // width

    @classmethod
    def _monthly(cls, times: Integers) -> tuple[Self, Integers] | None:
        """Months, quarters or years, if each time is at the same point of a month of its own."""
        # Midnight east of Greenwich, or a row dated by a month's last day, is a little early.
        months = (times + 2 * _DAY).astype("M8[s]").astype("M8[M]")
        past_start = times - months.astype("M8[s]").astype(np.int64)
        gaps = np.diff(months.astype(np.int64))
        if not len(gaps) or not gaps.all() or np.ptp(past_start) > 2 * 3600:
            return None
        step, first = int(np.gcd.reduce(gaps)), int(months[0].astype(np.int64))
        # In whole weeks, the detector sees no day of the week that differs from another.
        buckets = cls(step * 28 * _DAY, _usual(past_start), step, first)
        return buckets, (months.astype(np.int64) - first) // step

    def start(self, bucket: int) -> int:
        """Unix seconds."""
        if not self.months:
            return self.origin + bucket * self.width
        month = np.datetime64(self.first_month + bucket * self.months, "M")
        return self.origin + int(month.astype("M8[s]").astype(np.int64))


def _usual(values: Integers) -> int:
    distinct, uses = np.unique(values, return_counts=True)
    return int(distinct[uses.argmax()])


def _width(times: Integers) -> int:
    """The width of the file's buckets; 0 if it has only one."""
    gaps = np.diff(times)
    if not len(gaps):
        return 0
    usual = _usual(gaps)
    # Daylight saving, a late clock or a stray row leave the usual gap as the width.
    slips = np.abs(gaps - usual * np.maximum(np.rint(gaps / usual), 1))
    if np.mean(slips <= usual / 10) >= 0.95:
        return usual
    # Otherwise the rows are sparse. If they lie on no grid at all, take the live tick.
    grid = int(np.gcd.reduce(gaps))
    return grid if grid > 1 else 60
