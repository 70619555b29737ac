"""Summing counts over any periods, each part of a period from the coarsest table that holds it.

A day in Moscow is 24 hourly rows. A month in Kolkata is 30 minutes, some hours, whole UTC days,
some hours and 30 minutes. So the cost follows the number of periods, and not of posts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, text

from emberwatch_stream.regions import region_id
from emberwatch_stream.store.counts import FACETS, MINUTE, ROLLUPS

Integers = NDArray[np.int64]
Runs = list[list[int]]
"""Start, end and step: a stretch of time whose rows are summed by steps of equal length."""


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
        rows: list[Any] = []
        for grain, runs in self._plan(edges).items() if self.keys else ():
            rows += _Scan(connection, self, grain, runs).sums(measures)
        table = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, len(measures) + 2)
        period = edges.searchsorted(table[:, 1], side="right") - 1
        codes, where = np.unique(table[:, 0] * len(edges) + period, return_inverse=True)
        amounts = np.zeros((len(codes), len(measures)), dtype=np.int64)
        np.add.at(amounts, where, table[:, 2:])
        # Deleted posts leave rows of zeros.
        kept = amounts.any(axis=1)
        return Sums(codes[kept] // len(edges), codes[kept] % len(edges), amounts[kept])

    def fits(self, connection: Connection, edges: Integers, budget: int) -> bool:
        """Whether `sums` would read no more rows than this. Finding out costs far less."""
        for grain, runs in self._plan(edges).items():
            most = len(self.keys) * sum(end - start for start, end, _ in runs) // grain
            if most > budget or not self.rolled_up(grain):
                most = _Scan(connection, self, grain, runs).count(budget + 1)
            if (budget := budget - most) < 0:
                return False
        return True

    def rolled_up(self, grain: int) -> bool:
        facets = [*self.facets.chosen, *filter(None, [self.by])]
        return len(facets) <= 1 and (grain, "".join(facets)) in ROLLUPS

    def _plan(self, edges: Integers) -> dict[int, Runs]:
        coarse = {grain for grain, _ in ROLLUPS if self.rolled_up(grain)}
        grains = sorted(coarse | {MINUTE}, reverse=True)
        plan: dict[int, Runs] = {}
        for period in pairwise(edges.tolist()):
            for grain, start, end in _pieces(*period, grains):
                runs = plan.setdefault(grain, [])
                if runs and runs[-1][1:] == [start, end - start]:
                    runs[-1][1] = end
                else:
                    runs.append([start, end, end - start])
        return plan


def _pieces(start: int, end: int, grains: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    for place, grain in enumerate(grains):
        low, high = start + -start % grain, end - end % grain
        if low < high:
            finer = grains[place + 1 :]
            if start < low:
                yield from _pieces(start, low, finer)
            yield grain, low, high
            if high < end:
                yield from _pieces(high, end, finer)
            return


class _Scan:
    """One index seek for each run and key. Neither planner finds that order by itself."""

    def __init__(
        self, connection: Connection, selection: Selection, grain: int, runs: Runs
    ) -> None:
        self._connection = connection
        self._sqlite = connection.dialect.name == "sqlite"
        self._single = all(step == grain for _, _, step in runs) and selection.rolled_up(grain)
        fixed: dict[str, object] = {"group_id": selection.groups[0]} if selection.by else {}
        chosen = selection.facets.chosen
        if selection.rolled_up(grain):
            self._table, key = "rollups", "value" if selection.by else "group_id"
            fixed |= {"grain": grain, "facet": selection.by or "".join(chosen)}
            fixed |= {} if selection.by else {"value": "".join(chosen.values())}
        else:
            self._table, key = "counts", selection.by or "group_id"
            fixed |= chosen
        terms = [f"t.{name} = :{name}" for name in fixed]
        terms += [f"t.{key} = k.name", "t.time >= r.low", "t.time < r.high"]
        # Rows that a facet turns down are read all the same.
        self._read = " AND ".join(
            t for t in terms if not t.endswith(tuple(f":{f}" for f in FACETS))
        )
        self._where = " AND ".join(terms)
        lists = {"runs": runs, "keys": list(selection.keys)}
        self._values = fixed | {name: msgspec.json.encode(x).decode() for name, x in lists.items()}

    def sums(self, measures: Sequence[str]) -> Sequence[Any]:
        if self._single:
            columns, grouping = ["t.time", *(f"t.{name}" for name in measures)], ""
        else:
            columns = ["min(t.time)", *(f"CAST(sum(t.{name}) AS BIGINT)" for name in measures)]
            step = "(t.time - r.low) / r.step"
            grouping = f"GROUP BY k.place, r.low, {step}" if self._sqlite else f"GROUP BY {step}"
        query = self._select(", ".join(columns), f"{self._where} {grouping}")
        with self._connection.execute(text(query), self._values) as result:
            # The driver's own tuples: wrapping each row would cost as much as reading it.
            return result.cursor.fetchall()

    def count(self, limit: int) -> int:
        query = f"SELECT count(*) FROM ({self._select('1', self._read)} LIMIT {limit}) AS found"
        return int(self._connection.execute(text(query), self._values).scalar_one())

    def _select(self, columns: str, rest: str) -> str:
        if self._sqlite:
            run = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(3))
            return (
                f"WITH r(low, high, step) AS MATERIALIZED (SELECT {run} FROM json_each(:runs)), "
                "k(place, name) AS MATERIALIZED (SELECT key, value FROM json_each(:keys)) "
                f"SELECT k.place, {columns} FROM k CROSS JOIN r CROSS JOIN {self._table} AS t "
                f"WHERE {rest}"
            )
        run = ", ".join(f"CAST(run ->> {place} AS BIGINT)" for place in range(3))
        return (
            "WITH r(low, high, step) AS MATERIALIZED "
            f"(SELECT {run} FROM json_array_elements(CAST(:runs AS JSON)) AS run) "
            "SELECT k.place - 1, found.* FROM json_array_elements_text(CAST(:keys AS JSON)) "
            "WITH ORDINALITY AS k(name, place), "
            f"r, LATERAL (SELECT {columns} FROM {self._table} AS t WHERE {rest} OFFSET 0) AS found"
        )
