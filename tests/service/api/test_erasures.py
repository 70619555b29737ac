import json
from pathlib import Path

from sqlalchemy import select

from emberwatch_stream.store import schema
from tests.rigs.api import FLARE_UP, flare_up
from tests.rigs.world import START, burst, post

WORD = "зюзябрик"


def holding(database, text):
    """The tables, or for SQLite the files too, whose bytes hold this text."""
    found = []
    with database.read() as connection:
        for table in schema.metadata.tables.values():
            cells = [cell for row in connection.execute(select(table)) for cell in row]
            if any(text.encode() in c if isinstance(c, bytes) else text in str(c) for c in cells):
                found.append(table.name)
    if database.is_sqlite:
        files = Path(database.name).parent.glob("emberwatch.db*")
        found += [file.name for file in files if text.encode() in file.read_bytes()]
    return set(found)


def test_an_authors_words_leave_every_table_and_every_byte(api):
    fields = {"author": "loud", "source": "market", "url": "https://example.org/loud/1"}
    extra = burst(f"[violent] [hostile] {WORD} Таджики опять", FLARE_UP + 1, size=30, **fields)
    extra[-1].id = "its-own-id"
    flare_up(api.world, *extra)
    api.post("posts", json={"id": "broken", "text": extra[0].text, "time": "never"})
    database = api.world.database
    before = api.items("trends", group="tajiks")
    shown = {"posts", "rejects", "alerts", "outbox", "topics", "topic_slices", "checkpoints"}
    assert holding(database, WORD) >= shown

    assert api.ok("POST", "erasures", {"author": "loud"}) == {"erased": 30}
    assert not holding(database, WORD) & shown - {"checkpoints"}
    # The tracker's vocabulary is cleared by the analyst's next pass.
    api.world.analyse(api.world.now)
    for trace in (WORD, "loud", extra[-1].id):
        assert holding(database, trace) == set()

    alert = api.read(f"alerts/{api.items('alerts')[0]['id']}")
    assert "драка" in alert["words"]
    assert "драка" in alert["topic_words"]
    assert len(alert["quotes"]) < 5
    assert api.items("reviews") == []
    assert api.items("trends", group="tajiks") == before
    api.world.store(*extra)
    assert holding(database, WORD) == set()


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
    text = "Татары собрались на площади вечером"
    local.post("posts", content=json.dumps({"id": "1", "text": text, "time": START})[:-9])
    local.post("posts", json={"id": "2", "text": "Татары пришли домой", "time": "never"})
    local.world.store(post(text))
    assert all(reject["excerpt"] for reject in local.items("rejects"))
    local.ok("DELETE", "posts/1")
    kept, cleared = sorted(local.items("rejects"), key=lambda reject: not reject["excerpt"])
    assert (kept["excerpt"], cleared["excerpt"]) == ("Татары пришли домой", "")
    local.ok("DELETE", f"rejects/{kept['id']}")
    assert holding(local.world.database, "пришли") == set()
