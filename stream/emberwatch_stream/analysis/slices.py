"""Fitting one slice's stored posts with the topic tracker."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select, tuple_

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.topics import Document, Tracker
from emberwatch_stream.store.posts import LIKELY
from emberwatch_stream.store.schema import Whole, mentions, posts
from emberwatch_stream.store.topics import FittedSlice, SliceTopic

PART = 20_000
"""A slice is fitted this many posts at a time, which bounds memory however busy the hour."""
READABLE = posts.c.text.is_not(None)
_TYPICAL = 5

# Years of a quiet chat are many small slices, and building a query costs more than running it.
_ORDER = posts.c["time", "key"]
_DURING = (posts.c.time >= bindparam("start"), posts.c.time < bindparam("end"), READABLE)
_AFTER = tuple_(bindparam("start", type_=Whole), bindparam("key", type_=Whole))
_POSTS = (
    select(*_ORDER, *posts.c["id", "text", "source", "conflict"])
    .where(*_DURING, tuple_(*_ORDER) > _AFTER)
    .order_by(*_ORDER)
    .limit(PART)
)
_MENTIONS = (
    select(*mentions.c["post", "group_id", "attitude"])
    .join_from(posts, mentions, posts.c.id == mentions.c.post)
    .where(*_DURING)
)


def exceeds(connection: Connection, start: int, end: int, size: int) -> bool:
    """Whether there are more posts than this to fit."""
    query = select(posts.c.id).where(*_DURING).offset(size).limit(1)
    return connection.scalar(query, {"start": start, "end": end}) is not None


def fit(
    connection: Connection, tracker: Tracker, lexicon: Lexicon, start: int, end: int, elapsed: int
) -> FittedSlice | None:
    """None if there are no posts. `elapsed` is the slices since the tracker's last."""
    fitted = FittedSlice(start)
    for rows in _parts(connection, start, end):
        found = tracker.update([Document(row.text, row.time, row.source) for row in rows], elapsed)
        elapsed = 0
        # A topic's words are shown on dashboards and in lists, where nothing is blurred.
        slurs = lexicon.slurs_among([word for topic in found.topics for word, _ in topic.words])
        for topic in found.topics:
            part = fitted.topics.setdefault(topic.id, SliceTopic())
            part.words = [pair for pair in topic.words if pair[0] not in slurs]
            part.typical = [rows[index].id for index in topic.typical[:_TYPICAL]]
        _tally(connection, fitted, rows, found.assigned)
        ids = [row.id for row in rows]
        fitted.assigned += zip(ids, found.assigned, map(float, found.fit), strict=True)
        fitted.events += [(event.topic, event.kind, event.other) for event in found.events]
        fitted.size += len(rows)
    return fitted if fitted.size else None


def _parts(connection: Connection, start: int, end: int) -> Iterator[Sequence[Row[Any]]]:
    key = -1
    while rows := connection.execute(_POSTS, {"start": start, "key": key, "end": end}).all():
        yield rows
        if len(rows) < PART:
            return
        start, key = rows[-1].time, rows[-1].key


def _tally(
    connection: Connection,
    fitted: FittedSlice,
    rows: Sequence[Row[Any]],
    assigned: Sequence[int | None],
) -> None:
    parts = {}
    for row, topic in zip(rows, assigned, strict=True):
        if topic is not None:
            part = parts[row.id] = fitted.topics.setdefault(topic, SliceTopic())
            part.posts += 1
            part.conflict += (row.conflict or 0) >= LIKELY
    hostile = set()
    span = {"start": rows[0].time, "end": rows[-1].time + 1}
    for post, group, attitude in connection.execute(_MENTIONS, span) if parts else ():
        if post in parts:
            sums = parts[post].groups.setdefault(group, [0, 0])
            sums[0] += 1
            if attitude == "hostile":
                sums[1] += 1
                hostile.add(post)
    for post in hostile:
        parts[post].hostile += 1
