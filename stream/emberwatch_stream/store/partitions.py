"""How far each partition has come, and from that, which minutes are closed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, delete, insert, select, update

from emberwatch_stream.store.schema import partitions

# Kafka has no topic with an empty name, so the other sources live there.
HTTP = ("", 0)
FILES = ("", 1)

SETTLE = 5.0
"""Seconds without a post, after which a partition that is caught up stops holding the rest."""
CLOCK_SKEW = 300
"""A post dated further ahead of the clock than this moves no watermark."""
WITNESSES = 3
"""A partition has passed a time when this many posts in a row have, so one wrong date cannot."""
_ABANDONED = 600.0


def every(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(select(partitions).order_by(*partitions.primary_key)).all()


def get(connection: Connection, topic: str, number: int) -> Row[Any] | None:
    where = (partitions.c.topic == topic, partitions.c.number == number)
    return connection.execute(select(partitions).where(*where)).first()


def save(connection: Connection, topic: str, number: int, now: float, **values: Any) -> None:
    """Set some of a partition's columns. A new partition holds analysis back until it reports."""
    where = (partitions.c.topic == topic, partitions.c.number == number)
    values["checked_at"] = now
    if not connection.execute(update(partitions).where(*where).values(values)).rowcount:
        fresh = {"topic": topic, "number": number, "recent": [], "caught_up": False}
        connection.execute(insert(partitions).values(fresh | values))


def touch(connection: Connection, topic: str, now: float, older_than: float) -> None:
    """Record that the broker has just confirmed how a topic's partitions stand."""
    where = (partitions.c.topic == topic, partitions.c.checked_at <= now - older_than)
    connection.execute(update(partitions).where(*where).values(checked_at=now))


def forget(connection: Connection, topic: str, number: int) -> None:
    """Drop a partition that a recreated topic no longer has."""
    where = (partitions.c.topic == topic, partitions.c.number == number)
    connection.execute(delete(partitions).where(*where))


def advance(
    connection: Connection, topic: str, number: int, times: Sequence[int], now: float, **values: Any
) -> None:
    """Record that posts with these times, in this order, have been stored from a partition."""
    row = get(connection, topic, number)
    trusted = np.array(times, dtype=np.int64)
    trusted = trusted[trusted <= now + CLOCK_SKEW]
    if len(trusted):
        trusted = np.concatenate((np.array(row.recent if row else [], dtype=np.int64), trusted))
        if len(trusted) >= WITNESSES:
            # Every run of posts counts, so the result does not depend on where batches end.
            runs = len(trusted) - WITNESSES + 1
            passed = np.minimum.reduce([trusted[i : i + runs] for i in range(WITNESSES)]).max()
            values["watermark"] = max(int(passed), (row.watermark if row else None) or 0)
        values |= {"recent": trusted[-WITNESSES:].tolist(), "arrived_at": now, "caught_up": False}
    save(connection, topic, number, now, **values)


def newest(rows: Sequence[Row[Any]]) -> int | None:
    """The time of the latest post. The last few to arrive may be edits or copies of old ones."""
    times = (time for row in rows for time in (*row.recent, row.watermark) if time is not None)
    return max(times, default=None)


def reached(rows: Sequence[Row[Any]]) -> int | None:
    """The time that the furthest of these partitions has passed."""
    return max((row.watermark for row in rows if row.watermark is not None), default=None)


def idle(connection: Connection, topic: str, number: int, passed: int | None, now: float) -> None:
    """Move a Kafka partition that is caught up on to `passed`.

    `passed` is what `reached` said at least `SETTLE` seconds before the broker confirmed that
    the partition has nothing unread, and no post has come since. Taking it in that order means
    that no post which the partition is about to deliver can be left behind.
    """
    row = get(connection, topic, number)
    marks = [mark for mark in (passed, row.watermark if row else None) if mark is not None]
    save(connection, topic, number, now, watermark=max(marks, default=None), caught_up=True)


def followed(rows: Sequence[Row[Any]]) -> list[Row[Any]]:
    """The Kafka partitions, less those of topics that were left while other sources went on."""
    latest = max((row.checked_at for row in rows), default=0.0)
    topics = {row.topic for row in rows if row.topic and row.checked_at > latest - _ABANDONED}
    return [row for row in rows if row.topic in topics]


def frontier(
    connection: Connection, now: float, lateness: int, *, final: bool = False
) -> int | None:
    """The time before which minutes are closed. `final`: this process will read no more."""
    rows = every(connection)
    last = newest(rows)
    if last is None:
        return None
    kafka = followed(rows)
    quiet_for = now - max(row.arrived_at or 0 for row in rows)
    if all(row.caught_up for row in kafka):
        # The frontier stops at the last post rather than running on with the clock, so that what
        # a stalled collector sends when it catches up is still analysed.
        end = last // 60 * 60 + 60
        if final:
            return min(end, int(now) // 60 * 60 + 60)
        if quiet_for >= SETTLE and all(row.checked_at > now - 30 for row in kafka):
            if quiet_for >= lateness:
                return min(end, int(now - lateness) // 60 * 60)
            if now - quiet_for - last <= lateness:
                # A live trickle is never quiet for long, so its time runs on from its last post.
                return int(min(last + quiet_for, now) - lateness) // 60 * 60
    busy = [
        row
        for row in rows
        if (row.topic, row.number) == HTTP and now - (row.arrived_at or 0) < SETTLE
    ]
    marks = [row.watermark for row in kafka + busy] or [reached(rows)]
    if None in marks:
        return None
    return int(min(*marks, now) - lateness) // 60 * 60
