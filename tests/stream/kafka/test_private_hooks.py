"""The contract with the private parts of Faust and aiokafka. Run this before moving their pins."""

import asyncio
import gc
import itertools
import weakref
from importlib.metadata import requires, version
from types import SimpleNamespace

import pytest

from emberwatch_stream.kafka.app import run_app
from emberwatch_stream.kafka.fetch import Fetch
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


def test_a_fetch_is_freed_without_a_collection(kafka):
    topic = kafka.new_topic()
    kafka.send(topic, [b"1"])

    async def stored():
        return {(topic, 0): SimpleNamespace(next_offset=0, topic_id="id")}

    async def fetched():
        member = Member(kafka.options(topic), topic, stored)
        await member.start()
        try:
            while not (fetch := await member.fetch()):
                pass
            return weakref.ref(fetch.runs[0]._fetched)
        finally:
            await member.stop()

    gc.disable()
    try:
        assert asyncio.run(fetched())() is None
    finally:
        gc.enable()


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
