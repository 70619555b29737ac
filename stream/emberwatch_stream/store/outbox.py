"""Reading the outbox: which messages each route is owed, and how their delivery stands."""

from collections.abc import Mapping
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from emberwatch_stream.alerts import SEVERITIES, Alert, Event, Severity
from emberwatch_stream.store.schema import alerts, outbox, routes

# The fingerprint of a route that is no longer in the settings. It keeps its place.
_RETIRED = ""


class Subscription(msgspec.Struct, frozen=True, kw_only=True):
    """A route without its secrets. Stored as its fingerprint, so any process can report on it."""

    receiver: str
    """A hash that changes with the URL."""
    groups: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    min_severity: Severity = "warning"
    resolutions: bool = False
    silent_stream: bool = True

    def wants(self, alert: Alert) -> bool:
        if alert.kind == "silence":
            return self.silent_stream
        return (
            SEVERITIES.index(alert.severity) >= SEVERITIES.index(self.min_severity)
            and (not self.groups or bool({alert.group_id, *alert.case.groups} & set(self.groups)))
            and (not self.regions or bool(alert.case.main_regions & set(self.regions)))
        )


class Message(msgspec.Struct, frozen=True):
    """An event as one route sees it: whichever it first hears of is the alert's opening."""

    seq: int
    id: str
    event: Event
    created_at: float
    alert: Alert
    previous: Alert | None = None
    """The alert as the route's last message gave it."""


class RouteState(msgspec.Struct, kw_only=True):
    name: str
    pending: int
    waiting_since: float | None
    delivered: int
    failed: int
    """Messages given up on."""
    attempts: int
    """Tries that have failed since the last success."""
    retry_at: float | None
    delivered_at: float | None
    last_error: str | None
    disabled: bool


def register(connection: Connection, subscriptions: Mapping[str, Subscription]) -> None:
    """Make these the routes. A new one hears of what happens from now on."""
    connection.execute(
        update(routes).where(routes.c.name.not_in(subscriptions)).values(fingerprint=_RETIRED)
    )
    for name, subscription in subscriptions.items():
        values: dict[str, Any] = {"fingerprint": msgspec.json.encode(subscription).decode()}
        row = get(connection, name)
        if row is None:
            fresh = {"name": name, "position": head(connection), "disabled": False}
            connection.execute(insert(routes).values(values | fresh))
            continue
        if row.fingerprint == _RETIRED or _subscription(row).receiver != subscription.receiver:
            values |= {"disabled": False, "attempts": 0}
        # Whoever restarts the service has usually just mended something.
        save(connection, name, retry_at=None, **values)


def head(connection: Connection) -> int:
    return connection.scalar(select(func.max(outbox.c.seq))) or 0


def get(connection: Connection, name: str) -> Row[Any] | None:
    return connection.execute(select(routes).where(routes.c.name == name)).first()


def save(connection: Connection, name: str, **values: Any) -> None:
    connection.execute(update(routes).where(routes.c.name == name).values(values))


def advance(
    connection: Connection, name: str, seq: int, delivered: int = 0, failed: int = 0, **values: Any
) -> None:
    """Move a route past `seq`, unless a successor to this process already has."""
    counts = {"delivered": routes.c.delivered + delivered, "failed": routes.c.failed + failed}
    behind = update(routes).where(routes.c.name == name, routes.c.position < seq)
    connection.execute(behind.values(position=seq, **counts, **values))


def waiting(connection: Connection, subscription: Subscription, position: int) -> list[Message]:
    """The messages after a route's position, in order."""
    touched = select(outbox.c.alert).where(outbox.c.seq > position)
    messages = _messages(connection, subscription, outbox.c.alert.in_(touched))
    return [message for message in messages if message.seq > position]


def firing(
    connection: Connection, subscription: Subscription, position: int, now: float
) -> list[Message]:
    """The last message that a route got of each alert that is still open and not silenced."""
    heard = func.coalesce(alerts.c.silenced_until, 0) <= int(now)
    still_open = select(alerts.c.id).where(alerts.c.resolved_at.is_(None), heard)
    where = (outbox.c.alert.in_(still_open), outbox.c.seq <= position)
    latest = {message.alert.id: message for message in _messages(connection, subscription, *where)}
    return [message for message in latest.values() if message.event != "resolved"]


def states(connection: Connection) -> list[RouteState]:
    """How each route in the settings stands. Nothing here is secret."""
    query = select(routes).where(routes.c.fingerprint != _RETIRED).order_by(routes.c.name)
    found = []
    for row in connection.execute(query).all():
        owed = waiting(connection, _subscription(row), row.position)
        found.append(
            RouteState(
                name=row.name,
                pending=len(owed),
                waiting_since=owed[0].created_at if owed else None,
                delivered=row.delivered,
                failed=row.failed,
                attempts=row.attempts,
                retry_at=row.retry_at,
                delivered_at=row.delivered_at,
                last_error=row.last_error,
                disabled=row.disabled,
            )
        )
    return found


def _subscription(row: Row[Any]) -> Subscription:
    return msgspec.json.decode(row.fingerprint, type=Subscription)


def _messages(
    connection: Connection, subscription: Subscription, *where: ColumnElement[bool]
) -> list[Message]:
    messages = []
    told: dict[str, Alert] = {}
    for row in connection.execute(select(outbox).where(*where).order_by(outbox.c.seq)):
        alert, previous = msgspec.convert(row.snapshot, Alert), told.get(row.alert)
        event: Event = row.event
        if previous is None:
            wanted = event != "resolved" and subscription.wants(alert)
            event = "opened"
        else:
            wanted = subscription.resolutions if event == "resolved" else event != "widened"
        if wanted:
            messages.append(
                Message(row.seq, row.message_id, event, row.created_at, alert, previous)
            )
            told[row.alert] = alert
    return messages
