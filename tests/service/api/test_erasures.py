import json

import pytest

from emberwatch_stream.posts import Deletion, Rejected
from emberwatch_stream.store import schema
from emberwatch_stream.store.database import Database
from tests.rigs.api import FLARE_UP, flare_up, holding
from tests.rigs.world import DAY, HOUR, START, World, burst, everyday, post

WORD, LONE_WORD = "зюзябрик", "квазимордик"
"""One author uses the first in many posts, and the second in one."""
AUTHOR, OWN_ID, LINK = "loud-account", "its-own-id", "https://example.org/t/secret"


def replies(api):
    """All that the API will tell of the alerts, topics and posts that it lists, as one text."""
    known = {
        "group": ["tajiks"],
        "alert": [alert["id"] for alert in api.items("alerts")],
        "topic": [topic["topic"] for topic in api.items("topics")],
        "post": [row["id"] for row in api.items("posts", source="market", limit=200)][:3],
    }
    pages = [api.get("posts?format=csv").text, *api.pages("reviews", decision="confirmed")]
    for path, methods in api.app.openapi()["paths"].items():
        if "get" in methods and path.startswith("/api"):
            name = path.partition("{")[2].partition("}")[0]
            for url in [path.format(**{name: value}) for value in known[name]] if name else [path]:
                pages.append(api.read(url))
                while pages[-1].get("next"):
                    pages.append(api.read(url, cursor=pages[-1]["next"]))
    return str(pages)


def plant(api):
    """One author's posts, which reach every place that a text can, under an alert still open."""
    fields = {"author": AUTHOR, "source": "market", "url": LINK}
    texts = burst(f"{WORD} [violent] Таджики опять", FLARE_UP + 1, size=30)
    planted = [post(p.text, p.time, f"{OWN_ID}-{n}", **fields) for n, p in enumerate(texts)]
    planted[0].text = f"{LONE_WORD} {planted[0].text}"
    flare_up(api.world, *planted, until=FLARE_UP + HOUR + 60)
    ours = [row["id"] for row in api.items("posts", q=WORD, limit=200)]
    api.ok("PUT", f"reviews/{ours[0]}/tajiks", {"decision": "confirmed"})
    api.ok("PUT", f"posts/{ours[1]}/corrections/tajiks", {"conflict": True})
    text, raw = planted[0].text, {"author": AUTHOR, "id": planted[0].id, "url": LINK}
    api.post("posts", json=[{"text": text, "time": "never"}, {"text": "slipped", "time": text}])
    api.world.store(Rejected("line 1", "not JSON", json.dumps(raw)[:80]))
    return planted, ours


def by_post(api, planted, ours):
    for number in sorted(ours):
        assert api.ok("DELETE", f"posts/{number}") == {"erased": 1}


def by_author(api, planted, ours):
    assert api.ok("POST", "erasures", {"author": AUTHOR}) == {"erased": len(planted)}


def by_source(api, planted, ours):
    assert api.world.store(*(Deletion(found.key) for found in planted)).deleted == len(planted)


@pytest.mark.parametrize(
    ("location", "erase"),
    [("sqlite", by_post), ("sqlite", by_author), ("sqlite", by_source), ("postgresql", by_author)],
    indirect=["location"],
)
def test_an_erased_text_leaves_every_table_reply_and_byte(api, erase):
    world, traces = api.world, (WORD, LONE_WORD, AUTHOR, OWN_ID, LINK)
    planted, ours = plant(api)
    [before] = world.alerts()
    reached = {"posts", "rejects", "alerts", "outbox", "topics", "topic_slices", "checkpoints"}
    assert holding(world.database, WORD) >= reached
    assert (before.resolved_at, bool(set(before.case.evidence) & set(ours))) == (None, True)
    told = replies(api)
    assert all(trace in told for trace in traces)

    erase(api, planted, ours)
    told = replies(api)
    assert [trace for trace in traces if trace in told] == []
    # The analyst's next pass clears the tracker's vocabulary, and the log after a deletion.
    world.analyse(world.now)
    if erase is by_source:
        world.analyst.expire_texts()
    assert {(trace, at) for trace in traces for at in holding(world.database, trace)} == set()

    alert = api.read(f"alerts/{before.id}")
    assert "драка" in set(alert["words"]) & set(alert["topic_words"])
    assert len(alert["quotes"]) == len(alert["evidence"]) == 5
    for (snapshot,) in world.rows(schema.outbox, "snapshot"):
        assert len(set(snapshot["case"]["evidence"]) - set(ours)) == 5
    assert api.items("reviews") == []
    assert api.items("trends", group="tajiks")[-1]["hostile"] == (40 if erase is by_source else 70)
    world.store(*planted)
    assert holding(world.database, WORD) == set()


def test_an_expired_text_leaves_only_the_words_that_posts_shared(api):
    world, traces = api.world, (LONE_WORD, AUTHOR, OWN_ID, LINK, "[violent]")
    plant(api)
    assert holding(world.database, LONE_WORD) >= {"posts", "rejects", "checkpoints"}
    before = api.items("trends"), world.alerts(), world.rows(schema.topic_slices)
    closed, world.now = world.now, world.now + 91 * DAY
    assert world.analyst.expire_texts()
    world.analyse(closed)
    told = replies(api)
    assert [trace for trace in traces if trace in told] == []
    assert {(trace, at) for trace in traces for at in holding(world.database, trace)} == set()
    assert (api.items("trends"), world.alerts(), world.rows(schema.topic_slices)) == before


def test_a_word_leaves_every_hour_when_its_posts_are_erased_one_by_one(local):
    hours = [START + n * HOUR for n in range(3)]
    texts = ["Таджики опять", f"Таджики опять {WORD}"]
    posts = [one for time in hours for text in texts for one in burst(text, time, size=10)]
    local.world.live(posts, START + 4 * HOUR)
    assert all(WORD in dict(words) for (words,) in local.world.rows(schema.topic_slices, "words"))
    for row in reversed(local.items("posts", q=WORD)):
        local.ok("DELETE", f"posts/{row['id']}")
    assert not holding(local.world.database, WORD) & {"topics", "topic_slices"}


def test_a_deletion_that_comes_before_analysis_changes_no_topic(local, tmp_path):
    other = World(Database.open(str(tmp_path / "other.db")))
    calm = everyday(START, START + 2 * DAY)
    late = post("Татары открыли кафе вчера", START + DAY + 60)
    for world, records in ((local.world, []), (other, [late])):
        world.live([one for one in calm if one.time < START + DAY], START + DAY)
        world.store(*records)
        world.store(Deletion(late.key))
        world.live([one for one in calm if one.time >= START + DAY], START + 2 * DAY)
    words = [world.rows(schema.topic_slices, "time", "words") for world in (local.world, other)]
    other.database.close()
    assert words[0] == words[1] != []


def test_a_post_is_erased_by_either_id_and_still_counts(api):
    api.world.store(*(post(f"татары {s}", id="7", source=s, author="one") for s in "abcd"))
    ids = {found["source"]: found["id"] for found in api.items("posts")}
    shared = api.post("erasures", json={"original_id": "7"})
    assert (shared.status_code, "add `source`" in shared.text) == (409, True)
    assert api.ok("POST", "erasures", {"original_id": "7", "source": "a"}) == {"erased": 1}
    assert [api.ok("DELETE", f"posts/{ids['b']}")["erased"] for _ in range(2)] == [1, 0]
    assert [found["text"] for found in api.items("posts")] == ["татары d", "татары c", None, None]
    assert api.post("erasures", json={"author_of": ids["a"]}).status_code == 409
    assert api.ok("POST", "erasures", {"author_of": ids["c"]}) == {"erased": 2}


def test_an_erasure_must_name_exactly_one_thing(local):
    local.world.store(post("татары", source="a"))
    for body in ({}, {"source": "a"}, {"author": ""}, {"author": "a", "original_id": "b"}):
        assert local.post("erasures", json=body).status_code == 422
    assert local.items("posts")[0]["text"] == "татары"


def test_a_copy_cut_short_in_escaped_json_is_erased_and_other_rejects_stay(local):
    text = "Татары 😀 собрались на площади вечером"
    local.world.store(Rejected("line 1", "not JSON", json.dumps({"id": "1", "text": text})[:80]))
    local.post("posts", json={"id": "2", "text": "Татары пришли домой", "time": "never"})
    local.world.store(post(text))
    assert all(reject["excerpt"] for reject in local.items("rejects"))
    local.ok("DELETE", "posts/1")
    kept, cleared = sorted(local.items("rejects"), key=lambda reject: not reject["excerpt"])
    assert (kept["excerpt"], cleared["excerpt"]) == ("Татары пришли домой", "")
    local.ok("DELETE", f"rejects/{kept['id']}")
    assert holding(local.world.database, "пришли") == set()
