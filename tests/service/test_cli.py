"""The commands as users run them, with the shipped dictionary and model."""

import gzip
import io
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from emberwatch_service import cli
from emberwatch_service.demo.sample import made_up_posts
from emberwatch_stream.readers import to_message
from tests.rigs.programs import EMBERWATCH
from tests.rigs.receiver import Receiver

END = 1_767_571_200


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def command(*words):
        status = cli.run([*map(str, words), "--json"])
        out, err = capsys.readouterr()
        assert status == 0, err
        return [json.loads(line) for line in out.splitlines()]

    return command


@pytest.fixture
def refused(capsys):
    def command(*words):
        assert cli.run(list(map(str, words))) == 1
        return capsys.readouterr().err

    return command


def write(name, rows):
    with Path(name).open("w", encoding="utf-8") as file:
        file.writelines((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows)
    return name


def sample(name, end=END, days=3, keep=lambda post: True):
    posts = [p for p in made_up_posts(end) if p.time > end - days * 86400 and keep(p)]
    return write(name, [to_message(post).decode() for post in posts])


def test_ingest_accounts_for_every_record_and_lists_the_bad_ones(run, location):
    good = {"id": "1", "text": "Татары открыли кафе", "time": "2026-01-05T10:00:00Z"}
    rows = [good, good, {**good, "id": "2", "text": "Добрый день"}, "{oops", {**good, "time": "?"}]
    rows.append({**good, "id": "3", "time": "2099-01-01T00:00:00Z"})
    (summary,) = run("ingest", write("posts.jsonl", rows), "--db", location)
    expected = {"read": 6, "matched": 1, "unmatched": 1, "duplicates": 1, "rejected": 3}
    assert summary.items() >= expected.items()
    (status,) = run("status", "--db", location)
    assert status.items() >= (expected | {"analysed_until": "2026-01-05T10:01:00+00:00"}).items()
    places = [row["place"] for row in run("rejects", "--db", location)]
    assert [place[-1] for place in places] == ["4", "5", "6"]
    (row,) = run("trends", "--db", location, "--group", "татары")
    assert (row["time"], row["group"]) == ("2026-01-05T00:00:00+00:00", "tatars")
    assert (row["total"], row["mentions"], row["hostile"]) == (2, 1, 0)


def test_days_begin_in_the_time_zone_that_is_asked_for(run):
    times = ["2026-01-05T18:00:00Z", "2026-01-05T19:00:00Z"]
    run("ingest", write("posts.jsonl", [{"id": t, "text": "Татары", "time": t} for t in times]))
    days = run("trends", "--group", "tatars", "--timezone", "Asia/Kolkata")
    assert [(day["time"], day["mentions"]) for day in days] == [
        ("2026-01-05T00:00:00+05:30", 1),
        ("2026-01-06T00:00:00+05:30", 1),
    ]


def test_an_older_file_loaded_later_gives_what_one_load_gives(run):
    cut = END - 86400
    newer = sample("newer.jsonl", keep=lambda post: post.time > cut - 7200)
    older = sample("older.jsonl", keep=lambda post: post.time < cut)
    run("ingest", older, newer, "--db", "once.db")
    for name in (newer, older, newer):
        run("ingest", name, "--db", "thrice.db")

    def found(database):
        alerts = [alert | {"evidence": None} for alert in run("alerts", "--db", database)]
        return alerts, run("trends", "--every", "1h", "--db", database)

    assert found("thrice.db") == found("once.db")
    assert [(a["group"], a["history"]) for a in found("once.db")[0]] == [("migrants", True)]


def test_a_flare_up_that_was_ingested_pages_nobody_however_fresh(run):
    with Receiver() as receiver:
        run("run", "--port", 0, "--until-caught-up", "--webhook", receiver.url)
        run("ingest", sample("fresh.jsonl", end=int(time.time()) - 60))
        run("reanalyse")
        run("run", "--port", 0, "--until-caught-up", "--webhook", receiver.url)
        assert [(a["history"], a["paged"]) for a in run("alerts")] == [(False, False)]
        assert receiver.requests == []


def test_a_file_of_many_chunks_is_counted_whole(location):
    rows = [{"id": n, "text": "Добрый день " * 20, "time": END + n} for n in range(12_000)]
    rows[::1000] = [row | {"text": "Татары открыли кафе"} for row in rows[::1000]]
    command = [*EMBERWATCH, "ingest", write("large.jsonl", rows), "--db", location, "--json"]
    summary = json.loads(subprocess.check_output(command))
    assert (summary["matched"], summary["unmatched"]) == (12, 11_988)


def test_what_came_before_the_damage_in_a_file_is_stored_on_any_number_of_cores(run):
    rows = [{"id": n, "text": "Добрый день " * 20, "time": END + n} for n in range(12_000)]
    command = [*EMBERWATCH, "ingest", write("large.jsonl", rows), "broken.jsonl.gz"]
    Path("broken.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 100)[:20])
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "broken.jsonl.gz" in done.stderr
    assert run("status")[0]["unmatched"] == 12_000


def test_a_file_that_is_loaded_again_in_another_zone_doubles_nothing(run, capsys):
    rows = ["id,text,time", "1,Татары,2026-01-05 10:00", "2,Добрый день,2026-01-05 10:05"]
    run("ingest", write("posts.csv", rows))
    assert cli.run(["ingest", "posts.csv", "--timezone", "Europe/Moscow"]) == 0
    assert "2 of these posts were loaded before" in capsys.readouterr().err
    (day,) = run("trends", "--group", "tatars")
    assert (day["total"], day["mentions"]) == (2, 1)


def test_reanalyse_brings_a_new_word_into_the_past(run):
    post = {"id": "1", "text": "Tatars met the zorblins", "time": END}
    run("ingest", write("posts.jsonl", [post]))
    write("words.txt", ["[hill-folk]", "en: zorblins"])
    write("emberwatch.toml", ['dictionary = ["words.txt"]'])
    assert run("reanalyse") == [{"rescored": 1}]
    assert [row["mentions"] for row in run("trends", "--group", "zorblins")] == [1]


def test_a_forgotten_dictionary_is_refused_before_it_changes_the_counts(run, refused):
    posts = write("posts.jsonl", [{"id": "1", "text": "the zorblins", "time": END}])
    run("ingest", posts, "--dictionary", write("words.txt", ["[hill-folk]", "en: zorblins"]))
    assert "words.txt" in refused("ingest", posts) and "words.txt" in refused("reanalyse")
    assert len(run("trends")) == 1
    run("reanalyse", "--dictionary", write("none.txt", []))
    assert run("trends") == []


def test_score_answers_each_line_in_order(run, monkeypatch):
    rows = [
        {"id": "a", "text": "😀 Татары открыли кафе"},
        "{oops",
        {"id": "c", "text": ""},
        {"id": "d"},
    ]
    with Path(write("posts.jsonl", rows)).open("rb") as file:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(file))
        named, bad, empty, textless = run("score", "-")
    (mention,) = named["mentions"]
    assert (named["id"], mention["group"], mention["spans"]) == ("a", "tatars", [[2, 8]])
    assert mention["attitude"] != "hostile" and 0 <= mention["hostile"] < 0.5
    assert "line 2" in bad["error"]
    assert textless["id"] == "d" and "no text" in textless["error"]
    assert (empty["id"], empty["conflict"], empty["mentions"]) == ("c", 0, [])


def test_groups_says_which_one_a_word_names(run):
    found = run("groups", "армянами", "Uyghurs", "维吾尔族", "стол")
    assert [row["group"] for row in found] == ["armenians", "uyghurs", "uyghurs", None]
    assert len(run("groups")) >= 250


def test_topics_answers_in_file_order_though_it_slices_by_time(run):
    stories = ["river flood bridge rescue boat rain", "football goal match coach stadium fans"]
    rows = []
    for n in range(120):
        words = stories[n % 2].split()
        text = " ".join(word for i, word in enumerate(words) if i not in (n // 2 % 6, n // 12 % 6))
        rows.append({"id": str(n), "text": text, "time": END - n})
    found = run("topics", write("posts.jsonl", rows), "--slices", 2)
    assert [row["id"] for row in found] == [row["id"] for row in rows]
    assert (found[0]["slice"], found[-1]["slice"]) == (1, 0)
    floods, matches = ({row["topic"] for row in found[start::2]} for start in (0, 1))
    assert len(floods) == len(matches) == 1 and floods != matches


def test_spikes_fires_at_the_end_of_the_bucket(run):
    rows = [f"{END + n * 300},calm,{60 if n == 900 else n % 3},1000" for n in range(1000)]
    (spike,) = run("spikes", write("counts.csv", ["time,series,count,total", *rows]))
    assert (spike["series"], spike["fired_at"]) == ("calm", "2026-01-08T03:05:00+00:00")


def test_spikes_takes_the_flags_for_reading_a_table(run):
    rows = [f"{2015 + n // 12}-{n % 12 + 1:02}-01,{900 if n == 49 else 20}" for n in range(52)]
    flags = ("--timezone", "Asia/Shanghai", "--column", "time=Monat", "--column", "count=Zahl")
    (spike,) = run("spikes", write("counts.csv", ["Monat,Zahl", *rows]), *flags)
    assert spike["fired_at"] == "2019-02-28T16:00:00+00:00"


def test_a_posts_text_cannot_drive_the_terminal(run, capsys):
    run("ingest", write("posts.jsonl", [{"text": "x", "time": END}, '{"text": "\x1b[2J\x07oops']))
    cli.run(["rejects"])
    shown = capsys.readouterr().out
    assert "oops" in shown and "\x1b" not in shown


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ingest", "missing.jsonl"], "missing.jsonl"),
        (["status"], "there is no database"),
        (["run", "--host", "0.0.0.0"], "EMBERWATCH_TOKEN"),
        (["run", "--port", "0", "--webhook", "ftp://example.org"], "--webhook"),
        (["run", "--false-alerts", "0"], "false_alerts"),
        (["publish", "-"], "--kafka"),
        (["groups", "--config", "missing.toml"], "missing.toml"),
    ],
)
def test_a_mistake_is_named(refused, words, cause):
    assert cause in refused(*words)


def test_help_imports_nothing_slow():
    check = "import sys, emberwatch_service.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert not {"numpy", "sqlalchemy", "pydantic", "fastapi"} & set(loaded)
