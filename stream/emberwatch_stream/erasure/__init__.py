"""Removing texts: on request, when their source deletes them, and by age.

A text lives in one row. What it leaves elsewhere is copies among the rejected records, its place
in alerts' evidence, and words: in alerts, in topics and in the tracker's vocabulary.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from emberwatch_models.text import words
from emberwatch_models.topics import word_hash
from emberwatch_stream.erasure import alerts, rejects, topics
from emberwatch_stream.store import bulk, ledger, posts, schema
from emberwatch_stream.store.posts import StoredPost

_BLANK = {"text": None, "origin_id": None, "url": None, "author": None}
_STEP = 5000
_post = schema.posts.c


def erase(connection: Connection, which: ColumnElement[bool], names: Collection[str] = ()) -> int:
    """Erase these posts for good: they still count, and loading them again brings nothing back.

    Rejected records that hold any of `names` go too. Follow the commit with `Database.scrub`.
    """
    found = posts.load(connection, which, ~_post.erased)
    _blank(connection, [post.id for post in found], erased=True)
    rejects.clear(connection, found, names)
    _clear_findings(connection, found)
    return len(found)


def follow_deletions(connection: Connection, deleted: Sequence[StoredPost]) -> None:
    """Clear what is left of posts that their source deleted, once their rows are gone."""
    if deleted:
        rejects.clear(connection, deleted)
        book = ledger.read(connection)
        # A post that analysis never saw must change nothing, as if its deletion had come first.
        reached = max(book.analysed_until or 0, book.quiet_until)
        _clear_findings(connection, [post for post in deleted if post.time < reached])


def expire(connection: Connection, before: int) -> bool:
    """Remove some of what was stored before this time. False: there was nothing."""
    old = select(_post.id, _post.text).where(_post.stored_at < before, _post.text.is_not(None))
    texts = dict(connection.execute(old.limit(_STEP)).all())
    _blank(connection, texts, erased=False)
    # Every post expires, so taking their uses away would leave the tracker knowing nothing.
    _tell_tracker(connection, {word: 0 for text in texts.values() for word in words(text)})

    def drop(table: Table, *where: ColumnElement[bool]) -> int:
        return connection.execute(delete(table).where(table.c.stored_at < before, *where)).rowcount

    seen = schema.seen.c
    batches = select(seen.batch).where(seen.stored_at < before).limit(_STEP)
    rejected, hashes = drop(schema.rejects), drop(schema.seen, seen.batch.in_(batches))
    if hashes:
        drop(schema.deletions)
    return bool(texts or rejected or hashes)


def _blank(connection: Connection, ids: Collection[int], erased: bool) -> None:
    ours = bulk.among(connection, _post.id, ids)
    connection.execute(update(schema.posts).where(ours).values(erased=erased, **_BLANK))
    review = schema.reviews.c
    waiting = (bulk.among(connection, review.post, ids), review.decision.is_(None))
    connection.execute(delete(schema.reviews).where(*waiting))


def _clear_findings(connection: Connection, gone: Sequence[StoredPost]) -> None:
    if gone:
        bags = {post.id: set(words(post.text or "")) for post in gone}
        _tell_tracker(connection, Counter(word for bag in bags.values() for word in bag))
        topics.clear(connection, gone, bags)
        alerts.clear(connection, gone, bags)


def _tell_tracker(connection: Connection, uses: Mapping[str, int]) -> None:
    """The vocabulary is the analyst's to change, so it is told by hash: see `Tracker.redact`."""
    hashed = [(word_hash(word), count) for word, count in uses.items()]
    bulk.insert(connection, schema.erased_words, hashed, add=("posts",))
