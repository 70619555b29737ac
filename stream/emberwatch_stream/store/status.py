"""Is it keeping up, and did it lose anything?"""

from typing import Any

from sqlalchemy import Connection, func, select

from emberwatch_stream.periods import iso
from emberwatch_stream.store import checkpoints, ledger, partitions, trends
from emberwatch_stream.store.ledger import Tally
from emberwatch_stream.store.schema import alerts, lease


def report(connection: Connection, now: float) -> dict[str, Any]:
    book = ledger.read(connection)
    first, end = trends.extent(connection) or (None, None)
    holder = select(lease.c.holder).where(lease.c.expires_at > now)
    unresolved = select(func.count()).where(alerts.c.resolved_at.is_(None))
    return Tally.of(book).as_dict() | {
        "posts_from": _time(first),
        "posts_until": _time(end),
        "analysed_until": _time(book.analysed_until),
        "topics_until": _time(checkpoints.cursor(connection, checkpoints.TOPICS)),
        "late": book.late,
        "learning": checkpoints.learning(connection),
        "open_alerts": connection.scalar(unresolved),
        "analyst": connection.scalar(holder),
        "partitions": [
            {
                "topic": row.topic,
                "partition": row.number,
                "offset": row.next_offset,
                "lag": max((row.end_offset or 0) - (row.next_offset or 0), 0),
                "passed": _time(row.watermark),
            }
            for row in partitions.followed(partitions.every(connection))
        ],
    }


def _time(time: int | None) -> str | None:
    return iso(time) if time else None
