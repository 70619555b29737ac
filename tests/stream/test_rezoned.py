import pytest
from msgspec.structs import replace

from emberwatch_stream import ingest
from emberwatch_stream.readers.chunks import Parsed
from emberwatch_stream.store import schema
from tests.rigs.world import DAY, HOUR, START, World, post

POSTS = [post(text, START + n * 70) for n, text in enumerate(["Татары", "Добрый день"] * 10)]


@pytest.fixture
def world(database):
    return World(database, now=START + 9 * DAY)


def load(world, *chunks):
    return ingest.load(world.pipeline, world.analyst, map(Parsed, chunks))


def moved(posts, gap):
    return [replace(one, time=one.time + gap) for one in posts]


@pytest.mark.parametrize("gap", [-3 * HOUR, 5 * HOUR + 2700])
def test_posts_that_come_again_in_another_zone_count_once(world, gap):
    load(world, POSTS[:12])
    tally, rezoned = load(world, moved(POSTS, gap))
    assert (tally.duplicates, rezoned, tally.matched, tally.unmatched) == (12, 12, 4, 4)
    assert world.counts().items() >= {"*": 20, "tatars": 10}.items()
    assert load(world, moved(POSTS, gap)).tally.duplicates == 20


def test_summer_time_may_move_some_of_them_an_hour_further(world):
    load(world, POSTS)
    again = moved(POSTS[::2], -HOUR) + moved(POSTS[1::2], -2 * HOUR)
    assert load(world, again).rezoned == 20


def test_an_edit_in_the_newer_export_still_replaces_the_text(world):
    load(world, POSTS)
    edit = replace(POSTS[0], text="Евреи", edited=START + 60)
    assert load(world, moved([edit, *POSTS[1:]], -3 * HOUR)).tally.updated == 1
    assert (START, "Евреи") in world.rows(schema.posts, "time", "text")
    assert world.counts().items() >= {"*": 20, "tatars": 9, "jews": 1}.items()


@pytest.mark.parametrize(
    "others",
    [
        moved(POSTS, DAY),
        moved(POSTS, HOUR + 60),
        [replace(one, text=f"{one.text}!") for one in moved(POSTS, HOUR)],
        [post(one.text, one.time + HOUR) for one in POSTS],
    ],
    ids=["a day later", "no zone's gap", "other texts", "other ids"],
)
def test_posts_that_are_only_alike_all_count(world, others):
    load(world, POSTS)
    assert load(world, others).tally.duplicates == 0
    assert world.counts().items() >= {"*": 40, "tatars": 20}.items()
