import json
import shutil
from pathlib import Path

import pytest

from emberwatch_service.cli import run
from tests.rigs.archives import rows, saved


@pytest.fixture
def emberwatch(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "posts.jsonl", rows(120))
    return lambda line: (run(line.split()), *capfd.readouterr())


def test_a_study_is_repeated_from_its_record(emberwatch, tmp_path):
    with (tmp_path / "posts.jsonl").open("a") as file:
        file.write("{broken\n")
    flags = "--topics 5 --seed 3 --until 2026-01-15 --language ru --seed-word рынок"
    status, out, err = emberwatch(f"study posts.jsonl --out one {flags} --json")
    assert status == 0 and "rejected.csv" in err
    assert json.loads(out).items() >= {"posts": 80, "matched": 40, "rejected": 1}.items()
    status, _, err = emberwatch("study --repeat one/study.json --out two")
    assert status == 0 and "may differ" not in err
    for name in ("report.html", "study.json", "topics.csv", "mentions.csv"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()


@pytest.fixture
def released(tmp_path):
    """The record that release 0.1.0 wrote of made-up posts, with no setting at its default."""
    shutil.copytree(Path(__file__).with_name("released_study"), tmp_path, dirs_exist_ok=True)
    return json.loads((tmp_path / "report/study.json").read_bytes())


def test_a_record_of_the_first_release_is_repeated_and_replaced(emberwatch, released, tmp_path):
    assert emberwatch("study --repeat report/study.json --out report")[0] == 0
    again = json.loads((tmp_path / "report/study.json").read_bytes())
    assert again["settings"].items() >= released["settings"].items()
    assert again["files"]["options"].items() >= released["files"]["options"].items()
    assert again["posts_digest"] == released["posts_digest"]
    mentions = (tmp_path / "report/mentions.csv").read_text("utf-8")
    assert ",2026-02-02T23:30:00+03:00,tatarstan,armenians," in mentions


def test_a_reading_flag_leaves_the_rest_of_the_record_alone(emberwatch, released, tmp_path):
    status, _, err = emberwatch("study --repeat report --out two --region Омск --column id=Когда")
    assert status == 0, err
    before = released["files"]["options"]
    now = json.loads((tmp_path / "two/study.json").read_bytes())["files"]["options"]
    wanted = before | {"region": "Омск", "columns": [*before["columns"], ["id", "Когда"]]}
    assert now.items() >= wanted.items()


def test_models_are_compared_a_line_each(emberwatch):
    status, out, _ = emberwatch("compare-models posts.jsonl --model artm --model islda --json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 0 and [line["model"] for line in lines] == ["artm", "islda"]
    assert all(line["perplexity"] > 1 for line in lines)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("study absent.jsonl --out out", "absent.jsonl"),
        ("study --out out", "emberwatch.db"),
        ("study posts.jsonl --db x.db --out out", "not both"),
        ("study posts.jsonl --out posts.jsonl", "cannot write to the folder"),
        ("study posts.jsonl --out out --since soon", "not an ISO 8601 time"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(emberwatch, line, cause):
    status, out, err = emberwatch(line)
    assert (status, out) == (1, "") and cause in err and err.count("\n") == 1
