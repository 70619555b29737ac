"""Reading the counts back, by any periods, from the coarsest table that can answer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, func, select

from emberwatch_stream.store.counts import DAY, HOUR, MINUTE, ROLLUPS
from emberwatch_stream.store.schema import EVERYONE, counts, rollups


@dataclass(frozen=True)
class Facets:
    """Which posts to count. None is any; "" is those that carry no such value."""

    region: str | None = None
    source: str | None = None
    lang: str | None = None


def extent(connection: Connection) -> tuple[int, int] | None:
    """From the first minute that has a post, up to the end of the last."""
    column = counts.c
    first, last = (
        connection.scalar(select(bound(column.time)).where(column.group_id == EVERYONE))
        for bound in (func.min, func.max)
    )
    return None if first is None or last is None else (first, last + MINUTE)


def named_groups(connection: Connection) -> list[str]:
    """The groups that have ever been counted."""
    column = rollups.c
    daily = (column.grain == DAY, column.facet == "", column.group_id != EVERYONE)
    return sorted(connection.scalars(select(column.group_id).where(*daily).distinct()))


def sums(
    connection: Connection,
    group: str,
    edges: NDArray[np.int64],
    measures: Sequence[str],
    facets: Facets,
) -> NDArray[np.int64]:
    """A row of `measures` for each period between `edges`. `EVERYONE` gives the stream's totals."""
    chosen = {name: value for name, value in asdict(facets).items() if value is not None}
    grain = next((grain for grain in (DAY, HOUR) if not (edges % grain).any()), MINUTE)
    facet, value = next(iter(chosen.items()), ("", ""))
    if len(chosen) <= 1 and (grain, facet) in ROLLUPS:
        table, chosen = rollups, {"grain": grain, "facet": facet, "value": value}
    else:
        table = counts
    query = (
        select(table.c.time, *table.c[tuple(measures)])
        .filter_by(group_id=group, **chosen)
        .where(table.c.time >= int(edges[0]), table.c.time < int(edges[-1]))
    )
    result = np.zeros((len(edges) - 1, len(measures)), dtype=np.int64)
    for part in connection.execute(query).partitions(100_000):
        rows = np.array(list(map(tuple, part)), dtype=np.int64)
        np.add.at(result, edges.searchsorted(rows[:, 0], side="right") - 1, rows[:, 1:])
    return result
