"""Starting analysis again from the first post, without losing what people have seen or done."""

from sqlalchemy import ColumnElement, Connection, delete, exists, or_, select

from emberwatch_stream.analysis.records import Kept
from emberwatch_stream.store import alerts, schema


def clear_alerts(connection: Connection, which: ColumnElement[bool], cursor: int) -> list[Kept]:
    """Drop these alerts, unless they paged, were acted on, or have outlived their texts."""
    column = schema.alerts.c
    seen = or_(column.paged, column.id.in_(select(schema.actions.c.target)))
    during = schema.posts.c.time.between(column.started_at, column.fired_at)
    readable = exists().where(during, schema.posts.c.text.is_not(None)).correlate(schema.alerts)
    connection.execute(delete(schema.alerts).where(which, ~seen, readable))
    kept = alerts.find(connection, which)
    return [Kept(a.id, a.group_id, a.started_at, a.resolved_at or cursor) for a in kept]
