"""Runs the live detector over a table of counts: `time,series,count[,total]`."""

import logging
import math
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.errors import UserError
from emberwatch_models.spikes import UNKNOWN_TOTAL, Detector
from emberwatch_stream.buckets import Buckets, Integers
from emberwatch_stream.readers import ReadOptions, read_rows
from emberwatch_stream.readers.options import DEFAULTS

log = logging.getLogger(__name__)

COLUMNS = {
    "time": ("timestamp", "datetime", "date", "bucket", "время", "дата", "时间", "日期"),
    "series": ("group", "name", "ряд", "группа"),
    "count": ("value", "posts", "количество", "数量"),
    "total": ("volume", "всего", "总数"),
}
# The series of a table that has no column for it.
ONLY_SERIES = "count"
LARGEST = 10**12
# After this long without a row, the rest of a gap is taken to be time when nobody was counting.
GAP_SECONDS = 28 * 86400
# A row this far from the next has a wrong date, and no zeros follow it.
STRAY_SECONDS = 365 * 86400
# No table of real counts leaves out more than this, in all.
MOST_ZEROS = 5_000_000
MOST_ZEROS_YEARS = 100
# Buckets handed to the detector at a time, to bound memory.
BATCH = 4096
ABSENT = -1


@dataclass(frozen=True, slots=True)
class Spike:
    """An episode as it stood when it fired. Times are Unix seconds."""

    series: str
    fired_at: int
    observed: int
    expected: float
    started_at: int


def find_spikes(
    path: str | Path,
    every_seconds: int | None = None,
    false_alerts: float = 1.0,
    options: ReadOptions = DEFAULTS,
) -> Iterator[Spike]:
    """Yield a spike for each episode, in time order. Rows may come in any order.

    `every_seconds` is the width of a bucket. Narrower buckets in the file are added up.
    """
    Detector(60 if every_seconds is None else every_seconds, false_alerts)  # Refuse these at once.
    names, times, series, counts, totals = _read(path, options)
    if not len(times):
        return
    moments, moment_of_row = np.unique(times, return_inverse=True)
    buckets, moment_ticks = Buckets.fit(moments, every_seconds)

    # Rows of one series and bucket are added up. The total is repeated on each row, and is not.
    keys, key_of_row = np.unique(
        moment_ticks[moment_of_row] * len(names) + series, return_inverse=True
    )
    row_ticks, row_series = np.divmod(keys, len(names))
    row_counts = np.bincount(key_of_row, counts).astype(np.int64)
    moment_totals = np.full(len(moments), ABSENT)
    np.maximum.at(moment_totals, moment_of_row, totals)
    # A zero that is written out shows that the file leaves none out.
    sums = np.bincount(moment_of_row, np.where(counts, counts, np.inf))
    ticks, tick_totals = _totals(moment_ticks, moment_totals, sums, buckets.width)

    # Numbers for names, since here an "@" is only a letter and selects no stream.
    labels = np.array([str(number) for number in range(len(names))], object)
    detector = Detector(buckets.width, false_alerts)
    for first in range(0, len(ticks), BATCH):
        batch = ticks[first : first + BATCH].tolist()
        rows = slice(*row_ticks.searchsorted([batch[0], batch[-1] + 1]))
        changes = detector.advance(
            batch[-1] + 1,
            zip(
                row_ticks[rows].tolist(),
                labels[row_series[rows]],
                row_counts[rows].tolist(),
                strict=True,
            ),
            zip(batch, [""] * len(batch), tick_totals[first : first + BATCH].tolist(), strict=True),
        )
        for change in changes:
            if change.kind == "open":
                yield Spike(
                    names[int(change.series)],
                    buckets.start(change.tick + 1),
                    change.observed,
                    change.expected,
                    buckets.start(change.since),
                )


def _read(
    path: str | Path, options: ReadOptions
) -> tuple[list[str], Integers, Integers, Integers, Integers]:
    """The sorted names of the series, and each row's time, series, count and total."""
    numbers: dict[str, int] = {}
    cells = array("q")
    unknown, first_unknown = 0, ""
    for place, row in read_rows(path, COLUMNS, ("time", "count"), options):
        name = row.get("series", ONLY_SERIES)
        if name is None or name == "":
            raise UserError(f"{place}: no series is named")
        count = _whole(row["count"], "count", place)
        total = _whole(row.get("total"), "total", place)
        if count == ABSENT and total != 0:
            unknown, first_unknown = unknown + 1, first_unknown or place
        count = max(count, 0)
        cells.extend((row["time"], numbers.setdefault(str(name), len(numbers)), count, total))
    if unknown:
        log.warning(
            "%s: an empty, NA or NaN count is read as 0 (rows like it: %d). If nothing was "
            "counted then, give those rows a total of 0",
            first_unknown,
            unknown,
        )
    times, series, counts, totals = np.frombuffer(cells, np.int64).reshape(-1, 4).T
    names = sorted(numbers)
    rank = np.argsort([numbers[name] for name in names]).argsort()
    return names, times, rank[series], counts, totals


def _whole(cell: object, field: str, place: str) -> int:
    if cell is None or cell == "":
        return ABSENT
    if isinstance(cell, str) and cell.isascii() and cell.isdigit() and len(cell) < 13:
        return int(cell)
    text = "".join(str(cell).split())
    if text.upper() in ("NA", "N/A", "NAN", "NULL"):
        return ABSENT
    # Spreadsheets write 1200 as "1,200", "1 200", "1200.0" or "1200,0".
    head, *groups = text.partition(".")[0].split(",")
    grouped = 0 < len(head) <= 3 and all(len(group) == 3 for group in groups)
    try:
        number = float(text.replace(",", "" if grouped else "."))
    except ValueError:
        number = math.nan
    if not (0 <= number <= LARGEST and number.is_integer()):
        raise UserError(
            f"{place}: the {field} {str(cell)[:40]!r} is not a whole number from 0 to {LARGEST:,}"
        )
    return int(number)


def _totals(
    ticks: Integers, totals: Integers, sums: NDArray[Any], width: int
) -> tuple[Integers, Integers]:
    """Every bucket that is evidence, and its total, from those of the file's distinct times."""
    known = totals != ABSENT
    ticks, index = np.unique(ticks, return_inverse=True)
    if known.any():
        totals = np.bincount(index, np.where(known, totals, 0)).astype(np.int64)
        # A file that leaves out its zeros loses the totals of its empty buckets with them. Where
        # counts are low enough for that, an empty bucket takes the lower of its neighbours'.
        # Where they are high, an empty bucket is a stalled collector.
        sums = np.bincount(index, sums).astype(float)
        sparse = np.cumsum(sums) < 8 * np.arange(1, len(sums) + 1)
        filler = np.minimum(totals, np.append(totals[1:], 0)) * sparse
    else:
        totals = filler = np.full(len(ticks), UNKNOWN_TOTAL)
    gaps = np.diff(ticks, append=ticks[-1] + 1)
    spans = np.minimum(gaps, GAP_SECONDS // width + 1)
    spans[(filler == 0) | (gaps > STRAY_SECONDS // width)] = 1
    zeros = int(spans.sum()) - len(spans)
    if zeros > min(MOST_ZEROS, MOST_ZEROS_YEARS * 365 * 86400 // width):
        raise UserError(
            f"the table leaves {zeros:,} buckets of {width:,} s empty, which is over "
            f"{MOST_ZEROS:,} or {MOST_ZEROS_YEARS} years: check its times, or give a wider --every"
        )
    starts = np.cumsum(spans) - spans
    filled = filler.repeat(spans)
    filled[starts] = totals
    return (ticks - starts).repeat(spans) + np.arange(spans.sum()), filled
