"""Sending the records of files to Kafka, in the order in which they were posted."""

import asyncio
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

from kafka import KafkaProducer, errors

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka import cluster
from emberwatch_stream.kafka.options import KafkaOptions
from emberwatch_stream.posts import Deletion, Post, Record, Rejected
from emberwatch_stream.readers import to_message
from emberwatch_stream.readers.fields import reject

MAX_LISTED = 10_000
_MAX_MESSAGE = 1_000_000
"""A little under what a broker takes by default."""
_IN_FLIGHT = 10_000

# A deletion has no time, so it takes its post's, and then sorts after the post and its edits.
_IN_ORDER = """
WITH deleted AS (
    SELECT key, max(time) AS time FROM messages
    WHERE key IN (SELECT key FROM messages WHERE time IS NULL) GROUP BY key
)
SELECT key, value FROM messages LEFT JOIN deleted USING (key)
ORDER BY coalesce(messages.time, deleted.time), key, messages.time IS NULL, edited, messages.rowid
"""


@dataclass
class Published:
    sent: int = 0
    """Posts and deletions that the broker has acknowledged."""
    skipped: int = 0
    rejected: int = 0
    rejects: list[Rejected] = field(default_factory=list)
    """The first `MAX_LISTED` of those rejected."""

    @property
    def read(self) -> int:
        return self.sent + self.skipped + self.rejected

    def reject(self, record: Rejected) -> None:
        self.rejected += 1
        if len(self.rejects) < MAX_LISTED:
            self.rejects.append(record)


def publish(batches: Iterable[list[Record]], options: KafkaOptions) -> Published:
    """Send to the one topic of `options`, which is created if it is missing.

    Nothing is sent until all is read and sorted, on disk, in the temporary folder.
    """
    if len(options.topics) != 1:
        raise UserError("`publish` sends to one topic: give one --topic")
    asyncio.run(cluster.knock(options))
    result = Published()
    try:
        with closing(sqlite3.connect("")) as spool:
            spool.execute("CREATE TABLE messages (time, key, edited, value)")
            spool.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", _rows(batches, result))
            _create_topic(options)
            _send(spool.execute(_IN_ORDER), options, result)
    except sqlite3.OperationalError as error:
        raise UserError(f"cannot sort the posts ({error}): set TMPDIR to a roomy folder") from error
    except errors.KafkaError as error:
        raise UserError(
            f"Kafka at {options.where} failed after taking {result.sent} records ({error}): "
            "publish again once that is mended; a post sent twice counts once"
        ) from error
    return result


def _rows(batches: Iterable[list[Record]], result: Published) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        for record in batch:
            if isinstance(record, Post):
                if len(value := to_message(record)) <= _MAX_MESSAGE:
                    yield record.time, record.key, record.edited, value
                else:
                    reason = f"too large for Kafka: over {_MAX_MESSAGE:,} bytes"
                    result.reject(reject(f"post {record.id}", reason, record.text))
            elif isinstance(record, Deletion):
                yield None, record.key, 0, to_message(record)
            elif isinstance(record, Rejected):
                result.reject(record)
            else:
                result.skipped += 1


def _create_topic(options: KafkaOptions) -> None:
    """With the broker's default numbers of partitions and replicas."""
    with cluster.open_admin(options) as admin:
        (topic,) = admin.describe_topics(list(options.topics))
        if errors.for_code(topic["error_code"]) is errors.UnknownTopicOrPartitionError:
            with suppress(errors.TopicAlreadyExistsError):
                admin.create_topics(list(options.topics), wait_for_metadata=True)


def _send(messages: Iterable[tuple[int, bytes]], options: KafkaOptions, result: Published) -> None:
    producer = KafkaProducer(
        **options.connection(),
        client_id="emberwatch",
        linger_ms=20,
        batch_size=256 << 10,
        metrics_enabled=False,
    )
    # `flush` returns as if all were well after sends that failed, so each one is checked.
    pending: deque[Any] = deque()

    def confirm(down_to: int) -> None:
        while len(pending) > down_to:
            pending.popleft().get()
            result.sent += 1

    try:
        for key, value in messages:
            pending.append(producer.send(options.topics[0], value, key=b"%d" % key))
            if len(pending) >= _IN_FLIGHT:
                confirm(_IN_FLIGHT // 2)
        confirm(0)
    finally:
        producer.close(timeout=0 if pending else None)
