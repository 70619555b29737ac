"""Counts by group and period, with shares and the level to expect."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, get_args

import msgspec
import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy import Connection

from emberwatch_service.api import pages
from emberwatch_service.api.context import Context, Service
from emberwatch_service.api.pages import Moment, Number, Page, Reply, Row, Time
from emberwatch_service.api.params import Cursored, Faceted, Format, Name, Signal, Window
from emberwatch_service.api.usual import Usual, figures, share_of
from emberwatch_stream.periods import Periods, iso
from emberwatch_stream.store import trends
from emberwatch_stream.store.counts import DAY, HOUR, MINUTE
from emberwatch_stream.store.ranges import Integers, Selection
from emberwatch_stream.store.schema import EVERYONE
from emberwatch_stream.store.trends import COUNTS, group_id

router = APIRouter(tags=["trends"])

ROWS = 2500
"""About the most rows on a page."""
_READ = 15_000
"""About the most rows of counts that a page reads."""
_UNROLLED = 31 * DAY
"""The longest page when two facets are chosen, which only the counts by the minute can answer."""
_SIGNALS = get_args(Signal)
_BAND = ("", "_low", "_high")


class TrendQuery(Window, Faceted, Cursored):
    group: list[Name] = Field([], max_length=20, description="Ids or names. None: all groups.")
    every: Name = Field("1d", description="5m, 1h, 1d, 1w, 1mo, 1y and the like.")
    format: Format = "json"


class Trend(Reply):
    """One group in one period. Fields that end in `_low` and `_high` are 95% bounds."""

    time: Time
    """The period's start."""
    group: str
    total: int
    """All posts, whether or not they name a group."""
    mentions: int
    """Posts that name the group. The counts that follow are of these."""
    hostile: int
    positive: int
    slurs: int
    conflict: int
    contact: int
    negative_tone: int
    positive_tone: int
    violence: int
    individual: int
    superior: int
    inferior: int
    victim: int
    aggressor: int
    dangerous: int
    mentions_share: float | None
    """`mentions` over `total`."""
    mentions_share_low: float | None
    mentions_share_high: float | None
    hostile_share: float | None
    """`hostile` over `mentions`."""
    hostile_share_low: float | None
    hostile_share_high: float | None
    conflict_share: float | None
    """`conflict` over `mentions`."""
    conflict_share_low: float | None
    conflict_share_high: float | None
    mentions_expected: float | None
    """Null in the first three days, and when more than one of region, source and lang is set."""
    mentions_expected_low: float | None
    mentions_expected_high: float | None
    hostile_expected: float | None
    hostile_expected_low: float | None
    hostile_expected_high: float | None
    conflict_expected: float | None
    conflict_expected_low: float | None
    conflict_expected_high: float | None


@router.get("/trends", response_model=Page[Trend], responses=pages.AS_CSV)
def get_trends(context: Service, query: Annotated[TrendQuery, Query()]) -> Any:
    """Rows in order of time. The first page holds the latest periods, and `next` earlier ones.

    A group that was asked for has a row for each period with posts; others, where they are named.
    """
    start, end = query.bounds()
    before, done = pages.position(query.cursor, tuple[Moment, Number]) or (end, 0)
    with context.database.read() as connection:
        table = _Table(context, connection, query)
        if query.format == "csv":
            return pages.spreadsheet("trends", list(Trend.model_fields), table.forward(start, end))
        rows, more = table.backward(connection, start, min(end, before), done)
    # Checking so many fields against the model would double the time.
    return Response(
        msgspec.json.encode({"items": rows, "next": more}), media_type="application/json"
    )


class _Table:
    def __init__(self, context: Context, connection: Connection, query: TrendQuery) -> None:
        self._database = context.database
        self._every = Periods.parse(query.every, query.zone())
        asked = sorted({group_id(connection, context.lexicon.lookup, word) for word in query.group})
        self._asked = bool(asked)
        self._groups = Selection(asked or trends.named_groups(connection), query.facets())
        self._stream = replace(self._groups, groups=[EVERYONE])

    def backward(
        self, connection: Connection, start: int, end: int, done: int
    ) -> tuple[list[Row], str | None]:
        """The last page before `end`, and the cursor. `done` groups of its period were sent."""
        if not (found := trends.extent(connection, start, end)):
            return [], None
        edges = self._edges(connection, *found, latest=True)[-2 if done else 0 :]
        left = self._groups.groups[done:]
        part = replace(self._groups, groups=left)
        # A year of every group is too much even as one period.
        while len(edges) == 2 and part.groups[1:] and not part.fits(connection, edges, _READ // 2):
            part = replace(part, groups=part.groups[: len(part.groups) // 2])
        rows = self._rows(connection, part, edges)
        if len(part.groups) < len(left):
            return rows, pages.cursor(found[1], done + len(part.groups))
        return rows, pages.cursor(int(edges[0]), 0) if edges[0] > found[0] else None

    def forward(self, start: int, end: int) -> Iterator[list[Row]]:
        while True:
            with self._database.read() as connection:
                if not (found := trends.extent(connection, start, end)):
                    return
                edges = self._edges(connection, *found, latest=False)
                rows = self._rows(connection, self._groups, edges)
            yield rows
            start = int(edges[-1])

    def _edges(self, connection: Connection, start: int, end: int, latest: bool) -> Integers:
        """As many periods, from one end, as a page can afford."""
        length = self._every.usual_length
        size = ROWS // len(self._groups.groups) if self._asked else ROWS
        if not self._stream.rolled_up(DAY):
            # Counts by the minute are dense, and each try that fails below costs its budget.
            size = min(size, max(_UNROLLED // length, 1))
        if latest:
            edges = self._every.edges(max(start, end - size * length), end)[-size - 1 :]
        else:
            edges = self._every.edges(start, min(end, start + size * length))[: size + 1]
        while len(edges) > 2 and not self._affords(connection, edges):
            size = (len(edges) + 1) // 3
            edges = edges[-size - 1 :] if latest else edges[: size + 1]
        return edges

    def _affords(self, connection: Connection, edges: Integers) -> bool:
        if not self._stream.fits(connection, edges, _READ):
            return False
        if self._asked:
            return self._groups.fits(connection, edges, _READ)
        # Which groups a period names is not known yet, but each takes a row or more to read.
        length = self._every.usual_length
        grain = next(grain for grain in (DAY, HOUR, MINUTE) if grain <= length)
        rows = ROWS * max(length // grain // 4, 1)
        # Every group's baseline takes the other half of the time.
        limits = ((edges - edges % grain, min(rows, _READ) // 2), (edges, _READ // 2))
        return all(self._groups.fits(connection, *limit) for limit in limits)

    def _rows(self, connection: Connection, part: Selection, edges: Integers) -> list[Row]:
        key, period, total, amounts = trends.by_period(connection, part, edges, self._asked)
        times = {index: iso(edges[index], self._every.timezone) for index in set(period.tolist())}
        counts = dict(zip(COUNTS, amounts.T, strict=True))
        columns: dict[str, Any] = {
            "time": [times[index] for index in period.tolist()],
            "group": [part.groups[index] for index in key.tolist()],
            **{name: column.tolist() for name, column in ({"total": total} | counts).items()},
        }
        usual = Usual.before(connection, part, key, edges[period], [COUNTS[s] for s in _SIGNALS])
        bands = usual.band(total[:, np.newaxis].astype(float))
        for place, signal in enumerate(_SIGNALS):
            whole, digits = (total, 9) if signal == "mentions" else (counts["mentions"], 4)
            shares = share_of(counts[signal].astype(float), whole.astype(float))
            for suffix, share, band in zip(_BAND, shares, bands, strict=True):
                columns[f"{signal}_share{suffix}"] = figures(share, digits)
                columns[f"{signal}_expected{suffix}"] = figures(band[:, place], 2)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
