"""The level to expect, from a group's share of the stream in the four weeks before.

Only UTC days that ended before a period began count toward it, so it never looks ahead. Days far
above the median share are left out, so a flare-up does not raise its own baseline; a shift that
lasts two weeks moves the median, and becomes the new level.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from emberwatch_stream.store import trends
from emberwatch_stream.store.counts import DAY
from emberwatch_stream.store.ranges import Integers, Selection, Sums
from emberwatch_stream.store.schema import EVERYONE

Floats = NDArray[np.float64]

DAYS = 28
_FEWEST_DAYS = 3
_Z = 1.96
_ANSCOMBE = 3 / 8
"""With this added, a count's square root has nearly the same spread at any level."""


@dataclass(frozen=True)
class Usual:
    """Arrays of one shape. `share` is NaN where too few days came before."""

    share: Floats
    dispersion: Floats
    """The variance of a day's count over its mean: 1 for posts that come independently."""
    daily: Floats
    counted: Floats

    @classmethod
    def fit(cls, counts: Floats, totals: Floats) -> Self:
        """The last axis is days, and `totals` is the stream's posts on each."""
        counts, totals = np.broadcast_arrays(counts, totals)
        seen = totals > 0
        days = seen.sum(axis=-1, keepdims=True)
        shares = np.sort(np.where(seen, counts / np.maximum(totals, 1), 1), axis=-1)
        median = np.take_along_axis(shares, np.maximum(days - 1, 0) // 2, axis=-1) * totals
        calm = seen & (counts <= 2.5 * median + 3 * np.sqrt(median + 1))
        counts, totals, kept = counts * calm, totals * calm, calm.sum(axis=-1)
        # Half a post keeps a group that was never named from expecting none for ever.
        counted = counts.sum(axis=-1) + 0.5
        share = np.minimum(counted / np.maximum(totals.sum(axis=-1), 1), 1)
        squares = ((counts - share[..., np.newaxis] * totals) ** 2).sum(axis=-1)
        dispersion = np.maximum(squares / counted * kept / np.maximum(kept - 1, 1), 1)
        share = np.where(days[..., 0] >= _FEWEST_DAYS, share, np.nan)
        return cls(share, dispersion, counted / np.maximum(kept, 1), counted)

    @classmethod
    def before(
        cls,
        connection: Connection,
        selection: Selection,
        keys: Integers,
        starts: Integers,
        measures: list[str],
    ) -> Self:
        """A row for each of the selection's `keys` at its start, and a column for each measure."""
        if not len(keys) or not selection.rolled_up(DAY):
            return cls.fit(np.zeros((len(keys), len(measures), DAYS)), np.zeros(1))
        today = starts // DAY
        bounds = (max(int(today.min()) - DAYS, 0), int(today.max()))
        # All the hours of one day have the same days behind them.
        codes, rows = np.unique(_code(keys, today), return_inverse=True)
        window = codes[:, np.newaxis] + np.arange(-DAYS, 0)
        counts = _at(trends.daily(connection, selection, *bounds, measures), window)
        stream = trends.daily(connection, replace(selection, groups=[EVERYONE]), *bounds, ["posts"])
        fitted = cls.fit(counts, _at(stream, window % _code(1, -DAYS)))
        return cls(*(array[rows] for array in vars(fitted).values()))

    def band(self, totals: Floats) -> tuple[Floats, Floats, Floats]:
        """The count to expect among `totals` posts, and the bounds of 19 counts in 20."""
        expected = self.share * totals
        middle, spread = np.sqrt(expected + _ANSCOMBE), _Z * self._spread(expected)
        low = np.maximum(np.maximum(middle - spread, 0) ** 2 - _ANSCOMBE, 0)
        return expected, low, np.minimum((middle + spread) ** 2 - _ANSCOMBE, totals)

    def score(self, observed: Floats, totals: Floats) -> Floats:
        """How many standard deviations `observed` is above the usual."""
        expected = self.share * totals
        rise = np.sqrt(observed + _ANSCOMBE) - np.sqrt(expected + _ANSCOMBE)
        return np.asarray(rise / self._spread(expected))

    def _spread(self, expected: Floats) -> Floats:
        # Within a day, bursts add as much to the dispersion at any scale, and drift adds in
        # proportion to it. Days cannot tell the two apart, so this takes the middle.
        dispersion = 1 + (self.dispersion - 1) * np.sqrt(np.minimum(expected / self.daily, 1))
        return np.asarray(np.sqrt(dispersion + self.dispersion * expected / self.counted) / 2)


def share_of(part: Floats, whole: Floats) -> tuple[Floats, Floats, Floats]:
    """A share with Wilson's 95% interval, or NaN for a share of nothing."""
    whole = np.where(whole > 0, whole, np.nan)
    share = np.minimum(part / whole, 1)
    middle = (share * whole + _Z**2 / 2) / (whole + _Z**2)
    spread = _Z * np.sqrt(whole * share * (1 - share) + _Z**2 / 4) / (whole + _Z**2)
    return share, np.clip(middle - spread, 0, share), np.clip(middle + spread, share, 1)


def figures(values: Floats, digits: int) -> list[float | None]:
    """Rounded for a reply, with null for NaN."""
    listed: list[float | None] = np.where(np.isnan(values), None, values.round(digits)).tolist()  # type: ignore[call-overload]
    return listed


def _code(key: Integers | int, day: Integers | int) -> Integers:
    return np.asarray(key * 2**20 + day + DAYS)


def _at(found: Sums, window: Integers) -> Floats:
    """The amounts at these codes, or zeros, by row, measure and day."""
    codes = np.append(_code(found.key, found.period), np.iinfo(np.int64).max)
    places = codes.searchsorted(window)
    amounts = np.vstack((found.amounts, np.zeros(found.amounts.shape[1]))).astype(np.float64)
    return amounts[np.where(codes[places] == window, places, -1)].transpose(0, 2, 1)
