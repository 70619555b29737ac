import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine

from emberwatch_stream.store import partitions, schema

NOON = 1_700_049_600
NOW = NOON + 10 * 3600.0


@pytest.fixture
def connection(database):
    with database.write() as connection:
        yield connection


def deliver(connection, number, time, now=NOW, topic="posts"):
    partitions.advance(connection, topic, number, [time] * 3, now)


def closed(connection, now=NOW, **options):
    return partitions.frontier(connection, now, 60, **options)


def test_the_slowest_partition_decides_and_one_that_has_not_reported_holds_all(connection):
    partitions.save(connection, "posts", 1, NOW)
    deliver(connection, 0, NOON + 3600)
    assert closed(connection) is None
    deliver(connection, 1, NOON + 30)
    assert closed(connection) == NOON - 60


def test_wrong_dates_neither_push_a_partition_on_nor_pull_it_back(connection):
    year_2099 = 4_070_908_800
    times = [NOON, NOON, NOON, NOON + 7200, NOON + 60, *[year_2099] * 5, 0, 0, 0]
    partitions.advance(connection, "posts", 0, times, NOW)
    assert partitions.get(connection, "posts", 0).watermark == NOON


def test_an_idle_partition_is_moved_on_and_never_back(connection):
    deliver(connection, 0, NOON + 3600)
    deliver(connection, 1, NOON)
    partitions.idle(connection, "posts", 1, NOON + 1800, NOW)
    partitions.idle(connection, "posts", 1, NOON, NOW)
    partitions.idle(connection, "posts", 1, None, NOW)
    assert closed(connection) == NOON + 1740


def test_a_drained_topic_closes_its_last_minute_only_while_the_broker_confirms_it(connection):
    deliver(connection, 0, NOON + 30)
    partitions.idle(connection, "posts", 0, None, NOW + 10)
    assert closed(connection, NOW + 10) == NOON - 60
    assert closed(connection, NOW + 10, final=True) == NOON + 60
    assert closed(connection, NOW + 100) == NOON - 60
    partitions.touch(connection, "posts", NOW + 100, older_than=5)
    assert closed(connection, NOW + 100) == NOON + 60


def test_old_copies_at_the_end_do_not_hide_the_latest_posts(connection):
    partitions.advance(connection, "posts", 0, [NOON + 3600] * 3 + [NOON] * 3, NOW)
    partitions.idle(connection, "posts", 0, None, NOW)
    assert closed(connection, final=True) == NOON + 3660


def test_a_topic_that_was_left_and_a_partition_that_is_gone_hold_nothing(connection):
    deliver(connection, 0, NOON, now=NOW - 3600, topic="left")
    deliver(connection, 0, NOON + 3600)
    deliver(connection, 1, NOON)
    partitions.forget(connection, "posts", 1)
    assert closed(connection) == NOON + 3540


@given(st.lists(st.integers(NOON, NOON + 20), max_size=12), st.integers(0, 12))
def test_the_watermark_does_not_depend_on_where_batches_end(times, cut):
    with create_engine("sqlite://").begin() as connection:
        schema.partitions.create(connection)
        partitions.advance(connection, "posts", 0, times, NOW)
        for batch in (times[:cut], times[cut:]):
            partitions.advance(connection, "posts", 1, batch, NOW)
        whole, split = partitions.every(connection)
    runs = zip(times, times[1:], times[2:], strict=False)
    assert whole.watermark == split.watermark == max(map(min, runs), default=None)
    assert whole.recent == split.recent
