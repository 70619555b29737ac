"""The Kafka consumer, run inside the test's process on a loop of its own."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

from emberwatch_stream.judge import load_judge
from emberwatch_stream.kafka.consumer import Consumer
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import ledger, partitions
from tests.rigs.programs import wait_for

NOON = 1_700_049_600


def messages(count, first=0, start=NOON, step=1):
    """Posts `step` seconds apart. Every tenth names a group."""
    texts = ["Татары празднуют сабантуй", *["Завтра обещают дождь"] * 9]
    return [
        json.dumps({"id": n, "text": f"{texts[n % 10]} {n}", "time": start + i * step}).encode()
        for i, n in enumerate(range(first, first + count))
    ]


def tally(database):
    with database.read() as connection:
        return ledger.Tally.of(ledger.read(connection))


def rows(database):
    with database.read() as connection:
        return partitions.every(connection)


def catch_up(options, database):
    consumer = Consumer(options, Pipeline(database, load_judge()))
    asyncio.run(consumer.run(asyncio.Event(), until_caught_up=True))
    return tally(database)


class Reading:
    """Consumes for as long as its `with` block lasts."""

    def __init__(self, options, database):
        self.database = database
        self.consumer = Consumer(options, Pipeline(database, load_judge()))
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = ThreadPoolExecutor(1)

    def __enter__(self):
        self.result = self._thread.submit(self._run)
        return self

    def _run(self):
        self._loop.run_until_complete(self.consumer.run(self._stop))
        self._loop.run_until_complete(asyncio.sleep(0.05))
        return asyncio.all_tasks(self._loop)

    def stop(self):
        self._loop.call_soon_threadsafe(self._stop.set)

    def __exit__(self, *_):
        self.stop()
        left_running = self.result.result(timeout=60)
        self._thread.shutdown()
        self._loop.close()
        assert not left_running, left_running

    def until(self, check, what):
        def checked():
            assert not self.result.done(), self.result.exception()
            return check()

        return wait_for(checked, what, 90)

    def until_read(self, count):
        self.until(lambda: tally(self.database).read >= count, f"{count} records")
        return tally(self.database)

    def until_ready(self):
        self.until(lambda: self.consumer.problem is None, "readiness")

    def until_problem(self, words):
        self.until(lambda: words in (self.consumer.problem or ""), f"the problem {words!r}")
