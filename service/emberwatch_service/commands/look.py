"""Commands that read the database: `status`, `trends`, `alerts` and `rejects`."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from emberwatch_models.errors import UserError
from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream import periods
from emberwatch_stream.readers.options import find_zone
from emberwatch_stream.regions import region_id
from emberwatch_stream.store import alerts as stored_alerts
from emberwatch_stream.store import schema
from emberwatch_stream.store import status as stored_status
from emberwatch_stream.store import trends as stored_trends
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.schema import EVERYONE, MEASURES

ALERT_COLUMNS = (
    *("id", "kind", "group", "severity", "fired_at", "observed", "expected"),
    *("status", "history", "words"),
)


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
    known = stored_trends.named_groups(connection)
    groups = [_group(word, known, settings) for word in flags.group or ()] or known
    start = periods.moment(flags.since, timezone) if flags.since else 0
    end = periods.moment(flags.until, timezone) if flags.until else periods.END_OF_TIME
    if not (extent := stored_trends.extent(connection, start, end)):
        return
    edges = every.edges(*extent)
    facets = stored_trends.Facets(
        flags.region and region_id(flags.region), flags.source, flags.lang and flags.lang.lower()
    )
    totals = stored_trends.sums(connection, EVERYONE, edges, ["posts"], facets)[:, 0]
    rows = []
    for group in groups:
        sums = stored_trends.sums(connection, group, edges, MEASURES, facets)
        shown = np.flatnonzero(totals if flags.group else sums[:, 0]).tolist()
        rows += [(index, group, sums[index].tolist()) for index in shown]
    for index, group, amounts in sorted(rows):
        row = {"time": periods.iso(edges[index], timezone), "group": group}
        measures = dict(zip(("mentions", *MEASURES[1:]), amounts, strict=True))
        yield row | {"total": int(totals[index])} | measures


def _group(word: str, known: list[str], settings: Settings) -> str:
    if word in known:
        return word
    from emberwatch_models.lexicon import Lexicon

    if group := Lexicon.load(settings.dictionary).lookup(word):
        return group
    raise UserError(f"{word!r} names no group: `emberwatch groups` lists them")
