"""The posts behind a number, newest first. A page examines a bounded stretch of one index."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, select

from emberwatch_stream.periods import END_OF_TIME
from emberwatch_stream.store.posts import LIKELY
from emberwatch_stream.store.ranges import Facets
from emberwatch_stream.store.schema import GROUP_LABELS, POST_LABELS, mentions, posts

EXAMINED = 5000
"""The most posts that one page looks at."""
_PIECE = 1000
"""Texts are normalised in pieces, since a run of accents takes the square of its length."""

Position = tuple[int, int]
"""A post's time and id."""


@dataclass(frozen=True, kw_only=True)
class Search:
    group: str | None = None
    also: str | None = None
    attitude: str | None = None
    label: str | None = None
    topic: int | None = None
    facets: Facets
    start: int = 0
    end: int = END_OF_TIME
    words: str = ""

    def page(
        self, connection: Connection, before: Position | None, limit: int
    ) -> tuple[list[int], Position | None]:
        """Up to `limit` ids, and where to go on from, unless there is nothing more to look at."""
        walk = self._walk(before)
        stretch = walk.limit(EXAMINED).subquery()
        query = select(stretch).where(*self._conditions(stretch.c.post))
        wanted = fold(self.words).split()
        if wanted:
            text = select(posts.c.text).where(posts.c.id == stretch.c.post).scalar_subquery()
            query = query.add_columns(text)
        query = query.order_by(stretch.c.time.desc(), stretch.c.post.desc())
        found: list[Position] = []
        with connection.execute(query if wanted else query.limit(limit + 1)) as rows:
            for row in rows:
                if not wanted or all(map(fold(row[2] or "").__contains__, wanted)):
                    if len(found) == limit:
                        return [post for _, post in found], found[-1]
                    found.append((row[0], row[1]))
        last = connection.execute(walk.offset(EXAMINED - 1).limit(2)).all()
        return [post for _, post in found], (last[0][0], last[0][1]) if last[1:] else None

    def _walk(self, before: Position | None) -> Select[*tuple[Any, ...]]:
        """The index that narrows the search most."""
        if self.group is not None and self.topic is None:
            time, post = mentions.c.time, mentions.c.post
            where = [mentions.c.group_id == self.group]
            where += [mentions.c.attitude == self.attitude] if self.attitude else []
        else:
            time, post = posts.c.time, posts.c.id
            where = [] if self.topic is None else [posts.c.topic == self.topic]
        end = min(self.end, before[0] + 1) if before else self.end
        where += [time >= self.start, time < end]
        if before:
            where.append((time < before[0]) | (post < before[1]))
        return select(time, post.label("post")).where(*where).order_by(time.desc(), post.desc())

    def _conditions(self, post: ColumnElement[int]) -> list[ColumnElement[bool]]:
        own = [posts.c[name] == value for name, value in self.facets.chosen.items()]
        named: list[ColumnElement[bool]] = []
        if self.label in POST_LABELS:
            own.append(posts.c[self.label] >= LIKELY)
        elif self.label in GROUP_LABELS:
            named.append(mentions.c[self.label] >= LIKELY)
        elif self.label == "slurs":
            named.append(mentions.c.slur)
        conditions = [_any(posts.c.id == post, *own)] if own else []
        # A post that was edited to name nobody stays as a tombstone with no mentions.
        if named or self.group is None or self.topic is not None:
            named += [mentions.c.group_id == self.group] if self.group else []
            named += [mentions.c.attitude == self.attitude] if self.attitude else []
            conditions.append(_any(mentions.c.post == post, *named))
        if self.also is not None:
            conditions.append(_any(mentions.c.post == post, mentions.c.group_id == self.also))
        return conditions


def fold(text: str) -> str:
    """What search compares. SQLite folds only ASCII, and PostgreSQL follows its locale."""
    if len(text) > _PIECE:
        return "".join(fold(text[at : at + _PIECE]) for at in range(0, len(text), _PIECE))
    return unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")


def _any(*where: ColumnElement[bool]) -> ColumnElement[bool]:
    # Unlike EXISTS, this is never turned into a join that reads the whole table.
    return select(1).where(*where).limit(1).scalar_subquery().is_not(None)
