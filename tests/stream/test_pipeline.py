import random
from collections import Counter

import pytest
from msgspec.structs import replace

from emberwatch_stream import erasure
from emberwatch_stream.posts import Deletion, Rejected, Skipped
from emberwatch_stream.store import ledger, schema, seen
from emberwatch_stream.store.counts import ROLLUPS
from emberwatch_stream.store.database import Database
from tests.rigs.world import DAY, START, World, post


@pytest.fixture
def world(database):
    return World(database)


def test_every_record_is_accounted_for(world):
    named, plain = post("Татары приехали"), post("Добрый день")
    bad = Rejected("line 3", "not JSON", "{oops")
    tally = world.store(named, plain, named, bad, Skipped())
    assert (tally.matched, tally.unmatched, tally.duplicates, tally.rejected) == (1, 1, 1, 1)
    assert (tally.read, tally.skipped) == (4, 1)
    world.store(plain, bad)
    with world.database.read() as connection:
        assert ledger.Tally.of(ledger.read(connection)).read == 6
    assert world.rows(schema.rejects, "place", "reason") == [("line 3", "not JSON")]


def test_a_post_that_names_nobody_is_counted_but_not_kept(world):
    world.store(post("Добрый день", author="anna", url="https://example.org/1"))
    assert world.counts() == {"*": 1}
    assert world.rows(schema.posts) == []


def test_an_author_is_kept_only_as_a_hash_that_differs_between_deployments(world, tmp_path):
    other = World(Database.open(str(tmp_path / "other.db")))
    for each in (world, other):
        each.store(post("Татары приехали", author="anna"), post("Татары уехали", author="anna"))
    ours, theirs = (set(each.rows(schema.posts, "author")) for each in (world, other))
    assert len(ours) == len(theirs) == 1 and ours != theirs
    assert "anna" not in repr(world.rows(schema.posts))


def test_a_second_worker_knows_what_the_first_has_counted(world):
    other = World(world.database)
    first, second = post("Добрый день"), post("Добрый вечер")
    assert world.store(first).unmatched == 1
    assert other.store(first, second).duplicates == 1
    assert world.store(second).duplicates == 1
    assert world.counts() == {"*": 2}


def test_a_batch_that_is_rolled_back_counts_when_it_comes_again(world):
    world.store(post("Доброе утро"))
    batch = world.pipeline.prepare([post("Добрый день")])
    with pytest.raises(OSError), world.database.write() as connection:
        world.pipeline.store(connection, batch)
        raise OSError
    with world.database.write() as connection:
        assert world.pipeline.store(connection, batch).unmatched == 1


def test_copies_are_known_after_memory_has_let_their_minutes_go(world, monkeypatch):
    monkeypatch.setattr(seen, "_ROOM", 1)
    posts = [post("Добрый день", START + n * 30) for n in range(60)]
    for start in range(0, 60, 5):
        world.store(*posts[start : start + 5])
    assert world.store(*posts).duplicates == 60


def test_the_same_id_from_another_source_or_time_is_another_post(world):
    namesakes = [post("Татары", id="1", source=source) for source in ("a", "b")]
    assert world.store(*namesakes, post("Татары", START + DAY, id="1", source="a")).matched == 3


def test_a_parent_counts_posts_and_not_its_children(world):
    world.store(post("Таджики и узбеки [hostile tajiks]"), post("Узбеки [kind]"))
    assert world.counts()["central-asians"] == 2
    assert world.counts("hostile")["central-asians"] == 1
    assert "uzbeks" not in world.counts("hostile")
    assert world.counts("positive")["uzbeks"] == 1


def test_a_source_lends_its_region_only_to_posts_that_have_none(world):
    world.pipeline.regions["chat"] = "moscow"
    world.store(post("Татары", source="chat"), post("Татары", source="chat", region="tatarstan"))
    assert world.rows(schema.posts, "region") == [("moscow",), ("tatarstan",)]


def test_an_edit_moves_the_counts_and_an_older_copy_does_not_move_them_back(world):
    original = post("Армяне [hostile]")
    world.store(original)
    assert world.store(replace(original, text="Евреи [kind]", edited=START + 5)).updated == 1
    world.store(original)
    assert world.counts() == {"*": 1, "jews": 1}
    assert world.counts("hostile") == {}


def test_a_deletion_takes_the_post_out_of_its_groups_for_good(world):
    gone = post("Евреи [violent]")
    world.store(gone)
    assert len(world.rows(schema.reviews)) == 1
    assert world.store(Deletion(gone.key)).deleted == 1
    world.store(gone)
    assert world.counts() == {"*": 1}
    assert world.rows(schema.posts) == world.rows(schema.reviews) == []


def test_loading_again_applies_a_changed_dictionary_both_ways(world, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("[hill-folk]\nen: zorblins\n")
    posts = [post("The zorblins came"), post("Евреи")]
    world.store(*posts)
    assert World(world.database, words).store(*posts).updated >= 1
    assert world.counts() == {"*": 2, "jews": 1, "hill-folk": 1}
    world.store(*posts)
    assert world.counts() == {"*": 2, "jews": 1}


def test_an_archive_loaded_again_after_its_texts_expired_doubles_nothing(world):
    posts = [post("Евреи"), post("Добрый день")]
    world.store(*posts, archive=True)
    with world.database.write() as connection:
        assert erasure.expire(connection, world.now + 1)
    assert world.rows(schema.posts, "text") == [(None,)]
    assert World(world.database).store(*posts, archive=True).duplicates == 2
    assert world.counts() == {"*": 2, "jews": 1}


@pytest.mark.parametrize("seed", range(3))
def test_counts_do_not_depend_on_order_batches_or_workers(world, tmp_path, seed):
    chance = random.Random(seed)
    texts = ["Татары", "Чеченцы [hostile]", "Евреи и армяне [clash]", "Добрый день", "Hello"]
    records = []
    for _ in range(120):
        fields = {"source": chance.choice("ab"), "region": chance.choice(["", "moscow"])}
        made = post(chance.choice(texts), START + chance.randrange(2 * DAY), lang="ru", **fields)
        records += [made] * chance.randint(1, 2)
        for edit in range(chance.choice([0, 0, 1, 2])):
            records.append(replace(made, text=chance.choice(texts), edited=made.time + edit + 1))
        if chance.random() < 0.1:
            records.append(Deletion(made.key))
    orderly = World(Database.open(str(tmp_path / "orderly.db")))
    orderly.store(*records)

    chance.shuffle(records)
    workers = [world, World(world.database)]
    while records:
        size = chance.randint(1, 40)
        chance.choice(workers).store(*records[:size])
        del records[:size]

    def filled(each, table):
        return [row for row in each.rows(table) if row[5]]

    assert world.counts()["*"] == 120
    assert filled(world, schema.counts) == filled(orderly, schema.counts)
    assert filled(world, schema.rollups) == filled(orderly, schema.rollups)
    for grain, facet in ROLLUPS:
        sums = Counter()
        for row in world.rows(schema.rollups, "grain", "facet", "group_id", "time", "hostile"):
            assert row[3] % row[0] == 0
            sums[row[2]] += row[4] if row[:2] == (grain, facet) else 0
        assert +sums == world.counts("hostile")
