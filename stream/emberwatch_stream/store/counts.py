"""The counts and their rollups: adding to them, and the stream's totals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import ColumnElement, Connection, func, select

from emberwatch_stream.store import bulk
from emberwatch_stream.store.schema import EVERYONE, MEASURES, counts, rollups

MINUTE, HOUR, DAY = 60, 3600, 86400
FACETS = ("region", "source", "lang")
ROLLUPS = ((MINUTE, ""), *((grain, facet) for grain in (HOUR, DAY) for facet in ("", *FACETS)))

Cell = tuple[str, int, str, str, str]
"""Group, minute, region, source and language."""


def add(connection: Connection, cells: Sequence[Cell], amounts: ArrayLike) -> None:
    """Add a row of `amounts` to each cell. Its columns are the first of `MEASURES`."""
    if not cells:
        return
    cells, table = _summed(cells, np.asarray(amounts, dtype=np.int64))
    measures = MEASURES[: table.shape[1]]
    key = tuple(column.name for column in counts.primary_key)
    bulk.insert(connection, counts, _rows(cells, table), key + measures, add=measures)

    rows = []
    for grain, facet in ROLLUPS:
        place = key.index(facet) if facet else 0
        keys = [
            (grain, facet, cell[0], cell[place] if facet else "", cell[1] - cell[1] % grain)
            for cell in cells
        ]
        rows += _rows(*_summed(keys, table))
    key = tuple(column.name for column in rollups.primary_key)
    bulk.insert(connection, rollups, rows, key + measures, add=measures)


def totals(
    connection: Connection, grain: int, start: int, end: int, limit: int | None = None
) -> list[tuple[int, int]]:
    """The whole stream's posts in each period that has any, from `start` up to `end`."""
    query = select(*rollups.c["time", "posts"]).where(*_stream(grain, start, end))
    rows = connection.execute(query.order_by(rollups.c.time).limit(limit))
    return [(time, posts) for time, posts in rows]


def volume(connection: Connection, start: int, end: int) -> int:
    """The whole stream's posts in the minutes from `start` up to `end`."""
    query = select(func.sum(rollups.c.posts)).where(*_stream(MINUTE, start, end))
    return int(connection.scalar(query) or 0)


def _stream(grain: int, start: int, end: int) -> tuple[ColumnElement[bool], ...]:
    column = rollups.c
    whole = (column.facet == "", column.group_id == EVERYONE, column.value == "")
    return column.grain == grain, *whole, column.time >= start, column.time < end


def _summed(keys: Sequence[Any], amounts: np.ndarray) -> tuple[list[Any], np.ndarray]:
    places: dict[Any, int] = {}
    codes = [places.setdefault(key, len(places)) for key in keys]
    if len(places) == len(keys):
        return list(keys), amounts
    sums = np.zeros((len(places), amounts.shape[1]), dtype=np.int64)
    np.add.at(sums, codes, amounts)
    return list(places), sums


def _rows(keys: Sequence[Any], amounts: np.ndarray) -> list[tuple[Any, ...]]:
    return [(*key, *row) for key, row in zip(keys, amounts.tolist(), strict=True) if any(row)]
