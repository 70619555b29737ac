"""Alerts, and the outbox of what has happened to them."""

from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from emberwatch_stream.alerts import Alert, Event, Quote
from emberwatch_stream.store.schema import alerts, mentions, outbox, posts

_SET_BY_PEOPLE = ("acknowledged_by", "verdict", "silenced_until")


def find(
    connection: Connection, *where: ColumnElement[bool], limit: int | None = None
) -> list[Alert]:
    """Alerts, newest first."""
    query = select(alerts).where(*where).order_by(alerts.c.fired_at.desc(), alerts.c.id.desc())
    rows = connection.execute(query.limit(limit)).mappings()
    return [msgspec.convert({str(name): row[name] for name in row}, Alert) for row in rows]


def get(connection: Connection, alert_id: str) -> Alert | None:
    return next(iter(find(connection, alerts.c.id == alert_id)), None)


def save(connection: Connection, alert: Alert) -> None:
    """Store what the analyst found, and leave what people did as it is."""
    values: dict[str, Any] = msgspec.to_builtins(alert)
    found = {name: value for name, value in values.items() if name not in _SET_BY_PEOPLE}
    if not connection.execute(update(alerts).where(alerts.c.id == alert.id).values(found)).rowcount:
        connection.execute(insert(alerts).values(values))


def announce(connection: Connection, alert: Alert, event: Event, now: float) -> None:
    """Put an event in the outbox, with the alert as it stands. Needs the write lock."""
    seq = connection.scalar(select(func.max(outbox.c.seq))) or 0
    earlier = connection.scalar(select(func.count()).where(outbox.c.alert == alert.id))
    connection.execute(
        insert(outbox).values(
            seq=seq + 1,
            message_id=f"{alert.id}-{earlier}" if earlier else alert.id,
            alert=alert.id,
            event=event,
            created_at=now,
            snapshot=msgspec.to_builtins(alert),
        )
    )


def quotes(connection: Connection, alert: Alert) -> list[Quote]:
    """The evidence whose text is still kept, best first."""
    ids = alert.case.evidence
    spans: dict[int, list[tuple[int, int]]] = {post: [] for post in ids}
    named = select(mentions.c.post, mentions.c.spans).where(mentions.c.post.in_(ids))
    for post, found in connection.execute(named):
        spans[post] += map(tuple, found or ())
    columns = posts.c["id", "time", "source", "url", "text"]
    kept = select(*columns).where(posts.c.id.in_(ids), posts.c.text.is_not(None))
    rows = sorted(connection.execute(kept), key=lambda row: ids.index(row.id))
    return [Quote(**row._asdict(), spans=sorted(spans[row.id])) for row in rows]
