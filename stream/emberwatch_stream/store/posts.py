"""Stored posts and their mentions. Every change to them passes here, and moves the counts."""

from collections.abc import Collection, Mapping, Sequence

import msgspec
from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Connection, delete, select

from emberwatch_stream.store import bulk, counts
from emberwatch_stream.store.schema import (
    GROUP_LABELS,
    POST_LABELS,
    corrections,
    mentions,
    posts,
    reviews,
)

LIKELY = 0.5
"""A label counts at this probability."""
CONFIDENT = 0.7
"""A call to violence joins the review queue at this probability."""


class StoredMention(msgspec.Struct):
    group_id: str
    attitude: str
    hostile: float
    positive: float
    slur: bool
    spans: Sequence[Sequence[int]] | None
    labels: dict[str, float]


class PostRow(msgspec.Struct):
    """The columns of `posts`, less the labels."""

    id: int
    key: int
    time: int
    edited: int
    stored_at: int
    source: str
    region: str
    lang: str
    origin_id: str | None = None
    text: str | None = None
    url: str | None = None
    author: int | None = None
    erased: bool = False
    judged_by: str = ""
    topic: int | None = None
    fit: float | None = None


class StoredPost(PostRow):
    labels: dict[str, float] = {}
    mentions: list[StoredMention] = []


_OWN = PostRow.__struct_fields__


def load(
    connection: Connection, *where: ColumnElement[bool], limit: int | None = None
) -> list[StoredPost]:
    """Posts with their mentions, in order of id."""
    query = select(*posts.c[_OWN + POST_LABELS]).where(*where)
    if limit:
        query = query.order_by(posts.c.id).limit(limit)
    found = {}
    for row in connection.execute(query):
        found[row.id] = StoredPost(*row[: len(_OWN)])
        found[row.id].labels = _known(POST_LABELS, row[len(_OWN) :])
    if found:
        named = select(mentions).where(bulk.among(connection, mentions.c.post, found))
        for post, group, _, *rest in connection.execute(named.order_by(*mentions.primary_key)):
            attitude, hostile, positive, slur, spans, *labels = rest
            known = _known(GROUP_LABELS, labels)
            mention = StoredMention(group, attitude, hostile, positive, slur, spans, known)
            found[post].mentions.append(mention)
    return [found[post] for post in sorted(found)]


def replace(connection: Connection, old: Sequence[StoredPost], new: Sequence[StoredPost]) -> None:
    """Take out `old`, which is as `load` gave it in this transaction, and put in `new`."""
    if old:
        ids = [post.id for post in old]
        connection.execute(delete(posts).where(bulk.among(connection, posts.c.id, ids)))
        connection.execute(delete(mentions).where(bulk.among(connection, mentions.c.post, ids)))
        waiting = (bulk.among(connection, reviews.c.post, ids), reviews.c.decision.is_(None))
        connection.execute(delete(reviews).where(*waiting))

    rows = [(*astuple(post)[: len(_OWN)], *map(post.labels.get, POST_LABELS)) for post in new]
    bulk.insert(connection, posts, rows, _OWN + POST_LABELS)
    pairs = [(post, mention) for post in new for mention in post.mentions]
    bulk.insert(connection, mentions, [_mention_row(*pair) for pair in pairs])
    calls = [
        (post.id, mention.group_id, post.time, mention.labels["violence"], None)
        for post, mention in pairs
        if mention.spans is not None and mention.labels.get("violence", 0) >= CONFIDENT
    ]
    bulk.insert(connection, reviews, calls)

    cells, amounts = [], []
    for sign, changed in ((-1, old), (1, new)):
        for post in changed:
            minute = post.time - post.time % 60
            for mention in post.mentions:
                cells.append((mention.group_id, minute, post.region, post.source, post.lang))
                amounts.append([sign * amount for amount in measures_of(post.labels, mention)])
    counts.add(connection, cells, amounts)


def forget_decisions(connection: Connection, ids: Collection[int]) -> None:
    """Drop what moderators said of posts whose text is no longer the one that they read."""
    for table in (reviews, corrections) if ids else ():
        connection.execute(delete(table).where(bulk.among(connection, table.c.post, ids)))


def _known(names: Sequence[str], values: Sequence[float | None]) -> dict[str, float]:
    return {name: value for name, value in zip(names, values, strict=True) if value is not None}


def _mention_row(post: StoredPost, mention: StoredMention) -> tuple[object, ...]:
    verdict = (mention.attitude, mention.hostile, mention.positive, mention.slur)
    labels = map(mention.labels.get, GROUP_LABELS)
    return (post.id, mention.group_id, post.time, *verdict, bulk.as_json(mention.spans), *labels)


def measures_of(labels: Mapping[str, float], mention: StoredMention) -> list[bool]:
    """Which of `MEASURES` a mention counts toward, in a post with these labels."""
    return [
        True,
        mention.attitude == "hostile",
        mention.attitude == "positive",
        mention.slur,
        *[labels.get(label, 0) >= LIKELY for label in POST_LABELS],
        *[mention.labels.get(label, 0) >= LIKELY for label in GROUP_LABELS],
    ]
