"""Summing counts over any periods, from the coarsest table that holds them.

A day in Moscow is a UTC day, plus the three hours before it, less its own last three. In Kolkata
half an hour is put right in the same way, from the minutes. So the cost follows the number of
periods, and not of posts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, text

from emberwatch_stream.regions import region_id
from emberwatch_stream.store.counts import DAY, FACETS, HOUR, MINUTE, ROLLUPS

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Facets:
    """Which posts to count. None is any; "" is those that carry no such value."""

    region: str | None = None
    source: str | None = None
    lang: str | None = None

    @classmethod
    def asked(cls, region: str | None, source: str | None, lang: str | None) -> Self:
        """From what a user typed, in any spelling."""
        return cls(region and region_id(region), source, lang and lang.lower())

    @property
    def chosen(self) -> dict[str, str]:
        return {name: value for name in FACETS if (value := getattr(self, name)) is not None}


class Sums(NamedTuple):
    """A row for each key and period that has any posts, in order of key and then of period."""

    key: Integers
    period: Integers
    amounts: Integers

    def dense(self, size: int) -> Integers:
        """A row for each of `size` periods, over all the keys."""
        table = np.zeros((size, self.amounts.shape[1]), dtype=np.int64)
        np.add.at(table, self.period, self.amounts)
        return table


@dataclass(frozen=True)
class Selection:
    """Some groups' counts; or with `by`, one group's counts for some values of that facet."""

    groups: Sequence[str]
    facets: Facets = Facets()
    by: str | None = None
    values: Sequence[str] = ()

    @property
    def keys(self) -> Sequence[str]:
        return self.values if self.by else self.groups

    def sums(self, connection: Connection, edges: Integers, measures: Sequence[str]) -> Sums:
        """`measures` for each period between `edges`."""
        plan = self._plan(edges)
        rows: Sequence[Any] = []
        if plan and self.keys:
            # One statement sees one state of the tables, so no difference comes out negative.
            scans = [_Scan(connection, self, pieces) for pieces in plan]
            query = " UNION ALL ".join(scan.sums(measures) for scan in scans)
            values = {name: value for scan in scans for name, value in scan.values.items()}
            with connection.execute(text(query), values) as result:
                # The driver's own tuples: wrapping each row would cost as much as reading it.
                rows = result.cursor.fetchall()
        table = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, len(measures) + 3)
        key, grain, piece, found = *table[:, :3].T, table[:, 3:]
        gains, loses = np.empty_like(piece), np.empty_like(piece)
        for pieces in plan:
            ours = grain == pieces.grain
            gains[ours], loses[ours] = pieces.gains[piece[ours]], pieces.loses[piece[ours]]

        key, period, found = np.tile(key, 2), np.append(gains, loses), np.vstack((found, -found))
        inside = (period >= 0) & (period < len(edges) - 1)
        codes, where = np.unique((key * len(edges) + period)[inside], return_inverse=True)
        amounts = np.zeros((len(codes), len(measures)), dtype=np.int64)
        np.add.at(amounts, where, found[inside])
        # Deleted posts leave rows of zeros, and so do the differences.
        kept = amounts.any(axis=1)
        return Sums(codes[kept] // len(edges), codes[kept] % len(edges), amounts[kept])

    def fits(self, connection: Connection, edges: Integers, budget: int) -> bool:
        """Whether `sums` would read no more rows than this. Finding out costs far less."""
        for pieces in self._plan(edges):
            most = len(self.keys) * int((pieces.high - pieces.low).sum()) // pieces.grain
            if most > budget or not self.rolled_up(pieces.grain):
                scan = _Scan(connection, self, pieces)
                most = connection.execute(text(scan.count(budget + 1)), scan.values).scalar_one()
            if (budget := budget - most) < 0:
                return False
        return True

    def rolled_up(self, grain: int) -> bool:
        facets = [*self.facets.chosen, *filter(None, [self.by])]
        return len(facets) <= 1 and (grain, "".join(facets)) in ROLLUPS

    def _plan(self, edges: Integers) -> list["_Pieces"]:
        """Round the edges to the coarsest grain, then move them to their places, grain by grain."""
        longest = np.diff(edges).max(initial=0)
        grains = [g for g in (DAY, HOUR) if g <= longest and self.rolled_up(g)] + [MINUTE]
        rounded = [(edges + grain // 2) // grain * grain for grain in grains]
        after = np.arange(len(edges))
        nowhere = np.full(len(edges) - 1, -1)
        plan = [_Pieces.of(grains[0], rounded[0][:-1], rounded[0][1:], after[:-1], nowhere)]
        for grain, (was, now) in zip(grains[1:], pairwise(rounded), strict=True):
            # An edge that moves later gives the period before it what the one after it had.
            gains, loses = after - (now > was), after - (now < was)
            plan.append(_Pieces.of(grain, np.minimum(was, now), np.maximum(was, now), gains, loses))
        return [pieces for pieces in plan if len(pieces.low)]


class _Pieces(NamedTuple):
    """Stretches of time in one table, each added to one period and taken from another, or none."""

    grain: int
    low: Integers
    high: Integers
    gains: Integers
    loses: Integers

    @classmethod
    def of(cls, grain: int, low: Integers, high: Integers, *periods: Integers) -> Self:
        return cls(grain, *(array[low < high] for array in (low, high, *periods)))

    def runs(self) -> list[list[int]]:
        """Start, end, step and first piece of each run of equal pieces that follow each other."""
        step = self.high - self.low
        breaks = (self.low[1:] != self.high[:-1]) | (step[1:] != step[:-1])
        first, last = np.flatnonzero(np.append(True, breaks)), np.append(breaks, True)
        return list(
            np.column_stack((self.low[first], self.high[last], step[first], first)).tolist()
        )


class _Scan:
    """SQL with one index seek for each run and key. Neither planner finds that order by itself."""

    def __init__(self, connection: Connection, selection: Selection, pieces: _Pieces) -> None:
        self._sqlite = connection.dialect.name == "sqlite"
        self._grain = grain = pieces.grain
        by, chosen, rolled_up = selection.by, selection.facets.chosen, selection.rolled_up(grain)
        self._row_a_piece = rolled_up and bool((pieces.high - pieces.low == grain).all())
        fixed = {"group_id": selection.groups[0]} if by else {}
        if rolled_up:
            self._table, key, filtered = "rollups", "value" if by else "group_id", {}
            fixed |= (
                {"facet": by}
                if by
                else {"facet": "".join(chosen), "value": "".join(chosen.values())}
            )
        else:
            self._table, key, filtered = "counts", by or "group_id", chosen
        seek = [f"t.grain = {grain}"] if rolled_up else []
        seek += [f"t.{name} = :{name}" for name in fixed]
        seek += [f"t.{key} = k.name", "t.time >= r.low", "t.time < r.high"]
        self._read = " AND ".join(seek)
        self._wanted = " AND ".join([*seek, *(f"t.{name} = :{name}" for name in filtered)])
        lists = {f"runs_{grain}": pieces.runs(), "keys": list(selection.keys)}
        encoded = {name: msgspec.json.encode(value).decode() for name, value in lists.items()}
        self.values = fixed | filtered | encoded

    def sums(self, measures: Sequence[str]) -> str:
        """Rows of the key's place, the grain, the piece's place and the measures."""
        piece = "r.first + (t.time - r.low) / r.step"
        columns, grouping = [f"t.{name}" for name in measures], ""
        if not self._row_a_piece:
            columns = [f"CAST(sum({column}) AS BIGINT)" for column in columns]
            grouping = f"GROUP BY k.place, {piece}" if self._sqlite else f"GROUP BY {piece}"
        listed = ", ".join([str(self._grain), piece, *columns])
        return f"SELECT * FROM ({self._select(listed, f'{self._wanted} {grouping}')}) AS part"

    def count(self, limit: int) -> str:
        """How many rows `sums` reads, those that a facet turns down included."""
        return f"SELECT count(*) FROM ({self._select('1', self._read)} LIMIT {limit}) AS found"

    def _select(self, columns: str, rest: str) -> str:
        runs = f":runs_{self._grain}"
        if self._sqlite:
            run = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(4))
            return (
                "WITH r(low, high, step, first) AS MATERIALIZED "
                f"(SELECT {run} FROM json_each({runs})), "
                "k(place, name) AS MATERIALIZED (SELECT key, value FROM json_each(:keys)) "
                f"SELECT k.place, {columns} FROM k CROSS JOIN r CROSS JOIN {self._table} AS t "
                f"WHERE {rest}"
            )
        run = ", ".join(f"CAST(run ->> {place} AS BIGINT)" for place in range(4))
        return (
            "WITH r(low, high, step, first) AS MATERIALIZED "
            f"(SELECT {run} FROM jsonb_array_elements(CAST({runs} AS JSONB)) AS run) "
            "SELECT k.place - 1, found.* FROM json_array_elements_text(CAST(:keys AS JSON)) "
            "WITH ORDINALITY AS k(name, place), "
            f"r, LATERAL (SELECT {columns} FROM {self._table} AS t WHERE {rest} OFFSET 0) AS found"
        )
