"""A word of an erased text stays on show if a post near it, whose text is kept, holds it too."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, bindparam

from emberwatch_models.text import words

# Most words are met within a few posts, so the 300 on either side are read in growing steps.
_STEPS = ((0, 20), (20, 60), (80, 220))


class Witnesses:
    def __init__(self, posts: Select[*tuple[Any, ...]], time: ColumnElement[int]) -> None:
        """`posts` selects `text` and `time`. Queries cost more to build than to run."""
        after = posts.where(time >= bindparam("around")).order_by(time)
        before = posts.where(time < bindparam("around")).order_by(time.desc())
        self._queries = [
            side.offset(skipped).limit(size) for skipped, size in _STEPS for side in (after, before)
        ]

    def near(self, connection: Connection, around: int, **chosen: object) -> Iterator[Row[Any]]:
        """Posts on both sides of a time, read as they are needed. `chosen` fills in the query."""
        for query in self._queries:
            yield from connection.execute(query, {"around": around, **chosen}).all()


def unsupported(doubtful: set[str], witnesses: Iterable[Row[Any]]) -> tuple[set[str], list[int]]:
    """The words that no witness holds, and the times of the witnesses that were read."""
    left, times = set(doubtful), []
    for post in witnesses if left else ():
        left.difference_update(words(post.text or ""))
        times.append(post.time)
        if not left:
            break
    return left, times
