"""Storing alerts, and the one place that decides who is paged."""

import logging
from collections.abc import Iterable

from msgspec.structs import replace
from sqlalchemy import Connection, select

from emberwatch_stream.analysis.records import Update
from emberwatch_stream.store import alerts, ledger, schema

log = logging.getLogger(__name__)

_LATELY = 3600
_LEAST_POSTS = 10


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
            if _burning(update, max(quiet_until, now - min(_LATELY, age))):
                tell, history = True, False
        alert = replace(alert, history=history, paged=paged or tell)
        alerts.save(connection, alert)
        if tell and event:
            alerts.announce(connection, alert, event, now)
            log.info("alert %s %s: %s, %s", alert.id, event, alert.kind, alert.group_id or "stream")


def _burning(update: Update, since: float) -> bool:
    """Whether live posts alone keep up a flare-up that began in loaded posts, or long ago."""
    alert = update.alert
    usual = alert.expected * (update.time - since) / max(update.time - alert.started_at, 1)
    return sum(time >= since for time in update.post_times) >= max(_LEAST_POSTS, 3 * usual)


def _silenced(connection: Connection, update: Update, now: float) -> bool:
    """Silencing an alert silences its group, and that group's children, for the time."""
    column = schema.alerts.c
    silenced = connection.scalars(select(column.group_id).where(column.silenced_until > now))
    return not {update.alert.group_id, *update.parents}.isdisjoint(silenced)
