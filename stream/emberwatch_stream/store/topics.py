"""Writing what the tracker found."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, Table, delete, func, select, update

from emberwatch_stream.store import bulk
from emberwatch_stream.store.schema import posts, topic_events, topic_groups, topic_slices, topics

SLICE = 3600


class SliceTopic(msgspec.Struct):
    """One topic in one slice."""

    words: Sequence[tuple[str, float]] = ()
    typical: list[int] = []
    posts: int = 0
    hostile: int = 0
    conflict: int = 0
    groups: dict[str, list[int]] = {}
    """For each group, the posts that name it and those that are hostile to it."""


class FittedSlice(msgspec.Struct):
    time: int
    size: int = 0
    topics: dict[int, SliceTopic] = {}
    assigned: list[tuple[int, int | None, float]] = []
    """Post, topic and fit."""
    events: list[tuple[int, str, int | None]] = []
    """Topic, kind and the other topic."""


def write(connection: Connection, slices: Sequence[FittedSlice]) -> None:
    """Write these slices, in place of any preview of them."""
    labelled = _labelled(connection)
    touched = clear(connection, [fitted.time for fitted in slices])
    rows, groups, events, assigned = [], [], [], []
    for fitted in slices:
        time = fitted.time
        for topic, part in fitted.topics.items():
            words = bulk.as_json([(word, round(weight, 5)) for word, weight in part.words])
            sums = (part.posts, part.hostile, part.conflict, part.posts / fitted.size)
            rows.append((topic, time, *sums, words, bulk.as_json(part.typical)))
            groups += [(group, time, topic, *sums) for group, sums in part.groups.items()]
        events += [(topic, time, kind, other) for topic, kind, other in fitted.events]
        assigned += fitted.assigned
    bulk.insert(connection, topic_slices, rows)
    bulk.insert(connection, topic_groups, groups)
    bulk.insert(connection, topic_events, events)
    bulk.update(connection, posts, ("id", "topic", "fit"), assigned)
    summarise(connection, touched | {row[0] for row in rows} | {row[0] for row in events})
    _relabel(connection, labelled)


def clear(connection: Connection, times: Collection[int]) -> set[int]:
    """Drop these slices, and say which topics were in them."""
    touched: set[int] = set()
    for table in (topic_slices, topic_events, topic_groups):
        gone = delete(table).where(bulk.among(connection, table.c.time, times))
        touched.update(connection.scalars(gone.returning(table.c.topic)))
    return touched


def summarise(connection: Connection, ids: Collection[int]) -> None:
    """Bring these topics' own rows in line with their slices."""

    def ours(table: Table, column: str = "topic") -> ColumnElement[bool]:
        return bulk.among(connection, table.c[column], ids)

    part, event = topic_slices.c, topic_events.c
    sums = (func.min(part.time), func.max(part.time).label("last"), func.sum(part.posts))
    lives = select(part.topic, *sums).where(ours(topic_slices)).group_by(part.topic).subquery()
    latest = (part.topic == lives.c.topic) & (part.time == lives.c.last)
    ended = select(event.topic, event.time).where(ours(topic_events), event.kind == "end")
    ends = {row.topic: row.time for row in connection.execute(ended)}
    rows = [
        (topic, first, last, ends.get(topic), int(size), bulk.as_json(words))
        for topic, first, last, size, words in connection.execute(
            select(lives, part.words).join(topic_slices, latest)
        )
    ]
    # A topic with a name or a mute stays, with no posts, until its anchor is assigned again.
    connection.execute(delete(topics).where(ours(topics, "id"), topics.c.anchor.is_(None)))
    connection.execute(update(topics).where(ours(topics, "id")).values(posts=0))
    columns = ("id", "first_at", "last_at", "ended_at", "posts", "words")
    bulk.update(connection, topics, columns, rows if _labelled(connection) else [])
    bulk.insert(connection, topics, [(*row, False) for row in rows], (*columns, "muted"))


def label(connection: Connection, topic: int, **values: str | bool | None) -> bool:
    """Set a topic's `name` or `muted`. False: there is no such topic."""
    own = select(posts.c.id, posts.c.fit).where(posts.c.topic == topic)
    latest = own.order_by(posts.c.time.desc()).limit(500).subquery().c
    anchor = connection.scalar(select(latest.id).order_by(latest.fit.desc(), latest.id).limit(1))
    labelled = update(topics).where(topics.c.id == topic, topics.c.posts > 0)
    return bool(connection.execute(labelled.values(anchor=anchor or 0, **values)).rowcount)


def unseat_labels(connection: Connection, ids: Collection[int]) -> None:
    """Move the labels of topics that a rebuild will replace to ids that no topic can have."""
    lowest = min(connection.scalar(select(func.min(topics.c.id))) or 0, 0)
    for row in _labelled(connection):
        if row.id in ids:
            lowest -= 1
            connection.execute(
                update(topics).where(topics.c.id == row.id).values(id=lowest, posts=0)
            )


def _labelled(connection: Connection) -> Sequence[Row[Any]]:
    query = select(*topics.c["id", "name", "muted", "anchor"]).where(topics.c.anchor.is_not(None))
    return connection.execute(query.order_by(topics.c.id)).all()


def _relabel(connection: Connection, labelled: Iterable[Row[Any]]) -> None:
    """A label follows its anchor when a preview or a rebuild gives that post another topic."""
    for row in labelled:
        home = connection.scalar(select(posts.c.topic).where(posts.c.id == row.anchor))
        if home is None or home == row.id:
            continue
        free = update(topics).where(topics.c.id == home, topics.c.anchor.is_(None))
        if connection.execute(
            free.values(name=row.name, muted=row.muted, anchor=row.anchor)
        ).rowcount:
            old = topics.c.id == row.id
            connection.execute(delete(topics).where(old, topics.c.posts == 0))
            connection.execute(
                update(topics).where(old).values(name=None, muted=False, anchor=None)
            )
