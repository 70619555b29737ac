"""Holding the stored offsets against what the broker has."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.cluster import Extent
from emberwatch_stream.kafka.member import Stored
from emberwatch_stream.kafka.options import KafkaOptions
from emberwatch_stream.store import partitions
from emberwatch_stream.store.database import Database

log = logging.getLogger(__name__)

Extents = Mapping[tuple[str, int], Extent]

STALL = 60.0
"""Seconds for which a partition may have unread records and not move, before that is reported."""
_REFRESH = 5.0


@dataclass(frozen=True)
class _Snapshot:
    time: float
    rows: Stored
    reached: int | None


class Progress:
    """Registers partitions, mends offsets, and moves idle partitions on.

    Every worker does this for every partition. Each change rests only on the database and the
    broker, so it does not matter who makes it, and it is made once. Start a new one after an
    outage: producers need time to come back too, so a silence counts only from then.
    """

    def __init__(
        self, options: KafkaOptions, database: Database, clock: Callable[[], float]
    ) -> None:
        self._options = options
        self._database = database
        self._clock = clock
        self._snapshots: deque[_Snapshot] = deque()
        self._moved: dict[tuple[str, int], tuple[int, float]] = {}
        self._extents: Extents = {}
        self.rows: Stored = {}
        self.mended = False
        """The last check changed an offset."""

    def stored(self) -> Stored:
        with self._database.read() as connection:
            return _by_name(partitions.every(connection))

    def check(self, survey: Callable[[], Extents], *, finishing: bool = False) -> bool:
        """Bring the rows up to date. True if `finishing`, and all is read.

        "All" is what the check before this one saw, or a live stream would never be.
        """
        with self._database.read() as connection:
            rows = partitions.every(connection)
        before = _Snapshot(self._clock(), _by_name(rows), partitions.reached(rows))
        self._snapshots.append(before)
        settled = self._settled(before.time)
        earlier, self._extents = self._extents, survey()
        self.mended = False
        with self._database.write() as connection:
            now = self._clock()
            rows_now = _by_name(partitions.every(connection))
            for name, extent in self._extents.items():
                self._reconcile(connection, name, extent, before.rows.get(name), rows_now.get(name))
            for topic, number in before.rows.keys() - self._extents.keys():
                current = self._extents.get((topic, 0))
                if current and current.topic_id != before.rows[topic, number].topic_id:
                    partitions.forget(connection, topic, number)
            self.rows = rows_now = _by_name(partitions.every(connection))
            done = finishing and not self.mended and earlier.keys() == self._extents.keys()
            done = done and all(rows_now[n].next_offset >= e.end for n, e in earlier.items())
            for name, extent in self._extents.items():
                row = rows_now[name]
                if done:
                    partitions.idle(connection, *name, None, now)
                elif settled and row.next_offset >= extent.end:
                    _move_on(connection, row, settled, now)
            for topic in self._options.topics:
                partitions.touch(connection, topic, now, older_than=_REFRESH)
        return done

    def stalled(self, watched: Collection[tuple[str, int]]) -> tuple[str, int] | None:
        """One of these partitions that has long had unread records, and has not moved."""
        now, before, self._moved = self._clock(), self._moved, {}
        for name in watched:
            if name in self._extents and self.rows[name].next_offset < self._extents[name].end:
                offset = self.rows[name].next_offset
                still = name in before and before[name][0] == offset
                self._moved[name] = before[name] if still else (offset, now)
        return next((name for name, (_, at) in self._moved.items() if now - at > STALL), None)

    def _settled(self, now: float) -> _Snapshot | None:
        """The latest snapshot that is at least `SETTLE` old."""
        snapshots = self._snapshots
        while len(snapshots) > 1 and now - snapshots[1].time >= partitions.SETTLE:
            snapshots.popleft()
        return snapshots[0] if now - snapshots[0].time >= partitions.SETTLE else None

    def _reconcile(
        self,
        connection: Connection,
        name: tuple[str, int],
        extent: Extent,
        before: Row[Any] | None,
        row: Row[Any] | None,
    ) -> None:
        values: dict[str, Any] = {"end_offset": extent.end}
        from_start = {"topic_id": extent.topic_id, "next_offset": extent.first, "caught_up": False}
        if row is None:
            values |= from_start
        elif before is None or before.topic_id != row.topic_id:
            return  # Another worker has written what may be a newer answer.
        elif self._must_restart(row, extent, moving=before.next_offset != row.next_offset):
            values |= from_start
            self.mended = True
        elif row.caught_up and row.next_offset < extent.end:
            values["caught_up"] = False
        elif row.end_offset == extent.end:
            return
        partitions.save(connection, *name, self._clock(), **values)

    def _must_restart(self, row: Row[Any], extent: Extent, *, moving: bool) -> bool:
        """Whether to read the partition from its oldest record. Copies count only once."""
        place = f"{row.topic} partition {row.number}"
        if row.topic_id != extent.topic_id:
            log.warning("%s was recreated: reading it from the start", place)
        elif moving:
            return False  # The broker's answer may be older than the offset.
        elif row.next_offset > extent.end:
            log.warning("%s ends before offset %d: reading it again", place, row.next_offset)
        elif row.next_offset < extent.first:
            loss = (
                f"offsets {row.next_offset} to {extent.first - 1} of {place} expired or were "
                "deleted before they were read"
            )
            # Retention may well move on between a new database's first look and its first fetch.
            if not self._options.accept_loss and (row.arrived_at or row.caught_up):
                raise UserError(
                    f"{loss}: run with --kafka-accept-loss to go on from the oldest record, "
                    "and `publish` the lost posts again if you have them"
                )
            log.warning("%s: going on from the oldest record", loss)
        else:
            return False
        return True


def _by_name(rows: Sequence[Row[Any]]) -> Stored:
    return {(row.topic, row.number): row for row in rows}


def _move_on(connection: Connection, row: Row[Any], settled: _Snapshot, now: float) -> None:
    then = settled.rows.get((row.topic, row.number))
    if then is None or then.arrived_at != row.arrived_at:
        return
    if not row.caught_up or (settled.reached or 0) > (row.watermark or 0):
        partitions.idle(connection, row.topic, row.number, settled.reached, now)
