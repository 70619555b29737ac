"""Storing alerts, and the one place that decides who is paged."""

from collections.abc import Iterable

from msgspec.structs import replace
from sqlalchemy import Connection, select

from emberwatch_stream.analysis.episodes import Update
from emberwatch_stream.store import alerts, ledger, schema


def record(connection: Connection, updates: Iterable[Update], now: float, age: float) -> None:
    """Store alerts, and put in the outbox what pages. Older than `age` when found is history."""
    quiet_until = ledger.read(connection).quiet_until
    for update in updates:
        alert, event = update.alert, update.event
        stored = alerts.get(connection, alert.id)
        if stored and stored.resolved_at is not None:
            # A rebuild has found again an alert that people have seen. It stays as they saw it.
            continue
        history = stored.history if stored else now - alert.fired_at > age
        paged = bool(stored and stored.paged)
        if event == "resolved":
            tell = paged
        elif update.time <= quiet_until or _silenced(connection, update, now):
            tell = False
        elif paged:
            tell = event in ("escalated", "widened")
        else:
            # Also an alert that opened while silenced, and has outlasted the silence.
            tell, event = not history and alert.fired_at > quiet_until, "opened"
        alert = replace(alert, history=history, paged=paged or tell)
        alerts.save(connection, alert)
        if tell and event:
            alerts.announce(connection, alert, event, now)


def _silenced(connection: Connection, update: Update, now: float) -> bool:
    """Silencing an alert silences its group, and that group's children, for the time."""
    column = schema.alerts.c
    silenced = connection.scalars(select(column.group_id).where(column.silenced_until > now))
    return not {update.alert.group_id, *update.parents}.isdisjoint(silenced)
