import gzip
from datetime import UTC, datetime

import numpy as np
import pytest

from emberwatch_models.errors import UserError
from emberwatch_stream.count_files import find_spikes

START = 1_704_067_200
BURST = 900


def table(width=300, start=START, rate=3.0):
    """Rows of time, series, count and total, in which "a@b" has one burst."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(rate, (1200, 2))
    counts[BURST, 0] += 80
    totals = rng.poisson(5000, 1200)
    return [
        (start + i * width, name, int(counts[i, s]), int(totals[i]))
        for i in range(1200)
        for s, name in enumerate(["a@b", "татары"])
    ]


@pytest.fixture
def spikes(tmp_path):
    def run(rows, header="time,series,count,total", every=None, save=str.encode, name="c.csv"):
        path = tmp_path / name
        path.write_bytes(save("\n".join([header, *(",".join(map(str, row)) for row in rows)])))
        return list(find_spikes(path, every, 1.0))

    return run


def fired(found):
    return [(spike.series, spike.fired_at) for spike in found]


@pytest.mark.parametrize("width", [60, 300, 420, 3600, 86400])
@pytest.mark.parametrize("offset", [0, 173])
def test_a_spike_fires_at_the_end_of_its_bucket(spikes, width, offset):
    start = START - 10**8 + offset
    # Years of daily buckets leave room in the budget for a few small alerts.
    [spike] = [spike for spike in spikes(table(width, start)) if spike.observed > 70]
    assert (spike.series, spike.fired_at) == ("a@b", start + (BURST + 1) * width)
    assert spike.started_at == start + BURST * width
    assert spike.observed == table()[2 * BURST][2]
    assert spike.expected == pytest.approx(3, rel=0.3)


@pytest.mark.parametrize("months", [1, 3, 12])
@pytest.mark.parametrize("clock", ["01T00:00Z", "01T00:00+03:00", "15T12:00Z"])
def test_a_spike_in_calendar_months_fires_when_its_last_month_ends(spikes, months, clock):
    def start(bucket):
        year, month = divmod(1970 * 12 + bucket * months, 12)
        return f"{year}-{month + 1:02}-{clock}"

    rows = [(start(i), 5000 if i == 49 else 100) for i in range(52) if i != 7]
    [spike] = [spike for spike in spikes(rows, "time,count") if spike.observed > 1000]
    assert spike.started_at == datetime.fromisoformat(start(49)).timestamp()
    assert spike.fired_at == datetime.fromisoformat(start(50)).timestamp()


@pytest.mark.parametrize("unknown", ["", "nan", "NA"])
def test_an_unknown_count_is_zero_with_a_warning_and_no_evidence_under_a_total_of_0(
    spikes, caplog, unknown
):
    rows = table(rate=20)

    def gap(count, total):
        return [*rows[:600], *((*row[:2], count, total) for row in rows[600:1400]), *rows[1400:]]

    assert spikes(gap(unknown, 5000)) == spikes(gap(0, 5000)) != spikes(rows)
    assert "line 602: an empty, NA or NaN count is read as 0 (rows like it: 800)" in caplog.text
    assert spikes(gap(unknown, 0)) == spikes(rows[:600] + rows[1400:])


def test_an_assumed_zone_is_announced_with_no_word_of_a_database(spikes, caplog):
    spikes([("2024-03-01 10:00", 1)], "time,count")
    assert caplog.messages[0].endswith("read as UTC. If that is wrong, give --timezone")


def test_totals_may_be_absent_and_so_may_the_series(spikes):
    end = START + (BURST + 1) * 300
    assert fired(spikes([row[:3] for row in table()], "time,series,count")) == [("a@b", end)]
    assert fired(spikes([(*row[:3], "") for row in table()])) == [("a@b", end)]
    rows = [(time, count) for time, _, count, _ in table()[::2]]
    assert fired(spikes(rows, "timestamp,value")) == [("count", end)]


def test_a_rise_that_the_total_explains_is_no_spike(spikes):
    rows = table()
    for i in (2 * BURST, 2 * BURST + 1):
        rows[i] = (*rows[i][:2], 83, 140_000)
    assert spikes(rows) == []


@pytest.mark.parametrize("columns", [3, 4])
def test_an_absent_row_is_zero(spikes, columns):
    header = ",".join(["time", "series", "count", "total"][:columns])
    rows = [row[:columns] for row in table(rate=0.05)]
    [dense], [sparse] = spikes(rows, header), spikes([row for row in rows if row[2]], header)
    assert sparse.fired_at == dense.fired_at
    assert sparse.expected == pytest.approx(dense.expected, rel=0.3)


def test_buckets_missing_from_a_busy_file_are_a_stall_and_not_zeros(spikes):
    rows = table(rate=20)
    assert fired(spikes(rows[:600] + rows[1400:])) == fired(spikes(rows))


def test_wider_buckets_add_up_counts_and_totals(spikes):
    [spike] = spikes(table(), every=3600)
    assert spike.fired_at == START + (BURST // 12 + 1) * 3600
    assert spike.observed == sum(row[2] for row in table()[2 * BURST :: 2][:12])
    assert spike.expected == pytest.approx(36, rel=0.2)


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_spikes(spikes):
    def cells(time, name, count, total):
        day_first = datetime.fromtimestamp(time, UTC).strftime("%d.%m.%Y %H:%M")
        return [f"{name} ;{day_first};{count},0;{total // 1000} {total % 1000:03};"]

    def save(text):
        return gzip.compress((text + "\n;;;;\n").replace("\n", "\r\n").encode("cp1251"))

    rows = [cells(*row) for row in reversed(table())]
    assert spikes(rows, "Series;Time;Count;Total;", save=save, name="c.csv.gz") == spikes(table())


def test_repeated_rows_add_up_but_their_totals_do_not(spikes):
    halves = [(t, s, part, n) for t, s, c, n in table() for part in (c // 2, c - c // 2)]
    assert spikes(halves) == spikes(table())


def test_an_unsteady_clock_and_a_stray_date_move_no_bucket(spikes):
    rows = [(time + i // 2 % 7 // 6, *rest) for i, (time, *rest) in enumerate(table())]
    assert fired(spikes([(17, "a@b", 1, 5000), *rows])) == fired(spikes(table()))


def test_later_rows_change_no_earlier_spike(spikes):
    assert spikes(table()[: 2 * BURST + 2]) == spikes(table())


def test_a_table_with_one_row_or_none_has_no_spikes(spikes):
    assert spikes([]) == spikes(table()[:1]) == []


@pytest.mark.parametrize("count", ["-1", "2.5", "many", "1e30", "inf"])
def test_a_bad_count_is_refused_with_its_line(spikes, count):
    with pytest.raises(UserError, match="line 3: the count"):
        spikes([(START, "a", 1, 9), (START + 60, "a", count, 9)])


def test_a_table_that_is_nearly_all_gaps_is_refused_before_they_are_filled(spikes):
    rows = [(START + n + n // 100 * 27 * 86400, 1) for n in range(2000)]
    with pytest.raises(UserError, match=r"leaves 44,323,200 buckets of 1 s empty.*--every"):
        spikes(rows, "time,count")


def test_a_missing_column_is_named(spikes):
    with pytest.raises(UserError, match="no column for the count"):
        spikes([(START, "a")], "time,series")
