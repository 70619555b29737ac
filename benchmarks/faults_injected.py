"""The faults of `benchmarks.faults`. Each method brings one about, and returns once it is over."""

import asyncio
import random
import signal
import threading
import time
from collections import Counter
from contextlib import contextmanager

from aiokafka.errors import KafkaError
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from emberwatch_stream.kafka.member import Member
from emberwatch_stream.store import schema
from tests.rigs.programs import wait_for
from tests.rigs.story import encode

TAKEOVER = 3
"""Seconds of both the consumer's session and the analyst's lease."""
AT_ONCE = 6
KINDS = {
    "kill_worker": 4,
    "kill_analyst": 2,
    "freeze_worker": 3,
    "freeze_analyst": 3,
    "terminate_worker": 3,
    "rebalance": 4,
    "restart_broker": 1,
    "restart_database": 4,
    "poison": 5,
    "duplicates": 5,
    "receiver_down": 5,
}
"""Each kind's share of the faults."""
_POISON = [
    b"{not json",
    b"\xff\xfe\x00\x01",
    b'{"id": "no text", "time": 1700000000}',
    b'{"id": "bad time", "text": "text", "time": "the day before"}',
    b'{"id": "far future", "text": "text", "time": "2099-01-01T00:00:00Z"}',
    b"[" * 100_000,
]


def plan(count: int, chance: random.Random) -> list[list[str]]:
    """Rounds of faults that overlap. Every kind comes before any comes twice."""
    kinds = [*KINDS, *chance.choices([*KINDS], [*KINDS.values()], k=count)][:count]
    chance.shuffle(kinds)
    rounds: list[list[str]] = []
    for kind in kinds:
        fitting = (faults for faults in rounds if _fits(kind, faults))
        if (faults := next(fitting, None)) is None:
            rounds.append(faults := [])
        faults.append(kind)
    return rounds


def _fits(kind: str, faults: list[str]) -> bool:
    targets = Counter(fault.split("_")[-1] for fault in (kind, *faults))
    crowded = len(faults) == AT_ONCE or targets["analyst"] > 1 or targets["worker"] > 2
    return kind not in faults and not crowded


class Faults:
    def __init__(self, kafka, postgres, database, receiver, workers, producer, topic) -> None:
        self.kafka, self.postgres, self.database = kafka, postgres, database
        self.receiver, self.workers = receiver, workers
        self.producer, self.topic = producer, topic
        self.sent: list[dict] = []
        self.extra: Counter[str] = Counter()
        """The records added to the stream, by the tally in which they must end up."""
        self._broker_up = threading.Lock()
        self._choosing = threading.Lock()
        self._busy: set = set()

    def send(self, values: list[bytes]) -> None:
        """Whole, between restarts of the broker: a post held up for longer would just be late."""
        with self._broker_up:
            futures = [self.producer.send(self.topic, value, key=value[:40]) for value in values]
            for future in futures:
                future.get()

    def start(self, worker) -> None:
        """As a supervisor would: a worker that starts while the database is away exits."""
        for _ in range(20):
            worker.start()
            while worker.process.poll() is None:
                if worker.answers("/healthz"):
                    return
                time.sleep(0.3)
        raise RuntimeError(f"a worker cannot start:\n{worker.log()[-4000:]}")

    @contextmanager
    def _victim(self, chance: random.Random, analyst: bool):
        pid = None
        while pid is None:
            try:
                with self.database.read() as connection:
                    pid = connection.scalar(select(schema.lease.c.holder)).rpartition(":")[2]
            except DBAPIError:
                time.sleep(0.2)
        with self._choosing:
            free = [worker for worker in self.workers if worker not in self._busy]
            suited = [worker for worker in free if (str(worker.process.pid) == pid) == analyst]
            self._busy.add(worker := chance.choice(suited or free))
        self.extra["analysts hit"] += str(worker.process.pid) == pid
        yield worker
        self._busy.remove(worker)

    def kill_worker(self, chance: random.Random, analyst: bool = False) -> None:
        with self._victim(chance, analyst) as worker:
            worker.kill()
            self.start(worker)

    def kill_analyst(self, chance: random.Random) -> None:
        self.kill_worker(chance, analyst=True)

    def freeze_worker(self, chance: random.Random, analyst: bool = False) -> None:
        with self._victim(chance, analyst) as worker:
            worker.process.send_signal(signal.SIGSTOP)
            time.sleep(TAKEOVER + chance.uniform(1.5, 3))
            worker.process.send_signal(signal.SIGCONT)

    def freeze_analyst(self, chance: random.Random) -> None:
        self.freeze_worker(chance, analyst=True)

    def terminate_worker(self, chance: random.Random) -> None:
        with self._victim(chance, analyst=False) as worker:
            if worker.terminate() != 0:
                raise RuntimeError(f"SIGTERM was not clean:\n{worker.log()[-4000:]}")
            self.start(worker)

    def rebalance(self, chance: random.Random) -> None:
        """A stranger joins the group, is given partitions, stores nothing and leaves."""
        options = self.kafka.options(self.topic, session_timeout=TAKEOVER)

        async def no_offsets() -> dict:
            return {}

        async def visit() -> bool:
            stranger = Member(options, self.topic, no_offsets)
            try:
                await stranger.start()
                while not stranger.joined:
                    await stranger.fetch()
                await asyncio.sleep(chance.uniform(0, 1))
            except KafkaError:
                await asyncio.sleep(0.5)
            finally:
                await stranger.stop()
            return stranger.joined

        wait_for(lambda: asyncio.run(asyncio.wait_for(visit(), 120)), "the group to rebalance")

    def restart_broker(self, chance: random.Random) -> None:
        with self._broker_up:
            self.kafka.process.send_signal(chance.choice([signal.SIGTERM, signal.SIGKILL]))
            self.kafka.process.wait()
            self.kafka.start()

    def restart_database(self, chance: random.Random) -> None:
        self.postgres.stop(chance.choice(["fast", "immediate"]))
        time.sleep(chance.uniform(0, 2))
        self.postgres.start()

    def poison(self, chance: random.Random) -> None:
        values = chance.choices(_POISON, k=5)
        self.extra["rejected"] += len(values)
        self.send(values)

    def duplicates(self, chance: random.Random) -> None:
        """Copies of recent posts, as from a collector that restarts, and of old ones."""
        posts = self.sent[-30:] + chance.sample(self.sent, 30)
        self.extra["duplicates"] += len(posts)
        self.send([encode(post) for post in posts])

    def receiver_down(self, chance: random.Random) -> None:
        self.receiver.stop()
        time.sleep(chance.uniform(2, 6))
        self.receiver.start()
