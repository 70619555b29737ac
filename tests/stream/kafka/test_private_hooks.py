"""The contract with the private parts of Faust and aiokafka. Run this before moving their pins."""

import asyncio
import itertools
from importlib.metadata import requires, version
from types import SimpleNamespace

import pytest
from aiokafka.consumer.fetcher import READ_COMMITTED, PartitionRecords
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.app import run_app
from emberwatch_stream.kafka.fetch import Fetch, Run
from emberwatch_stream.kafka.member import Member


def test_the_installed_versions_are_the_pinned_ones():
    for name in ("faust-streaming", "aiokafka"):
        (pin,) = [line for line in requires("emberwatch") if line.startswith(name)]
        assert pin.endswith(f"=={version(name)}")


def test_faust_passes_each_fetch_whole_in_order_and_reads_only_a_little_ahead():
    numbers = itertools.count()
    handled = []

    async def fetch():
        return Fetch(next(numbers), [])

    async def handle(fetched):
        await asyncio.sleep(0.5 if fetched.seek == 0 else 0)
        handled.append(fetched.seek)
        if fetched.seek == 0:
            handled.append(next(numbers))
        if fetched.seek >= 8:
            raise LookupError

    with pytest.raises(LookupError):
        asyncio.run(run_app(SimpleNamespace(fetch=fetch), ["one", "two"], handle))
    ahead = handled.pop(1)
    assert ahead <= 3
    assert handled == [number for number in range(9) if number != ahead]


def test_an_error_in_fetching_ends_the_app():
    async def fetch():
        raise LookupError

    with pytest.raises(LookupError):
        asyncio.run(run_app(SimpleNamespace(fetch=fetch), ["posts"], None))


def test_a_member_reads_from_the_stored_offset_and_goes_back_to_it_on_a_rewind(kafka):
    topic = kafka.new_topic()
    kafka.send(topic, [b"%d" % n for n in range(10)])

    async def stored():
        return {(topic, 0): SimpleNamespace(next_offset=7, topic_id="id")}

    async def read(member):
        while not (fetch := await member.fetch()):
            pass
        (part,) = fetch.take(100)
        return part.start, part.end, part.values

    async def twice():
        member = Member(kafka.options(topic), topic, stored)
        await member.start()
        try:
            first = await read(member)
            member.rewind()
            return first, await read(member)
        finally:
            await member.stop()

    assert asyncio.run(twice()) == ((7, 10, [b"7", b"8", b"9"]),) * 2


def log_of(sizes):
    log, offset = bytearray(), 0
    for size in sizes:
        builder = DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1 << 20)
        for index in range(size):
            builder.append(index, None, None, b"%d" % (offset + index), [])
        log += offset.to_bytes(8) + builder.build()[8:]
        offset += size
    return log


def fetched(log, start):
    records = MemoryRecords(bytes(log))
    return PartitionRecords(
        SimpleNamespace(topic="t", partition=0),
        records,
        [],
        start,
        None,
        None,
        True,
        READ_COMMITTED,
    )


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6), st.integers(1, 12), st.data())
def test_parts_join_up_to_what_aiokafka_itself_unpacks(sizes, limit, data):
    start = data.draw(st.integers(0, sizes[0] - 1))
    run = Run("t", 0, None, fetched(log_of(sizes), start))
    values, offset = [], start
    while run.start < run.end:
        part = run.take(limit, max_bytes=data.draw(st.integers(1, 30)))
        assert part.start == offset
        assert 0 < len(part.values) == part.end - part.start <= limit
        values, offset = values + part.values, part.end
    assert values == [record.value for record in fetched(log_of(sizes), start)]


def test_a_corrupt_batch_is_named():
    log = log_of([3, 3])
    log[-2] ^= 1
    with pytest.raises(UserError, match="t partition 0 is corrupt at offsets 3 to 5"):
        Run("t", 0, None, fetched(log, 0)).take(100, 1000)
