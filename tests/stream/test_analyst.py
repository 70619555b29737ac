import random

import pytest
from msgspec.structs import replace
from sqlalchemy import select

from emberwatch_stream import erasure, ingest, spread
from emberwatch_stream.analysis import slices
from emberwatch_stream.store import schema, topics
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.lease import LeaseLostError
from tests.rigs.world import DAY, HOUR, MINUTE, START, World, burst, everyday, post

NOON = START + DAY + 12 * HOUR
END = NOON + 8 * HOUR + 30 * MINUTE
POSTS = sorted(
    everyday(START, END)
    + burst("Армяне [hostile]", NOON + 50 * MINUTE, 60, 30 * MINUTE, region="moscow")
    + burst("Армяне [violent]", NOON + 90 * MINUTE, 10),
    key=lambda post: post.time,
)


def findings(world):
    """What analysis found, with posts named by their keys, since row ids follow arrival."""
    keys = dict(world.rows(schema.posts, "id", "key"))
    alerts = [
        replace(
            a, history=0, paged=0, case=replace(a.case, evidence=[*map(keys.get, a.case.evidence)])
        )
        for a in world.alerts()
    ]
    return {
        "alerts": alerts,
        "assigned": world.rows(schema.posts, "key", "topic"),
        "topics": world.rows(schema.topics),
        "slices": world.rows(schema.topic_slices, "topic", "time", "posts", "hostile", "words"),
        "groups": world.rows(schema.topic_groups),
        "events": world.rows(schema.topic_events),
    }


def reanalyse(world):
    ingest.analyse(world.analyst, lambda _: None, again=True)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    world = World(Database.open(str(tmp_path_factory.mktemp("undisturbed") / "emberwatch.db")))
    world.live(POSTS, END)
    found = findings(world)
    assert len(found["alerts"]) == 1 and found["topics"]
    return found


def test_findings_do_not_depend_on_arrival_order_pace_or_restarts(database, undisturbed):
    chance = random.Random(1)
    now = START
    while now < END:
        until = min(now + chance.choice([7, 45, 200] if now > NOON - HOUR else [500]) * MINUTE, END)
        arrived = [post for post in POSTS if now <= post.time < until]
        world = World(database)
        world.live(chance.sample(arrived, len(arrived)), until)
        now = until
    assert findings(world) == undisturbed


@pytest.mark.parametrize("in_order", [True, False])
def test_analysis_that_follows_a_load_finds_the_same(database, undisturbed, monkeypatch, in_order):
    monkeypatch.setattr(spread, "cores", lambda: 2)
    monkeypatch.setattr(spread, "batches", lambda p, chunks: (p.prepare(c) for c in chunks))
    chunks = [POSTS[start : start + 20] for start in range(0, len(POSTS), 20)]
    if not in_order:
        chunks.append(chunks.pop(3))
    world = World(database, now=END)
    ingest.load(world.pipeline, world.analyst, chunks)
    assert bool(world.rows(schema.topics)) == bool(world.alerts()) == in_order
    world.analyse(END)
    assert findings(world) == undisturbed
    assert world.told() == []


def test_reanalysis_finds_the_same_and_pages_nobody(database, undisturbed):
    world = World(database)
    world.live([post for post in POSTS if post.time < NOON + 2 * HOUR], NOON + 2 * HOUR)
    world.live(POSTS, END)
    told = world.told()
    assert told[0] == "opened" and told[-1] == "resolved"
    reanalyse(world)
    assert findings(world) == undisturbed
    assert world.told() == told


def test_an_alert_that_is_open_during_reanalysis_stays_the_same_alert(database):
    world = World(database)
    world.live([post for post in POSTS if post.time < NOON + 2 * HOUR], NOON + 2 * HOUR)
    (before,), told = world.alerts(), world.told()
    world.store(*everyday(START - 5 * DAY, START, MINUTE))
    reanalyse(world)
    world.live(POSTS, END)
    assert [alert.id for alert in world.alerts()] == [before.id]
    assert world.told() == [*told, "resolved"]


def test_a_topics_name_follows_its_story_through_reanalysis(database):
    world = World(database)
    world.live(POSTS, END)
    column = schema.posts.c
    story = (
        select(column.topic)
        .where(column.text.contains("кафе в центре"))
        .order_by(column.time.desc())
    )
    with database.write() as connection:
        assert topics.label(connection, connection.scalar(story), name="The new cafe", muted=True)
    world.store(*burst("Буряты концерт", START - DAY, 30))
    reanalyse(world)
    with database.read() as connection:
        named = connection.execute(select(schema.topics).where(schema.topics.c.muted)).one()
        assert (named.id, named.name) == (connection.scalar(story), "The new cafe")


def test_reanalysis_keeps_the_topics_of_texts_that_have_expired(database, undisturbed):
    world = World(database)
    world.live(POSTS, END)
    with database.write() as connection:
        erasure.expire(connection, END + 1)
    reanalyse(world)
    assert findings(world) == undisturbed


def test_a_frozen_analyst_neither_blocks_nor_overwrites_its_successor(database):
    frozen, successor = World(database, now=END), World(database, now=END)
    frozen.store(*POSTS)
    assert frozen.analyst.lease.keep()
    assert not successor.analyst.lease.keep()
    successor.now += 16
    assert successor.analyst.lease.keep()
    successor.analyst.catch_up(NOON)
    with pytest.raises(LeaseLostError):
        frozen.analyst.watch_spikes(END)
    assert not frozen.analyst.lease.keep()
    assert successor.alerts() == []


def test_texts_expire_by_the_time_since_they_were_stored(database):
    world = World(database, now=END + 400 * DAY, retention=30 * DAY)
    world.store(*POSTS)
    counts = world.counts()
    world.now += 29 * DAY
    assert not world.analyst.expire_texts()
    world.now += 2 * DAY
    assert world.analyst.expire_texts()
    assert set(world.rows(schema.posts, "text", "url", "author", "origin_id")) == {(None,) * 4}
    assert (world.counts(), world.rows(schema.seen)) == (counts, [])


def test_a_word_that_only_an_erased_post_used_leaves_the_tracker(database):
    world = World(database)
    world.live([*POSTS, post("Татары zanzibarqux кафе", NOON, id="secret")], END)

    def kept():
        return any(b"zanzibarqux" in state for (state,) in world.rows(schema.checkpoints, "state"))

    assert kept()
    with database.write() as connection:
        assert erasure.erase(connection, schema.posts.c.origin_id == "secret") == 1
    world.analyse(END)
    assert not kept()


def test_a_busy_hour_is_fitted_in_parts_that_miss_no_post(database, monkeypatch):
    monkeypatch.setattr(slices, "PART", 7)
    monkeypatch.setattr(slices, "_POSTS", slices._POSTS.limit(7))
    world = World(database)
    world.live(burst("Армяне [hostile]", NOON, 60, span=5), NOON + 2 * HOUR)
    assigned = [topic for _, topic in world.rows(schema.posts, "fit", "topic") if topic]
    assert (None,) not in world.rows(schema.posts, "fit")
    named = world.rows(schema.topic_groups, "group_id", "posts", "hostile")
    sums = [sum(row[column] for row in named if row[0] == "armenians") for column in (1, 2)]
    assert sums == [len(assigned)] * 2 and len(assigned) > 30
