"""Post, dictionary, classifier, one transaction. Kafka, files and HTTP all come this way."""

import time
from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from emberwatch_stream import erasure
from emberwatch_stream.batch import Batch, prepare
from emberwatch_stream.judge import Judge
from emberwatch_stream.posts import Post, Record
from emberwatch_stream.revisions import Revisions
from emberwatch_stream.store import bulk, counts, ledger, partitions, posts, schema
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.ledger import Tally
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.seen import Seen
from emberwatch_stream.verdicts import Verdicts


class Pipeline:
    def __init__(
        self,
        database: Database,
        judge: Judge,
        regions: Mapping[str, str] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.database = database
        self.judge = judge
        self.regions = dict(regions or {})
        self.clock = clock
        self._seen = Seen()

    def prepare(self, records: Sequence[Record]) -> Batch:
        """Find and judge the mentions. This is the slow half, and it holds no lock."""
        return prepare(records, self.judge, self.regions)

    def store(self, connection: Connection, batch: Batch, *, archive: bool = False) -> Tally:
        """Count and keep a batch, once in a write transaction.

        The hashes of an `archive` never expire, since people load a longer export months later.
        """
        now = int(self.clock())
        book = ledger.read(connection)
        serial = book.batch + 1
        expires_from = None if archive else now
        fresh = self._seen.add(connection, serial, batch.keys, batch.minutes, expires_from)

        revisions = Revisions(connection, batch, fresh, self.judge, book.last_post)
        fresh[revisions.counted_before] = False
        _count_totals(connection, batch, fresh)
        old, new = revisions.settle(now, lambda author: author_hash(book.author_key, author))
        posts.replace(connection, old, new)
        bulk.insert(connection, schema.deletions, [(key, expires_from) for key in batch.deletions])
        ledger.set_aside(connection, batch.rejected, now)
        erasure.follow_deletions(connection, revisions.deleted)

        counted = int(fresh.sum())
        matched = sum(1 for index, (_, verdict) in batch.kept.items() if verdict and fresh[index])
        tally = Tally(
            matched=matched,
            unmatched=counted - matched,
            duplicates=len(fresh) - counted + len(batch.deletions),
            rejected=len(batch.rejected),
            skipped=batch.skipped,
            updated=len(revisions.updated),
            deleted=len(revisions.deleted),
        )
        changed = np.array([*revisions.updated, *(p.time for p in revisions.deleted)], np.int64)
        late = np.concatenate((batch.minutes[fresh], changed)) < (book.analysed_until or 0)
        totals = Tally.of(book)
        totals += tally
        ledger.write(
            connection,
            **{name: getattr(totals, name) for name in schema.TALLIES},
            batch=serial,
            last_post=revisions.last_post,
            late=book.late + int(late.sum()),
        )
        return tally

    def receive(self, records: Sequence[Record]) -> Tally:
        """Take the records of one HTTP request."""
        batch = self.prepare(records)
        times = sorted(record.time for record in records if isinstance(record, Post))
        with self.database.write() as connection:
            tally = self.store(connection, batch)
            # A collector that only sends its last page again is as good as silent.
            if tally.matched or tally.unmatched:
                partitions.advance(connection, *partitions.HTTP, times, self.clock())
            return tally

    def version(self, connection: Connection) -> str:
        """What a post that is judged now records in `judged_by`."""
        return Verdicts(connection, self.judge, ()).version

    def rescore(self, connection: Connection, stored: Sequence[StoredPost]) -> None:
        """Judge stored posts again, as loaded in this write transaction."""
        readable = [post for post in stored if post.text is not None]
        _, judged = self.judge([str(post.text) for post in readable])
        verdicts = Verdicts(connection, self.judge, [post.id for post in readable])
        new = [verdicts.apply(post, judged.get(i)) for i, post in enumerate(readable)]
        posts.replace(connection, readable, new)


def author_hash(key: bytes, author: str) -> int:
    """Enough to tell one account from a crowd, and nothing without the deployment's key."""
    return int.from_bytes(blake2b(author.encode(), key=key, digest_size=6).digest())


def _count_totals(connection: Connection, batch: Batch, fresh: NDArray[np.bool_]) -> None:
    kinds = len(batch.origins)
    codes = batch.minutes[fresh] * kinds + batch.origin_codes[fresh]
    distinct, sizes = np.unique(codes, return_counts=True)
    cells: list[counts.Cell] = [
        (schema.EVERYONE, code // kinds, *batch.origins[code % kinds])
        for code in map(int, distinct)
    ]
    counts.add(connection, cells, sizes[:, np.newaxis])
