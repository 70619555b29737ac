"""What topics may hold, and how workers share them."""

import asyncio
import json
import signal
import threading
import time

import pytest
from kafka import TopicPartition
from sqlalchemy import select

from emberwatch_stream.judge import load_judge
from emberwatch_stream.kafka import consumer, writer
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import partitions, schema
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.ledger import Tally
from tests.rigs.consumer import NOON, Reading, catch_up, messages, rows, tally
from tests.rigs.programs import wait_for


def test_every_record_of_every_topic_counts_once_across_runs(kafka, database):
    first, second = kafka.new_topic(3), kafka.new_topic()
    kafka.send(first, messages(3000), partition=0)
    kafka.send(first, messages(1000, first=3000), partition=2)
    kafka.send(second, messages(500, first=4000))
    options = kafka.options(first, second)
    assert catch_up(options, database) == Tally(matched=450, unmatched=4050)

    kafka.send(first, messages(10, first=5000), partition=1)
    assert catch_up(options, database) == Tally(matched=451, unmatched=4059)
    stand = {row[:2]: (row.next_offset, row.end_offset, row.caught_up) for row in rows(database)}
    assert stand == {
        (first, 0): (3000, 3000, True),
        (first, 1): (10, 10, True),
        (first, 2): (1000, 1000, True),
        (second, 0): (500, 500, True),
    }


def test_an_empty_topic_is_caught_up(kafka, sqlite):
    assert catch_up(kafka.options(kafka.new_topic(2)), sqlite) == Tally()


def test_offsets_are_mirrored_for_lag_tools_and_a_new_database_ignores_them(
    kafka, sqlite, tmp_path
):
    topic = kafka.new_topic()
    kafka.send(topic, messages(20))
    options = kafka.options(topic, group=topic)
    catch_up(options, sqlite)
    with kafka.admin() as admin:
        assert admin.list_group_offsets(topic)[topic][TopicPartition(topic, 0)].offset == 20
    assert catch_up(options, Database.open(str(tmp_path / "new.db"))).read == 20


def test_two_databases_each_get_the_whole_topic(kafka, sqlite, tmp_path):
    topic = kafka.new_topic(2)
    options, other = kafka.options(topic), Database.open(str(tmp_path / "other.db"))
    with Reading(options, sqlite) as one, Reading(options, other) as two:
        one.until_ready()
        two.until_ready()
        kafka.send(topic, messages(10), partition=0)
        kafka.send(topic, messages(10, first=10), partition=1)
        assert one.until_read(20) == two.until_read(20) == Tally(matched=2, unmatched=18)


def test_two_workers_that_read_the_same_partition_store_each_record_once(kafka, database):
    """Different groups make both owners at once, as a frozen worker and its successor are."""
    topic = kafka.new_topic()
    with (
        Reading(kafka.options(topic, group=f"{topic}-a"), database) as one,
        Reading(kafka.options(topic, group=f"{topic}-b"), database) as two,
    ):
        one.until_ready()
        two.until_ready()
        for first in range(0, 3000, 300):
            kafka.send(topic, messages(300, first=first))
        one.until_read(3000)
    assert tally(database) == Tally(matched=300, unmatched=2700)


def test_workers_joining_and_leaving_lose_and_double_nothing(kafka, sqlite):
    topic = kafka.new_topic(4)
    options = kafka.options(topic, session_timeout=3)

    def send(first):
        for number in range(4):
            kafka.send(topic, messages(250, first=first + 250 * number), partition=number)

    with Reading(options, sqlite) as staying:
        send(0)
        with Reading(options, sqlite) as visiting:
            send(1000)
            visiting.until_ready()
            send(2000)
        send(3000)
        staying.until_read(4000)
    assert tally(sqlite) == Tally(matched=400, unmatched=3600)


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_topics_are_read(kafka, sqlite, codec):
    topic = kafka.new_topic(configs={"compression.type": codec})
    kafka.send(topic, messages(1000))
    assert catch_up(kafka.options(topic), sqlite) == Tally(matched=100, unmatched=900)


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_a_batch_that_unpacks_past_the_limit_is_set_aside_and_one_within_it_is_read(
    kafka, sqlite, codec, caplog
):
    topic = kafka.new_topic(configs={"compression.type": codec, "max.message.bytes": "50000000"})
    one_batch = {"batch_size": 50_000_000, "max_request_size": 50_000_000, "linger_ms": 60_000}
    one_batch |= {"compression_type": "gzip", "delivery_timeout_ms": 120_000}
    for count, first in ((40, 0), (30, 40)):
        padded = [value + b" " * 1_000_000 for value in messages(count, first)]
        kafka.send(topic, padded, **one_batch)
    assert catch_up(kafka.options(topic), sqlite) == Tally(matched=3, unmatched=27, rejected=1)
    with sqlite.read() as connection:
        reject = connection.execute(select(schema.rejects)).one()
    assert reject.place == f"{topic} partition 0 offsets 0 to 39"
    assert "the batch of 40 unpacks to over 32 MiB" in reject.reason
    assert reject.place in caplog.text


def test_aborted_transactions_are_not_counted_and_markers_hold_nothing_up(kafka, sqlite):
    topic = kafka.new_topic()
    with kafka.producer(transactional_id=topic) as producer:
        producer.init_transactions()
        for turn, commit in enumerate([False, True, False, True, False]):
            producer.begin_transaction()
            for value in messages(300 if commit else 70, first=1000 * turn):
                producer.send(topic, value)
            producer.flush()
            producer.commit_transaction() if commit else producer.abort_transaction()
    wait_for(lambda: kafka.offset(topic) == 815, "the last marker")
    assert catch_up(kafka.options(topic), sqlite) == Tally(matched=60, unmatched=540)
    assert rows(sqlite)[0].next_offset == 815


def test_a_compacted_topic_is_read_across_its_gaps(kafka, sqlite):
    configs = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    topic = kafka.new_topic(configs=configs)
    for first in (0, 50, 100):
        kafka.send(topic, messages(50, first=first))

    def log_size():
        logs = (kafka.folder / "data" / f"{topic}-0").glob("*.log")
        return [path.stat().st_size for path in sorted(logs)]

    wait_for(lambda: log_size()[0] < 1000, "compaction")
    counted = catch_up(kafka.options(topic), sqlite)
    assert 0 < counted.read < 150
    assert (counted.duplicates, rows(sqlite)[0].next_offset) == (0, 150)


def test_bad_records_are_set_aside_with_their_offsets_and_null_values_are_passed(kafka, sqlite):
    topic = kafka.new_topic(configs={"max.message.bytes": "30000000"})
    huge = json.dumps({"id": "huge", "text": "long " * 4_000_000, "time": NOON}).encode()
    values = [*messages(2), None, b"\xff{not json", huge, *messages(2, first=2)]
    kafka.send(topic, values, max_request_size=30_000_000)
    counted = catch_up(kafka.options(topic), sqlite)
    assert counted == Tally(matched=1, unmatched=3, rejected=2, skipped=1)
    with sqlite.read() as connection:
        places = set(connection.scalars(select(schema.rejects.c.place)))
    assert places == {f"{topic} partition 0 offset 3", f"{topic} partition 0 offset 4"}


def test_batches_grow_under_load_up_to_the_limit(kafka, sqlite, monkeypatch):
    monkeypatch.setattr(writer, "MAX_RECORDS", 1000)
    monkeypatch.setattr(writer, "_BATCH_SECONDS", 1000)
    topic = kafka.new_topic(2)
    for number in (0, 1):
        kafka.send(topic, messages(2000, first=2000 * number), partition=number)
    sizes = []

    class Counting(Pipeline):
        def prepare(self, records):
            sizes.append(len(records))
            return super().prepare(records)

    reader = consumer.Consumer(kafka.options(topic), Counting(sqlite, load_judge()))
    asyncio.run(reader.run(asyncio.Event(), until_caught_up=True))
    assert sizes == [200, 1000, 1000, 1000, 800]


def frontier(database):
    with database.read() as connection:
        return partitions.frontier(connection, NOON + 10**6, lateness=60)


def test_a_partition_that_lags_by_an_hour_holds_analysis_until_it_falls_silent(
    kafka, sqlite, monkeypatch
):
    topic = kafka.new_topic(3)
    monkeypatch.setattr(partitions, "SETTLE", 3.0)
    with Reading(kafka.options(topic), sqlite) as reading, kafka.producer() as producer:
        reading.until_ready()
        sent = 0

        def send_more():
            nonlocal sent
            for number, start in [(1, NOON), (0, NOON + 3600)]:
                for value in messages(3, first=sent, start=start + sent):
                    producer.send(topic, value, partition=number).get()
                sent += 3
            return frontier(sqlite)

        # The empty partition is moved on, and the one that lags is not, though it is caught up.
        reading.until(lambda: send_more() and rows(sqlite)[2].watermark >= NOON + 3600, "idling")
        assert frontier(sqlite) < NOON + sent
        reading.until(lambda: rows(sqlite)[1].watermark >= NOON + 3600, "the lag to be given up")


def test_an_idle_consumer_keeps_its_partitions_fresh(kafka, sqlite):
    with Reading(kafka.options(kafka.new_topic()), sqlite) as reading:
        reading.until(lambda: rows(sqlite) and rows(sqlite)[0].caught_up, "idling")
        checked = rows(sqlite)[0].checked_at
        reading.until(lambda: rows(sqlite)[0].checked_at > checked, "a new check")


def test_it_stops_at_any_moment_of_its_start_and_leaves_the_process_as_it_was(
    kafka, sqlite, tmp_path, monkeypatch, capfd
):
    topic = kafka.new_topic()
    kafka.send(topic, messages(1000))
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    handler = signal.getsignal(signal.SIGTERM)
    for delay in (0, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2, 0.4):
        with Reading(kafka.options(topic, session_timeout=1), sqlite):
            threading.Event().wait(delay)
    assert catch_up(kafka.options(topic), sqlite) == Tally(matched=100, unmatched=900)
    assert [thread for thread in threading.enumerate() if not thread.daemon] == [
        threading.main_thread()
    ]
    assert signal.getsignal(signal.SIGTERM) is handler
    assert capfd.readouterr().out == ""
    assert not list((tmp_path / "empty").iterdir())


def test_a_stop_while_fetches_wait_their_turn_leaves_nothing_running(kafka, sqlite):
    topic = kafka.new_topic()
    with Reading(kafka.options(topic), sqlite) as reading:
        reading.until_ready()
        # The first batch waits for the write lock, and later fetches queue up behind it.
        with sqlite.write():
            for first in range(0, 50, 10):
                kafka.send(topic, messages(10, first=first))
                time.sleep(0.2)
            reading.stop()
            time.sleep(0.5)
    assert catch_up(kafka.options(topic), sqlite).read == 50
