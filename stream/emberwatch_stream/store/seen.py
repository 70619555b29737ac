"""Which posts have been counted: 8 bytes for each, packed by minute."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from emberwatch_stream.store import bulk
from emberwatch_stream.store.schema import seen

Integers = NDArray[np.int64]

_HASH = np.dtype("<i8")
_SCATTER = np.int64(0x5851F42D4C957F2D)
_ROOM = 500_000
_MINUTE_COST = 16
_STALE_BATCHES = 1000


class Seen:
    """The `seen` table, with the minutes in use held in memory.

    Memory holds only what was read back from the table, so a rollback leaves it right.
    """

    def __init__(self) -> None:
        self._forget()

    def add(
        self,
        connection: Connection,
        batch: int,
        keys: Integers,
        minutes: Integers,
        stored_at: int | None,
    ) -> NDArray[np.bool_]:
        """Record posts, and say which are new. Call it once in a write transaction."""
        self._load(connection, batch, set(np.unique(minutes).tolist()))
        hashes = _hashes(keys, minutes)
        distinct, first = np.unique(hashes, return_index=True)
        for run in self._runs:
            new = run.take(run.searchsorted(distinct), mode="clip") != distinct
            distinct, first = distinct[new], first[new]

        first = first[np.argsort(minutes[first], kind="stable")]
        packed = hashes[first].astype(_HASH).tobytes()
        times, starts, sizes = np.unique(minutes[first], return_index=True, return_counts=True)
        rows = [
            (batch, time, stored_at, packed[start * 8 : (start + size) * 8])
            for time, start, size in zip(
                times.tolist(), starts.tolist(), sizes.tolist(), strict=True
            )
        ]
        bulk.insert(connection, seen, rows)
        fresh = np.zeros(len(keys), dtype=np.bool_)
        fresh[first] = True
        return fresh

    def _forget(self) -> None:
        self._minutes: set[int] = set()
        self._runs: list[Integers] = []
        self._batch = 0
        self._room = 0

    def _size(self) -> int:
        return sum(map(len, self._runs)) + _MINUTE_COST * len(self._minutes)

    def _load(self, connection: Connection, batch: int, minutes: set[int]) -> None:
        if self._size() > self._room or not 0 < batch - self._batch < _STALE_BATCHES:
            self._forget()
        packs = []
        if self._minutes:
            since = select(seen.c.time, seen.c.hashes).where(seen.c.batch > self._batch)
            packs += [pack for time, pack in connection.execute(since) if time in self._minutes]
        if missing := minutes - self._minutes:
            packs += _packs(connection, missing)

        if packs:
            # Sorted runs, each over twice the size of the next, keep both steps logarithmic.
            run = np.sort(np.frombuffer(b"".join(packs), dtype=_HASH))
            while self._runs and len(self._runs[-1]) <= 2 * len(run):
                run = np.concatenate((self._runs.pop(), run))
                run.sort(kind="stable")
            self._runs.append(run)
        self._minutes |= missing
        self._batch = batch - 1
        # Minutes that alone outgrow the room must not be read again for every batch.
        self._room = self._room or max(_ROOM, 2 * self._size())


def holds(connection: Connection, keys: Integers, minutes: Integers) -> NDArray[np.bool_]:
    """Which of these posts have been counted. Nothing is recorded."""
    packs = _packs(connection, set(minutes.tolist()))
    return np.isin(_hashes(keys, minutes), np.frombuffer(b"".join(packs), dtype=_HASH))


def _hashes(keys: Integers, minutes: Integers) -> Integers:
    return keys ^ (minutes * _SCATTER)


def _packs(connection: Connection, minutes: set[int]) -> list[bytes]:
    wanted = bulk.among(connection, seen.c.time, minutes)
    return list(connection.scalars(select(seen.c.hashes).where(wanted)))
