"""What a batch changes in the stored posts: new posts, copies, edits and deletions.

The outcome does not depend on the order in which the records of a post arrive.
"""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from emberwatch_models.classifier import Verdict
from emberwatch_stream.batch import Batch
from emberwatch_stream.judge import Judge
from emberwatch_stream.posts import Post
from emberwatch_stream.store import bulk, posts, schema
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.verdicts import Verdicts


class Revisions:
    def __init__(
        self,
        connection: Connection,
        batch: Batch,
        fresh: NDArray[np.bool_],
        judge: Judge,
        last_post: int,
    ) -> None:
        self._connection = connection
        self._batch = batch
        self._fresh = fresh
        self._judge = judge
        self.last_post = last_post
        self.updated: list[int] = []
        """The times of posts, counted before this batch, that it has changed."""
        self.deleted: list[StoredPost] = []

        kept = [post.key for post, _ in batch.kept.values()]
        keys = {*kept, *batch.deletions, *batch.keys[~fresh].tolist()}
        found = []
        if keys:
            found = posts.load(connection, bulk.among(connection, schema.posts.c.key, keys))
        self._stored = {_identity(post): post for post in found}
        self._gone = set(batch.deletions)
        if kept:
            column = schema.deletions.c.key
            earlier = select(column).where(bulk.among(connection, column, kept))
            self._gone.update(connection.scalars(earlier))
        # A stored post outlives its hash.
        self.counted_before = [
            index for index, (post, _) in batch.kept.items() if _identity(post) in self._stored
        ]

    def settle(
        self, now: int, hash_author: Callable[[str], int]
    ) -> tuple[list[StoredPost], list[StoredPost]]:
        """The stored posts to take out, and the posts to put in."""
        latest = self._latest_copies()
        gone = [post for post in self._stored.values() if post.key in self._gone]
        self.deleted = [post for post in gone if post.mentions]
        reworded = [
            stored.id
            for identity, (_, post, _) in latest.items()
            if (stored := self._stored.get(identity))
            and post.edited > stored.edited
            and post.text != stored.text
        ]
        posts.forget_decisions(self._connection, reworded + [post.id for post in gone])
        stored_ids = [post.id for post in self._stored.values()]
        verdicts = Verdicts(self._connection, self._judge, stored_ids)

        old, new = list(gone), []
        for identity, (index, post, verdict) in latest.items():
            stored = self._stored.get(identity)
            if stored and not _supersedes(post, verdict, stored, verdicts.version):
                continue
            row = replace(stored or self._new_row(index, post, now), edited=post.edited)
            if verdict:
                author = hash_author(post.author) if post.author else None
                row = replace(row, text=post.text, origin_id=post.id, url=post.url or None)
                row.author, row.stored_at = author, now
            else:
                # Only the time of the edit is kept, lest the original arrive later and win.
                row = replace(row, text=None, origin_id=None, url=None, author=None)
            if stored:
                old.append(stored)
            new.append(verdicts.apply(row, verdict))
            if not self._fresh[index] and (verdict or (stored and stored.mentions)):
                self.updated.append(post.time)

        for stored in self._unnamed(set(latest), verdicts.version):
            old.append(stored)
            new.append(verdicts.apply(stored, None))
            self.updated.append(stored.time)
        return old, new

    def _latest_copies(self) -> dict[tuple[int, int], tuple[int, Post, Verdict | None]]:
        latest: dict[tuple[int, int], tuple[int, Post, Verdict | None]] = {}
        for index, (post, verdict) in self._batch.kept.items():
            other = latest.get(_identity(post))
            if post.key not in self._gone and (other is None or post.edited > other[1].edited):
                latest[_identity(post)] = (index, post, verdict)
        return latest

    def _new_row(self, index: int, post: Post, now: int) -> StoredPost:
        self.last_post += 1
        region, source, lang = self._batch.origins[self._batch.origin_codes[index]]
        return StoredPost(self.last_post, post.key, post.time, 0, now, source, region, lang)

    def _unnamed(self, settled: set[tuple[int, int]], version: str) -> list[StoredPost]:
        """Posts that are read again, and in which today's dictionary finds nobody."""
        stale = [
            post
            for identity, post in self._stored.items()
            if identity not in settled
            and post.key not in self._gone
            and post.mentions
            and post.text is not None
            and post.judged_by != version
        ]
        named = self._judge.lexicon.scan([str(p.text) for p in stale]).mentions
        return [post for index, post in enumerate(stale) if index not in named]


def _identity(post: Post | StoredPost) -> tuple[int, int]:
    return post.key, post.time // 60


def _supersedes(post: Post, verdict: Verdict | None, stored: StoredPost, version: str) -> bool:
    if stored.erased or post.edited != stored.edited:
        return not stored.erased and post.edited > stored.edited
    if stored.text is None:
        return verdict is not None
    return stored.judged_by != version and post.text == stored.text
