"""What the default model does beyond the papers."""

import pytest

from emberwatch_models.topics import Document, Event, Tracker, corpus, mixture
from tests.rigs.stories import Writer, topics_of


def test_it_finds_the_number_of_topics_and_leaves_chatter_out():
    writer = Writer()
    found = Tracker().update(writer.posts("abcdefg", 30) + writer.chatter(100))
    assert sorted(topics_of(found, "abcdefg", 30).values()) == [1, 2, 3, 4, 5, 6, 7]
    assert found.assigned[210:].count(None) >= 85


def test_a_small_new_story_in_a_large_slice_gets_its_own_topic():
    writer, tracker = Writer(), Tracker()
    tracker.update(writer.posts("abcde", 200))
    found = tracker.update(writer.posts("z", 30) + writer.posts("abcde", 194))
    assert found.events == (Event("birth", 6),)
    assert [place for place, topic in enumerate(found.assigned) if topic == 6] == list(range(30))


def test_a_slice_that_is_all_one_story_has_a_topic():
    posts = [
        Document(f"ярмарка торговля ларёк очередь {when} name{n}")
        for n in range(20)
        for when in ("утро", "вечер")
    ]
    assert Tracker().update(posts).assigned == [1] * 40


def test_a_story_told_one_post_at_a_time_is_followed_for_weeks():
    writer, tracker = Writer(), Tracker()
    seen = {"a": [], "b": []}
    for _ in range(40):
        for story, elapsed in ("a", 20), ("b", 4):
            found = tracker.update([writer.post(story), *writer.chatter(1)], elapsed)
            seen[story].append(found.assigned[0])
    assert seen["a"][0] is None
    assert {frozenset(ids[6:]) for ids in seen.values()} == {frozenset([1]), frozenset([2])}


def test_a_topic_survives_a_quiet_week_and_ends_after_a_quiet_month():
    writer, tracker = Writer(), Tracker()
    tracker.update(writer.posts("a", 10))
    assert tracker.update([writer.post("a")], elapsed=168).assigned == [1]
    assert tracker.update([], elapsed=720).events == (Event("end", 1),)
    assert set(tracker.update(writer.posts("a", 10)).assigned) == {2}


def test_reposts_make_no_topic_however_they_arrive():
    text = "Мэрия закрыла старый рынок возле вокзала после жалоб жителей"
    copies = [Document(f"RT @user{n}: {text} https://t.co/{n}") for n in range(200)]
    remarked = [Document(f"{text} remark{n}") for n in range(50)]
    assert Tracker().update(copies).topics == ()
    assert Tracker().update(copies + remarked).topics == ()
    tracker = Tracker()
    assert not any(tracker.update([copy]).topics for copy in copies[:30] + remarked[:30])


def test_reposts_add_to_the_strength_of_a_topic_but_not_to_its_words():
    posts = Writer().posts("a", 20)
    tracker = Tracker()
    (plain,) = Tracker().update(posts).topics
    (boosted,) = tracker.update(posts + [posts[0]] * 80).topics
    assert (boosted.posts, boosted.words) == (100, plain.words)
    for _ in range(10):
        (later,) = tracker.update([posts[0]]).topics
    assert dict(later.words) == pytest.approx(dict(plain.words), abs=0.02)


def test_two_topics_that_become_one_story_merge():
    writer, tracker = Writer(), Tracker()
    tracker.update(writer.posts("a", 12) + writer.posts("b", 10) + writer.posts("cd", 8))
    both = [f"{story}{n}" for story in "ab" for n in range(12)]
    events = []
    for _ in range(4):
        posts = [Document(" ".join(writer.random.sample(both, 10))) for _ in range(150)]
        found = tracker.update(posts + writer.posts("cd", 100))
        events += found.events
    (merge,) = events
    assert (merge.kind, {merge.topic, merge.other}) == ("merge", {1, 2})
    assert set(found.assigned[:150]) == {merge.other}


def test_a_new_turn_of_a_story_splits_off():
    writer, tracker = Writer(), Tracker()

    def about(story, count):
        return [Document(f"p0 p1 p2 p3 p4 {post.text}") for post in writer.posts(story, count)]

    tracker.update(about("a", 120) + writer.posts("bcdef", 100))
    found = tracker.update(about("a", 60) + about("z", 60) + writer.posts("bcdef", 100))
    assert topics_of(found, "az", 60) == {"a": 1, "z": 7}
    assert found.events == (Event("split", 7, 1),)


def test_memory_stays_flat_while_stories_and_words_come_and_go(monkeypatch):
    monkeypatch.setattr(corpus, "_BACKGROUND_WORDS", 500)
    monkeypatch.setattr(corpus, "_RECENT_POSTS", 100)
    monkeypatch.setattr(mixture, "_MOST_COUNTS", 1000)
    writer, tracker, sizes = Writer(), Tracker(), []
    for day in range(150):
        rare = [Document(f"once{day}n{n} only{day}n{n}") for n in range(10)]
        found = tracker.update(writer.posts([f"s{day}w"], 15) + rare, elapsed=24)
        assert found.topics[0].id == day + 1
        sizes.append(len(tracker.dump()))
    assert max(sizes[100:]) < 1.1 * max(sizes[30:60])


def test_a_very_long_post_is_placed_like_a_short_one():
    writer = Writer()
    long = Document(" ".join(post.text for post in writer.posts("a", 5000)))
    found = Tracker().update([long, *writer.posts("ab", 30)])
    assert found.assigned[0] == found.assigned[1] is not None
