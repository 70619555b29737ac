"""Fetched records through the pipeline, with their offsets in the same transaction."""

import threading
import time
from collections.abc import Callable, Sequence

from emberwatch_stream.kafka.fetch import Part
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.posts import Post, Record
from emberwatch_stream.readers import read_messages
from emberwatch_stream.store import partitions

MAX_RECORDS = 10_000
_MIN_RECORDS = 200
_BATCH_SECONDS = 0.25


class Writer:
    def __init__(self, pipeline: Pipeline, clock: Callable[[], float]) -> None:
        self._pipeline = pipeline
        self._clock = clock
        self._busy = threading.Lock()
        self.limit = _MIN_RECORDS
        """How many records make about `_BATCH_SECONDS` of work, going by the last batch."""

    def store(self, parts: Sequence[Part]) -> bool:
        """False, and nothing stored, if the database does not stand where these parts start.

        Then another worker has read them, or a commit that seemed to fail went through.
        """
        with self._busy:
            started = time.monotonic()
            records: list[Record] = []
            times = []
            for part in parts:
                read = read_messages(part.values, part.place)
                times.append([record.time for record in read if type(record) is Post])
                records += read + part.refused
            batch = self._pipeline.prepare(records)
            self._resize(sum(len(part.values) for part in parts), time.monotonic() - started)

            with self._pipeline.database.write() as connection:
                rows = partitions.every(connection)
                stand = {(row.topic, row.number, row.topic_id, row.next_offset) for row in rows}
                if not all((p.topic, p.number, p.topic_id, p.start) in stand for p in parts):
                    return False
                now = self._clock()
                for part, moments in zip(parts, times, strict=True):
                    name = part.topic, part.number
                    partitions.advance(connection, *name, moments, now, next_offset=part.end)
                if records:
                    self._pipeline.store(connection, batch)
            return True

    def wait(self, seconds: float) -> None:
        """Let a batch that is under way commit."""
        if self._busy.acquire(timeout=seconds):
            self._busy.release()

    def _resize(self, records: int, seconds: float) -> None:
        if records >= _MIN_RECORDS:
            affordable = int(records * _BATCH_SECONDS / max(seconds, 1e-6))
            self.limit = max(_MIN_RECORDS, min(affordable, MAX_RECORDS))
