"""Array types, and the few array idioms that the topic models share."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def offsets_of(lengths: Ints) -> Ints:
    """Where each of several runs of these lengths starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def owners_of(offsets: Ints) -> Ints:
    """For each item, the run that it lies in."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def largest(values: Floats | Ints, count: int) -> Ints:
    """Indices of the largest values, largest first. Ties go to the lower index on every CPU."""
    if len(values) <= 4 * count or count == 0:
        return (-values).argsort(kind="stable")[:count]
    near: Ints = (values >= np.partition(values, -count)[-count]).nonzero()[0]
    return near[(-values[near]).argsort(kind="stable")[:count]]


def among_largest(values: Floats, count: int) -> Flags:
    """Marks the values that `largest` would choose, without sorting them."""
    if len(values) <= count:
        return np.ones(len(values), np.bool_)
    least = np.partition(values, -count)[-count]
    chosen: Flags = values > least
    chosen[(values == least).nonzero()[0][: count - np.count_nonzero(chosen)]] = True
    return chosen


def on_all_cores(work: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    """Runs jobs that release the GIL on the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if cores == 1 or len(jobs) == 1:
        return [work(job) for job in jobs]
    with ThreadPoolExecutor(cores) as pool:
        return list(pool.map(work, jobs))
