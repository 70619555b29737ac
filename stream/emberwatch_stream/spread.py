"""Preparing the chunks of a large input on all the cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

from emberwatch_models.errors import UserError
from emberwatch_stream.batch import Batch, join, prepare
from emberwatch_stream.judge import load_judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.posts import Post
from emberwatch_stream.readers.chunks import Chunk, Parsed

_MOST_CHILDREN = 8
"""One process writes, and more than this only wait for it."""
_AHEAD = 8
"""Chunks in hand, so that no child runs dry while the parent analyses."""
_FEW_NAMED = 200
"""A first chunk with fewer posts to judge is done at once, so a small file starts no children."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def batches(pipeline: Pipeline, chunks: Iterator[Chunk]) -> Generator[Batch, None, None]:
    """A prepared batch for each chunk, in order."""
    children = min(cores(), _MOST_CHILDREN)
    if children == 1:
        yield from (pipeline.prepare(chunk.records()) for chunk in chunks)
        return
    if (first := next(chunks, None)) is None:
        return
    records = first.records()
    named = pipeline.judge.lexicon.scan([r.text for r in records if isinstance(r, Post)]).mentions
    if len(named) < _FEW_NAMED:
        yield pipeline.prepare(records)
    else:
        chunks = chain([Parsed(records)], chunks)
    yield from _in_children(pipeline, chunks, children)


def _in_children(pipeline: Pipeline, chunks: Iterator[Chunk], children: int) -> Iterator[Batch]:
    """Every child takes a piece of each chunk, which is many seconds' work if all name a group."""
    # A forked child shares the models that are loaded.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(children, context, _follow_parent)
    work = partial(_prepare, files=pipeline.judge.files, regions=pipeline.regions)
    pending: deque[list[Future[Batch]]] = deque()

    def finished(left: int) -> Iterator[Batch]:
        while len(pending) > left:
            yield join([piece.result() for piece in pending.popleft()])

    try:
        for chunk in chunks:
            if pieces := [pool.submit(work, piece) for piece in chunk.split(children)]:
                pending.append(pieces)
            yield from finished(left=_AHEAD)
        yield from finished(left=0)
    except (UserError, OSError):
        # What came before the damage is stored, as it is on one core.
        yield from finished(left=0)
        raise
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
