"""Record batches are read as aiokafka reads them, and in bounded memory."""

import random
import tracemalloc
from types import SimpleNamespace

import cramjam
import pytest
from aiokafka.consumer.fetcher import READ_COMMITTED, PartitionRecords
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.legacy_records import LegacyRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from aiokafka.record.util import calc_crc32c
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.fetch import Fetch, Run

NONE, GZIP, SNAPPY, LZ4, ZSTD = range(5)
HEADER = 61
MB = 1 << 20


def batch(values, codec=NONE, headers=()):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 1 << 30)
    for index, value in enumerate(values):
        builder.append(index, 10**12 - index, b"key" if index % 2 else None, value, list(headers))
    return bytes(builder.build())


def with_body(original, body, codec):
    """Another body under a batch's header, with a length and a checksum that fit."""
    checked = codec.to_bytes(2) + original[23:HEADER] + bytes(body)
    rest = original[12:17] + calc_crc32c(checked).to_bytes(4) + checked
    return original[:8] + len(rest).to_bytes(4) + rest


def log_of(*batches):
    log, offset = bytearray(), 0
    for raw in batches:
        log += offset.to_bytes(8) + raw[8:]
        offset += int.from_bytes(raw[HEADER - 4 : HEADER])
    return bytes(log)


def fetched(log, start=0):
    partition = SimpleNamespace(topic="t", partition=0)
    records = MemoryRecords(log)
    return PartitionRecords(partition, records, [], start, None, None, True, READ_COMMITTED)


def parts(*logs, start=0, limit=10_000):
    fetch = Fetch(0, [Run("t", n, None, fetched(log, start)) for n, log in enumerate(logs)])
    while fetch.left:
        taken = fetch.take(limit)
        assert taken
        yield from taken


@pytest.fixture
def peak():
    """Gives the most memory that Python has taken since it was last called."""
    list(parts(log_of(batch([b"compiled"]))))

    def measure():
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.clear_traces()
        return most

    tracemalloc.start()
    yield measure
    tracemalloc.stop()


values = st.none() | st.binary(max_size=3) | st.just(b"long" * 10_000)
batches = st.tuples(st.lists(values, min_size=1, max_size=9), st.integers(NONE, ZSTD))


@given(st.lists(batches, min_size=1, max_size=6), st.integers(1, 12), st.data())
def test_parts_join_up_to_what_aiokafka_itself_unpacks(contents, limit, data):
    whole = [batch(*content, headers=[("header", b"value")]) for content in contents]
    log = log_of(*whole) + whole[0][: data.draw(st.integers(0, HEADER))]
    offset = start = data.draw(st.integers(0, len(contents[0][0]) - 1))
    records = []
    for part in parts(log, start=start, limit=limit):
        assert part.start == offset
        assert 0 < len(part.values) == part.end - part.start <= limit
        records, offset = records + list(zip(part.offsets, part.values, strict=True)), part.end
    assert records == [(record.offset, record.value) for record in fetched(log, start)]


def test_snappy_is_also_read_without_javas_blocks():
    plain = batch([b"one", b"two"])
    (part,) = parts(log_of(with_body(plain, cramjam.snappy.compress_raw(plain[HEADER:]), SNAPPY)))
    assert part.values == [b"one", b"two"]


def test_a_batch_that_fails_its_checksum_is_named():
    log = bytearray(log_of(batch([b"a"] * 3), batch([b"b"] * 3)))
    log[-2] ^= 1
    with pytest.raises(UserError, match="t partition 0 is corrupt at offsets 3 to 5"):
        list(parts(bytes(log)))


def test_the_format_of_old_brokers_is_named():
    builder = LegacyRecordBatchBuilder(1, NONE, 1000)
    builder.append(0, None, None, b"old")
    with pytest.raises(UserError, match=r"Kafka 0\.10 or older"):
        list(parts(bytes(builder.build())))


def test_a_batch_of_ten_gigabytes_costs_only_itself(peak):
    frames = bytes(cramjam.zstd.compress(bytes(10 * MB))) * 1000
    log = log_of(batch([b"before"]), with_body(batch([b""] * 5), frames, ZSTD), batch([b"after"]))
    peak()
    taken = list(parts(log))
    assert peak() < 5 * MB
    assert [value for part in taken for value in part.values] == [b"before", b"after"]
    (refused,) = (record for part in taken for record in part.refused)
    assert refused.place == "t partition 0 offsets 1 to 5"
    assert refused.reason.startswith("too large: the batch of 5 unpacks to over 32 MiB")


def test_a_fetch_of_many_partitions_that_compress_well_is_unpacked_a_little_at_a_time(peak):
    small, large = batch([b"x" * 10] * 2, ZSTD), batch([b"x" * 20_000] * 100, ZSTD)
    logs = [log_of(small, large, large)] * 100
    peak()
    assert sum(len(part.values) for part in parts(*logs, limit=100)) == 100 * 202
    assert peak() < 30 * MB


def test_countless_records_and_headers_take_no_memory_of_their_own(peak):
    log = log_of(batch([None] * 300_000, ZSTD), batch([b"a"], ZSTD, [("", None)] * 500_000))
    peak()
    assert sum(len(part.values) for part in parts(log)) == 300_001
    assert peak() < 10 * MB


def test_a_damaged_batch_with_a_good_checksum_never_costs_its_neighbours():
    rng, refused = random.Random(0), 0
    for _ in range(1000):
        codec = rng.randint(NONE, ZSTD)
        original = batch([b"value " * rng.randrange(40)] * 5, codec)
        body = bytearray(original[HEADER:])
        at = rng.randrange(len(body))
        body[at : at + rng.randrange(3)] = rng.choice([b"", b"\xff" * 9 + b"\0", rng.randbytes(2)])
        log = log_of(batch([b"before"]), with_body(original, body, codec), batch([b"after"]))
        taken = list(parts(log, limit=rng.choice([2, 100])))
        read = [value for part in taken for value in part.values]
        assert (read[0], read[-1], taken[-1].end) == (b"before", b"after", 7)
        refused += sum(len(part.refused) for part in taken)
    assert refused > 300
