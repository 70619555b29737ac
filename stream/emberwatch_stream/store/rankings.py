"""Where a group is talked about, and with whom."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, case, func, select

from emberwatch_stream.store import bulk, trends
from emberwatch_stream.store.counts import DAY, HOUR
from emberwatch_stream.store.ranges import Facets, Integers, Selection
from emberwatch_stream.store.schema import EVERYONE, mentions, posts

SAMPLE = 2000
_STRATA = 20
_VALUES = 1000
_ROWS = 30_000


class Sample(NamedTuple):
    posts: list[int]
    total: int


def sample(connection: Connection, group: str, start: int, end: int) -> Sample:
    """A group's posts in whole hours: all of them, or runs of them spread evenly by volume."""
    grain = DAY if end - start > 30 * DAY else HOUR
    steps = np.linspace(start, end, 400).astype(np.int64) // grain * grain
    edges = np.unique(np.concatenate(([start, end], steps[steps > start])))
    counted = trends.sums(connection, group, edges, ["posts"], Facets())[:, 0]
    total = int(counted.sum())
    column = mentions.c
    run = select(column.post).where(column.group_id == group, column.time >= start)
    run = run.where(column.time < bindparam("end")).order_by(column.time.desc())
    if total <= SAMPLE:
        return Sample(list(connection.scalars(run.limit(SAMPLE), {"end": end})), total)
    ranks = (np.arange(_STRATA) + 0.5) * total / _STRATA + SAMPLE / _STRATA / 2
    ends = np.interp(ranks, np.concatenate(([0], counted.cumsum())), edges).astype(int).tolist()
    run = run.limit(SAMPLE // _STRATA)
    found = {post for time in ends for post in connection.scalars(run, {"end": time})}
    return Sample(sorted(found), total)


def together(connection: Connection, ids: Sequence[int]) -> list[tuple[str, int, int]]:
    """Each group that these posts name outright, in how many, and in how many with hostility."""
    column = mentions.c
    hostile = func.sum(case((column.attitude == "hostile", 1), else_=0))
    query = select(column.group_id, func.count(), hostile).group_by(column.group_id)
    query = query.where(bulk.among(connection, column.post, ids), column.spans.is_not(None))
    rows: list[Any] = list(map(tuple, connection.execute(query)))
    return sorted(rows, key=lambda row: (-row[1], row[0]))


def breakdown(
    connection: Connection, group: str, facet: str, start: int, end: int, measures: Sequence[str]
) -> tuple[Integers, list[str], bool]:
    """A group's exact sums for each value of a facet, and whether those are all the values.

    With too many to count, they are the commonest in a sample of the group's posts.
    """
    edges = np.array([start, end])
    values = trends.facet_values(connection, group, facet, _VALUES + 1)
    selection = Selection([group], by=facet, values=values)
    complete = len(values) <= _VALUES and selection.fits(connection, edges, _ROWS)
    if not complete:
        ours = bulk.among(connection, posts.c.id, sample(connection, group, start, end).posts)
        seen = Counter(connection.scalars(select(posts.c[facet]).where(ours).order_by(posts.c.id)))
        affordable = min(_ROWS // 2 // ((end - start) // DAY + 46), _VALUES)
        values = [value for value, _ in seen.most_common(max(affordable, 10))]
        selection = Selection([group], by=facet, values=values)
    found = selection.sums(connection, edges, measures)
    return found.amounts, [values[key] for key in found.key], complete


def stream_totals(
    connection: Connection, facet: str, values: Sequence[str], start: int, end: int
) -> dict[str, int]:
    """All the posts that carried each value, whether or not they name a group."""
    selection = Selection([EVERYONE], by=facet, values=values)
    found = selection.sums(connection, np.array([start, end]), ["posts"])
    return {values[key]: int(row[0]) for key, row in zip(found.key, found.amounts, strict=True)}
