"""Reading the counts back: when there were posts, about whom, and how many."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from emberwatch_models.errors import UserError
from emberwatch_stream.periods import END_OF_TIME
from emberwatch_stream.store.counts import DAY, MINUTE
from emberwatch_stream.store.ranges import Facets, Integers, Selection, Sums
from emberwatch_stream.store.schema import EVERYONE, MEASURES, rollups

COUNTS = dict(zip(("mentions", *MEASURES[1:]), MEASURES, strict=True))
"""What users call each of a group's measures."""


class Trend(NamedTuple):
    """Arrays with an entry for each row, in order of period and then of group."""

    key: Integers
    period: Integers
    total: Integers
    amounts: Integers
    """A column for each of `COUNTS`."""


def extent(
    connection: Connection, start: int = 0, end: int = END_OF_TIME
) -> tuple[int, int] | None:
    """From the first minute that has a post, up to the end of the last, within these bounds."""
    column = rollups.c
    minutes = select(column.time).filter_by(grain=MINUTE, facet="", group_id=EVERYONE, value="")
    minutes = minutes.where(column.time > start - MINUTE, column.time < end).limit(1)
    bounds = (
        minutes.order_by(order).scalar_subquery() for order in (column.time, column.time.desc())
    )
    first, last = connection.execute(select(*bounds)).one()
    return None if first is None else (first, last + MINUTE)


def named_groups(connection: Connection) -> list[str]:
    """The groups that have ever been counted."""
    return [group for group in _distinct(connection, "group_id", facet="") if group != EVERYONE]


def group_id(connection: Connection, lookup: Callable[[str], str | None], word: str) -> str:
    """The group with this id or name. One that has left the dictionary still has its counts."""
    counted = select(rollups.c.time).filter_by(grain=DAY, facet="", group_id=word).limit(1)
    if word != EVERYONE and word.isprintable() and connection.scalar(counted) is not None:
        return word
    if group := lookup(word):
        return group
    raise UserError(f"{word!r} names no group: `emberwatch groups` and /api/v1/groups list them")


def facet_values(connection: Connection, group: str, facet: str, limit: int) -> list[str]:
    """The first regions, sources or languages in which a group has ever been counted."""
    return _distinct(connection, "value", limit, facet=facet, group_id=group)


def sums(
    connection: Connection, group: str, edges: Integers, measures: Sequence[str], facets: Facets
) -> Integers:
    """A row of `measures` for each period between `edges`. `EVERYONE` gives the stream's totals."""
    return Selection([group], facets).sums(connection, edges, measures).dense(len(edges) - 1)


def by_period(connection: Connection, groups: Selection, edges: Integers, zeros: bool) -> Trend:
    """A row where a group is named, or with `zeros`, in every period that has any posts."""
    size = len(edges) - 1
    totals = sums(connection, EVERYONE, edges, ["posts"], groups.facets)[:, 0]
    key, period, amounts = groups.sums(connection, edges, MEASURES)
    if zeros:
        table = np.zeros((size, len(groups.keys), len(MEASURES)), dtype=np.int64)
        table[period, key] = amounts
        period, key = np.nonzero(np.broadcast_to(totals[:, np.newaxis], table.shape[:2]))
        return Trend(key, period, totals[period], table[period, key])
    order = np.lexsort((key, period))
    return Trend(key[order], period[order], totals[period[order]], amounts[order])


def daily(
    connection: Connection, selection: Selection, first: int, last: int, measures: Sequence[str]
) -> Sums:
    """The sums of each UTC day from `first` up to `last`, which count days since the epoch."""
    found = selection.sums(connection, np.arange(first, last + 1) * DAY, measures)
    return found._replace(period=found.period + first)


def _distinct(
    connection: Connection, name: str, limit: int | None = None, **fixed: str
) -> list[str]:
    """Hop along the key from one value to the next, since DISTINCT would read every day of each."""
    column = rollups.c[name]
    least = select(func.min(column).label("found")).filter_by(grain=DAY, **fixed)
    hops = least.cte(recursive=True)
    following = least.where(column > hops.c.found).correlate(hops).scalar_subquery()
    hops = hops.union_all(select(following).where(hops.c.found.is_not(None)))
    return list(connection.scalars(select(hops).where(hops.c.found.is_not(None)).limit(limit)))
