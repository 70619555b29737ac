"""What one fetch brought, kept as Kafka's record batches until the pipeline wants the records."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aiokafka.record.control_record import ABORT_MARKER, ControlRecord

from emberwatch_models.errors import UserError

_MAX_BYTES = 16 << 20
"""Unpacking pauses at about this size, however well the records were compressed."""


@dataclass(frozen=True)
class Part:
    """All the records of a partition from offset `start` up to `end`. Offsets may have gaps."""

    topic: str
    number: int
    topic_id: str | None
    start: int
    end: int
    offsets: Sequence[int]
    values: Sequence[bytes | None]

    def place(self, index: int) -> str:
        return f"{self.topic} partition {self.number} offset {self.offsets[index]}"


class Run:
    """One partition's share of a fetch, less transaction markers and what was aborted.

    This stands in for aiokafka's own unpacking, which builds a Python object for every record
    on the event loop, at more than the cost of our dictionary scan.
    """

    def __init__(self, topic: str, number: int, topic_id: str | None, fetched: Any) -> None:
        self._name = topic, number, topic_id
        self._batches: deque[Any] = deque()
        self._offsets: list[int] = []
        self._values: list[bytes | None] = []
        self.start: int = fetched.next_fetch_offset
        self.end = self.start
        while (batch := fetched._records.next_batch()) is not None:
            self.end = batch.next_offset
            fetched._consume_aborted_up_to(batch.base_offset)
            if batch.is_control_batch:
                if any(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in batch):
                    fetched._aborted_producers.discard(batch.producer_id)
            elif not (batch.is_transactional and batch.producer_id in fetched._aborted_producers):
                self._batches.append(batch)

    def take(self, limit: int, max_bytes: int) -> Part:
        """Unpack up to `limit` more records."""
        offsets, values, size = self._offsets, self._values, 0
        while self._batches and len(values) < limit and size < max_bytes:
            # The records are let go at once, or the garbage collector would double the cost.
            records = self._unpack(self._batches.popleft())
            more = [record.value for record in records]
            size += sum(map(len, filter(None, more)))
            values += more
            offsets += [record.offset for record in records]
        self._offsets, self._values = offsets[limit:], values[limit:]
        del offsets[limit:], values[limit:]
        start = self.start
        self.start = offsets[-1] + 1 if self._offsets or self._batches else self.end
        return Part(*self._name, start, self.start, offsets, values)

    def _unpack(self, batch: Any) -> list[Any]:
        if not batch.validate_crc():
            topic, number, _ = self._name
            raise UserError(
                f"{topic} partition {number} is corrupt at offsets {batch.base_offset} to "
                f"{batch.next_offset - 1}: repair the broker's log, or delete its records up to "
                "there and run with --kafka-accept-loss"
            )
        # The broker sends the whole of the batch that holds the offset asked for.
        if batch.base_offset < self.start:
            return [record for record in batch if record.offset >= self.start]
        return list(batch)


@dataclass(frozen=True)
class Fetch:
    seek: int
    """Which seek it follows. After a newer one it is of no use."""
    runs: Sequence[Run]

    @property
    def left(self) -> list[Run]:
        return [run for run in self.runs if run.start < run.end]

    def take(self, limit: int) -> list[Part]:
        """About `limit` records, evenly from each partition; nothing once all are taken."""
        left = self.left
        return [run.take(-(-limit // len(left)), _MAX_BYTES // len(left)) for run in left]
