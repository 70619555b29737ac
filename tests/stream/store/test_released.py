"""Each release left a database in `released/`: these posts, analysed up to an open alert."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from emberwatch_stream.store import schema
from emberwatch_stream.store.database import Database
from tests.rigs.world import DAY, HOUR, START, World, burst, everyday, post

NOON = START + DAY + 12 * HOUR
POSTS = [
    post(made.text, made.time, id=str(number), author=made.author, region=made.region)
    for number, made in enumerate(
        everyday(START, NOON + HOUR) + burst("Армяне [hostile]", NOON, region="moscow")
    )
]


@pytest.fixture(params=["0.1.0"])
def path(request, tmp_path):
    packed = Path(__file__).with_name("released") / f"{request.param}.db.gz"
    (tmp_path / "released.db").write_bytes(gzip.decompress(packed.read_bytes()))
    return tmp_path / "released.db"


def test_opening_it_keeps_every_row(path):
    with closing(sqlite3.connect(path)) as raw:
        before = {}
        for (table,) in raw.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            columns = ", ".join(f'"{row[1]}"' for row in raw.execute(f"PRAGMA table_info({table})"))
            query = f"SELECT {columns} FROM {table}"
            if table != "emberwatch_version":
                before[query] = set(raw.execute(query))
    Database.open(str(path)).close()
    with closing(sqlite3.connect(path)) as raw:
        assert {query: set(raw.execute(query)) for query in before} == before
    assert sum(map(len, before.values())) > len(POSTS)


def test_its_posts_are_known_and_its_open_alert_goes_on_to_resolve(path):
    with closing(Database.open(str(path))) as database:
        world = World(database)
        (opened,) = world.alerts()
        assert (opened.group_id, opened.resolved_at) == ("armenians", None)
        assert world.store(*POSTS).duplicates == len(POSTS)

        world.live(everyday(NOON + HOUR, NOON + DAY), NOON + DAY)
        assert [alert.id for alert in world.alerts()] == [opened.id]
        assert world.told()[-1] == "resolved" and world.told().count("opened") == 1
        assert ("A named story",) in world.rows(schema.topics, "name")
        assert max(world.rows(schema.topic_slices, "time")) > (NOON + HOUR,)
