"""Keeping Kafka read: connecting, retrying, stopping, and saying what is wrong."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from hashlib import blake2b
from typing import Any, TypeVar

import aiokafka.errors
import anyio.to_thread
import kafka.errors

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka import cluster
from emberwatch_stream.kafka.app import run_app
from emberwatch_stream.kafka.fetch import Fetch, Part
from emberwatch_stream.kafka.member import Member
from emberwatch_stream.kafka.options import KafkaOptions
from emberwatch_stream.kafka.progress import STALL, Progress
from emberwatch_stream.kafka.writer import Writer
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import ledger

log = logging.getLogger(__name__)
T = TypeVar("T")

_SURVEY_EVERY = 2.5
_RETRY_AFTER = 1.0
PATIENCE = 30.0
"""Seconds of trouble after which a run that was to end by itself gives up."""

_KAFKA_ERRORS = (kafka.errors.KafkaError, aiokafka.errors.KafkaError, OSError)
_REFUSALS = (
    aiokafka.errors.GroupAuthorizationFailedError,
    aiokafka.errors.TopicAuthorizationFailedError,
    aiokafka.errors.InvalidSessionTimeoutError,
    aiokafka.errors.InconsistentGroupProtocolError,
)


class Consumer:
    """After any trouble with Kafka it leaves the group, and starts again from the database."""

    def __init__(
        self, options: KafkaOptions, pipeline: Pipeline, clock: Callable[[], float] = time.time
    ) -> None:
        self._options = options
        self._database = pipeline.database
        self._clock = clock
        self._writer = Writer(pipeline, clock)
        self._threads = anyio.CapacityLimiter(8)
        self._backlogged = False
        self._has_connected = False
        self._trouble: str | None = f"connecting to Kafka at {options.where}"
        self._store_trouble: str | None = None
        self._checked_at = time.monotonic()

    @property
    def problem(self) -> str | None:
        """Why posts are not being read, or None if they are."""
        if time.monotonic() - self._checked_at > PATIENCE and not self._trouble:
            return f"Kafka or the database has not answered for {PATIENCE:.0f} seconds"
        return self._store_trouble or self._trouble

    async def run(self, stop: asyncio.Event, until_caught_up: bool = False) -> None:
        """Read until `stop` is set, or the topics are read. UserError: it cannot go on."""
        waits = [self._keep_reading(until_caught_up), stop.wait()]
        try:
            await _race(*waits, *([self._lose_patience()] if until_caught_up else []))
        except UserError as error:
            self._trouble = str(error)
            raise
        finally:
            await self._in_thread(self._writer.wait, 10)

    async def _lose_patience(self) -> None:
        well_at = time.monotonic()
        while True:
            await asyncio.sleep(_RETRY_AFTER)
            if (problem := self.problem) is None:
                well_at = time.monotonic()
            # Joining may take as long as it takes the broker to give up on a killed worker.
            elif time.monotonic() - well_at > PATIENCE + self._options.session_timeout:
                raise UserError(problem)

    async def _keep_reading(self, until_caught_up: bool) -> None:
        while True:
            try:
                return await self._session(until_caught_up)
            except cluster.Unavailable as error:
                if until_caught_up and isinstance(error, cluster.MissingTopic):
                    raise
                self._report(str(error))
            except _REFUSALS as error:
                raise UserError(
                    f"Kafka refused this consumer ({error}): check its ACLs, its session timeout "
                    "and that no other program uses its group"
                ) from error
            except self._database.errors as error:
                self._report(self._database.trouble(error))
            except _KAFKA_ERRORS as error:
                self._report(f"Kafka at {self._options.where} is failing: {error!r}")
            await asyncio.sleep(_RETRY_AFTER)

    async def _session(self, until_caught_up: bool) -> None:
        try:
            await cluster.knock(self._options)
        except UserError as error:
            # Credentials that once worked may be refused for a moment by a broker that restarts.
            raise cluster.Unavailable(str(error)) if self._has_connected else error from None
        self._has_connected = True
        group = self._options.group or await self._in_thread(self._default_group)
        admin = await self._in_thread(cluster.open_admin, self._options)
        survey = partial(cluster.survey, admin, self._options.topics)
        progress = Progress(self._options, self._database, self._clock)
        member = Member(self._options, group, partial(self._in_thread, progress.stored))
        try:
            await self._in_thread(progress.check, survey)
            await member.start()
            self._trouble = f"joining the consumer group {group}"
            await _race(
                run_app(member, self._options.topics, partial(self._handle, member)),
                self._watch(member, progress, survey, until_caught_up),
            )
        finally:
            member.rewind()
            self._store_trouble = None
            threading.Thread(target=admin.close, daemon=True).start()
            await member.stop()

    def _default_group(self) -> str:
        with self._database.read() as connection:
            key = ledger.read(connection).author_key
        return f"emberwatch-{blake2b(b'consumer group', key=key, digest_size=8).hexdigest()}"

    async def _watch(
        self, member: Member, progress: Progress, survey: Callable[[], Any], finishing: bool
    ) -> None:
        """Keep lag, idle partitions and `problem` up to date. Returns once `finishing` is done."""
        mirrored: dict[Any, int] = {}
        while True:
            try:
                done = await self._in_thread(partial(progress.check, survey, finishing=finishing))
            except self._database.errors as error:
                self._report(self._database.trouble(error))
                await asyncio.sleep(_RETRY_AFTER)
                continue
            self._checked_at = time.monotonic()
            if progress.mended:
                member.rewind()
            # Under a backlog, a partition that does not move may only be waiting its turn,
            # and none can while the database is failing.
            excused, self._backlogged = self._backlogged or self._store_trouble, False
            watched = () if excused else member.assigned
            if stalled := progress.stalled(watched):
                self._report(
                    f"{stalled[0]} partition {stalled[1]} has unread records, and has not moved "
                    f"for {STALL:.0f} seconds: look for a producer's open transaction"
                )
            elif member.joined:
                self._report(None)
            offsets = {
                p: progress.rows[p].next_offset for p in member.assigned if p in progress.rows
            }
            if offsets and offsets != mirrored and await member.mirror(offsets):
                mirrored = offsets
            if done:
                return
            await asyncio.sleep(0.2 if finishing or not member.joined else _SURVEY_EVERY)

    async def _handle(self, member: Member, fetch: Fetch) -> None:
        parts: Sequence[Part] = ()
        while (parts or fetch.left) and fetch.seek == member.seek:
            parts = parts or await self._in_thread(fetch.take, self._writer.limit)
            try:
                if not await self._in_thread(self._writer.store, parts):
                    member.rewind()
                parts, self._store_trouble = (), None
                self._backlogged |= bool(fetch.left)
            except self._database.errors as error:
                if self._store_trouble != (trouble := self._database.trouble(error)):
                    log.warning("%s", trouble)
                self._store_trouble = trouble
                await asyncio.sleep(_RETRY_AFTER)
        self._store_trouble = None

    def _report(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            if trouble:
                log.warning("%s", trouble)
            else:
                log.info("reading %s from Kafka", ", ".join(self._options.topics))
        self._trouble = trouble

    async def _in_thread(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run in a daemon thread, so that a call that hangs never keeps the process alive."""
        return await anyio.to_thread.run_sync(
            function, *arguments, abandon_on_cancel=True, limiter=self._threads
        )


async def _race(*coroutines: Any) -> None:
    """Run until the first ends, then cancel the others and wait for them to clean up."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
