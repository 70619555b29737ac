from emberwatch_stream.store import stories
from tests.rigs.api import FLARE_UP, flare_up
from tests.rigs.world import HOUR


def test_a_topic_tells_its_story(story):
    [listed] = story.items("topics", group="tajiks")
    topic = story.read(f"topics/{listed['topic']}")
    assert (topic["posts"], topic["hostile_share"], topic["conflict_share"]) == (40, 1, 0)
    assert "драка" in topic["words"]
    assert {"group": "tajiks", "posts": 40, "hostile": 40} in topic["groups"]
    assert [post["topic"] for post in topic["typical"]] == [topic["topic"]] * 5
    assert topic["events"][0]["kind"] == "birth"
    assert len(story.items("posts", topic=topic["topic"], group="tajiks")) == 40


def test_topics_are_ranked_within_the_time_asked_for(story):
    sizes = [topic["posts"] for topic in story.items("topics", limit=1)]
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > 40
    assert story.items("topics", since=FLARE_UP, until=FLARE_UP + HOUR)[0]["posts"] == 40
    assert story.items("topics", order="hostile")[0]["posts"] == 40


def test_a_ranking_that_is_cut_short_says_so(story, monkeypatch):
    whole = story.read("topics")
    monkeypatch.setattr(stories, "_RANKED_ROWS", 20)
    part = story.read("topics")
    assert (whole["complete"], part["complete"]) == (True, False)
    assert part["since"] > whole["since"]


def test_history_adds_up_to_the_topic_by_any_period(story, monkeypatch):
    monkeypatch.setattr("emberwatch_service.api.topics._PERIODS", 30)
    topic = story.items("topics")[0]
    for every in ("1h", "1d", "1mo"):
        periods = story.items(f"topics/{topic['topic']}/history", every=every, timezone="Iran")
        assert sum(period["posts"] for period in periods) == topic["posts"]
        assert all(period["words"] and 0 < period["strength"] <= 1 for period in periods)


def test_a_name_and_a_mute_are_set_apart_and_outlive_a_rebuild(local):
    api = local
    flare_up(api.world)
    path = f"topics/{api.items('topics', group='tajiks')[0]['topic']}"
    api.ok("PATCH", path, {"name": " Market "})
    assert api.ok("PATCH", path, {"muted": True})["name"] == "Market"
    assert api.items("topics", group="tajiks", muted=False) == []
    api.world.analyst.start_over()
    assert api.items("topics") == []
    assert api.get(path).status_code == 404
    api.world.analyse(api.world.now)
    assert [topic["name"] for topic in api.items("topics", muted=True)] == ["Market"]
