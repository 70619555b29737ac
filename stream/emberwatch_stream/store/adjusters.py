"""The models learned from corrections: what they learn from, and which one is in use."""

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, func, insert, select, update

from emberwatch_models.feedback import Adjuster
from emberwatch_stream.store import actions, bulk, schema
from emberwatch_stream.store.schema import adjusters, corrections, posts

TRIALS = "adjusters"
"""The target under which each attempt to learn is recorded among the actions."""
_WITHDRAWN = ""
_IN_USE = (
    select(adjusters.c.version, adjusters.c.state)
    .where(adjusters.c.classifier == bindparam("classifier"))
    .order_by(adjusters.c.version.desc())
    .limit(1)
)
_restore = lru_cache(maxsize=2)(Adjuster.restore)


class Published(NamedTuple):
    version: int
    adjuster: Adjuster


def in_use(connection: Connection, classifier: str) -> Published | None:
    """What was learned of one classifier's errors says nothing of another's."""
    row = connection.execute(_IN_USE, {"classifier": classifier}).first()
    return Published(row.version, _restore(row.state)) if row else None


def publish(
    connection: Connection, classifier: str, adjuster: Adjuster, report: dict[str, Any], now: float
) -> None:
    version = (connection.scalar(select(func.max(adjusters.c.version))) or 0) + 1
    row = {"version": version, "classifier": classifier, "made_at": now, "report": report}
    connection.execute(insert(adjusters), row | {"state": adjuster.dump()})


def withdraw(connection: Connection, version: int) -> bool:
    """What it learned goes. The row stays, since stored verdicts name its version."""
    ours = update(adjusters).filter_by(version=version)
    return bool(connection.execute(ours.values(classifier=_WITHDRAWN, state=b"")).rowcount)


def published(connection: Connection) -> Sequence[Row[Any]]:
    query = select(*adjusters.c["version", "made_at", "report"])
    return connection.execute(query.order_by(adjusters.c.version.desc()).limit(100)).all()


def last_trial(connection: Connection) -> dict[str, Any] | None:
    return next((row.detail for row in _last(connection)), None)


def corrected_since_trial(connection: Connection) -> int:
    since = next((row.time for row in _last(connection)), 0)
    return connection.scalar(select(func.count()).where(corrections.c.made_at >= since)) or 0


def uncorrected_texts(connection: Connection, size: int) -> list[str]:
    """A seeded sample of the latest hundred thousand posts."""
    last = connection.scalar(select(func.max(posts.c.id))) or 0
    latest = range(max(last - 100_000, 0) + 1, last + 1)
    ids = random.Random(0).sample(latest, min(size, len(latest)))
    query = select(posts.c.text).where(bulk.among(connection, posts.c.id, ids))
    query = query.where(posts.c.text.is_not(None), posts.c.id.not_in(select(corrections.c.post)))
    return list(connection.scalars(query.order_by(posts.c.id)))


def _last(connection: Connection) -> Sequence[Row[Any]]:
    return actions.latest(connection, schema.actions.c.target == TRIALS, limit=1)
