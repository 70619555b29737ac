"""Commands that read the database: `status`, `trends`, `alerts` and `rejects`."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from sqlalchemy import Connection, select

from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream import periods
from emberwatch_stream.readers.options import find_zone
from emberwatch_stream.store import alerts as stored_alerts
from emberwatch_stream.store import schema
from emberwatch_stream.store import status as stored_status
from emberwatch_stream.store import trends as stored_trends
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.ranges import Facets, Selection

ALERT_COLUMNS = (
    *("id", "kind", "group", "severity", "fired_at", "observed", "expected"),
    *("status", "history", "words"),
)
_PERIODS = 500
"""Trends are read so many periods at a time, which bounds memory however long they are."""


@contextmanager
def _reading(settings: Settings) -> Iterator[Connection]:
    with closing(Database.open(settings.db, create=False)) as database, database.read() as reader:
        yield reader


def status(flags: Namespace, settings: Settings) -> None:
    with _reading(settings) as connection:
        output.summary(stored_status.report(connection, time.time()), flags.json)


def alerts(flags: Namespace, settings: Settings) -> None:
    with _reading(settings) as connection:
        rows = [alert.as_dict() for alert in reversed(stored_alerts.find(connection))]
    output.table(rows, ALERT_COLUMNS, flags.json, "No alerts.")


def rejects(flags: Namespace, settings: Settings) -> None:
    column = schema.rejects.c
    with _reading(settings) as connection:
        found = connection.execute(select(schema.rejects).order_by(column.stored_at, column.place))
        rows = (row._asdict() | {"stored_at": periods.iso(row.stored_at)} for row in found)
        output.table(rows, ("place", "reason", "excerpt"), flags.json, "Nothing was set aside.")


def trends(flags: Namespace, settings: Settings) -> None:
    columns = ("time", "group", "total", "mentions", "hostile", "positive", "conflict")
    with _reading(settings) as connection:
        rows = _trends(connection, flags, settings)
        output.table(rows, columns, flags.json, "No posts name a group in that time.")


def _trends(connection: Connection, flags: Namespace, settings: Settings) -> Iterator[Any]:
    """A group that was asked for gets each period that has posts; others, where they are named."""
    timezone = find_zone(flags.timezone)
    every = periods.Periods.parse(flags.every, timezone)
    start = periods.moment(flags.since, timezone) if flags.since else 0
    end = periods.moment(flags.until, timezone) if flags.until else periods.END_OF_TIME

    def lookup(word: str) -> str | None:
        # The dictionary is slow to load, and an id that has been counted does not need it.
        from emberwatch_models.lexicon import Lexicon

        return Lexicon.load(settings.dictionary).lookup(word)

    asked = sorted({stored_trends.group_id(connection, lookup, word) for word in flags.group or ()})
    groups = asked or stored_trends.named_groups(connection)
    selection = Selection(groups, Facets.asked(flags.region, flags.source, flags.lang))
    while extent := stored_trends.extent(connection, start, end):
        first, last = extent
        edges = every.edges(first, min(last, first + _PERIODS * every.usual_length))
        found = stored_trends.by_period(connection, selection, edges, zeros=bool(asked))
        times = [periods.iso(edge, timezone) for edge in edges]
        for key, period, total, amounts in zip(*(array.tolist() for array in found), strict=True):
            row = {"time": times[period], "group": groups[key], "total": total}
            yield row | dict(zip(stored_trends.COUNTS, amounts, strict=True))
        start = int(edges[-1])
