"""Removing texts, on request and by age. A text lives in one row, and the counts stay."""

from sqlalchemy import ColumnElement, Connection, delete, select, update

from emberwatch_stream.store import bulk, traces
from emberwatch_stream.store.schema import deletions, posts, rejects, reviews, seen

_BLANK = {"text": None, "origin_id": None, "url": None, "author": None}
_STEP = 5000


def erase(connection: Connection, which: ColumnElement[bool], author: str | None = None) -> int:
    """Erase these posts for good, so that loading them again brings nothing back.

    Rejected records that hold the name `author` go too. Follow the commit with `Database.scrub`.
    """
    query = select(*posts.c["id", "time", "topic", "text"]).where(which, ~posts.c.erased)
    found = connection.execute(query).all()
    _blank(connection, [row.id for row in found], erased=True)
    readable = [row for row in found if row.text]
    traces.clear_rejects(connection, {row.text for row in readable}, author)
    traces.clear_words(connection, readable)
    return len(found)


def expire(connection: Connection, before: int) -> bool:
    """Remove some of what was stored before this time. False: there was nothing."""
    old = select(posts.c.id).where(posts.c.stored_at < before, posts.c.text.is_not(None))
    ids = list(connection.scalars(old.limit(_STEP)))
    _blank(connection, ids, erased=False)
    rejected = connection.execute(delete(rejects).where(rejects.c.stored_at < before)).rowcount
    batches = select(seen.c.batch).where(seen.c.stored_at < before).limit(_STEP)
    hashes = connection.execute(delete(seen).where(seen.c.batch.in_(batches))).rowcount
    if hashes:
        connection.execute(delete(deletions).where(deletions.c.stored_at < before))
    return bool(ids or rejected or hashes)


def _blank(connection: Connection, ids: list[int], erased: bool) -> None:
    ours = bulk.among(connection, posts.c.id, ids)
    connection.execute(update(posts).where(ours).values(erased=erased, **_BLANK))
    waiting = (bulk.among(connection, reviews.c.post, ids), reviews.c.decision.is_(None))
    connection.execute(delete(reviews).where(*waiting))
