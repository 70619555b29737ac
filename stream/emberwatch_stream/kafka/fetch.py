"""What one fetch brought, kept as Kafka's record batches until the pipeline wants the records."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from mmap import ACCESS_COPY, mmap
from typing import Any

from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import DefaultRecordBatch

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.batches import MAX_UNPACKED, OpenBatch, UnreadableBatch, split
from emberwatch_stream.posts import Rejected

log = logging.getLogger(__name__)

_MAX_BYTES = 16 << 20
"""No further batch is unpacked while this much is in hand, over all of a fetch's partitions."""


@dataclass
class Part:
    """All the records of a partition from offset `start` up to `end`. Offsets may have gaps."""

    topic: str
    number: int
    topic_id: str | None
    start: int
    end: int
    offsets: list[int]
    values: list[bytes | None]
    refused: list[Rejected]
    """One for each batch that could not be unpacked."""
    unpacked: int = 0
    """Bytes that were unpacked for it."""

    def place(self, index: int) -> str:
        return f"{self.topic} partition {self.number} offset {self.offsets[index]}"


class Run:
    """One partition's share of a fetch, less transaction markers and what was aborted."""

    def __init__(self, topic: str, number: int, topic_id: str | None, fetched: Any) -> None:
        self._name = topic, number, topic_id
        self._where = f"{topic} partition {number}"
        self._fetched = fetched
        # aiokafka's own reader refers back to its owner, and would keep every fetch in memory
        # until a full collection.
        fetched._records_iterator = None
        # aiokafka's compiled class shows its bytes in no other way.
        self._batches = split(fetched._records.__reduce__()[2][0])
        self._open: OpenBatch | None = None
        self._batch_end = 0
        self.start: int = fetched.next_fetch_offset
        self.end = self.start
        while (batch := fetched._records.next_batch()) is not None:
            if not isinstance(batch, DefaultRecordBatch):
                raise UserError(
                    f"{self._where} holds records in the format of Kafka 0.10 or older: copy "
                    "them to a topic in the present format"
                )
            self.end = batch.next_offset

    @property
    def held(self) -> int:
        """The size of the batch that is unpacked and only partly taken, or 0."""
        return self._open.size if self._open else 0

    def take(self, limit: int, max_bytes: int, room: mmap) -> Part:
        """Up to `limit` more records. Further batches are opened until `max_bytes` is reached."""
        part = Part(*self._name, self.start, self.start, [], [], [])
        while self.start < self.end and len(part.values) < limit:
            try:
                if self._open is None:
                    if part.unpacked >= max_bytes:
                        break
                    self._open = self._next_batch(room)
                    part.unpacked += self.held
                if self._open:
                    wanted = limit - len(part.values)
                    offsets, values = self._open.take(self.start, wanted)
                    part.offsets += offsets
                    part.values += values
                    if self._open.left > 0:
                        self.start = offsets[-1] + 1
                        break
            except UnreadableBatch as reason:
                place = f"{self._where} offsets {self.start} to {self._batch_end - 1}"
                log.warning("%s are set aside: %s", place, reason)
                part.refused.append(Rejected(place, str(reason)))
                part.unpacked += MAX_UNPACKED
            self._open, self.start = None, max(self.start, self._batch_end)
        part.end = self.start
        return part

    def _next_batch(self, room: mmap) -> OpenBatch | None:
        """None for a transaction's marker, and for what was aborted."""
        raw = next(self._batches)
        batch: Any = DefaultRecordBatch(raw)
        self._batch_end = batch.next_offset
        if not batch.validate_crc():
            raise UserError(
                f"{self._where} is corrupt at offsets {batch.base_offset} to "
                f"{batch.next_offset - 1}: repair the broker's log, or delete its records up to "
                "there and run with --kafka-accept-loss"
            )
        if batch.is_transactional:
            self._fetched._consume_aborted_up_to(batch.base_offset)
        aborted = self._fetched._aborted_producers
        if batch.is_control_batch:
            if any(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in batch):
                aborted.discard(batch.producer_id)
            return None
        if batch.is_transactional and batch.producer_id in aborted:
            return None
        return OpenBatch(raw, room)


@dataclass(frozen=True)
class Fetch:
    seek: int
    """Which seek it follows. After a newer one it is of no use."""
    runs: Sequence[Run]

    @property
    def left(self) -> list[Run]:
        return [run for run in self.runs if run.start < run.end]

    def take(self, limit: int) -> list[Part]:
        """About `limit` records, evenly from each partition; nothing once all are taken.

        Where batches are large, some partitions wait until those of others are used up.
        """
        runs = self.left
        spare = _MAX_BYTES - sum(run.held for run in runs)
        if spare <= 0:
            runs = [run for run in runs if run.held]
        parts = []
        # Only the pages that are written to take memory.
        room = mmap(-1, MAX_UNPACKED, access=ACCESS_COPY)
        for run in runs:
            part = run.take(-(-limit // len(runs)), min(spare, _MAX_BYTES // len(runs)), room)
            spare -= part.unpacked
            if part.start < part.end:
                parts.append(part)
        return parts
