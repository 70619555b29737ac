import zlib
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_models.spikes import UNKNOWN_TOTAL, Detector
from tests.rigs.counts import DAY, HOUR, MONDAY, WEEK, Counts, shares


def kinds(changes, series):
    return [change.kind for change in changes if change.series == series]


@pytest.mark.parametrize("posts_a_day", [30, 300, 100_000])
@pytest.mark.parametrize("history", [8 * HOUR, 9 * DAY])
def test_thirty_posts_in_a_minute_about_a_quiet_group_fire_at_that_tick(posts_a_day, history):
    counts = Counts(history + DAY, posts_a_day, {"quiet": 1 / posts_a_day, "other": 0.02})
    counts.add("quiet", history, 1, 30)
    assert counts.opened() == [("quiet", history)]


@pytest.mark.parametrize("posts_a_day", [30, 300])
@pytest.mark.parametrize("history", [4 * HOUR, 3 * WEEK])
@pytest.mark.parametrize("share", [0, 0.01])
@pytest.mark.parametrize("posts", [40, 100])
def test_a_flare_up_that_is_most_of_a_tiny_stream_alerts_once(posts_a_day, history, share, posts):
    counts = Counts(history + 2 * DAY, posts_a_day, {"target": share, "other": 0.03})
    counts.add("target", history, HOUR, posts)
    counts.add("", history, HOUR, posts)
    [(series, minute)] = counts.opened()
    assert series == "target"
    assert history <= minute < history + HOUR


def test_a_change_reports_the_episode_from_its_start():
    counts = Counts(4 * DAY, 50_000, {"a": 0.001})
    counts.add("a", 3 * DAY, 2 * HOUR, 200)
    changes = counts.run()
    assert (changes[0].kind, changes[-1].kind) == ("open", "close")
    assert abs(changes[0].since - MONDAY - 3 * DAY) < 20
    for change in changes:
        span = slice(change.since - MONDAY, change.tick - MONDAY + 1)
        assert change.observed == counts.series["a"][span].sum()
    assert changes[-1].expected == pytest.approx(0.001 * counts.others[span].sum(), rel=0.25)


def test_a_slow_climb_is_caught_within_hours():
    counts = Counts(11 * DAY, 100_000, shares(10))
    for hour in range(12):
        counts.add("s0", 10 * DAY + hour * HOUR, HOUR, 20 * hour)
    [(series, minute)] = counts.opened()
    assert series == "s0"
    assert 0 < minute - 10 * DAY < 6 * HOUR


def test_an_episode_grows_only_when_it_gets_much_worse():
    counts = Counts(5 * DAY, 50_000, {"fading": 0.001, "worse": 0.001})
    for name, later in (("fading", 30), ("worse", 600)):
        counts.add(name, 3 * DAY, 1, 40)
        counts.add(name, 3 * DAY + HOUR, HOUR, later)
    changes = counts.run()
    assert kinds(changes, "fading") == ["open", "close"]
    assert kinds(changes, "worse") in (
        ["open", "grow", "close"],
        ["open", "grow", "grow", "close"],
    )


def test_a_flare_up_of_two_days_is_one_episode_and_does_not_become_normal():
    counts = Counts(14 * DAY, 100_000, {"a": 0.002})
    counts.add("a", 9 * DAY, 2 * DAY, 2000)
    counts.add("a", 13 * DAY, 6 * HOUR, 250)
    changes = [change for change in counts.run() if change.kind != "grow"]
    assert [change.kind for change in changes] == ["open", "close", "open", "close"]
    assert changes[1].tick > MONDAY + 11 * DAY


def test_a_lasting_shift_becomes_normal_and_a_flare_up_on_top_of_it_alerts():
    counts = Counts(24 * DAY, 100_000, {"a": 0.002})
    for minute in range(9 * DAY, 24 * DAY, HOUR):
        counts.add("a", minute, HOUR, int(0.01 * counts.others[minute : minute + HOUR].sum()))
    counts.add("a", 22 * DAY, HOUR, 400)
    first, closed, second, _ = [change for change in counts.run() if change.kind != "grow"]
    assert first.tick < MONDAY + 10 * DAY
    assert MONDAY + 12 * DAY <= closed.tick < MONDAY + 15 * DAY
    assert MONDAY + 22 * DAY <= second.tick < MONDAY + 22 * DAY + HOUR


@pytest.mark.parametrize("fault", ["stall", "catch up", "double", "tenfold"])
@pytest.mark.parametrize("posts_a_day", [300, 300_000])
def test_a_collector_fault_is_no_flare_up(fault, posts_a_day):
    counts = Counts(6 * DAY, posts_a_day, shares(10, 0.1))
    more = Counts(6 * DAY, posts_a_day * (9 if fault == "tenfold" else 1), shares(10, 0.1), seed=1)
    start, end = 4 * DAY, 4 * DAY + 10 * HOUR
    for column, extra in zip(counts.columns(), more.columns(), strict=True):
        if fault in ("double", "tenfold"):
            column[start:] += extra[start:]
            continue
        column[end] += column[start:end].sum() if fault == "catch up" else 0
        column[start:end] = 0
    assert counts.opened() == []


@pytest.mark.parametrize("posts_a_day", [30, 300, 10_000, 1_000_000])
def test_an_ordinary_first_day_is_quiet_at_whatever_hour_it_begins(posts_a_day):
    for seed in range(6):
        counts = Counts(DAY, posts_a_day, shares(30, 0.1), seed, MONDAY + 251 * seed)
        assert counts.opened() == []


def test_rare_series_raise_no_alerts_on_the_weekday_that_the_stream_began():
    minutes = [minute for _, minute in Counts(8 * WEEK, 20_000, shares(150, 3e-4)).opened()]
    assert len(minutes) <= 8
    assert sum(minute % WEEK < DAY for minute in minutes) <= 3


def noisy_hours(false_alerts, noise, series=60, weeks=20):
    """The episodes of hourly series, with no totals, whose rate is multiplied by `noise`."""
    rng, hours = np.random.default_rng(0), weeks * 168
    rate = (1 + 0.8 * np.sin(2 * np.pi * np.arange(hours) / 24))[:, None]
    table = rng.poisson(rate * np.geomspace(0.1, 100, series) * noise(rng, (hours, series)))
    rows = [(t, str(s), n) for t, row in enumerate(table.tolist()) for s, n in enumerate(row)]
    totals = [(t, "", UNKNOWN_TOTAL) for t in range(hours)]
    changes = Detector(3600, false_alerts).advance(hours, rows, totals)
    return [change for change in changes if change.kind == "open"]


@pytest.mark.parametrize("false_alerts", [1, 8])
@pytest.mark.parametrize(
    "noise", [lambda r, n: r.gamma(4, 0.25, n), lambda r, n: r.lognormal(0, 0.3, n)]
)
def test_false_alerts_follow_the_budget(false_alerts, noise):
    assert 0 < len(noisy_hours(false_alerts, noise)) / 20 <= false_alerts


def test_a_series_that_bursts_daily_alerts_only_on_a_burst_beyond_its_own():
    counts = Counts(5 * WEEK, 100_000, {"a": 0.005})
    for minute in counts.rng.integers(0, 5 * WEEK - HOUR, 100):
        counts.add("a", minute, 5, int(counts.rng.lognormal(4, 0.7)))
    counts.add("a", 33 * DAY, 5, 1500)
    late = [minute for _, minute in counts.opened() if minute > 2 * WEEK]
    assert len(late) <= 5
    assert any(0 <= minute - 33 * DAY < 5 for minute in late)


def test_each_series_is_judged_against_its_own_stream():
    counts = Counts(3 * DAY, 20_000, {"a": 0.01})
    _, steady = counts.rows()
    counts.add("a", 2 * DAY, HOUR, 100)
    counts.add("", 2 * DAY, HOUR, 10_000)
    rows, swollen = counts.rows()
    rows = [(tick, name, n) for tick, _, n in rows for name in ("x@y@kazan", "x@omsk")]
    totals = sorted(
        [(t, "kazan", n) for t, _, n in swollen] + [(t, "omsk", n) for t, _, n in steady]
    )
    changes = Detector().advance(MONDAY + 3 * DAY, rows, totals)
    assert {change.series for change in changes} == {"x@omsk"}


def test_years_without_totals_close_an_episode_and_lose_no_baseline():
    counts = Counts(3 * DAY, 10_000, {"a": 0.01, "b": 0.05})
    counts.add("a", 3 * DAY - 10, 10, 100)
    detector = Detector()
    assert "close" not in kinds(counts.run(detector), "a")
    far = MONDAY + 10**9 * WEEK
    [closed] = detector.advance(far, [(far - 1, "b", 500)], [])
    assert (closed.kind, closed.series) == ("close", "a")
    counts.start = far
    assert [series for series, _ in counts.opened(detector)] == ["a"]


def test_it_says_that_it_is_learning_for_a_day():
    counts, detector = Counts(2 * DAY, 10_000, {"a": 0.01}), Detector()
    counts.run(detector, 0, 20 * HOUR)
    assert detector.learning
    counts.run(detector, 20 * HOUR, 31 * HOUR)
    assert not detector.learning


@pytest.mark.parametrize("name", ["known", "unseen"])
def test_a_relearned_series_takes_its_new_level_and_can_alert_within_the_hour(name):
    edit = 8 * DAY + 25
    counts = Counts(12 * DAY, 100_000, {"known": 0.0005, "other": 0.01})
    for minute in range(edit, 12 * DAY - HOUR, HOUR):
        counts.add(name, minute, HOUR, int(0.01 * counts.others[minute : minute + HOUR].sum()))
    assert counts.opened()[0][0] == name

    def relearned():
        detector = Detector()
        counts.run(detector, 0, edit)
        detector.relearn([name])
        return counts.opened(detector, edit)

    assert relearned() == []
    counts.add(name, edit + 50, 1, 60)
    assert relearned() == [(name, edit + 50)]


def test_dead_series_and_streams_are_forgotten():
    detector, sizes = Detector(3600), []
    for week in range(12):
        hours = range(week * 168, (week + 1) * 168)
        rows = [(hour, f"topic:{hour // 3}@place{hour // 24}", 2) for hour in hours]
        detector.advance(hours.stop, rows, [(hour, f"place{hour // 24}", 500) for hour in hours])
        sizes.append(len(zlib.decompress(detector.dump())))
    assert sizes[-1] < 1.02 * sizes[4]


@pytest.fixture(scope="module")
def eventful():
    counts = Counts(26 * DAY, 3000, shares(6, 0.02), start=MONDAY + 77)
    counts.add("once", 100, 1, 1)
    counts.add("once", 25 * DAY, 5, 40)
    counts.add("s1", 2 * DAY, 5 * DAY, 900)
    counts.add("s3", 9 * DAY, HOUR, 50)
    for column in counts.columns():
        column[9 * DAY + HOUR : 11 * DAY] = 0
    detector = Detector()
    changes = counts.run(detector)
    assert {change.series for change in changes} >= {"once", "s1", "s3"}
    return counts, changes, detector.dump()


@settings(max_examples=6, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 26 * DAY), max_size=25), st.booleans())
def test_splitting_and_restarting_change_nothing(eventful, cuts, restart):
    counts, whole, state = eventful
    detector, changes, edges = Detector(), [], [0, *sorted(cuts), 26 * DAY]
    for first, end in pairwise(edges):
        changes += counts.run(detector, first, end)
        if restart:
            detector = Detector.restore(detector.dump(), 1.0)
    assert changes == whole
    assert detector.dump() == state


def test_ticks_already_run_are_not_counted_again(eventful):
    counts, whole, _ = eventful
    detector = Detector()
    assert counts.run(detector, 0, 3 * DAY + 7) + counts.run(detector) == whole


def test_a_new_budget_holds_after_a_restart():
    counts = Counts(2 * WEEK, 100_000, shares(60), start=MONDAY + 4 * WEEK)
    usual, lavish = (len(counts.opened(Detector.restore(Detector().dump(), n))) for n in (1, 50))
    assert lavish > usual + 10


@pytest.mark.parametrize("state", [b"", b"junk", zlib.compress(b"[99]\n")])
def test_unreadable_state_says_what_to_do(state):
    with pytest.raises(UserError, match="reanalyse"):
        Detector.restore(state, 1.0)


@pytest.mark.parametrize("false_alerts", [0, -1, float("nan"), float("inf")])
def test_a_senseless_budget_is_refused(false_alerts):
    with pytest.raises(UserError, match="false alerts"):
        Detector(60, false_alerts)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.sampled_from([1, 60, 420, 3600, 86400, 604800]),
    st.lists(
        st.tuples(
            st.integers(1, 40),
            st.sampled_from("abc"),
            st.sampled_from([0, 1, 3, 50, 10**4, 10**12]),
            st.sampled_from([0, 1, 100, 10**6, 10**12]),
        ),
        max_size=150,
    ),
)
def test_any_counts_give_finite_figures_and_well_formed_episodes(tick_seconds, steps):
    ticks = np.cumsum([gap for gap, *_ in steps]).tolist()
    rows = [(tick, name, n) for tick, (_, name, n, _) in zip(ticks, steps, strict=True)]
    totals = [(tick, "", n) for tick, (*_, n) in zip(ticks, steps, strict=True)]
    with np.errstate(invalid="raise", divide="raise", over="raise"):
        changes = Detector(tick_seconds).advance(10**8, rows, totals)
    assert np.isfinite([(c.expected, c.surprise) for c in changes]).all()
    for name in "abc":
        turns = [kind for kind in kinds(changes, name) if kind != "grow"]
        assert turns == ["open", "close"] * (len(turns) // 2)
