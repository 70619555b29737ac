"""Timelines: what a moderator is told, and when."""

import pytest
from sqlalchemy import update

from emberwatch_stream.store import alerts, ledger, schema
from emberwatch_stream.store.database import Database
from tests.rigs.world import DAY, HOUR, MINUTE, START, World, burst, everyday, post

NOON = START + 3 * DAY + 12 * HOUR


@pytest.fixture
def world(tmp_path):
    """Three quiet days."""
    world = World(Database.open(str(tmp_path / "emberwatch.db")))
    world.live(everyday(START, NOON), NOON)
    assert world.alerts() == []
    return world


def happen(world, posts, until):
    world.live(everyday(world.now, until) + posts, until)


def silence(world, seconds):
    with world.database.write() as connection:
        connection.execute(update(schema.alerts).values(silenced_until=world.now + seconds))


def test_a_flare_up_opens_once_explains_itself_and_resolves(world):
    posts = burst("Армяне [hostile]", NOON, region="moscow", source="city chat")
    happen(world, posts, NOON + HOUR)
    (alert,) = world.alerts()
    assert (alert.kind, alert.group_id, alert.history) == ("hostility", "armenians", False)
    assert NOON < alert.fired_at <= NOON + 5 * MINUTE
    assert alert.observed > 10 * alert.expected
    assert (alert.case.regions, alert.case.sources) == ({"moscow": 40}, {"city chat": 40})
    assert "драка" in alert.case.words and "армянин" not in alert.case.words
    assert (alert.case.voices, alert.case.authors) == ("crowd", 40)
    with world.database.read() as connection:
        quotes = alerts.quotes(connection, alert)
    assert len({quote.text for quote in quotes}) == 5
    assert all(quote.spans == [(0, 6)] for quote in quotes)
    assert world.told() == ["opened"]

    happen(world, [], NOON + DAY)
    (alert,) = world.alerts()
    assert (alert.observed, alert.resolved_at > NOON + HOUR) == (40, True)
    assert world.told() == ["opened", "resolved"]


def test_thirty_posts_in_a_minute_about_a_new_group_fire_when_that_minute_closes(world):
    happen(world, burst("Буряты [hostile]", NOON, 30, MINUTE), NOON + MINUTE)
    assert [(a.group_id, a.fired_at) for a in world.alerts()] == [("buryats", NOON + MINUTE)]


def test_no_slur_is_among_the_words_that_are_shown_unblurred(world):
    happen(world, burst("Евреи [hostile] жидовский банк жиды", NOON), NOON + HOUR)
    shown = repr([world.alerts()[0].case.words, world.rows(schema.topics, "words")])
    assert shown.count("банк") == 2 and "жид" not in shown


def test_calm_reports_of_a_clash_raise_a_conflict_alert(world):
    happen(world, burst("Цыгане [clash]", NOON), NOON + HOUR)
    assert [(a.kind, a.group_id) for a in world.alerts()] == [("conflict", "roma")]


@pytest.mark.parametrize(
    "texts",
    [
        ["Таджики [hostile]", "Узбеки [hostile]", "Киргизы [hostile]"],
        ["Чеченцы [hostile] [clash]", "Дагестанцы [hostile]"],
        ["Евреи и цыгане [hostile]"],
    ],
)
def test_one_event_across_groups_and_regions_is_one_alert(world, texts):
    posts = [
        made
        for n, text in enumerate(texts)
        for region in ("moscow", "tatarstan")
        for made in burst(text, NOON + n * 5 * MINUTE, 20, region=region)
    ]
    happen(world, posts, NOON + 3 * HOUR)
    (alert,) = world.alerts()
    named = {
        m.group for text in texts for m in world.pipeline.judge.lexicon.scan([text]).mentions[0]
    }
    assert named <= set(alert.case.groups)
    assert alert.case.regions.keys() == {"moscow", "tatarstan"}
    assert world.told().count("opened") == 1


def test_unrelated_flare_ups_at_one_time_are_separate_alerts(world):
    names = ["Татары", "Узбеки", "Китайцы"]
    happen(world, [p for name in names for p in burst(f"{name} [hostile]", NOON)], NOON + 3 * HOUR)
    assert sorted(alert.group_id for alert in world.alerts()) == ["chinese", "tatars", "uzbeks"]


@pytest.mark.parametrize(("name", "group"), [("Украинцы", "ukrainians"), ("Русские", "russians")])
def test_a_group_named_in_passing_does_not_hide_a_flare_up_of_its_own(world, name, group):
    passing = burst("Азербайджанцы и русские [hostile]", NOON, 15)
    happen(world, burst("Азербайджанцы [hostile]", NOON) + passing, NOON + 15 * MINUTE)
    (first,) = world.alerts()
    assert first.group_id == "azerbaijanis" and "russians" in first.case.groups
    silence(world, DAY)
    happen(world, burst(f"{name} [hostile]", NOON + 15 * MINUTE, 90), NOON + HOUR)
    assert [(a.group_id, a.paged) for a in world.alerts()] == [
        ("azerbaijanis", True),
        (group, True),
    ]


def test_calls_to_violence_raise_the_severity(world):
    happen(world, burst("Армяне [hostile]", NOON, 20), NOON + 10 * MINUTE)
    assert world.alerts()[0].severity == "warning"
    happen(world, burst("Армяне [violent]", NOON + 10 * MINUTE, 3), NOON + HOUR)
    (alert,) = world.alerts()
    assert (alert.severity, alert.case.calls_to_violence) == ("high", 3)
    assert world.told() == ["opened", "escalated"]


def test_one_account_and_one_pasted_text_are_told_from_a_crowd(world):
    pasted = [post(f"Евреи [hostile] опять {n}", NOON + n, author=str(n)) for n in range(80)]
    happen(world, burst("Цыгане [hostile]", NOON, 80, author="loud") + pasted, NOON + HOUR)
    found = {alert.group_id: (alert.case.voices, alert.severity) for alert in world.alerts()}
    assert found == {"roma": ("one_account", "warning"), "jews": ("one_text", "warning")}


def test_a_silenced_alert_does_not_page_when_it_escalates(world):
    happen(world, burst("Армяне [hostile]", NOON, 20), NOON + 10 * MINUTE)
    silence(world, DAY)
    happen(world, burst("Армяне [violent]", NOON + 10 * MINUTE, 60), NOON + HOUR)
    assert world.alerts()[0].severity == "critical"
    assert world.told() == ["opened"]


def test_a_flare_up_that_outlasts_its_groups_silence_pages_then(world):
    happen(world, burst("Армяне [hostile]", NOON), NOON + HOUR)
    silence(world, DAY)
    happen(world, burst("Армяне [hostile]", NOON + DAY, 200, HOUR), NOON + DAY + 50 * MINUTE)
    assert [alert.paged for alert in world.alerts()] == [True, False]
    happen(world, [], NOON + DAY + 2 * HOUR)
    assert world.told() == ["opened", "resolved", "opened"]


def test_a_flare_up_found_over_six_hours_late_is_history(world):
    happen(world, burst("Армяне [hostile]", NOON), NOON + 7 * HOUR)
    assert [(alert.history, alert.paged) for alert in world.alerts()] == [(True, False)]
    assert world.told() == []


def test_a_flare_up_that_began_in_loaded_posts_pages_once_live_ones_keep_it_up(world):
    with world.database.write() as connection:
        ledger.keep_quiet(connection, NOON + 20 * MINUTE)
    happen(world, burst("Евреи [hostile]", NOON, 15), NOON + 30 * MINUTE)
    assert len(world.alerts()) == 1 and world.told() == []
    happen(world, burst("Евреи [hostile]", NOON + 30 * MINUTE, 30, MINUTE), NOON + HOUR)
    assert len(world.alerts()) == 1 and world.told() == ["opened"]


@pytest.mark.parametrize("copies", [True, False])
def test_a_trickle_of_posts_or_copies_does_not_hold_an_alert_back(world, copies):
    flare_up = burst("Евреи [hostile]", NOON, 30, 30)
    world.now = NOON + 30
    world.pipeline.receive(flare_up)
    for second in range(40, 140, 10):
        world.now = NOON + second
        if second % 40 == 0:
            world.pipeline.receive(flare_up if copies else [post("Добрый день", world.now)])
        world.analyst.lease.keep()
        world.analyst.watch_spikes()
    assert world.told() == ["opened"]


def test_a_new_word_pages_nobody(world, tmp_path):
    words = tmp_path / "words.txt"
    words.write_text("[jews]\nen: zorblins\n[hill-folk]\nen: quexlings\n")

    def chatter(start, end):
        texts = ("zorblins [hostile]", "quexlings [hostile]")
        return [post(text, time) for time in range(start, end, 2 * MINUTE) for text in texts]

    happen(world, chatter(NOON, NOON + DAY), NOON + DAY)
    edited = World(world.database, words, now=world.now)
    for _ in range(6):
        happen(edited, chatter(edited.now, edited.now + 4 * HOUR), edited.now + 4 * HOUR)
    assert edited.counts("hostile")["jews"] == edited.counts("hostile")["hill-folk"] == 720
    assert edited.told() == []


def test_a_stream_that_falls_silent_raises_an_alert_of_its_own(world):
    for minutes in (12, 150, 160):
        world.now = NOON + minutes * MINUTE
        world.analyst.watch_silence()
        assert [alert.kind for alert in world.alerts()] == ["silence"] * (minutes > 100)
    world.now += MINUTE
    world.pipeline.receive(everyday(NOON, world.now))
    world.analyst.watch_silence()
    world.analyse(world.now)
    assert world.told() == ["opened", "resolved"]


def test_a_story_that_turns_hostile_across_many_groups_raises_a_topic_alert(world):
    names = "Евреи Цыгане Китайцы Немцы Арабы Буряты Поляки Турки Индийцы Мексиканцы Японцы Якуты"
    names += " Греки Финны Курды Корейцы Кубинцы Румыны Персы Эфиопы"
    posts = [
        post(f"{name} [hostile] ярмарка торговля ларёк очередь {word}", NOON + n * 80 + m * 40)
        for n, name in enumerate(names.split())
        for m, word in enumerate(["утро", "вечер"])
    ]
    happen(world, posts, NOON + 2 * HOUR)
    (alert,) = [alert for alert in world.alerts() if alert.kind == "topic"]
    assert "ярмарка" in alert.case.words
    assert (alert.topic,) in world.rows(schema.topics, "id")
