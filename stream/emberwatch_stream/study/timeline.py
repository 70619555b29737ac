"""The periods into which a report cuts its archive."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Self

import numpy as np

from emberwatch_models.errors import UserError
from emberwatch_models.topics.arrays import Ints
from emberwatch_stream.periods import Periods
from emberwatch_stream.readers.options import find_zone
from emberwatch_stream.study.plan import Plan

_CHOICES = ("1h", "6h", "1d", "1w", "1mo", "3mo", "1y", "10y")
_ENOUGH, _MOST = 62, 1000
_YEAR = 366 * 86400


@dataclass(frozen=True)
class Timeline:
    every: str
    zone: tzinfo
    edges: Ints
    """The start of each period, and the end of the last. Empty when no post has a date."""

    @classmethod
    def over(cls, times: Ints, plan: Plan) -> Self:
        zone, dated = find_zone(plan.timezone), times[times > 0]
        if not len(dated):
            return cls("", zone, np.zeros(0, np.int64))
        # A few posts dated 1970 must not squeeze all the rest into one period.
        low, high = np.quantile(dated, 0.02, method="higher"), np.quantile(dated, 0.98)
        reach = max(3 * (high - low), _YEAR)
        dated = dated[(dated >= low - reach) & (dated <= high + reach)]
        start, end = int(dated.min()), int(dated.max()) + 1
        fitting = (c for c in _CHOICES if Periods.parse(c).count(start, end) <= _ENOUGH)
        every = plan.every or next(fitting)
        periods = Periods.parse(every, zone)
        if (count := periods.count(start, end)) > _MOST:
            raise UserError(
                f"--every {every} cuts this archive into {count} periods, and a report holds "
                f"{_MOST}: choose a longer period"
            )
        return cls(every, zone, periods.edges(start, end))

    def __len__(self) -> int:
        return max(len(self.edges) - 1, 0)

    def place(self, times: Ints) -> Ints:
        """Each time's period, or -1."""
        periods = self.edges.searchsorted(times, side="right") - 1
        return np.where((times > 0) & (periods < len(self)), periods, -1).astype(np.int32)

    def start(self, period: int) -> datetime:
        return datetime.fromtimestamp(int(self.edges[period]), self.zone)

    def label(self, period: int, *, end: bool = False) -> str:
        """The period's first moment or its last, as briefly as tells it from its neighbours."""
        time = int(self.edges[period + 1] - 1 if end else self.edges[period])
        shapes = {"y": "%Y", "mo": "%Y-%m", "w": "%Y-%m-%d", "d": "%Y-%m-%d"}
        return datetime.fromtimestamp(time, self.zone).strftime(
            shapes.get(self.every.lstrip("0123456789"), "%Y-%m-%d %H:%M")
        )

    def eras(self, most: int) -> list[range]:
        """The periods in a few runs of about equal length."""
        runs = np.array_split(np.arange(len(self)), min(most, len(self))) if len(self) else []
        return [range(run[0], run[-1] + 1) for run in runs]
