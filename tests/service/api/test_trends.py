import csv
import io
import json
import random
from collections import Counter
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from emberwatch_service.api import trends
from emberwatch_service.api.posts import Mention, Scored
from emberwatch_service.api.usual import Usual, share_of
from emberwatch_service.cli import run
from emberwatch_service.commands import look
from emberwatch_stream.store.schema import GROUP_LABELS, POST_LABELS
from emberwatch_stream.store.trends import COUNTS
from tests.rigs.world import DAY, HOUR, START, post

SPRING = START + 55 * DAY


def scattered():
    """Six weeks, over the changes of the clocks in America and Europe."""
    chance = random.Random(0)
    return [
        post(
            chance.choice(["татары", "армяне [hostile]", "добрый день"]),
            SPRING + chance.randrange(42 * DAY),
            region=chance.choice(["moscow", "kazan-city", ""]),
            source=chance.choice("ab"),
        )
        for _ in range(900)
    ]


def period_of(time, every, zone):
    local = datetime.fromtimestamp(time, ZoneInfo(zone)).replace(minute=0, second=0)
    if every != "1h":
        local = local.replace(hour=0)
    back = {"1w": local.weekday(), "1mo": local.day - 1}.get(every, 0)
    return (local - timedelta(days=back)).isoformat()


def test_counts_equal_the_posts_for_any_period_zone_and_facet(api, monkeypatch):
    posts = scattered()
    api.world.store(*posts)
    monkeypatch.setattr(trends, "_READ", 400)
    for every, zone, facets in [
        ("1d", "UTC", {}),
        ("1h", "Asia/Kolkata", {}),
        ("1d", "America/New_York", {"source": "a"}),
        ("1d", "Asia/Kathmandu", {"region": ""}),
        ("1w", "Europe/Berlin", {"region": "moscow", "source": "b"}),
        ("1mo", "Asia/Kolkata", {"region": "moscow"}),
    ]:
        ours = [p for p in posts if all(getattr(p, k) == v for k, v in facets.items())]
        totals = Counter(period_of(p.time, every, zone) for p in ours)
        hostile = Counter(period_of(p.time, every, zone) for p in ours if "армяне" in p.text)
        query = {"every": every, "timezone": zone, **facets}
        rows = api.items("trends", group="армяне", **query)
        assert sorted((r["time"], r["total"]) for r in rows) == sorted(totals.items())
        assert {r["time"]: r["hostile"] for r in rows if r["hostile"]} == hostile
        everyone = [row for row in api.items("trends", **query) if row["group"] == "armenians"]
        assert sorted(map(str, everyone)) == sorted(str(row) for row in rows if row["mentions"])


def test_csv_holds_every_page_in_order_of_time(local, monkeypatch):
    local.world.store(*scattered())
    monkeypatch.setattr(trends, "ROWS", 10)
    pages = local.pages("trends", group="tatars")
    assert len(pages) == 5
    listed = [row for page in reversed(pages) for row in page["items"]]
    body = local.get("trends?group=tatars&format=csv").content
    assert body.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))
    assert rows == [{k: "" if v is None else str(v) for k, v in row.items()} for row in listed]


def test_the_command_gives_the_same_counts_as_the_api(local, monkeypatch, capsys):
    local.world.store(*scattered())
    monkeypatch.setattr(look, "_PERIODS", 4)
    for query in ({"every": "1w", "timezone": "Iran"}, {"group": "армяне", "region": "Москва"}):
        flags = [f"--{name}={value}" for name, value in query.items()]
        assert run(["trends", "--db", local.world.database.name, "--json", *flags]) == 0
        printed = list(map(json.loads, capsys.readouterr().out.splitlines()))
        rows = local.items("trends", **query)
        assert printed == [{name: row[name] for name in printed[0]} for row in rows]


def test_replies_have_a_field_for_every_label_that_is_stored():
    assert trends.Trend.model_fields.keys() >= COUNTS.keys()
    assert Mention.model_fields.keys() >= set(GROUP_LABELS)
    assert Scored.model_fields.keys() >= set(POST_LABELS)


def test_a_stray_old_post_costs_one_page_and_not_years_of_them(local):
    local.world.store(post("татары", 800_000_000), post("татары", START))
    assert [len(p["items"]) for p in local.pages("trends", group="tatars", every="1m")] == [1, 1]


def days(hostile, total=50):
    return [
        post("татары [hostile]" if n < count else "день", START + day * DAY + n * 60)
        for day, count in enumerate(hostile)
        for n in range(total)
    ]


def test_a_flare_up_stands_above_a_band_that_it_does_not_raise(local):
    local.world.store(*days([2] * 10 + [40] * 4))
    rows = local.items("trends", group="tatars")
    assert [row["hostile_expected"] for row in rows[:3]] == [None] * 3
    assert all(row["hostile_expected"] == pytest.approx(2, abs=0.2) for row in rows[3:])
    above = [row["hostile"] > row["hostile_expected_high"] for row in rows[3:]]
    assert above == [False] * 7 + [True] * 4


def test_the_expected_level_never_looks_ahead(local):
    posts = days([2, 3, 1, 2, 4, 30, 9])
    local.world.store(*posts[:250])
    before = local.items("trends", group="tatars")
    local.world.store(*posts[250:])
    assert local.items("trends", group="tatars")[:5] == before
    assert local.items("trends", group="tatars", since="2026-01-09")[0] == before[4]


def test_a_lasting_shift_becomes_the_level():
    assert Usual.fit(np.array([2.0] * 12 + [40] * 16), np.full(28, 100.0)).share > 0.2


@pytest.mark.parametrize("mean", [0.2, 3, 40, 2000])
@pytest.mark.parametrize("shape", [5, 1e6])
def test_the_band_holds_about_nineteen_counts_in_twenty(mean, shape):
    chance = np.random.default_rng(0)
    counts = chance.poisson(chance.gamma(shape, mean / shape, (4000, 29))).astype(float)
    _, low, high = Usual.fit(counts[:, :28], np.full(28, 1e6)).band(np.array(1e6))
    inside = ((low <= counts[:, 28]) & (counts[:, 28] <= high)).mean()
    assert 0.92 < inside < (0.98 if mean > 10 else 1)


def test_a_share_has_wilsons_interval():
    # Newcombe (1998), table 1.
    _, low, high = share_of(np.array([81.0, 0]), np.array([263.0, 20]))
    assert [*low.round(4), *high.round(4)] == [0.2553, 0, 0.3662, 0.1611]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("group=martians", "names no group"),
        ("group=*", "names no group"),
        ("groups=tatars", "groups: there is no such field"),
        ("every=7m", "not a period"),
        ("timezone=../../etc", "not a time zone"),
        ("since=yesterday", "not an ISO 8601 time"),
        ("since=2026-02-01&until=2026-01-01", "is after"),
        ("cursor=abc", "cursor"),
        ("source=%00", "NUL"),
    ],
)
def test_a_bad_question_is_told_its_fault(story, query, cause):
    response = story.get(f"trends?{query}")
    assert response.status_code == 422
    assert cause in response.json()["detail"]


def test_an_offset_whose_plus_was_not_escaped_is_understood(local):
    local.world.store(post("татары", START - HOUR), post("татары", START - 4 * HOUR))
    assert len(local.get("posts?since=2026-01-05T00:00:00+03:00").json()["items"]) == 1
