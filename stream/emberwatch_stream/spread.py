"""Preparing the chunks of a large input on all the cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from emberwatch_models.errors import UserError
from emberwatch_stream.batch import Batch, prepare
from emberwatch_stream.judge import load_judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.readers import Chunk

_MOST_CHILDREN = 8
"""One process writes, and more than this only wait for it."""
_AHEAD = 4
"""Chunks in hand for each child, so that none runs dry while the parent analyses."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def batches(pipeline: Pipeline, chunks: Iterator[Chunk]) -> Generator[Batch, None, None]:
    """Prepared batches, in order."""
    children = min(cores(), _MOST_CHILDREN)
    for chunk in islice(chunks, 1 if children > 1 else None):
        yield pipeline.prepare(chunk.records())
    # A forked child shares the models that the first chunk loaded.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(children, context, _follow_parent)
    pending: deque[Future[Batch]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_prepare, chunk, pipeline.judge.files, pipeline.regions))
            if len(pending) > _AHEAD * children:
                yield pending.popleft().result()
        yield from map(Future.result, pending)
    except (UserError, OSError):
        # What came before the damage is stored, as it is on one core.
        yield from map(Future.result, pending)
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
