"""The whole system under load, on a real Kafka, SQLite and PostgreSQL.

    python -m benchmarks.firehose DATA [speed|cores|latency|memory|idle ...] [--named SHARE]

`speed` needs `--xlmr DIR`; docs/benchmarks.md gives the method of each part.
"""

import argparse
import asyncio
import os
import statistics
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

import msgspec
import numpy as np
import psutil
from aiokafka import AIOKafkaProducer

from benchmarks.feed import Feed
from benchmarks.timing import Usage, run
from tests.rigs.kafka import Kafka
from tests.rigs.postgres import Postgres
from tests.rigs.programs import EMBERWATCH
from tests.rigs.service import Service

PARTITIONS = 4
HOURS = 4
"""The time that a finite feed spans, so that minutes and slices close while it is read."""


class Bench:
    def __init__(self, flags: argparse.Namespace, kafka: Kafka, folder: Path) -> None:
        self.flags, self.kafka, self.folder = flags, kafka, folder
        self.feed = Feed(flags.data, flags.named)
        self.size = flags.posts or round(5000 / flags.named)

    def sqlite(self) -> str:
        return str(self.folder / f"{uuid.uuid4().hex}.db")

    def send(self, topic: str, lines: Iterable[bytes], at_once: int = 500) -> None:
        """In ready-made batches, so that the producer leaves the cores to what is measured."""

        async def produce(source: Iterator[bytes]) -> None:
            async with AIOKafkaProducer(
                bootstrap_servers=self.kafka.address, max_batch_size=1 << 20
            ) as producer:
                for partition in cycle(range(PARTITIONS)):
                    batch = producer.create_batch()
                    for line in islice(source, at_once):
                        assert batch.append(key=None, value=line, timestamp=None)
                    if not batch.record_count():
                        return
                    await (await producer.send_batch(batch, topic, partition=partition))

        asyncio.run(produce(iter(lines)))

    def filled(self, size: int) -> str:
        topic = self.kafka.new_topic(PARTITIONS)
        self.send(topic, self.feed.lines(size, size / (HOURS * 3600)))
        return topic

    def service(self, topic: str, *more: str, database: str | None = None) -> Service:
        source = ("--kafka", self.kafka.address, "--topic", topic)
        return Service(*source, "--db", database or self.sqlite(), *more)

    def speed(self) -> None:
        """CPU for each further post: a long run less a short one, which takes out start-up."""
        sizes = {"ours": self.size, "peer": self.size // 10, "short": self.size // 100}
        topics = {size: self.filled(size) for size in sizes.values()}
        where = self.kafka.address

        def ours(size: int, database: str) -> Usage:
            source = ["--kafka", where, "--topic", topics[size], "--port", "0"]
            return run(
                [*EMBERWATCH, "run", *source, "--db", database, "--until-caught-up"], cores=1
            )

        def peer(size: int, build: str, *more: object) -> Usage:
            words = [build, where, topics[size], size, *more]
            return run([sys.executable, "-m", "benchmarks.firehose_peers", *words], cores=1)

        with Postgres(durable=True) as postgres:
            xlmr = self.flags.xlmr
            builds = {
                "Emberwatch, SQLite": ("ours", lambda n: ours(n, self.sqlite())),
                "Emberwatch, PostgreSQL": ("ours", lambda n: ours(n, postgres.new_database())),
                "usual build": (
                    "peer",
                    lambda n: peer(n, "usual", f"sqlite:///{self.sqlite()}", xlmr),
                ),
                "Faust, counting": ("peer", lambda n: peer(n, "count")),
            }
            server = psutil.Process(
                int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
            )
            ours(sizes["short"], self.sqlite())  # compiles the kernels
            costs: dict[str, list[float]] = {}
            for _ in range(self.flags.repeats):
                for name, (length, build) in builds.items():
                    further = sizes[length] - sizes["short"]
                    short = build(sizes["short"])
                    before = sum(server.cpu_times()[:4])
                    long = build(sizes[length])
                    costs.setdefault(name, []).append((long.cpu - short.cpu) / further)
                    if "PostgreSQL" in name:
                        spent = sum(server.cpu_times()[:4]) - before
                        costs.setdefault("  the server's own", []).append(spent / sizes[length])
        for name, runs in costs.items():
            each = ", ".join(f"{cost * 1e6:.1f}" for cost in runs)
            print(f"{name:24} {statistics.median(runs) * 1e6:9.1f} µs of CPU a post  ({each})")

    def cores(self) -> None:
        size = 3 * self.size
        path = self.feed.write(self.folder / "feed.jsonl", size, size / (HOURS * 3600))
        run([*EMBERWATCH, "demo", "--no-serve"])  # compiles the kernels
        seconds: dict[int, list[float]] = {1: [], 2: []}
        for cores in (1, 2) * self.flags.repeats:
            database = self.sqlite()
            used = run([*EMBERWATCH, "ingest", path, "--db", database], cores=cores)
            seconds[cores].append(used.wall)
            print(f"ingest of {size:,} posts on {cores}: {used.wall:.1f} s, {used.megabytes} MB")
        one, two = map(statistics.median, seconds.values())
        print(f"two cores are {one / two:.2f} times as fast")
        print(f"the database takes {Path(database).stat().st_size / size:.0f} bytes a post")

    def latency(self) -> None:
        """From handing a post to the producer until REST counts it, at `--rate` for a minute."""
        rate, topic = self.flags.rate, self.kafka.new_topic(PARTITIONS)
        start = time.time() + 12
        lines = list(self.feed.lines(60 * rate, rate, start))
        sent_at, shown = [], []
        with self.service(topic).start().until_ready() as service:
            time.sleep(max(start - time.time(), 0))
            began = time.time()

            def paced() -> Iterable[bytes]:
                for number, line in enumerate(lines):
                    if (early := began + number / rate - time.time()) > 0.005:
                        time.sleep(early)
                    sent_at.append(time.time())
                    yield line

            sender = threading.Thread(target=self.send, args=(topic, paced(), max(rate // 50, 1)))
            sender.start()
            while not shown or shown[-1][0] < len(lines):
                shown.append((_read(service), time.time()))
                time.sleep(0.05)
            sender.join()
        counts, times = np.array(shown).T
        waits = times[counts.searchsorted(np.arange(1, len(lines) + 1))] - sent_at
        median, tail = np.percentile(waits, [50, 99])
        achieved = len(lines) / (sent_at[-1] - began)
        print(f"at {achieved:,.0f} posts a second: median {median:.2f} s, p99 {tail:.2f} s")

    def memory(self) -> None:
        """One process that is both worker and analyst, on a feed dated at 500 posts a second."""
        topic, database = self.kafka.new_topic(PARTITIONS), self.sqlite()
        size = self.flags.posts or 20_000_000
        sender = threading.Thread(target=self.send, args=(topic, self.feed.lines(size, 500)))
        sender.start()
        with self.service(topic, database=database).start().until_ready() as worker:
            for tenth in range(1, 11):
                goal = size * tenth // 10
                worker.until(lambda goal=goal: time.sleep(1) or _read(worker) >= goal, "posts", 900)
                now, peak = _megabytes(worker.process.pid)
                print(f"{goal:>12,} posts: {now} MB, and {peak} MB at the peak", flush=True)
        sender.join()
        print(f"the database takes {Path(database).stat().st_size / size:.0f} bytes a post")

    def idle(self) -> None:
        with self.service(self.filled(self.size // 100)).start().until_ready() as service:
            time.sleep(15)
            process = psutil.Process(service.process.pid)
            print(f"idle: {process.cpu_percent(interval=30):.1f}% of a core")


def _read(service: Service) -> int:
    return int(msgspec.json.decode(service.get("/api/v1/status").content)["read"])


def _megabytes(pid: int) -> tuple[int, int]:
    status = dict(line.split(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    now, peak = (int(status[name].split()[0]) * 1024 // 10**6 for name in ("VmRSS", "VmHWM"))
    return now, peak


def main() -> None:
    parts = ["speed", "cores", "latency", "memory", "idle"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=parts)
    parser.add_argument("--named", type=float, default=0.01, help="the share that names a group")
    parser.add_argument("--posts", type=int)
    parser.add_argument("--rate", type=int, default=7000, help="posts a second, for `latency`")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--xlmr", type=Path)
    flags = parser.parse_args()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; {flags.named:.0%} name a group")
    with Kafka() as kafka, tempfile.TemporaryDirectory() as folder:
        bench = Bench(flags, kafka, Path(folder))
        for part in flags.parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
