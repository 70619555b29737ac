import shutil
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from emberwatch_models.studies import registry
from emberwatch_stream.study.report import cloud, render
from tests.rigs.archives import rows, saved, studied
from tests.rigs.programs import require

MARKUP = '<img src=x onerror="document.title=1"></blockquote>'


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A report in a browser. Hostile posts hold a slur, and every post some markup and a handle."""
    folder = tmp_path_factory.mktemp("report")
    posts = rows()
    for row in posts:
        row["text"] = row["text"].replace("Армяне", "Армяшки [hostile]") + f" {MARKUP} @ivan_99"
        row["text"] += " +7 999 123-45-67"
    posts[0]["region"] = MARKUP
    report = studied(saved(folder / "posts.jsonl", posts), topics=4).write(folder / "out")
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        opened = playwright.chromium.launch(executable_path=path).new_page()
        opened.events = []
        for event in ("request", "console", "pageerror"):
            opened.on(event, opened.events.append)
        opened.goto(report.as_uri())
        yield opened


def test_the_page_fetches_nothing_and_shows_markup_as_text(page):
    assert [event.url for event in page.events] == [page.url]
    assert page.locator("img").count() == 0
    assert MARKUP in page.locator("blockquote").first.text_content()


def test_no_author_or_handle_is_shown(page):
    assert not any(name in page.content() for name in ("writer-", "ivan_99", "123-45"))


def test_hostile_posts_and_slurs_are_hidden_until_asked_for(page):
    page.locator("#group-armenians > summary").click()
    page.locator("#group-armenians a[href^='#topic-']").first.click()
    post = page.locator(".row[open] .folded blockquote").first
    slur = page.locator("#topics .words bdi", has_text="армяшк").first
    assert not post.is_visible() and "blur" in slur.evaluate("e => getComputedStyle(e).filter")
    page.get_by_label("Show hostile text").check()
    assert post.is_visible() and slur.evaluate("e => getComputedStyle(e).filter") == "none"


def test_a_grid_switches_its_measure(page):
    page.locator("#region select").select_option("hostile")
    row = page.locator("#region tr:visible", has_text="Armenians")
    assert row.locator("td").all_inner_texts()[:2] == ["100%", "100%"]


def test_topics_are_found_by_a_word(page):
    page.get_by_placeholder("Find a topic").fill("Матч")
    assert page.locator("#topics .row:visible").count() == 1
    page.get_by_placeholder("Find a topic").fill("")
    assert page.locator("#topics .row:visible").count() == 4


def test_the_page_fits_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize(
    ("records", "said", "absent"),
    [
        (rows(3), "too few for topics", 'id="topics"'),
        ([{"text": row["text"]} for row in rows(80)], "No post has a date", 'class="chart"'),
        (rows()[2::4] + rows()[3::4], "No post names a group", 'id="groups"'),
        ([{"text": "!!!"}], "too few for topics", 'id="groups"'),
    ],
)
def test_a_poor_archive_gets_a_report_of_what_can_be_said(tmp_path, records, said, absent):
    html = studied(saved(tmp_path / "posts.jsonl", records)).write(tmp_path).read_text("utf-8")
    assert said in html and absent not in html and "nan%" not in html


def test_an_era_runs_to_its_last_day(tmp_path):
    html = render(studied(saved(tmp_path / "posts.jsonl", rows()), every="1w"))
    assert "<dt>2026-01-05 – 2026-01-11</dt>" in html


def test_the_report_speaks_russian(tmp_path):
    html = render(studied(saved(tmp_path / "posts.jsonl", rows(1200)), language="ru"))
    assert all(text in html for text in ('lang="ru"', "<b>Армяне</b>", "Татарстан", "1\u202f200"))


@pytest.mark.parametrize("model", registry.MODELS)
def test_every_model_makes_a_report_in_two_stages(tmp_path, model):
    result = studied(saved(tmp_path / "posts.jsonl", rows(120)), model=model, two_stage=True)
    assert 'id="topic-1"' in result.write(tmp_path / "out").read_text("utf-8")
    assert result.summary()["ethnic_topics"] > 0


@given(
    st.lists(st.tuples(st.text("aжш汉i", min_size=2, max_size=40), st.floats(1e-6, 1)), min_size=1)
)
def test_a_clouds_words_stay_apart_and_inside_it(words):
    placed = cloud.lay_out(sorted(words, key=lambda word: -word[1]))
    assert placed
    assert all(w.width / 2 - 1 <= w.x <= cloud.WIDTH - w.width / 2 + 1 for w in placed)
    for a, b in combinations(placed, 2):
        assert abs(a.x - b.x) >= (a.width + b.width) / 2 or abs(a.y - b.y) >= (a.size + b.size) / 2
