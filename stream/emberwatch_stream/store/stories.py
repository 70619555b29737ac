"""Reading topics back: which are the largest, and each one's history, groups and posts."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, Row, bindparam, cast, func, select

from emberwatch_stream.store import bulk
from emberwatch_stream.store.schema import (
    posts,
    topic_events,
    topic_groups,
    topic_slices,
    topics,
)

_RANKED_ROWS = 20_000
_TYPICAL = 5
_EVENTS = 100


class Ranking(NamedTuple):
    rows: Sequence[Row[Any]]
    """`topic`, `posts` and `hostile`, largest first."""
    start: int
    """Later than was asked for, when there were too many slices to rank."""


def largest(connection: Connection, group: str | None, start: int, end: int) -> Ranking:
    """The topics of a time, by their posts, or by those of their posts that name a group."""
    column = (topic_slices if group is None else topic_groups).c
    ours = [column.time < end, *([] if group is None else [column.group_id == group])]
    start = _horizon(connection, column.time, start, *ours)
    size, hostile = _sum(column.posts), _sum(column.hostile)
    # Adding 0 keeps SQLite from reading the whole table in the order of topics.
    topic = (column.topic + 0).label("topic")
    query = select(topic, size, hostile).where(*ours, column.time >= start).group_by(topic)
    return Ranking(connection.execute(query.order_by(size.desc(), topic)).all(), start)


def affordable(connection: Connection, start: int, end: int) -> int:
    """The start, or a later one, from which any topics' `figures` are quick to sum."""
    return _horizon(connection, topic_slices.c.time, start, topic_slices.c.time < end)


def load(connection: Connection, ids: Collection[int]) -> dict[int, Row[Any]]:
    """A topic with no posts is only a name that waits for its story, and is left out."""
    query = select(topics).where(bulk.among(connection, topics.c.id, ids), topics.c.posts > 0)
    return {row.id: row for row in connection.execute(query)}


def muted(connection: Connection) -> set[int]:
    return set(connection.scalars(select(topics.c.id).where(topics.c.muted)))


def figures(
    connection: Connection, ids: Collection[int], start: int, end: int
) -> dict[int, Row[Any]]:
    """Each topic's `posts`, `hostile` and `conflict`, and the `size` of the slices it was in."""
    column = topic_slices.c
    sums = [_sum(column[name]) for name in ("posts", "hostile", "conflict")]
    size = func.sum(column.posts / column.strength).label("size")
    query = select(column.topic, *sums, size).where(bulk.among(connection, column.topic, ids))
    query = query.where(column.time >= start, column.time < end, column.posts > 0)
    return {row.topic: row for row in connection.execute(query.group_by(column.topic))}


def slices(connection: Connection, topic: int, start: int, end: int) -> NDArray[np.float64]:
    """A row for each slice: its time, and then the topic's `figures` in it."""
    column = topic_slices.c
    query = select(*column["time", "posts", "hostile", "conflict"], column.posts / column.strength)
    query = query.where(column.topic == topic, column.time >= start, column.time < end)
    rows = connection.execute(query.where(column.posts > 0).order_by(column.time)).all()
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, 5)


def words_at(connection: Connection, topic: int, times: Collection[int]) -> dict[int, Any]:
    column = topic_slices.c
    where = (column.topic == topic, bulk.among(connection, column.time, times))
    return dict(connection.execute(select(column.time, column.words).where(*where)).all())


def groups(
    connection: Connection, ids: Collection[int], start: int, end: int, rows: int
) -> dict[int, Sequence[Row[Any]]]:
    """Each topic's `group`s with their `posts` and `hostile`, in its latest `rows` of counts."""
    column = topic_groups.c
    latest = select(*column["group_id", "posts", "hostile"]).order_by(column.time.desc())
    ours = (column.topic == bindparam("topic"), column.time >= start, column.time < end)
    found = latest.where(*ours).limit(rows).subquery().c
    size = _sum(found.posts)
    query = select(found.group_id.label("group"), size, _sum(found.hostile))
    query = query.group_by(found.group_id).order_by(size.desc(), found.group_id)
    return {topic: connection.execute(query, {"topic": topic}).all() for topic in ids}


def typical(connection: Connection, topic: int) -> list[int]:
    """The most typical posts of its latest slices, of those whose text is still kept."""
    column = topic_slices.c
    latest = select(column.typical).where(column.topic == topic).order_by(column.time.desc())
    ids = [post for listed in connection.scalars(latest.limit(48)) for post in listed]
    kept = select(posts.c.id, posts.c.text).where(bulk.among(connection, posts.c.id, ids))
    kept = kept.where(posts.c.text.is_not(None)).order_by(posts.c.fit.desc(), posts.c.id)
    distinct: dict[str, int] = {}
    for post, text in connection.execute(kept):
        distinct.setdefault(text, post)
    return list(distinct.values())[:_TYPICAL]


def events(connection: Connection, topic: int) -> Sequence[Row[Any]]:
    """What happened to a topic, and to those that split from it or merged into it."""
    column = topic_events.c
    query = select(topic_events).where((column.topic == topic) | (column.other == topic))
    return connection.execute(query.order_by(column.time.desc()).limit(_EVENTS)).all()[::-1]


def commonest(connection: Connection, lists: Sequence[Sequence[int]]) -> list[int | None]:
    """For each list of posts, the topic that most of them are in; of equals, the first's."""
    ours = bulk.among(connection, posts.c.id, {post for listed in lists for post in listed})
    rows = connection.execute(select(posts.c.id, posts.c.topic).where(ours))
    homes = {post: topic for post, topic in rows if topic is not None}
    tallies = (Counter(homes[post] for post in listed if post in homes) for listed in lists)
    return [next((topic for topic, _ in tally.most_common(1)), None) for tally in tallies]


def _horizon(connection: Connection, time: Any, start: int, *where: Any) -> int:
    newest = select(time).where(time >= start, *where).order_by(time.desc())
    return int(connection.scalar(newest.offset(_RANKED_ROWS).limit(1)) or start)


def _sum(column: Any) -> Any:
    return cast(func.sum(column), BigInteger).label(column.name)
