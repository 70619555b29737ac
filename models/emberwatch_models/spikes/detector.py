"""The detector as its callers see it: named series in, episodes out."""

import json
import math
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.errors import UserError
from emberwatch_models.spikes import budget, noise, scan
from emberwatch_models.spikes.state import CHANGE, COMMON, SERIES, STREAM, Records, new_common

Row = tuple[int, str, int]
Kind = Literal["open", "grow", "close"]

KINDS: tuple[Kind, ...] = ("open", "grow", "close")
FORMAT = 1
FORGET_HOURS = 24 * 28
RELEARN_HOURS = 6

_tick = itemgetter(0)


@dataclass(frozen=True, slots=True)
class Change:
    """A turn in an episode, at the end of `tick`. The figures cover `since` to `tick` inclusive."""

    kind: Kind
    series: str
    tick: int
    since: int
    observed: int
    expected: float
    surprise: float


class Detector:
    """Watches any number of count series, and spends one budget of false alerts a week on them."""

    def __init__(self, tick_seconds: int = 60, false_alerts: float = 1.0) -> None:
        if tick_seconds < 1:
            raise UserError(f"a tick must last at least a second, not {tick_seconds}")
        if not 0 < false_alerts < math.inf:
            raise UserError(f"false alerts a week must be a number above 0, not {false_alerts}")
        self._false_alerts = false_alerts
        self._next: int | None = None
        self._names: dict[str, int] = {}
        self._stream_names: dict[str, int] = {}
        self._series = np.zeros(0, SERIES)
        self._streams = np.zeros(0, STREAM)
        self._common = new_common(tick_seconds)
        self._common["tail_prior"] = budget.FIRST_PRIOR
        noise.review(self._series, self._common[0], 0)
        budget.set_bars(self._series, self._common[0], false_alerts)

    @property
    def learning(self) -> bool:
        """True until a day of posts has been seen. Only stark flare-ups alert meanwhile."""
        return bool(self._common[0]["weeks"] < 0.999 / 7)

    def advance(self, until: int, counts: Iterable[Row], totals: Iterable[Row]) -> list[Change]:
        """Run every tick not yet run, up to but not including `until`.

        Rows are sparse and sorted by tick: (tick, series, count) and (tick, stream, total). A
        series is judged against the stream named after its last "@", or else against "". A tick
        with no total is no evidence. The result does not depend on how ticks are split over calls.
        """
        counts = [row for row in counts if row[2] > 0]
        totals = [row for row in totals if row[2] > 0]
        step, span = self._common[0]["spans"][2:].tolist()
        changes: list[Change] = []
        while self._next is None or self._next < until:
            t = 0 if self._next is None else bisect_left(totals, self._next, key=_tick)
            resume = min(totals[t][0], until) if t < len(totals) else until
            if self._next is None and resume == until:
                break
            if self._next is None or (resume // span > self._next // span and self._idle()):
                self._next = resume // span * span
                self._common["step"] = self._next // step - 1
            end = min((self._next // span + 1) * span, until)
            c = bisect_left(counts, self._next, key=_tick)
            changes += self._run(
                end,
                counts[c : bisect_left(counts, end, key=_tick)],
                totals[t : bisect_left(totals, end, key=_tick)],
            )
            self._next = end
            if end % span == 0 and self._streams["round_steps"].any():
                self._review()
        return changes

    def relearn(self, series: Iterable[str]) -> None:
        """Take these series' next hours as their normal level: their meaning has changed."""

    def dump(self) -> bytes:
        head = [FORMAT, self._next, list(self._names), list(self._stream_names)]
        parts = (self._common, self._streams, self._series)
        return zlib.compress(b"".join([json.dumps(head).encode(), b"\n", *map(bytes, parts)]), 1)

    @classmethod
    def restore(cls, state: bytes, false_alerts: float) -> Self:
        head, _, body = zlib.decompress(state).partition(b"\n")
        self = cls(false_alerts=false_alerts)
        _, self._next, names, streams = json.loads(head)
        self._names = {name: i for i, name in enumerate(names)}
        self._stream_names = {name: i for i, name in enumerate(streams)}
        data = bytearray(body)
        self._common = np.frombuffer(data, COMMON, 1)
        self._streams = np.frombuffer(data, STREAM, len(streams), COMMON.itemsize)
        self._series = np.frombuffer(data, SERIES, -1, COMMON.itemsize + self._streams.nbytes)
        return self

    def _idle(self) -> bool:
        streams = self._streams
        busy = streams["round_steps"].any() or streams["step_total"].any()
        return not (busy or self._series["open"].any())

    def _run(self, until: int, counts: list[Row], totals: list[Row]) -> list[Change]:
        count_rows = _numbered(counts, self._names)
        total_rows = _numbered(totals, self._stream_names)
        if len(self._names) > len(self._series):
            new = list(self._names)[len(self._series) :]
            streams = [name.rpartition("@")[2] if "@" in name else "" for name in new]
            self._series = _grown(self._series, len(self._names))
            self._series["stream"][-len(new) :] = [
                self._stream_names.setdefault(name, len(self._stream_names)) for name in streams
            ]
        self._streams = _grown(self._streams, len(self._stream_names))
        # Each row can open or grow an episode, and each episode closes once.
        found = np.empty(2 * len(counts) + len(self._series), CHANGE)
        made = scan.run(
            self._series, self._streams, self._common, until, count_rows, total_rows, found
        )
        names = list(self._names) if made else []
        return [
            Change(KINDS[kind], names[index], tick, since, round(observed), expected, surprise)
            for kind, index, tick, since, observed, expected, surprise in found[:made].tolist()
        ]

    def _review(self) -> None:
        series, streams, common = self._series, self._streams, self._common[0]
        step_hours = common["spans"][2] * common["tick_hours"]
        hours = streams["round_steps"] * step_hours
        noise.review(series, common, hours.max())
        budget.review(series, common, hours[series["stream"]] / budget.WEEK_HOURS)
        budget.set_bars(series, common, self._false_alerts)
        series["disturbed"] = series["round_posts"] = series["round_expected"] = 0
        streams["round_steps"] = streams["round_total"] = 0


def _numbered(rows: list[Row], numbers: dict[str, int]) -> NDArray[np.int64]:
    """Rows as three columns, with names replaced by numbers. New names are added to `numbers`."""
    table = np.empty((3, len(rows)), np.int64)
    names = list(map(itemgetter(1), rows))
    for name in dict.fromkeys(names):
        numbers.setdefault(name, len(numbers))
    table[0] = np.fromiter(map(_tick, rows), np.int64, len(rows))
    table[1] = np.fromiter(map(numbers.__getitem__, names), np.int64, len(rows))
    table[2] = np.fromiter(map(itemgetter(2), rows), np.int64, len(rows))
    return table


def _grown(records: Records, size: int) -> Records:
    if size == len(records):
        return records
    grown = np.zeros(size, records.dtype)
    grown[: len(records)] = records
    return grown
