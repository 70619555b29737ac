"""The detector as its callers see it: named series in, episodes out."""

import json
import math
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from operator import itemgetter
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.errors import UserError
from emberwatch_models.spikes import baseline, budget, extremes, noise, scan, shifts
from emberwatch_models.spikes.state import CHANGE, COMMON, SERIES, STREAM, Records, new_common

Row = tuple[int, str, int]
Kind = Literal["open", "grow", "close"]

KINDS: tuple[Kind, ...] = ("open", "grow", "close")
FORMAT = 1
REBUILD = "run `emberwatch reanalyse` to rebuild it"
# Three weeks in which the deployment had posts and the series had none.
FORGET_ROUNDS = 84
RELEARNED = (
    *("posts", "by_hour", "by_day", "recent_posts", "recent_expected", "step_posts", "idle"),
    *("window_posts", "running", "highs", "watched", "low_peaks"),
)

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
        self._trails: dict[str, shifts.Trail] = {}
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
        """Forget these series' levels, because their meaning has changed. They may be unseen.

        From the next tick on, each is compared only with what it has counted since. An open
        episode keeps its baseline: a flare-up is the very time when people add words.
        """
        if self._next is None:
            return
        names = list(series)
        for name in names:
            self._names.setdefault(name, len(self._names))
        self._make_records()
        for name in names:
            s = self._series[self._names[name]]
            if s["open"]:
                continue
            step_total = self._streams[s["stream"]]["step_total"]
            for field in RELEARNED:
                s[field] = 0
            s["born"] = s["disturbed"] = s["lift"] = 1
            s["first"] = s["last"] = self._next
            s["record"] = np.inf
            # The step's end adds its whole total, of which this part came before the change.
            s["history"] = -s["rhythm"] * step_total

    def dump(self) -> bytes:
        names = list(self._names), list(self._stream_names)
        head = [FORMAT, float(self._false_alerts), self._next, *names, self._trails]
        parts = (self._common, self._streams, self._series)
        body = [json.dumps(head).encode(), b"\n", *(part.tobytes() for part in parts)]
        return zlib.compress(b"".join(body), 1)

    @classmethod
    def restore(cls, state: bytes, false_alerts: float) -> Self:
        self = cls(false_alerts=false_alerts)
        try:
            head, _, body = zlib.decompress(state).partition(b"\n")
            version, *rest = json.loads(head)
        except (zlib.error, ValueError) as error:
            raise UserError(f"the detector's saved state is damaged: {REBUILD}") from error
        if version != FORMAT:
            raise UserError(f"the detector's state is from a newer release: upgrade, or {REBUILD}")
        old_budget, self._next, names, streams, self._trails = rest
        self._names, self._stream_names = _index(names), _index(streams)
        data = bytearray(body)
        self._common = np.frombuffer(data, COMMON, 1).copy()
        self._streams = np.frombuffer(data, STREAM, len(streams), COMMON.itemsize).copy()
        start = COMMON.itemsize + self._streams.nbytes
        self._series = np.frombuffer(data, SERIES, len(names), start).copy()
        if false_alerts != old_budget:
            budget.set_bars(self._series, self._common[0], false_alerts)
        return self

    def _idle(self) -> bool:
        streams = self._streams
        busy = streams["round_steps"].any() or streams["step_total"].any()
        return not (busy or self._series["open"].any())

    def _run(self, until: int, counts: list[Row], totals: list[Row]) -> list[Change]:
        count_rows = _numbered(counts, self._names)
        total_rows = _numbered(totals, self._stream_names)
        self._make_records()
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

    def _make_records(self) -> None:
        """Give a record to every name that has none."""
        known = len(self._series)
        if len(self._names) > known:
            self._series = _grown(self._series, len(self._names))
            new, streams = self._series[known:], self._stream_names
            new["stream"] = [
                streams.setdefault(name.rpartition("@")[2] if "@" in name else "", len(streams))
                for name in list(self._names)[known:]
            ]
            new["rhythm"], new["lift"], new["record"] = 1, 1, np.inf
            for field in ("bar", "clump", "swing"):
                new[field] = self._common[field]
        self._streams = _grown(self._streams, len(self._stream_names))

    def _review(self) -> None:
        """The slow work, once a round."""
        self._forget()
        self._settle()
        series, streams, common = self._series, self._streams, self._common[0]
        hours = streams["round_steps"] * common["spans"][2] * common["tick_hours"]
        weeks = hours[series["stream"]] / 168
        baseline.level_rhythms(series, streams)
        noise.review(series, common, hours.max())
        common["weeks"] += hours.max() / 168
        volume = streams["usual"][series["stream"], 0] / common["tick_hours"]
        budget.review(series, common, weeks, volume * series["posts"] / (series["history"] + 1e-9))
        budget.set_bars(series, common, self._false_alerts)
        extremes.review(series, common, hours.max() / 168, self._false_alerts)
        series["disturbed"] = series["round_posts"] = series["round_expected"] = 0
        streams["round_steps"] = 0

    def _settle(self) -> None:
        series = self._series
        opened = series["open"].nonzero()[0]
        names = list(self._names) if len(opened) else []
        trails, self._trails = self._trails, {}
        for index in opened:
            s, trail = series[index], trails.get(names[index], [])
            if s["round_expected"] > 0:
                trail.append((float(s["round_posts"]), float(s["round_expected"])))
            if not shifts.settle(s, trail):
                self._trails[names[index]] = trail

    def _forget(self) -> None:
        series, streams = self._series, self._streams
        series["idle"] += 1
        streams["idle"] = np.where(streams["round_steps"], 0, streams["idle"] + 1)
        live = (series["idle"] <= FORGET_ROUNDS) | (series["open"] != 0)
        if not live.all():
            self._names = _index(compress(self._names, live))
            self._series = series = series[live]
        live = streams["idle"] <= FORGET_ROUNDS
        live[series["stream"]] = True
        if not live.all():
            self._stream_names = _index(compress(self._stream_names, live))
            self._streams = streams[live]
            series["stream"] = (np.cumsum(live) - 1)[series["stream"]]


def _index(names: Iterable[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}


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
