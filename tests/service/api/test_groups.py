import csv
import io

from emberwatch_stream.store import rankings
from tests.rigs.world import DAY, HOUR, START, post


def test_the_target_of_a_flare_up_rises_first_and_calm_groups_do_not(story):
    rows = story.items("groups/rising", limit=2)
    assert (rows[0]["group"], rows[0]["observed"], rows[0]["rising"]) == ("tajiks", 40, True)
    assert [row["rising"] for row in rows if row["group"] in ("tatars", "armenians")] == [False] * 2
    earlier = story.items("groups/rising", until="2026-01-10")
    assert earlier
    assert not any(row["rising"] for row in earlier)


def test_a_word_finds_its_group(story):
    [group] = story.items("groups", word="таджиков")
    assert (group["group"], group["names"]["en"]) == ("tajiks", "Tajiks")
    assert story.items("groups", word="стол") == []


def test_a_breakdown_counts_each_value_against_its_own_total(api):
    posts = [post("татары [hostile]", START + n * 7 * HOUR, source="a") for n in range(20)]
    posts += [post("татары", START + DAY, source="b"), post("день", START + DAY, source="b")]
    api.world.store(*posts, post("армяне", source="c"))
    reply = api.read("groups/tatars/breakdown", by="source")
    found = [(r["value"], r["mentions"], r["hostile"], r["total"]) for r in reply["items"]]
    assert (found, reply["complete"]) == ([("a", 20, 20, 20), ("b", 1, 0, 2)], True)
    bounds = {"since": START + 7 * HOUR, "until": START + 70 * HOUR}
    assert api.items("groups/tatars/breakdown", by="source", **bounds)[0]["mentions"] == 9


def test_too_many_values_give_exact_counts_of_the_commonest_and_say_so(api, monkeypatch):
    monkeypatch.setattr(rankings, "_VALUES", 10)
    api.world.store(*(post("татары", source=f"s{max(n, 30)}") for n in range(60)))
    reply = api.read("groups/tatars/breakdown", by="source")
    assert (reply["complete"], len(reply["items"])) == (False, 10)
    assert (reply["items"][0]["value"], reply["items"][0]["mentions"]) == ("s30", 31)


def test_a_breakdown_by_topic_points_to_the_flare_up(story):
    [part] = story.items("groups/tajiks/breakdown", by="topic")
    assert "драка" in story.read(f"topics/{part['value']}")["words"]


def test_a_source_cannot_run_a_formula_in_a_spreadsheet(local):
    names = ["=1+1", "@x", " -2", "a;=1+1", '"+1', "Казань - сегодня"]
    local.world.store(*(post("татары", source=name) for name in names))
    text = local.get("groups/tatars/breakdown?by=source&format=csv").text
    values = {row[0] for row in csv.reader(io.StringIO(text))} - {"\ufeffvalue"}
    assert values == {"'=1+1", "'@x", "' -2", "a;'=1+1", "'\"+1", "Казань - сегодня"}


def test_groups_named_together_leave_out_parents_and_children(api):
    texts = ["татары и армяне [hostile armenians]", "татары и армяне", "крымские татары", "армяне"]
    api.world.store(*map(post, texts))
    reply = api.read("groups/tatars/together")
    assert reply["items"] == [{"group": "armenians", "posts": 2, "hostile": 1, "share": 0.6667}]
    assert reply["examined"] == reply["mentions"] == 3


def test_a_sample_of_companions_spans_the_whole_time(api, monkeypatch):
    monkeypatch.setattr(rankings, "SAMPLE", 100)
    texts = ["татары и армяне"] * 300 + ["татары и грузины"] * 100
    api.world.store(*(post(text, START + n * HOUR) for n, text in enumerate(texts)))
    reply = api.read("groups/tatars/together")
    assert (reply["examined"], reply["mentions"]) == (100, 400)
    assert [row["share"] for row in reply["items"]] == [0.75, 0.25]
