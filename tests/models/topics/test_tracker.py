"""The contract that every model keeps."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_models.topics import (
    MODELS,
    Document,
    Tracker,
    inheritance,
    search,
    table,
    word_hash,
)
from tests.rigs.stories import Writer, topics_of

every_model = pytest.mark.parametrize("model", MODELS)


@every_model
def test_planted_topics_are_recovered_and_keep_their_ids(model):
    writer, tracker = Writer(), Tracker(model, topics=4, first_id=100)
    first = tracker.update(writer.posts("abcd", 60))
    ids = topics_of(first, "abcd", 60)
    assert sorted(ids.values()) == [100, 101, 102, 103]
    assert {(event.kind, event.topic) for event in first.events} == {
        ("birth", topic) for topic in ids.values()
    }
    for story, topic_id in ids.items():
        (topic,) = (topic for topic in first.topics if topic.id == topic_id)
        assert sum(weight for word, weight in topic.words if word[0] == story) > 0.8

    later = tracker.update(writer.posts("dcba", 40))
    assert topics_of(later, "dcba", 40) == ids
    assert later.events == ()


@every_model
def test_a_name_first_seen_today_can_lead_a_topic_today(model):
    writer, tracker = Writer(), Tracker(model, topics=3)
    ids = topics_of(tracker.update(writer.posts("abc", 50)), "abc", 50)
    named = [Document(f"Zarnitsa {post.text}") for post in writer.posts("a", 50)]
    found = tracker.update(named + writer.posts("bc", 50))
    assert topics_of(found, "abc", 50) == ids
    assert {topic.id: topic.words[0][0] for topic in found.topics}[ids["a"]] == "zarnitsa"


@every_model
def test_a_story_that_takes_the_place_of_another_gets_a_new_id(model):
    writer, tracker = Writer(), Tracker(model, topics=3)
    before = topics_of(tracker.update(writer.posts("abc", 50)), "abc", 50)
    found = tracker.update(writer.posts("abz", 200))
    after = topics_of(found, "abz", 200)
    assert after == {"a": before["a"], "b": before["b"], "z": 4}
    assert [(event.kind, event.topic) for event in found.events] == [
        ("end", before["c"]),
        ("birth", 4),
    ]


@every_model
def test_a_restored_tracker_goes_on_as_if_it_had_never_stopped(model):
    writer = Writer()
    steady, restarted = Tracker(model, seed=5), Tracker(model, seed=5)
    for stories, each, elapsed in [
        *[("ab", 1, 1), ("abc", 70, 1), ("", 0, 3), ("c", 2, 30), ("bd", 20, 0)],
        *[("d", 1, 200), ("ae", 10, 200), ("e", 3, 1)],
    ]:
        posts = writer.posts(stories, each) + writer.chatter(each)
        restarted = Tracker.restore(restarted.dump())
        assert restarted.update(posts, elapsed) == steady.update(posts, elapsed)
    assert restarted.dump() == steady.dump()


@every_model
def test_a_large_slice_gives_the_same_result_on_any_number_of_cores(model, monkeypatch):
    for module, name, value in [
        *[(table, "SAMPLE", 100), (search, "SAMPLE", 100), (table, "_BLOCK", 64)],
        *[(table, "_PART", 16), (inheritance, "_SHARD_UNITS", 1000)],
    ]:
        monkeypatch.setattr(module, name, value)
    posts = Writer().posts("abcd", 100)
    results = []
    for cores in 1, 2, 7:
        monkeypatch.setattr(os, "sched_getaffinity", lambda _, n=cores: range(n), raising=False)
        tracker = Tracker(model, topics=4)
        results.append((tracker.update(posts), tracker.dump()))
    assert results[0] == results[1] == results[2]
    assert len(set(topics_of(results[0][0], "abcd", 100).values())) == 4


WORD = st.sampled_from([f"w{n}" for n in range(25)] + ["мост", "学校", "the", "\n", ". ", "\ud800"])
POST = st.builds(
    Document, st.lists(WORD, max_size=9).map(" ".join), st.floats(0, 2e9), st.sampled_from("ab")
)
STREAM = st.lists(st.tuples(st.lists(POST, max_size=40), st.sampled_from([0, 1, 30, 10**6])))


@every_model
@given(STREAM, st.sampled_from([None, 1, 2, 5]))
@settings(derandomize=True, deadline=None, max_examples=25)
def test_any_stream_gives_slices_that_add_up(model, stream, topics):
    tracker, alive, used = Tracker(model, topics), set(), set()
    for posts, elapsed in stream:
        found = tracker.update(posts, elapsed)
        for event in found.events:
            if event.kind in ("birth", "split"):
                assert event.topic not in used
                alive.add(event.topic)
                used.add(event.topic)
            else:
                alive.remove(event.topic)
        assert len(alive) <= (topics or 600)
        assert len(found.assigned) == len(found.fit) == len(posts)
        assert all(0 <= fit <= 1 for fit in found.fit)
        assert {topic.id for topic in found.topics} == set(found.assigned) - {None} <= alive
        for topic in found.topics:
            assert topic.posts == found.assigned.count(topic.id)
            assert topic.strength == topic.posts / len(posts)
            assert sum(weight for _, weight in topic.words) == pytest.approx(1, abs=1e-5)
            assert {found.assigned[index] for index in topic.typical} == {topic.id}


@every_model
def test_typical_posts_are_on_the_subject_and_unlike_each_other(model):
    writer = Writer()
    model_post = Document("a0 a1 a2 a3 a4 a5 a6 a7")
    near_copy = Document(f"{model_post.text} x1")
    posts = [model_post, model_post, near_copy, *writer.posts("ab", 40)]
    found = Tracker(model, topics=2).update(posts)
    (topic,) = (topic for topic in found.topics if topic.id == found.assigned[0])
    assert topic.typical[0] == 0
    assert len(topic.typical) == 5 and not {1, 2} & set(topic.typical)
    assert found.fit[0] == found.fit[1] > found.fit[2] > found.fit[3]


@every_model
def test_a_word_of_one_post_is_never_shown_and_can_be_erased(model):
    writer, tracker = Writer(), Tracker(model, topics=2)
    private = Document("a0 a1 a2 zarnitsa zarnitsa zarnitsa")
    found = tracker.update([private, *writer.posts("ab", 8)])
    assert "zarnitsa" not in {word for topic in found.topics for word, _ in topic.words}
    ids = topics_of(tracker.update(writer.posts("ab", 30)), "ab", 30)

    assert b"zarnitsa" in tracker.dump()
    tracker.redact({word_hash(word): 1 for word in private.text.split()})
    assert b"zarnitsa" not in tracker.dump()
    assert topics_of(tracker.update(writer.posts("ab", 30)), "ab", 30) == ids


@every_model
def test_a_leading_word_goes_once_all_its_posts_are_erased(model):
    tracker = Tracker(model, topics=2)
    named = [Document(f"zarnitsa {post.text}") for post in Writer().posts("a", 20)]
    tracker.update(named + Writer().posts("b", 20))
    tracker.redact({word_hash("zarnitsa"): 15})
    assert b"zarnitsa" in tracker.dump()
    tracker.redact({word_hash("zarnitsa"): 5})
    assert b"zarnitsa" not in tracker.dump()


@every_model
def test_expiry_takes_a_word_of_one_post_and_leaves_a_word_of_two(model):
    tracker = Tracker(model, topics=2)
    tracker.update([Document("a0 zarnitsa ogonyok"), Document("a1 ogonyok")])
    tracker.redact({word_hash("zarnitsa"): 0, word_hash("ogonyok"): 0})
    assert b"zarnitsa" not in tracker.dump()
    assert b"ogonyok" in tracker.dump()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "lsi"}, "default, olda, obtm, btot"), ({"topics": 0}, "from 1 to 2000")],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(UserError, match=message):
        Tracker(**options)


def test_damaged_or_newer_state_is_refused():
    state = Tracker().dump()
    for damaged in b"", state[:-1], state[:-1] + b"\x01", b"\x80\x04pickle":
        with pytest.raises(UserError, match="damaged"):
            Tracker.restore(damaged)
    with pytest.raises(UserError, match="format 2, from a newer"):
        Tracker.restore(state[:8] + b"\x02" + state[9:])
