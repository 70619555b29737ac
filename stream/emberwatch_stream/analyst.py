"""The one analyst: closed minutes become spikes and alerts, and closed slices become topics.

Spikes and topics run in threads of their own, so an alert never waits for a topic fit. Each step
commits its findings with its checkpoint, under the lease, so it can be cut off at any point.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

from emberwatch_models.lexicon import Lexicon
from emberwatch_stream import erasure
from emberwatch_stream.analysis import paging, silence
from emberwatch_stream.analysis.rules import Rules
from emberwatch_stream.analysis.spike_watch import SpikeWatch
from emberwatch_stream.analysis.topic_watch import TopicWatch
from emberwatch_stream.store import checkpoints, ledger, partitions, topics
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.lease import Lease, LeaseLostError
from emberwatch_stream.store.topics import SLICE

log = logging.getLogger(__name__)

_PREVIEW_EVERY = 120.0
_GRACE = 120.0
"""Seconds for the workers to catch up after a start, before a quiet stream counts as silent."""

Watch = TypeVar("Watch", SpikeWatch, TopicWatch)


class _Preview(NamedTuple):
    """How much of the open slice was last previewed, and when by the clock."""

    until: int = 0
    at: float = 0.0


class Analyst:
    def __init__(
        self,
        database: Database,
        lexicon: Lexicon,
        rules: Rules,
        clock: Callable[[], float] = time.time,
        on_alert: Callable[[], None] = lambda: None,
    ) -> None:
        self.database = database
        self.lease = Lease(database, rules.lease, clock)
        self.problems: dict[str, str] = {}
        """By job, why it is failing."""
        self._lexicon = lexicon
        self._rules = rules
        self._clock = clock
        self._on_alert = on_alert
        self._started_at = clock()
        self._watches: dict[type, tuple[int | None, SpikeWatch | TopicWatch]] = {}
        self._previewed = _Preview()

    def run(self, stop: threading.Event) -> None:
        """Be the analyst whenever no other process is, until stopped."""
        jobs: list[tuple[Callable[[], object], float]] = [
            (self.watch_spikes, 0.5),
            (self.watch_topics, 2.0),
            (self.watch_silence, 10.0),
            (self.expire_texts, 60.0),
        ]
        threads = [threading.Thread(target=self._repeat, args=(*job, stop)) for job in jobs]
        with self.leased():
            for thread in threads:
                thread.start()
            self._log_role(stop)
            for thread in threads:
                thread.join()

    def watch_spikes(self, closed: int | None = None) -> bool:
        """Take one step over the closed minutes. False: there was nothing to do."""
        with self._watch(SpikeWatch) as (epoch, watch):
            with self.database.read() as connection:
                if closed is None:
                    closed = partitions.frontier(connection, self._clock(), self._rules.lateness)
                updates = watch.step(connection, closed or 0)
            if updates is None:
                return False
            checkpoint = watch.checkpoint()
            with self.lease.write(epoch) as connection:
                paging.record(connection, updates, self._clock(), self._rules.history_age)
                checkpoints.save(connection, checkpoints.SPIKES, *checkpoint)
        if updates:
            self._on_alert()
        return True

    def watch_topics(self) -> bool:
        """Fit the closed slices, and between them, now and then, preview the open one."""
        if self.fit_topics():
            return True
        if self._clock() > self._previewed.at + _PREVIEW_EVERY:
            self._preview()
        return False

    def fit_topics(self) -> bool:
        """Take one step over the slices that spikes have passed. False: there are none."""
        with self._watch(TopicWatch) as (epoch, watch):
            self._redact(epoch, watch)
            with self.database.read() as connection:
                closed = checkpoints.cursor(connection, checkpoints.SPIKES)
                if closed < watch.cursor + SLICE:
                    return False
                slices, changes = watch.fit(connection, closed)
            with self.lease.write(epoch) as connection:
                topics.write(connection, slices)
                updates = watch.alerts(connection, changes)
                paging.record(connection, updates, self._clock(), self._rules.history_age)
                checkpoints.save(connection, checkpoints.TOPICS, *watch.checkpoint())
        self._previewed = _Preview()
        if updates:
            self._on_alert()
        return True

    def watch_silence(self) -> None:
        now = self._clock()
        with self.database.read() as connection:
            updates = silence.check(connection, now, self._rules.history_age)
        if updates and (now - self._started_at > _GRACE or updates[0].event == "resolved"):
            with self.lease.write(self.lease.epoch) as connection:
                paging.record(connection, updates, now, self._rules.history_age)
            self._on_alert()

    def expire_texts(self) -> bool:
        with self.database.write() as connection:
            removed = erasure.expire(connection, int(self._clock() - self._rules.retention))
        # Sources' deletions leave texts in the log too, and workers cannot stop to empty it.
        self.database.scrub()
        return removed

    def catch_up(self, closed: int, progress: Callable[[int], object] = lambda _: None) -> None:
        """Analyse everything before `closed`, and report each time reached. Needs the lease."""
        self.advance(closed, progress)
        self._preview()

    def advance(self, closed: int, progress: Callable[[int], object] = lambda _: None) -> None:
        """As `catch_up`, with no preview of the open slice."""
        while self.watch_spikes(closed) | self.fit_topics():
            progress(self._watches[TopicWatch][1].cursor)

    def start_over(self) -> int:
        """Forget baselines, topics and history, and say how far analysis had come."""
        self._watches.clear()
        self._previewed = _Preview()
        with self.lease.write(self.lease.epoch) as connection:
            reached = checkpoints.cursor(connection, checkpoints.SPIKES)
            ledger.keep_quiet(connection, reached)
            ledger.write(connection, late=0)
            SpikeWatch.reset(connection)
            TopicWatch.reset(connection)
        return reached

    @contextmanager
    def leased(self) -> Iterator[None]:
        """Keep trying for the lease, and keep it renewed, while the block runs."""
        done = threading.Event()

        def keep() -> None:
            while not done.wait(self._rules.lease / 4 if self.lease.held() else 1):
                self._attempt(self.lease.keep)

        self._attempt(self.lease.keep)
        keeper = threading.Thread(target=keep, daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()
            self._attempt(self.lease.release)

    @contextmanager
    def _watch(self, kind: type[Watch]) -> Iterator[tuple[int | None, Watch]]:
        """A watch at its checkpoint. One whose step fails is ahead of it, and is dropped."""
        epoch = self.lease.epoch
        loaded_in, watch = self._watches.pop(kind, (None, None))
        if not isinstance(watch, kind) or loaded_in != epoch:
            with self.database.read() as connection:
                watch = kind(connection, self._lexicon, self._rules)
        yield epoch, watch
        self._watches[kind] = (epoch, watch)

    def _redact(self, epoch: int | None, watch: TopicWatch) -> None:
        with self.database.read() as connection:
            if not watch.owes_erasure(connection):
                return
        with self.lease.write(epoch) as connection:
            watch.redact(connection)
            checkpoints.save(connection, checkpoints.TOPICS, *watch.checkpoint())
        self.database.scrub()

    def _preview(self) -> None:
        with self._watch(TopicWatch) as (epoch, watch):
            with self.database.read() as connection:
                closed = checkpoints.cursor(connection, checkpoints.SPIKES)
                # Spikes may have closed the slice since topics last looked.
                if not max(self._previewed.until, watch.cursor) < closed < watch.cursor + SLICE:
                    return
                fitted = watch.preview(connection, closed)
            if fitted:
                with self.lease.write(epoch) as connection:
                    topics.write(connection, [fitted])
        self._previewed = _Preview(closed, self._clock())

    def _log_role(self, stop: threading.Event) -> None:
        held = False
        while not stop.wait(1):
            if held != (held := self.lease.held()):
                log.info("this process is %s the analyst", "now" if held else "no longer")

    def _repeat(self, job: Callable[[], object], pause: float, stop: threading.Event) -> None:
        while not stop.is_set():
            if not self.lease.held():
                self.problems.pop(job.__name__, None)
                stop.wait(0.5)
            elif not self._attempt(job):
                stop.wait(max(pause, 3) if job.__name__ in self.problems else pause)

    def _attempt(self, job: Callable[[], object]) -> object:
        result = None
        try:
            with suppress(LeaseLostError):
                result = job()
            self.problems.pop(job.__name__, None)
        except Exception as error:
            away = isinstance(error, self.database.errors)
            problem = self.database.trouble(error) if away else f"the analyst failed: {error!r}"
            if problem not in list(self.problems.values()):
                log.error("%s", problem, exc_info=not away)
            self.problems[job.__name__] = problem
        return result
