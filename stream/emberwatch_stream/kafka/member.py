"""A member of the consumer group, which reads its partitions from the stored offsets."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.consumer.fetcher import FetchError
from aiokafka.errors import KafkaError, NoOffsetForPartitionError, OffsetOutOfRangeError

from emberwatch_stream.kafka.fetch import Fetch, Run
from emberwatch_stream.kafka.options import KafkaOptions

Stored = Mapping[tuple[str, int], Any]
"""Rows of the table `partitions`, by topic and number."""

_PAUSE = 0.25


class Member(ConsumerRebalanceListener):  # type: ignore[misc]
    """Uses private parts of aiokafka's fetcher, which `test_private_hooks.py` pins down."""

    def __init__(
        self, options: KafkaOptions, group: str, stored: Callable[[], Awaitable[Stored]]
    ) -> None:
        session_ms = int(options.session_timeout * 1000)
        self._client = AIOKafkaConsumer(
            **options.connection(),
            client_id="emberwatch",
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(session_ms // 4, 2000),
            request_timeout_ms=session_ms + 15_000,
            retry_backoff_ms=int(_PAUSE * 1000),
            metadata_max_age_ms=5000,
            # Several fetches are in hand at once, each in a few copies.
            fetch_max_bytes=2 << 20,
            max_partition_fetch_bytes=1 << 20,
            fetch_max_wait_ms=1000,
            consumer_timeout_ms=2000,
        )
        self._topics = options.topics
        self._stored = stored
        self._topic_ids: dict[str, str | None] = {}
        self._sought: int | None = None
        self.seek = 0
        """Counts the times that the position was given up, for the one in the database."""
        self.joined = False

    async def start(self) -> None:
        await self._client.start()
        # Fetch all partitions together. A fetch for the idle ones alone would be held by the
        # broker, and the busy ones would wait behind it.
        self._client._fetcher._prefetch_backoff = 3600
        self._client.subscribe(self._topics, listener=self)

    async def stop(self) -> None:
        """Leave the group, without waiting long for a broker that is away."""
        leaving = asyncio.create_task(self._client.stop())
        try:
            await asyncio.wait([leaving], timeout=2)
        finally:
            # With the broker away, aiokafka's own stop hangs or fails part-way.
            tasks = [leaving]
            for part in (self._client._coordinator, self._client._fetcher):
                found = vars(part).values() if part else ()
                tasks += [value for value in found if isinstance(value, asyncio.Task)]
            tasks += self._client._fetcher._pending_tasks if self._client._fetcher else ()
            for task in tasks:
                task.cancel()
            await self._client._client.close()
            await asyncio.gather(*tasks, return_exceptions=True)

    def on_partitions_revoked(self, revoked: object) -> None:
        self.rewind()

    def on_partitions_assigned(self, assigned: object) -> None:
        self.rewind()
        self.joined = True

    def rewind(self) -> None:
        """Drop what has been fetched, and go on from the offsets in the database."""
        self.seek += 1

    @property
    def assigned(self) -> set[TopicPartition]:
        return set(self._client.assignment())

    async def fetch(self) -> Fetch | None:
        """All that has arrived, or None after about a second in which nothing did."""
        fetcher, subscription = self._client._fetcher, self._client._subscription
        self._client._coordinator.check_errors()
        if fetcher.error_future.done():
            fetcher.error_future.result()
        with subscription.fetch_context():
            if subscription.reassignment_in_progress or not await self._position():
                await asyncio.sleep(_PAUSE / 5)
            elif fetcher._records:
                return await self._drain(fetcher)
            else:
                waiter = fetcher._create_fetch_waiter()
                try:
                    await asyncio.wait([waiter], timeout=1)
                finally:
                    waiter.cancel()
        return None

    async def _position(self) -> bool:
        seek = self.seek
        if self._sought == seek:
            return True
        stored, assigned = await self._stored(), self.assigned
        # A partition that was just added has no row until the next survey.
        if seek != self.seek or not assigned <= stored.keys():
            await asyncio.sleep(_PAUSE)
            return False
        for partition in assigned:
            self._client.seek(partition, stored[partition].next_offset)
            self._topic_ids[partition.topic] = stored[partition].topic_id
        self._sought = seek
        return True

    async def _drain(self, fetcher: Any) -> Fetch | None:
        results = dict(fetcher._records)
        fetcher._records.clear()
        runs = []
        for (topic, number), result in results.items():
            if isinstance(result, FetchError):
                with suppress(NoOffsetForPartitionError, OffsetOutOfRangeError):
                    result.check_raise()
                # The survey finds out what became of the stored offset, and mends it or stops.
                self.rewind()
                await asyncio.sleep(2 * _PAUSE)
                return None
            if result.check_assignment(TopicPartition(topic, number)):
                runs.append(Run(topic, number, self._topic_ids[topic], result._partition_records))
                self._client.seek(TopicPartition(topic, number), runs[-1].end)
        fetcher._notify(fetcher._wait_consume_future)
        return Fetch(self.seek, runs)

    async def mirror(self, offsets: Mapping[TopicPartition, int]) -> bool:
        """Copy offsets to Kafka, for the usual lag tools. Nothing here ever reads them back."""
        try:
            async with asyncio.timeout(2):
                await self._client.commit(dict(offsets))
        except (KafkaError, TimeoutError):
            return False
        return True
