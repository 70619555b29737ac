"""Files through the whole pipeline: load them all, in any order, and then analyse them."""

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import NamedTuple

from sqlalchemy import select

from emberwatch_models.text import words
from emberwatch_stream import spread
from emberwatch_stream.analyst import Analyst
from emberwatch_stream.head_start import HeadStart
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.readers import Chunk
from emberwatch_stream.rezoned import Rezoned
from emberwatch_stream.store import ledger, partitions, posts, schema
from emberwatch_stream.store.ledger import Tally

_RESCORE_STEP = 200


class Loaded(NamedTuple):
    tally: Tally
    rezoned: int
    """The duplicates that were first loaded in another time zone."""


def load(pipeline: Pipeline, analyst: Analyst, chunks: Iterable[Chunk]) -> Loaded:
    """Store each chunk in a transaction of its own. A run that is cut short can be repeated."""
    tally, rezoned, newest = Tally(), Rezoned(), 0
    with (
        closing(HeadStart(analyst)) as head_start,
        closing(spread.batches(pipeline, iter(chunks))) as batches,
    ):
        for batch in batches:
            with pipeline.database.write() as connection:
                batch = rezoned.align(connection, batch)
                past = batch.minutes[batch.minutes <= pipeline.clock()]
                newest = max(newest, int(past.max(initial=0)))
                tally += (stored := pipeline.store(connection, batch, archive=True))
                ledger.keep_quiet(connection, newest + 60)
            if stored.matched and spread.cores() > 1:
                # Analysis that has to wait for the end spends most of its one core on lemmas.
                # They are cached, so they are looked up now, while other cores are busy too.
                for post, _ in batch.kept.values():
                    words(post.text)
            head_start.follow(int(past.min(initial=newest)))
    if newest:
        # Only now may a running analyst go on to these posts: they came in no order.
        with pipeline.database.write() as connection:
            now = pipeline.clock()
            partitions.advance(connection, *partitions.FILES, [newest] * partitions.WITNESSES, now)
    return Loaded(tally, rezoned.copies)


def analyse(analyst: Analyst, progress: Callable[[int], object], *, again: bool = False) -> bool:
    """Analyse what is stored, from the start if told to or if the past has changed.

    False: a running service is the analyst, and was left to it. `again` takes its place.
    """
    if not (analyst.lease.keep(force=again) or analyst.lease.outlast_holder()):
        return False
    with analyst.leased():
        with analyst.database.read() as connection:
            book = ledger.read(connection)
        if again or book.late:
            analyst.start_over()
        # Later minutes came from a live source, and are left for the service to page about.
        analyst.catch_up(max(book.quiet_until, book.analysed_until or 0), progress)
    return True


def rescore(pipeline: Pipeline, progress: Callable[[int], object]) -> int:
    """Judge again the stored texts that another dictionary or model judged."""
    column = schema.posts.c
    done = last = 0
    while True:
        with pipeline.database.read() as connection:
            stale = (column.text.is_not(None), column.judged_by != pipeline.version(connection))
            query = select(column.id).where(column.id > last, *stale).order_by(column.id)
            ids = connection.scalars(query.limit(_RESCORE_STEP)).all()
        if not ids:
            return done
        with pipeline.database.write() as connection:
            pipeline.rescore(connection, posts.load(connection, column.id.in_(ids)))
        done, last = done + len(ids), ids[-1]
        progress(len(ids))
