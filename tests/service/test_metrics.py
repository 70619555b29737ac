import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import insert

from emberwatch_service.metrics import TOPICS, Metrics
from emberwatch_stream.alerts import Alert
from emberwatch_stream.store import alerts, counts, ledger, outbox, partitions, schema, topics
from emberwatch_stream.store.topics import FittedSlice, SliceTopic
from tests.rigs.prometheus import promtool

NOW = 1_800_000_000


@pytest.fixture
def metrics(database):
    return Metrics(database, dict.fromkeys(["tatars", "armenians"]), lambda: NOW)


def scrape(metrics):
    """Values by a tuple of the name and its labels, which are in the order of their own names."""
    return {
        (s.name.removeprefix("emberwatch_"), *(s.labels[key] for key in sorted(s.labels))): s.value
        for family in text_string_to_metric_families(metrics.render().decode())
        for s in family.samples
    }


def alert(name, **fields):
    usual = {"kind": "hostility", "group_id": "tatars", "observed": 30, "expected": 1.5}
    return Alert(id=name, started_at=NOW - 600, fired_at=NOW - 60, **usual | fields)


def test_an_empty_database_has_its_series_at_zero_and_satisfies_promtool(metrics):
    found = scrape(metrics)
    assert found["records_total", "rejected"] == found["alerts_fired_total", "silence"] == 0
    assert found["group_recent_posts", "armenians", "hostile"] == 0
    assert found["alerts_open", "", "hostility", "critical"] == 0
    assert found["analysis_lag_seconds", "spikes"] == found["analyst_up",] == found["ready",] == 0
    assert found["learning",] == found["database_up",] == 1
    promtool("check", "metrics", stdin=metrics.render())


def test_only_posts_dated_in_the_last_hour_count_as_recent(database, metrics):
    times = [NOW - 86400, NOW - 3600, NOW - 3540, NOW, NOW + 7200]
    with database.write() as connection:
        for group in ("*", "tatars", "dropped-from-the-dictionary"):
            cells = [(group, time, "moscow", "news", "ru") for time in times]
            counts.add(connection, cells, [[10, 3, 0, 0, 1]] * len(times))
    found = scrape(metrics)
    assert found["recent_posts",] == found["group_recent_posts", "tatars", "mentions"] == 20
    assert found["group_recent_posts", "tatars", "hostile"] == 6
    assert found["group_recent_posts", "tatars", "conflict"] == 2
    assert not any("dropped-from-the-dictionary" in key for key in found)


def test_history_is_neither_open_nor_fired(database, metrics):
    with database.write() as connection:
        alerts.save(connection, alert("live", paged=True, severity="high"))
        alerts.save(connection, alert("over", paged=True, resolved_at=NOW))
        alerts.save(connection, alert("replayed", group_id="armenians", history=True))
    found = scrape(metrics)
    opened = {key[1:]: value for key, value in found.items() if key[0] == "alerts_open" and value}
    assert opened == {("tatars", "hostility", "high"): 1}
    assert found["alerts_fired_total", "hostility"] == 2
    assert found["spike_posts", "expected", "tatars", "hostility"] == 1.5


def test_lags_are_measured_against_the_broker_and_the_newest_post(database, metrics):
    with database.write() as connection:
        ledger.write(connection, matched=7)
        counts.add(connection, [("*", NOW - 9000, "", "", "ru")], [[1]])
        offsets = {"next_offset": 40, "end_offset": 100}
        partitions.advance(connection, "posts", 2, [NOW - 600] * 3, NOW, **offsets)
        row = {"name": "spikes", "cursor": NOW - 900, "notes": {"learning": False}, "state": b""}
        connection.execute(insert(schema.checkpoints), row)
    found = scrape(metrics)
    assert found["records_total", "matched"] == 7
    assert found["kafka_lag_records", "2", "posts"] == 60
    assert found["analysis_lag_seconds", "spikes"] == 300
    assert found["analysis_lag_seconds", "topics"] == 8400
    assert found["learning",] == 0


def test_only_the_strongest_unmuted_topics_of_now_are_exported(database, metrics):
    parts = {n: SliceTopic(posts=10 * n, hostile=5 * n, conflict=n) for n in range(1, 21)}
    old = FittedSlice(NOW - 86400, 9000, {99: SliceTopic(posts=9000)})
    with database.write() as connection:
        topics.write(connection, [old, *(FittedSlice(t, 4000, parts) for t in (NOW - 3600, NOW))])
        topics.label(connection, 20, muted=True)
    found = scrape(metrics)
    shown = {int(key[1]) for key in found if key[0] == "topic_strength_ratio"}
    assert shown == set(range(20 - TOPICS, 20))
    assert found["topic_strength_ratio", "10"] == pytest.approx(100 / 4000)
    assert (found["topic_hostile_ratio", "10"], found["topic_conflict_ratio", "10"]) == (0.5, 0.1)


def test_a_route_that_is_failing_shows(database, metrics):
    with database.write() as connection:
        outbox.register(connection, {"chat": outbox.Subscription(receiver="x")})
        alerts.announce(connection, alert("a"), "opened", NOW - 500)
        outbox.save(connection, "chat", attempts=4, failed=1)
    found = scrape(metrics)
    assert (found["route_pending", "chat"], found["route_delay_seconds", "chat"]) == (1, 500)
    assert (found["route_errors", "chat"], found["route_failed_total", "chat"]) == (4, 1)
    assert found["route_delivered_total", "chat"] == 0


def test_an_unreadable_database_is_reported_and_no_stale_value_is(database, metrics):
    metrics.set_ready(True)
    with database.write() as connection:
        connection.exec_driver_sql("ALTER TABLE reviews RENAME TO gone")
    ours = {key: value for key, value in scrape(metrics).items() if "process_" not in key[0]}
    assert ours == {("ready",): 1, ("database_up",): 0}
