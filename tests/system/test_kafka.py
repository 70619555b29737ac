"""The whole system on a real broker, from `publish` to the moderator's webhook."""

import random
import time
from contextlib import closing

from kafka import TopicPartition

from emberwatch_stream.store.database import Database
from tests.rigs.consumer import messages, tally
from tests.rigs.prometheus import Prometheus
from tests.rigs.receiver import SECRET, Receiver
from tests.rigs.service import Service, command
from tests.rigs.story import story, write

QUICK_TAKEOVER = {"kafka_session_timeout": 3, "lease_seconds": 3}


def test_a_flare_up_survives_sigkill_counts_once_pages_once_and_is_scraped(
    kafka, postgres, tmp_path
):
    posts = story(int(time.time()), days=7, flare_ups=[1])
    topic, location = kafka.new_topic(3), postgres.new_database()
    where = ("--kafka", kafka.address, "--topic", topic)
    command("publish", write(tmp_path / "week.jsonl", posts), *where)

    with (
        Receiver() as receiver,
        Service(
            *(*where, "--db", location, "--webhook", receiver.url),
            **QUICK_TAKEOVER | {"webhook_secret": SECRET},
        ) as service,
        Prometheus(f"127.0.0.1:{service.port}") as prometheus,
        closing(Database.open(location)) as database,
    ):
        service.start()
        # Seen under the write lock, so the kill comes part-way however fast the service is.
        deadline = time.monotonic() + 180
        while service.process.poll() is None and time.monotonic() < deadline:
            with database.write():
                if tally(database).read:
                    service.kill()
                time.sleep(0.05)
        assert 0 < tally(database).read < len(posts), service.log()

        service.start().until_ready()
        service.until(lambda: receiver.accepted, "the alert")
        prometheus.wait(f"sum(emberwatch_records_total) == {len(posts)}")
        prometheus.wait('emberwatch_alerts_open{group="armenians"} == 1')
        prometheus.wait("sum(emberwatch_kafka_lag_records) == 0")
        assert service.terminate() == 0
        assert service.start("--until-caught-up").wait() == 0, service.log()

    (status,) = command("status", "--db", location)
    assert (status["read"], status["duplicates"], status["rejected"]) == (len(posts), 0, 0)
    trend = command("trends", "--db", location, "--group", "armenians")
    assert sum(day["total"] for day in trend) == len(posts)
    assert sum(day["mentions"] for day in trend) == sum("армян" in p["text"] for p in posts)
    (alert,) = command("alerts", "--db", location)
    assert (alert["kind"], alert["group"], alert["history"]) == ("hostility", "armenians", False)
    delivered = {request.id: request.verified() for request in receiver.requests}.values()
    assert {payload["id"] for payload in delivered} == {alert["id"]}
    assert [payload["type"] for payload in delivered].count("alert.opened") == 1


def test_a_weeks_backlog_published_out_of_order_gives_what_ingest_gives_and_pages_only_news(
    kafka, tmp_path
):
    posts = story(int(time.time()), days=7, flare_ups=[30, 1])
    file = write(tmp_path / "shuffled.jsonl", random.Random(0).sample(posts, len(posts)))
    where = ("--kafka", kafka.address, "--topic", kafka.new_topic(4))
    streamed, ingested = tmp_path / "streamed.db", tmp_path / "ingested.db"
    command("publish", file, *where)
    with Receiver() as receiver:
        with Service(*where, "--db", streamed, "--webhook", receiver.url) as service:
            assert service.start("--until-caught-up").wait() == 0, service.log()
        assert {request.json["group"] for request in receiver.requests} == {"tajiks"}
    command("ingest", file, "--db", ingested)

    def findings(database):
        fields = ("id", "kind", "group", "started_at", "fired_at", "observed", "expected", "words")
        alerts = [[alert[name] for name in fields] for alert in command("alerts", "--db", database)]
        return alerts, command("trends", "--db", database, "--every", "1h")

    alerts, trends = findings(streamed)
    assert {alert[2] for alert in alerts} == {"armenians", "tajiks"}
    assert (alerts, trends) == findings(ingested)


def test_readiness_names_a_missing_topic_sigterm_is_clean_and_lost_records_stop_it(kafka, tmp_path):
    topic, location = "awaited", str(tmp_path / "emberwatch.db")
    with (
        Service("--kafka", kafka.address, "--topic", topic, "--db", location) as service,
        closing(Database.open(location)) as database,
    ):
        service.start().until_problem("no topic awaited")
        kafka.send(kafka.new_topic(name=topic), messages(30_000))
        service.until(lambda: tally(database).read, "the first batch")
        assert service.terminate() == 0
        read = tally(database).read

        kafka.send(topic, messages(100, first=30_000))
        with kafka.admin() as admin:
            admin.delete_records({TopicPartition(topic, 0): 30_050})
        assert service.start().wait() != 0
        assert f"offsets {read} to 30049 of awaited partition 0 expired" in service.log()
        assert service.start("--kafka-accept-loss", "--until-caught-up").wait() == 0
        assert (tally(database).read, tally(database).duplicates) == (read + 50, 0)
        assert "Traceback" not in service.log()
