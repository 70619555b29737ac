"""Noticing that a live stream has stopped."""

from itertools import pairwise

from msgspec.structs import replace
from sqlalchemy import Connection

from emberwatch_stream.alerts import Alert, alert_id
from emberwatch_stream.analysis.records import Update
from emberwatch_stream.store import alerts, counts, partitions, schema
from emberwatch_stream.store.counts import DAY, MINUTE

_SHORTEST = 600
_LEAST_MISSING = 20
_LEAST_MINUTES = 10


def check(connection: Connection, now: float, history_age: float) -> list[Update]:
    """Open an alert when nothing has come for far longer than usual; resolve it when posts do."""
    live = [
        row for row in partitions.every(connection) if (row.topic, row.number) != partitions.FILES
    ]
    newest = partitions.newest(live)
    if newest is None:
        return []
    arrived = max(row.arrived_at or 0 for row in live)
    column = schema.alerts.c
    for alert in alerts.find(connection, column.resolved_at.is_(None), column.kind == "silence"):
        if arrived <= alert.fired_at:
            return []
        return [Update(replace(alert, resolved_at=int(arrived)), "resolved", int(now))]

    quiet = now - arrived
    # The end of a replayed archive is no outage.
    if quiet < _SHORTEST or arrived - newest > history_age:
        return []
    week = counts.totals(connection, MINUTE, newest - 7 * DAY, newest + 1)
    if len(week) < _LEAST_MINUTES:
        return []
    # Nights recur, and so set the usual gap; an outage or two do not.
    usual = sorted(later[0] - earlier[0] for earlier, later in pairwise(week))[-3]
    missing = quiet * sum(posts for _, posts in week) / (week[-1][0] - week[0][0] + MINUTE)
    if quiet < 3 * usual or missing < _LEAST_MISSING:
        return []
    alert = Alert(
        id=alert_id("silence", int(arrived)),
        kind="silence",
        started_at=int(arrived),
        fired_at=int(now),
        observed=0,
        expected=round(missing, 3),
    )
    return [Update(alert, "opened", int(now))]
