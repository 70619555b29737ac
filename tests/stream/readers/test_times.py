from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_stream.readers.fields import Unreadable
from emberwatch_stream.readers.times import AmbiguousDate, TimeReader, date_order
from tests.rigs.reading import TEN


@pytest.mark.parametrize(
    "value",
    [
        *(TEN, TEN + 0.9, TEN * 10**3, TEN * 10**6, TEN * 10**9, f" {TEN} ", f"{TEN}000"),
        *(f"{TEN},5", "2024-03-01T10:00:00Z", "2024-03-01t10:00:00z", "2024-03-01 15:30+0530"),
        *("2024-03-01T10:00:00.123456789Z", "2024-03-01 10:00:00 UTC", "20240301T100000Z"),
        *("20240301100000", "2024/3/1 10:00", "2024年3月1日 10:00", "01.03.2024 10:00"),
        *("1.3.24, 10:00:00", "01.03.2024 г. 13:00 МСК", "1 марта 2024 г. в 10:00"),
        *("Fri Mar 01 10:00:00 +0000 2024", "Fri Mar 01 18:00:00 +0800 2024"),
        *("Fri, 01 Mar 2024 10:00:00 GMT", "March 1, 2024 10:00 AM", "1 Mar 2024 1:00 PM GMT+3"),
        "01.03.2024 13:00:00 UTC+03:00",
    ],
)
def test_one_moment_in_many_spellings(value):
    assert TimeReader().post_time(value) == TEN


@pytest.mark.parametrize(
    "value",
    [
        *("10:00", "March 2024", "1 March", "2024", "2024-13-01", "2024-02-30", "31.02.2024"),
        *("2024-03-01 25:00", "2024-03-01 10:00 CST", "1.70929E+12", float("nan"), 1e300, [TEN]),
    ],
)
def test_a_partial_or_impossible_time_is_never_guessed(value):
    with pytest.raises(Unreadable, match="bad time"):
        TimeReader().post_time(value)


def test_a_zone_applies_only_to_times_that_state_none():
    times = TimeReader(ZoneInfo("America/New_York"))
    assert times.seconds("2024-03-01 05:00") == times.seconds("2024-03-01T10:00Z") == TEN
    assert times.seconds("2024-07-01 06:00") == times.seconds("2024-07-01T10:00Z")


def test_the_order_of_day_and_month_comes_from_the_whole_column():
    assert date_order(["01/02/2024", "", "13/02/2024"]) is True
    assert date_order(["01/02/2024 10:00", "2/13/2024 10:00"]) is False
    assert date_order(["03/03/2024", "2024-01-02", TEN, "01.02.2024"]) is None
    with pytest.raises(AmbiguousDate, match="01/02/2024"):
        date_order(["01/02/2024", "02/02/2024", "45/02/2024"])


@given(st.integers(800_000_000, 1_700_000_000), st.integers(-48, 56))
def test_any_moment_is_read_back_from_each_format(seconds, quarter_hours):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarter_hours)))
    for form in ("%Y-%m-%dT%H:%M:%S%z", "%d.%m.%y %H:%M:%S %z", "%m/%d/%Y %I:%M:%S %p %z"):
        assert TimeReader(UTC, form[1] != "m").post_time(moment.strftime(form)) == seconds
