import csv
import gzip
import io
import json

from emberwatch_stream.store import search
from tests.rigs.world import START, post


def test_every_record_sent_is_accounted_for(api):
    good = {"id": "1", "text": "Татары \0 \ud800", "time": START}
    body = json.dumps([good, good, good | {"id": "2", "text": "день"}, {"id": "3", "text": "x"}])
    receipt = api.post("posts", content=body).json()
    counts = [receipt[name] for name in ("read", "matched", "duplicates", "unmatched", "rejected")]
    assert counts == [4, 1, 1, 1, 1]
    assert ["item 4" in reject["place"] for reject in receipt["rejects"]] == [True]
    assert api.items("rejects")[0]["reason"] == receipt["rejects"][0]["reason"]
    assert api.read("status")["read"] == 4


def test_json_lines_may_be_compressed(local):
    lines = "\n".join(json.dumps({"id": n, "text": "татары", "time": START}) for n in range(3))
    body, headers = gzip.compress(lines.encode()), {"content-encoding": "gzip"}
    assert local.post("posts", content=body, headers=headers).json()["matched"] == 3
    assert local.post("posts", content=body[:-9], headers=headers).status_code == 400


def test_the_posts_behind_a_number_are_as_many_as_the_number(api, monkeypatch):
    monkeypatch.setattr(search, "EXAMINED", 7)
    marks = ["", "[hostile]", "[clash]", "[violent]", "[kind]"]
    names = ["татары", "крымские татары", "армяне", "армяне и татары"]
    texts = [f"{name} {mark}" for name in names for mark in marks] * 2
    api.world.store(*(post(t, START + n % 3, source="abc"[n % 3]) for n, t in enumerate(texts)))
    for facet in ({}, {"source": "a"}):
        [row] = api.items("trends", group="tatars", **facet)
        for count, query in {
            "mentions": {},
            "hostile": {"attitude": "hostile"},
            "conflict": {"label": "conflict"},
            "violence": {"label": "violence"},
        }.items():
            found = api.items("posts", group="tatars", limit=4, **query, **facet)
            assert len(found) == len({post["id"] for post in found}) == row[count] > 0
    assert len(api.items("posts", attitude="positive")) == 8
    assert len(api.items("posts", group="tatars", also="armenians")) == 10


def test_search_ignores_case_in_any_script_and_takes_no_wildcards(api):
    api.world.store(post("Татары купили ЁЛКУ на Straße"), post("鞑靼人开会 100%"), post("татары"))
    for words, found in {"елку ТАТАР": 1, "STRASSE": 1, "开会": 1, "%": 1, "_": 0}.items():
        assert len(api.items("posts", q=words)) == found, words


def test_a_long_text_is_searched_to_its_end_and_across_its_pieces(local):
    local.world.store(post(f"татары {'.' * 990}ИГОЛКА a" + "\u0301\u0316" * 20_000 + " СЕНО"))
    assert len(local.items("posts", q="иголка сено")) == 1


def test_a_search_that_stops_early_says_so_and_goes_on(api, monkeypatch):
    monkeypatch.setattr(search, "EXAMINED", 5)
    api.world.store(post("татары иголка"), *(post("татары сено", START + 1) for _ in range(11)))
    pages = api.pages("posts", q="иголка")
    found = [(len(page["items"]), page["stopped_early"]) for page in pages]
    assert found == [(0, True), (0, True), (1, False)]


def test_a_post_marks_its_mentions_and_tells_nothing_of_its_author(local):
    local.world.store(post("😀 Армяне [hostile]", author="someone"))
    [found] = local.items("posts")
    [mention] = found["mentions"]
    assert (found["text"][slice(*mention["spans"][0])], mention["hostile"]) == ("Армяне", 1)
    assert local.read(f"posts/{found['id']}") == found
    assert "author" not in found


def test_an_export_holds_ids_and_links_and_no_text(api, monkeypatch):
    monkeypatch.setattr(search, "EXAMINED", 3)
    links = {str(n): f"https://example.org/{n}" for n in range(8)}
    api.world.store(*(post("татары", id=id, url=url) for id, url in links.items()))
    text = api.get("posts?group=tatars&format=csv").text
    assert {row["original_id"]: row["url"] for row in csv.DictReader(io.StringIO(text))} == links
    assert "татары" not in text


def test_trying_a_text_stores_nothing(local):
    [mention] = local.ok("POST", "score", {"text": "Армяне [hostile]"})["mentions"]
    assert (mention["group"], mention["attitude"]) == ("armenians", "hostile")
    assert local.ok("POST", "score", {"text": "день"})["mentions"] == []
    assert local.read("status")["read"] == 0
