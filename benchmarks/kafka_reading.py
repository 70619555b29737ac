"""What it costs to take a record from Kafka, beside a stock Faust agent, and to sit idle.

    python -m benchmarks.kafka_reading DATA [--records 400000]

Neither side parses or stores anything here. The figures are CPU time of this process, from the
first record to the last; the broker's is left out.
"""

import argparse
import asyncio
import itertools
import json
import logging
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import faust

from emberwatch_stream.judge import load_judge
from emberwatch_stream.kafka.app import run_app
from emberwatch_stream.kafka.consumer import Consumer
from emberwatch_stream.kafka.member import Member
from emberwatch_stream.kafka.writer import MAX_RECORDS
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store.database import Database
from tests.rigs.kafka import Kafka

PARTITIONS = 6


class Stopwatch:
    def __init__(self, records: int) -> None:
        self.left, self.timed, self.started = records, 0, 0.0
        self.microseconds = asyncio.get_running_loop().create_future()

    def count(self, records: int) -> None:
        if self.started:
            self.timed += records
        else:
            self.started = time.process_time()
        self.left -= records
        if self.left <= 0 and not self.microseconds.done():
            self.microseconds.set_result((time.process_time() - self.started) / self.timed * 1e6)


async def ours(kafka: Kafka, topic: str, records: int) -> float:
    watch = Stopwatch(records)

    async def stored() -> dict:
        start = SimpleNamespace(next_offset=0, topic_id=None)
        return {(topic, number): start for number in range(PARTITIONS)}

    async def handle(fetch) -> None:
        while parts := await asyncio.to_thread(fetch.take, MAX_RECORDS):
            watch.count(sum(len(part.values) for part in parts))

    member = Member(kafka.options(topic), "ours", stored)
    await member.start()
    app = asyncio.create_task(run_app(member, [topic], handle))
    await asyncio.wait([app, watch.microseconds], return_when=asyncio.FIRST_COMPLETED)
    app.cancel()
    await asyncio.wait([app])
    await member.stop()
    return watch.microseconds.result()


async def stock(kafka: Kafka, topic: str, records: int, folder: str) -> float:
    watch = Stopwatch(records)
    settings = {"web_enabled": False, "topic_disable_leader": True, "topic_allow_declare": False}
    app = faust.App("stock", broker=f"kafka://{kafka.address}", datadir=folder, **settings)

    @app.agent(app.topic(topic, key_serializer="raw", value_serializer="raw"))
    async def count(values) -> None:
        async for _ in values:
            watch.count(1)

    await app.start()
    microseconds = await watch.microseconds
    await app.stop()
    return microseconds


async def idle(kafka: Kafka, folder: str) -> float:
    pipeline = Pipeline(Database.open(f"{folder}/idle.db"), load_judge())
    consumer, stop = Consumer(kafka.options(kafka.new_topic(PARTITIONS)), pipeline), asyncio.Event()
    running = asyncio.create_task(consumer.run(stop))
    await asyncio.sleep(10)
    cpu, wall = time.process_time(), time.monotonic()
    await asyncio.sleep(30)
    share = (time.process_time() - cpu) / (time.monotonic() - wall)
    if consumer.problem:
        raise RuntimeError(consumer.problem)
    stop.set()
    await running
    return share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=400_000)
    flags = parser.parse_args()
    logging.disable(logging.CRITICAL)
    lines = (flags.data / "ordinary/ru_vk_comments.jsonl").read_text(encoding="utf-8").splitlines()
    texts = itertools.cycle(json.loads(line)["text"] for line in lines)
    with Kafka() as kafka, tempfile.TemporaryDirectory() as folder:
        topic, size = kafka.new_topic(PARTITIONS), 0
        with kafka.producer() as producer:
            for number, text in zip(range(flags.records), texts, strict=False):
                post = {"id": number, "text": text, "time": 1_700_000_000 + number}
                value = json.dumps(post, ensure_ascii=False).encode()
                size += len(value)
                producer.send(topic, value, partition=number % PARTITIONS)
        print(f"{flags.records:,} records of {size // flags.records} bytes")
        print(f"ours:  {asyncio.run(ours(kafka, topic, flags.records)):.2f} µs a record")
        print(f"idle:  {asyncio.run(idle(kafka, folder)):.2%} of a core")
        cost = asyncio.run(stock(kafka, topic, min(flags.records, 100_000), folder))
        print(f"stock: {cost:.2f} µs a record")


if __name__ == "__main__":
    main()
