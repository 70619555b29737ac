import csv
import json

import pytest

from emberwatch_models.errors import UserError
from emberwatch_stream import erasure
from emberwatch_stream.readers import read_file
from emberwatch_stream.store import schema
from emberwatch_stream.study import Files, Plan, Stored, compare, record
from emberwatch_stream.study.tables import TABLES
from tests.rigs.archives import by, rows, saved, studied
from tests.rigs.world import DAY, START, World, post, scripted_judge


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts.jsonl"


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return studied(saved(tmp_path_factory.mktemp("usual") / "posts.jsonl", rows()), topics=4)


def tables(result):
    return {name: result.table(name) for name in TABLES}


def test_groups_are_counted_in_all_by_period_and_by_region(usual):
    groups = by("group", usual.table("groups"))
    assert [groups["armenians"][c] for c in ("total", "mentions", "hostile")] == [240, 60, 30]
    assert [groups["tatars"][c] for c in ("mentions", "hostile")] == [60, 0]
    assert groups["armenians"]["hostile_low"] == pytest.approx(0.3773, abs=1e-3)
    days = [row for row in usual.table("groups_by_period") if row["group"] == "armenians"]
    assert [(day["total"], day["mentions"], day["hostile"]) for day in days] == [(8, 2, 1)] * 30
    places = by("region", (r for r in usual.table("groups_by_region") if r["group"] == "armenians"))
    assert [places["moscow"][c] for c in ("total", "mentions", "hostile")] == [30, 30, 30]
    assert [places["tatarstan"][c] for c in ("total", "mentions", "hostile")] == [210, 30, 0]


def test_topics_words_and_labels_cling_to_their_group(usual):
    topics = by("topic", usual.table("topics"))
    assert [topic["subject"] for topic in topics.values()] == ["ethnic", "ethnic", "other", "other"]
    closest = next(row for row in usual.table("group_topics") if row["group"] == "tatars")
    assert "школа" in topics[closest["topic"]]["words"]
    assert closest["lift"] == pytest.approx(2, abs=0.1)
    words = {row["word"] for row in usual.table("group_words") if row["group"] == "armenians"}
    assert "рынок" in words and "школа" not in words
    hostile = usual.archive.measures.index("hostile")
    assert {g.id for g in usual.groups if g.direct and g.stands_out(hostile)} == {"armenians"}
    posts = [row for row in usual.table("typical_posts") if row["topic"] == closest["topic"]]
    assert len(posts) > 1 and all(row["text"].startswith("Татары") for row in posts)


def test_a_topics_strength_and_keywords_follow_time(path):
    posts = [row for n, row in enumerate(rows()) if n % 4 != 2 or n >= 120]
    for row in posts[-40:]:
        row["text"] += " пенальти" * (int(row["id"]) % 4 == 2)
    result = studied(saved(path, posts), topics=4)
    football = next(topic for topic in result.topics if "матч" in dict(topic.words[:10]))
    assert football.by_period[:15].sum() < 1 and football.by_period[15:].min() > 1.5
    assert "пенальти" in football.keywords[-1] and "пенальти" not in football.keywords[-3]


def test_copies_order_and_splitting_into_files_change_nothing(usual, tmp_path):
    files = [saved(tmp_path / "a.jsonl", rows()[:90:-1]), saved(tmp_path / "b.jsonl", rows()[:100])]
    again = studied(files, topics=4)
    assert again.summary()["duplicates"] == 9
    assert tables(again) == tables(usual)
    assert again.archive.digest == usual.archive.digest


def test_reposts_count_in_figures_but_are_modelled_once(usual, path):
    reposts = [rows()[1] | {"id": f"repost-{n}"} for n in range(100)]
    result = studied(saved(path, rows() + reposts), topics=4)
    assert by("group", result.table("groups"))["tatars"]["mentions"] == 160
    assert len(result.archive.corpus) == len(usual.archive.corpus)
    assert max(topic.posts for topic in result.topics) > 150


def test_the_latest_edit_counts_and_a_deleted_post_does_not(path):
    first = {"id": "1", "text": "Армяне [hostile]", "time": START}
    edit = first | {"text": "Татары открыли кафе", "edited": START + 9}
    gone = {"id": "2", "text": "Чеченцы открыли кафе", "time": START}
    result = studied(saved(path, [edit, first, gone, {"id": "2", "deleted": True}]))
    assert [row["group"] for row in result.table("mentions")] == ["tatars"]
    assert result.archive.tally == {"duplicates": 1, "deleted": 1}


def test_a_parent_counts_distinct_posts_and_is_hostile_when_any_child_is(path):
    both = {"text": "Армяне и чеченцы [hostile armenians] [kind]"}
    groups = by("group", studied(saved(path, [both])).table("groups"))
    parent = groups["peoples-of-the-caucasus"]
    assert [parent[c] for c in ("mentions", "direct", "hostile", "positive")] == [1, 0, 1, 0]
    assert groups["chechens"]["positive"] == 1


def test_a_period_of_the_database_gives_the_figures_of_its_files(path, database, location):
    World(database).store(*next(read_file(saved(path, rows()))), archive=True)
    period = {"since": START + 3 * DAY, "until": START + 25 * DAY}
    stored, read = studied(Stored(location), **period), studied(path, **period)
    assert stored.summary()["posts"] == 22 * 8
    for name in ("groups", "groups_by_period", "groups_by_region"):
        assert stored.table(name) == read.table(name)
    assert stored.summary()["ethnic_topics"] >= 2
    assert record.of(stored).classifier == scripted_judge().version


def test_a_databases_parents_are_those_of_the_dictionary_that_judged_it(database, location):
    World(database).store(post("Чеченцы открыли кафе"), archive=True)
    with database.write() as connection:
        stored = schema.mentions.update().filter_by(group_id="peoples-of-the-caucasus")
        connection.execute(stored.values(group_id="our-highlanders"))
    groups = by("group", studied(Stored(location)).table("groups"))
    assert groups["our-highlanders"]["mentions"] == 1 and "peoples-of-the-caucasus" not in groups


def test_an_erased_text_still_counts_but_is_never_shown(path, database, location):
    World(database).store(*next(read_file(saved(path, rows()))), archive=True)
    with database.write() as connection:
        erasure.erase(connection, schema.posts.c.text.contains("Армяне"))
    result = studied(Stored(location))
    assert by("group", result.table("groups"))["armenians"]["mentions"] == 60
    assert "рынок" not in str(tables(result))


def test_a_stray_date_does_not_stretch_the_timeline(path):
    result = studied(saved(path, [*rows(), {"id": "old", "text": "Татары", "time": "1999-01-01"}]))
    assert (result.archive.timeline.every, len(result.archive.timeline)) == ("1d", 30)
    assert result.archive.tally == {"undated": 1}


def test_days_begin_in_the_chosen_zone(path):
    result = studied(saved(path, rows(16)), timezone="Asia/Shanghai", every="1d")
    assert result.table("groups_by_period")[0]["time"] == "2026-01-05T00:00:00+08:00"
    assert result.archive.period_totals.tolist() == [6, 8, 2]


def test_seed_words_take_the_place_of_the_names_of_peoples(path):
    result = studied(saved(path, rows()), topics=4, seed_words=("Матчи",))
    subjects = [topic for topic in result.topics if not topic.background]
    assert subjects and all("матч" in dict(topic.words[:5]) for topic in subjects)


@pytest.mark.parametrize(
    ("records", "plan", "cause"),
    [
        ([{"id": "1", "text": "Татары", "time": START}], {"since": START + 1}, "all 1 lie outside"),
        ([{"id": "1", "deleted": True}], {}, "no posts to study"),
        (rows(40), {"topics": 100}, "cannot fill 100 topics"),
        (rows(40), {"seed_words": ("космос",)}, "none of the seed words"),
        (rows(40), {"every": "1m"}, "choose a longer period"),
        (rows(40), {"model": "bert"}, "not a model"),
        (rows(40), {"since": "2026-01-10"}, "Unix seconds"),
        (rows(40), {"seed": -1}, "the seed must be"),
        (rows(40), {"since": 9, "until": 9}, "period is empty"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(path, records, plan, cause):
    with pytest.raises(UserError, match=cause):
        studied(saved(path, records), **plan)


def test_tables_open_in_a_spreadsheet_as_text(path, tmp_path):
    posts = [row | {"id": f"=1+{row['id']}", "text": "=2+2 " + row["text"]} for row in rows(80)]
    studied(saved(path, posts)).write(tmp_path / "out")
    assert (tmp_path / "out/groups.csv").read_bytes().startswith(b"\xef\xbb\xbfgroup,")
    with (tmp_path / "out/typical_posts.csv").open(encoding="utf-8-sig") as file:
        cells = [(row["id"][:3], row["text"][:5]) for row in csv.DictReader(file)]
    assert set(cells) == {("'=1", "'=2+2")}


def test_a_study_replaces_a_study_but_no_other_file(usual, tmp_path):
    usual.write(tmp_path / "out")
    usual.write(tmp_path / "out")
    for name in ("study.json", "groups.csv"):
        (tmp_path / name).write_text("mine")
        with pytest.raises(UserError, match=f"{name} would be overwritten"):
            usual.write(tmp_path)
        assert (tmp_path / name).read_text() == "mine"


def test_the_record_repeats_the_study_after_its_folder_has_moved(tmp_path):
    (tmp_path / "here").mkdir()
    first = studied(saved(tmp_path / "here/posts.jsonl", rows()), seed=7, two_stage=True)
    first.write(tmp_path / "here/out")
    (tmp_path / "here").rename(tmp_path / "there")
    kept = record.load(tmp_path / "there/out")
    again = studied(kept.files, **vars(kept.settings))
    assert tables(again) == tables(first) and kept.differences(again) == []
    saved(tmp_path / "there/posts.jsonl", rows()[1:])
    assert kept.differences(studied(kept.files)) == ["posts"]


@pytest.mark.parametrize(
    ("content", "cause"), [({"format": 2}, "later release"), ([], "not a study's record")]
)
def test_an_unknown_record_is_refused(tmp_path, content, cause):
    (tmp_path / "study.json").write_text(json.dumps(content))
    with pytest.raises(UserError, match=cause):
        record.load(tmp_path)


def test_a_sources_region_comes_from_the_settings(path):
    saved(path, [{"text": "Татары открыли кафе", "source": "kazan-news"}])
    result = studied(Files((str(path),), regions={"kazan-news": "Татарстан"}))
    assert result.table("mentions")[0]["region"] == "tatarstan"


def test_models_are_compared_and_one_that_cannot_run_says_why(path):
    saved(path, [{"text": row["text"]} for row in rows()])
    found = compare(path, ["artm", "tot"], Plan(topics=4), judge=scripted_judge())
    artm, tot = found
    assert (artm["topics"], artm["ethnic"], artm["covered"]) == (4, 2, 1)
    assert artm["stability"] > 0.7 and artm["perplexity"] < 25 and artm["pmi"] > 0.5
    assert "date" in tot["note"]


def test_undated_posts_that_only_share_an_id_both_count(tmp_path):
    texts = ("Татары открыли кафе", "Татары закрыли школу", "Татары закрыли школу")
    files = [saved(tmp_path / f"{n}.jsonl", [{"id": "1", "text": t}]) for n, t in enumerate(texts)]
    assert studied(files).summary().items() >= {"posts": 2, "duplicates": 1}.items()


def test_free_text_regions_are_cut_to_the_commonest(path):
    places = [{"text": "Добрый день", "region": f"place {n}"} for n in range(1100)]
    archive = studied(saved(path, places + rows(16))).archive
    assert len(archive.regions) == 1000 and {"moscow", "tatarstan"} <= set(archive.regions)
    assert archive.region_totals.sum() + archive.tally["rare_regions"] == archive.total


def test_a_database_in_which_nobody_is_named_still_gets_a_report(database, location, tmp_path):
    World(database).store(post("Добрый день"), archive=True)
    result = studied(Stored(location))
    assert "No post names a group" in result.write(tmp_path / "out").read_text("utf-8")
    assert result.summary()["posts"] == 1
    with pytest.raises(UserError, match="no posts to study between --since and --until"):
        studied(Stored(location), since=START + DAY)


def test_one_topic_in_one_period_is_a_study_too(path, tmp_path):
    result = studied(saved(path, rows(80)), topics=1, every="1y")
    result.write(tmp_path / "out")
    assert [round(row["posts"]) for row in result.table("topics_by_period")] == [80]
