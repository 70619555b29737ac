"""Each fault either just works, or has its cause named. None stalls in silence."""

import asyncio
from dataclasses import replace

import pytest
from kafka import TopicPartition
from sqlalchemy import event

from emberwatch_models.errors import UserError
from emberwatch_stream.judge import load_judge
from emberwatch_stream.kafka import consumer, progress
from emberwatch_stream.kafka.options import KafkaOptions
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import partitions
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.ledger import Tally
from tests.rigs.consumer import Reading, catch_up, messages, rows, tally
from tests.rigs.postgres import Postgres
from tests.rigs.programs import free_port


def test_a_missing_topic_is_named_and_then_waited_for(kafka, sqlite):
    options = kafka.options("made-later")
    with pytest.raises(UserError, match="no topic made-later"):
        catch_up(options, sqlite)
    with Reading(options, sqlite) as reading:
        reading.until_problem("no topic made-later")
        kafka.send(kafka.new_topic(name="made-later"), messages(10))
        assert reading.until_read(10).read == 10
        reading.until_ready()


def test_a_run_that_should_end_gives_up_on_an_absent_broker(sqlite, monkeypatch):
    monkeypatch.setattr(consumer, "PATIENCE", 0.5)
    server = f"127.0.0.1:{free_port()}"
    with pytest.raises(UserError, match=f"cannot reach Kafka at {server}"):
        catch_up(KafkaOptions((server,), session_timeout=0.5), sqlite)


@pytest.mark.parametrize("count", [30, 100, 200], ids=["shorter", "as long", "longer"])
def test_a_topic_recreated_between_runs_is_read_from_its_start(kafka, sqlite, count, caplog):
    topic = kafka.new_topic(3)
    kafka.send(topic, messages(100))
    catch_up(kafka.options(topic), sqlite)
    kafka.delete_topic(topic)
    kafka.send(kafka.new_topic(2, name=topic), messages(count, first=100))
    counted = catch_up(kafka.options(topic), sqlite)
    assert (counted.read, counted.duplicates) == (100 + count, 0)
    assert [row.next_offset for row in rows(sqlite)] == [count, 0]
    assert f"{topic} partition 0 was recreated" in caplog.text


def test_a_topic_recreated_under_a_running_consumer_loses_nothing(kafka, sqlite):
    topic = kafka.new_topic()
    kafka.send(topic, messages(100))
    with Reading(kafka.options(topic), sqlite) as reading:
        reading.until_read(100)
        kafka.delete_topic(topic)
        kafka.send(kafka.new_topic(name=topic), messages(300, first=100))
        reading.until(lambda: tally(sqlite).unmatched == 360, "the new topic's posts")
        reading.until_ready()
    assert tally(sqlite).matched == 40


def test_a_log_that_ends_before_the_stored_offset_is_read_again(kafka, sqlite):
    topic = kafka.new_topic()
    kafka.send(topic, messages(10))
    catch_up(kafka.options(topic), sqlite)
    with sqlite.write() as connection:
        partitions.save(connection, topic, 0, 0.0, next_offset=500)
    kafka.send(topic, messages(10, first=10))
    assert catch_up(kafka.options(topic), sqlite) == Tally(matched=2, unmatched=18, duplicates=10)


def test_records_that_expired_unread_stop_it_until_the_loss_is_accepted(kafka, sqlite, tmp_path):
    topic = kafka.new_topic()
    options = kafka.options(topic)
    kafka.send(topic, messages(10))
    catch_up(options, sqlite)
    kafka.send(topic, messages(90, first=10))
    with kafka.admin() as admin:
        admin.delete_records({TopicPartition(topic, 0): 60})

    stopped = consumer.Consumer(options, Pipeline(sqlite, load_judge()))
    with pytest.raises(UserError, match=r"offsets 10 to 59 .* expired .*--kafka-accept-loss"):
        asyncio.run(stopped.run(asyncio.Event()))
    assert "expired" in stopped.problem
    assert tally(sqlite).read == 10
    assert catch_up(replace(options, accept_loss=True), sqlite).read == 50
    assert catch_up(options, Database.open(str(tmp_path / "new.db"))).read == 40


def test_added_partitions_are_found(kafka, sqlite):
    topic = kafka.new_topic()
    with Reading(kafka.options(topic), sqlite) as reading:
        reading.until_ready()
        with kafka.admin() as admin:
            admin.create_partitions({topic: 3})
        reading.until(lambda: len(rows(sqlite)) == 3, "the new partitions")
        kafka.send(topic, messages(10), partition=2)
        assert reading.until_read(10) == Tally(matched=1, unmatched=9)


def test_an_open_transaction_that_holds_a_partition_is_named(kafka, sqlite, monkeypatch):
    monkeypatch.setattr(progress, "STALL", 1.0)
    topic = kafka.new_topic()
    with (
        Reading(kafka.options(topic), sqlite) as reading,
        kafka.producer(transactional_id=topic) as producer,
    ):
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(topic, messages(1)[0]).get()
        kafka.send(topic, messages(9, first=1))
        reading.until_problem("open transaction")
        assert tally(sqlite).read == 0
        producer.commit_transaction()
        assert reading.until_read(10).read == 10
        reading.until_ready()


def test_it_rides_out_a_broker_restart_and_can_stop_while_the_broker_is_away(
    kafka, sqlite, tmp_path
):
    topic = kafka.new_topic()
    kafka.send(topic, messages(100))
    options = kafka.options(topic, session_timeout=2)
    with Reading(options, sqlite) as reading:
        with Reading(options, Database.open(str(tmp_path / "other.db"))) as other:
            other.until_read(100)
            reading.until_read(100)
            kafka.stop()
        try:
            reading.until_problem(f"cannot reach Kafka at {kafka.address}")
        finally:
            kafka.start()
        kafka.send(topic, messages(100, first=100))
        assert reading.until_read(200) == Tally(matched=20, unmatched=180)
        reading.until_ready()


def test_it_rides_out_a_database_crash(kafka):
    topic = kafka.new_topic()
    kafka.send(topic, messages(100))
    with Postgres() as server:
        database = Database.open(server.new_database())
        with Reading(kafka.options(topic), database) as reading:
            reading.until_read(100)
            server.stop("immediate")
            try:
                kafka.send(topic, messages(100, first=100))
                reading.until_problem("the database postgresql")
            finally:
                server.start()
            assert reading.until_read(200) == Tally(matched=20, unmatched=180)
            reading.until_ready()
        database.close()


def test_a_full_disk_is_named_and_nothing_is_lost_once_there_is_room(kafka, sqlite):
    topic = kafka.new_topic()
    pages = 1

    # SQLite gives the same error at this limit as when the disk is full.
    @event.listens_for(sqlite.engine, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages}")

    with Reading(kafka.options(topic), sqlite) as reading:
        kafka.send(topic, messages(3000))
        reading.until_problem("disk is full")
        assert tally(sqlite).read < 3000
        pages = 10**9
        assert reading.until_read(3000) == Tally(matched=300, unmatched=2700)
        reading.until_ready()


def test_an_error_in_the_pipeline_ends_the_run_and_skips_nothing(kafka, sqlite):
    topic = kafka.new_topic()
    kafka.send(topic, messages(10))

    class Broken(Pipeline):
        def store(self, connection, batch):
            raise ZeroDivisionError

    broken = consumer.Consumer(kafka.options(topic), Broken(sqlite, load_judge()))
    with pytest.raises(ZeroDivisionError):
        asyncio.run(broken.run(asyncio.Event()))
    assert catch_up(kafka.options(topic), sqlite) == Tally(matched=1, unmatched=9)
