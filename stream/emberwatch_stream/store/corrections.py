"""What moderators say of verdicts: corrections, and decisions on the review queue."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, insert, select, tuple_, update

from emberwatch_stream.store import bulk, posts, schema
from emberwatch_stream.store.posts import LIKELY, StoredPost
from emberwatch_stream.store.schema import corrections, reviews, topic_groups, topic_slices
from emberwatch_stream.store.topics import SLICE

FIELDS = ("attitude", "violence", "conflict")
DECISIONS = {True: "confirmed", False: "dismissed"}

Rescore = Callable[[Connection, Sequence[StoredPost]], None]


def save(
    connection: Connection, post: StoredPost, group: str, now: float, rescore: Rescore, **said: Any
) -> None:
    """Add what is `said` to any earlier correction, and put the counts right."""
    earlier = _take(connection, post, group)
    values = {name: said.get(name, earlier and getattr(earlier, name)) for name in FIELDS}
    if "violence" not in said and said.get("attitude", "hostile") != "hostile":
        values["violence"] = None
    row = {"post": post.id, "group_id": group, "made_at": now}
    connection.execute(insert(corrections), row | values)
    if "conflict" in said:
        # Conflict is the post's, so the latest word on it stands alone.
        others = (corrections.c.post == post.id, corrections.c.group_id != group)
        connection.execute(update(corrections).where(*others).values(conflict=None))
    violent = values["violence"]
    if violent is None and values["attitude"] not in (None, "hostile"):
        violent = False
    if violent is not None:
        _decide(connection, post, group, DECISIONS[violent])
    _apply(connection, post, rescore)
    if violent:
        # A call that the classifier missed has only now joined the queue.
        _decide(connection, post, group, DECISIONS[violent])


def withdraw(connection: Connection, post: StoredPost, group: str, rescore: Rescore) -> bool:
    """Give the verdict back to the classifier. False: there was no correction."""
    if _take(connection, post, group) is None:
        return False
    connection.execute(delete(reviews).filter_by(post=post.id, group_id=group))
    _apply(connection, post, rescore)
    return True


def of_posts(connection: Connection, ids: Collection[int]) -> set[tuple[int, str]]:
    ours = bulk.among(connection, corrections.c.post, ids)
    rows = connection.execute(select(*corrections.c["post", "group_id"]).where(ours))
    return {(post, group) for post, group in rows}


def readable(
    connection: Connection, *where: ColumnElement[bool], limit: int | None = None
) -> Sequence[Row[Any]]:
    """Corrections whose post still has its text, newest first, with that text and the spans."""
    column, mention = schema.posts.c, schema.mentions.c
    same = (mention.post == corrections.c.post) & (mention.group_id == corrections.c.group_id)
    query = (
        select(corrections, column.text, column.lang, mention.spans, mention.slur)
        .join(schema.posts, column.id == corrections.c.post)
        .join(schema.mentions, same)
        .where(column.text.is_not(None), mention.spans.is_not(None), *where)
        .order_by(corrections.c.made_at.desc(), *corrections.primary_key)
    )
    return connection.execute(query.limit(limit)).all()


def queue(
    connection: Connection, decision: str | None, before: Sequence[Any] | None, limit: int
) -> Sequence[Row[Any]]:
    """Calls to violence with this decision, or with none yet, newest first."""
    order = reviews.c["time", "post", "group_id"]
    query = select(reviews).where(reviews.c.decision == decision)
    if before:
        query = query.where(reviews.c.time <= before[0], tuple_(*order) < tuple(before))
    return connection.execute(query.order_by(*(c.desc() for c in order)).limit(limit)).all()


def in_queue(connection: Connection, post: int, group: str) -> bool:
    return (
        connection.scalar(select(reviews.c.post).filter_by(post=post, group_id=group)) is not None
    )


def _take(connection: Connection, post: StoredPost, group: str) -> Row[Any] | None:
    ours = delete(corrections).filter_by(post=post.id, group_id=group)
    return connection.execute(ours.returning(corrections)).first()


def _decide(connection: Connection, post: StoredPost, group: str, decision: str) -> None:
    ours = update(reviews).filter_by(post=post.id, group_id=group)
    connection.execute(ours.values(decision=decision))


def _apply(connection: Connection, old: StoredPost, rescore: Rescore) -> None:
    """Rescoring moves the groups' counts. The topic's were taken when its slice closed."""
    rescore(connection, [old])
    if old.topic is None:
        return
    [new] = posts.load(connection, schema.posts.c.id == old.id)
    was, now = ({m.group_id for m in p.mentions if m.attitude == "hostile"} for p in (old, new))
    clashed, clashes = (p.labels.get("conflict", 0) >= LIKELY for p in (old, new))
    place = {"topic": old.topic, "time": old.time - old.time % SLICE}
    moved = {
        "hostile": topic_slices.c.hostile + (bool(now) - bool(was)),
        "conflict": topic_slices.c.conflict + (clashes - clashed),
    }
    connection.execute(update(topic_slices).filter_by(**place).values(moved))
    for group in was ^ now:
        hostile = topic_groups.c.hostile + (1 if group in now else -1)
        ours = update(topic_groups).filter_by(group_id=group, **place)
        connection.execute(ours.values(hostile=hostile))
