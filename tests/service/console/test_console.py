"""The console in Chromium, served by the real service over the demo's posts."""

import os
import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from emberwatch_service.demo import replay
from emberwatch_stream.judge import load_judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store.database import Database
from tests.rigs.programs import require
from tests.rigs.service import Service, command
from tests.rigs.world import DAY, START, post, scripted_judge

TOKEN = "ключ for tests"
TRICK = "😀😀 Эстонцы <img src=x onerror=\"document.title='run'\"> <b>bold</b>"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    path, now = str(tmp_path_factory.mktemp("console") / "demo.db"), int(time.time())
    with closing(Database.open(path)) as database:
        replay(Pipeline(database, load_judge()), now)
        planted = [
            post(TRICK, now - 600, source="<i>chat</i>"),
            post("Латыши [violent]", now - 600),
            post("Литовцы открыли кафе [hostile]", now - 600),
        ]
        Pipeline(database, scripted_judge()).receive(planted)
    return path


@pytest.fixture(scope="module")
def service(location):
    with Service("--db", location, token=TOKEN) as running:
        yield running.start().until_ready()


@pytest.fixture
def visit(browser, service):
    """Opens a page, and fails the test on a script error or a request to anywhere else."""
    faults, contexts = [], []

    def opened(path, token=TOKEN, base=service.url, width=1280, **options):
        size = {"width": width, "height": 860}
        contexts.append(browser.new_context(viewport=size, base_url=base, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((base, "blob:")) or faults.append(r.url))
        page.goto(path)
        if token:
            page.locator("input[name=token]").fill(token)
            page.keyboard.press("Enter")
            expect(page.locator("input[name=token]")).to_have_count(0)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def test_a_moderator_goes_from_the_overview_to_acting_on_an_alert(visit):
    page = visit("/")
    page.get_by_role("link", name="Hostility toward Migrants").click()
    expect(page.locator(".post")).to_have_count(5)
    expect(page.locator(".tiles")).to_contain_text("A crowd")
    expect(page.locator(".chart rect.above").first).to_be_visible()

    first = page.locator(".post").first
    expect(first.locator(".text")).to_have_css("filter", "blur(6px)")
    first.get_by_role("button", name="Show it").click()
    expect(first.locator(".text")).to_have_css("filter", "none")
    expect(first.locator("mark")).to_contain_text("игрант")

    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".heading")).to_contain_text("Acknowledged by")
    page.get_by_role("button", name="6 hours").click()
    page.reload()
    expect(page.get_by_role("button", name="End the silence")).to_be_visible()


def test_an_analyst_names_the_topic_of_an_alert(visit):
    page = visit("/alerts")
    page.locator("a.alert").first.click()
    page.get_by_role("link", name="Follow the topic").click()
    page.get_by_label("A name for this topic").fill("The market")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("The market")


def test_a_posts_text_stays_text_and_its_mention_is_marked(visit):
    page = visit("/groups/estonians")
    expect(page.locator(".post .text")).to_have_text(TRICK)
    expect(page.locator(".post mark")).to_have_text("Эстонцы")
    expect(page.locator(".post")).to_contain_text("<i>chat</i>")
    assert page.locator("main img").count() == 0


def test_a_correction_fixes_the_counts(visit):
    page = visit("/groups/lithuanians")
    hostile = page.locator(".tiles > div", has_text="Hostile").locator("dd")
    expect(hostile).to_have_text("1100%")
    page.get_by_role("button", name="Correct").click()
    page.get_by_role("button", name="neutral").click()
    expect(page.locator(".post")).to_contain_text("corrected")
    page.reload()
    expect(hostile).to_have_text("00%")


def test_a_call_to_violence_leaves_the_queue_once_it_is_decided(visit):
    page = visit("/reviews")
    waiting = page.locator(".post", has_text="Latvians")
    waiting.get_by_role("button", name="It calls for violence").click()
    expect(waiting.locator("[aria-pressed=true]")).to_be_visible()
    page.get_by_role("link", name="Confirmed").click()
    expect(page.locator(".post")).to_have_count(1)


def test_posts_are_searched_and_exported(visit):
    page = visit("/groups/tatars")
    page.get_by_label("Words in the text").fill("ПЕРЕПИС")
    page.keyboard.press("Enter")
    expect(page.locator(".post", has_not_text="ерепис")).to_have_count(0)
    expect(page.locator(".post").first).to_be_visible()
    with page.expect_download() as saved:
        page.locator("#posts").get_by_role("button", name="Export CSV").click()
    assert "made-up/" in Path(saved.value.path()).read_text(encoding="utf-8-sig")


def test_a_text_can_be_tried(visit):
    page = visit("/try")
    page.get_by_label("Try a text").fill("The Kazakhs next door opened a cafe.")
    page.get_by_role("button", name="Judge it").click()
    expect(page.locator("mark")).to_have_text("Kazakhs")


def test_a_token_that_only_reads_is_offered_no_actions(visit, location):
    (made,) = command("tokens", "--add", "researcher", "--db", location)
    page = visit("/alerts", token=made["token"])
    page.locator("a.alert").first.click()
    expect(page.locator(".post")).to_have_count(5)
    assert page.locator(".actions").count() == page.get_by_text("Correct").count() == 0


def test_a_wrong_token_is_told_so(visit):
    page = visit("/", token=None)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_have_text("That token is not valid.")


def test_an_empty_deployment_says_what_to_do_next(visit):
    with Service() as empty:
        page = visit("/", token=None, base=empty.start().until_ready().url)
        expect(page.locator("main")).to_contain_text("emberwatch ingest")
        for path in ("/alerts", "/groups/tatars", "/topics", "/reviews"):
            page.goto(path)
            expect(page.locator(".empty").first).to_be_visible()


def test_a_trend_of_several_pages_is_shown_whole(visit, tmp_path):
    path, place = str(tmp_path / "year.db"), {"region": "moscow", "source": "city"}
    with closing(Database.open(path)) as database:
        weekly = [post("Татары", START + week * 7 * DAY, **place) for week in range(20)]
        Pipeline(database, scripted_judge()).receive(weekly)
    with Service("--db", path) as running:
        address = "/groups/tatars?span=365d&region=moscow&source=city"
        page = visit(address, token=None, base=running.start().until_ready().url)
        assert running.get("/api/v1/trends", group="tatars", every="1w", **place).json()["next"]
        expect(page.locator(".tiles > div", has_text="Mentions").locator("dd")).to_have_text("20")
        expect(page.locator(".chart .column")).to_have_count(20)


@pytest.mark.parametrize(("locale", "width"), [("en-GB", 1280), ("ru-RU", 375)])
def test_every_page_fits_the_screen_in_the_readers_language(visit, locale, width):
    page = visit("/", locale=locale, width=width)
    expect(page.locator("h1")).to_have_text("Обзор" if locale == "ru-RU" else "Overview")
    details = [page.locator(f"a.{kind}").first.get_attribute("href") for kind in ("alert", "topic")]
    lists = ["/", "/alerts", "/groups", "/topics", "/reviews", "/try"]
    for number, path in enumerate([*details, "/groups/migrants", *lists]):
        page.goto(path)
        title = page.locator("h1").inner_text()
        assert "could not" not in title and "Не удалось" not in title, path
        expect(page.locator(".canvas:empty")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        assert not {"undefined", "null", "NaN"} & set(page.locator("body").inner_text().split())
        if folder := os.environ.get("EMBERWATCH_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{locale}-{number}.png"), full_page=True)
