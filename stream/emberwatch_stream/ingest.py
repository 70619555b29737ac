"""Files through the whole pipeline: load them all, in any order, and then analyse them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from emberwatch_stream.analyst import Analyst
from emberwatch_stream.batch import Batch, prepare
from emberwatch_stream.judge import load_judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.readers import Chunk
from emberwatch_stream.store import ledger, partitions, posts, schema
from emberwatch_stream.store.ledger import Tally

_MOST_CHILDREN = 8
"""One process writes, and more than this only wait for it."""
_RESCORE_STEP = 200


def load(pipeline: Pipeline, chunks: Iterable[Chunk]) -> Tally:
    """Store each chunk in a transaction of its own. A run that is cut short can be repeated."""
    tally, newest = Tally(), 0
    with closing(_batches(pipeline, iter(chunks))) as batches:
        for batch in batches:
            past = batch.minutes[batch.minutes <= pipeline.clock()]
            newest = max(newest, int(past.max(initial=0)))
            with pipeline.database.write() as connection:
                tally += pipeline.store(connection, batch, archive=True)
                ledger.keep_quiet(connection, newest + 60)
    if newest:
        # Only now may a running analyst go on to these posts: they came in no order.
        with pipeline.database.write() as connection:
            now = pipeline.clock()
            partitions.advance(connection, *partitions.FILES, [newest] * 3, now)
    return tally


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


def _batches(pipeline: Pipeline, chunks: Iterator[Chunk]) -> Generator[Batch, None, None]:
    """Prepared batches, in order. A large input is spread over the cores."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for chunk in islice(chunks, 1 if cores > 1 else None):
        yield pipeline.prepare(chunk.records())
    children = min(cores, _MOST_CHILDREN)
    # A forked child shares the models that the first chunk loaded.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(children, context, _follow_parent)
    pending: deque[Future[Batch]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_prepare, chunk, pipeline.judge.files, pipeline.regions))
            if len(pending) > 2 * children:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A child leaves Ctrl-C to its parent, and never outlives it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None

    def wait() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _prepare(
    chunk: Chunk, files: tuple[tuple[Path, ...], Path | None], regions: Mapping[str, str]
) -> Batch:
    return prepare(chunk.records(), load_judge(*files), regions)
