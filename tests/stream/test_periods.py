from datetime import UTC
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_stream.periods import Periods, iso, moment

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.mark.parametrize(
    ("every", "start", "end"),
    [
        ("1d", "2024-03-31T00:00:00+01:00", "2024-04-01T00:00:00+02:00"),
        ("1w", "2024-03-25T00:00:00+01:00", "2024-04-01T00:00:00+02:00"),
        ("3mo", "2024-01-01T00:00:00+01:00", "2024-04-01T00:00:00+02:00"),
        ("1y", "2024-01-01T00:00:00+01:00", "2025-01-01T00:00:00+01:00"),
    ],
)
def test_periods_follow_the_calendar_across_a_change_of_clocks(every, start, end):
    noon = moment("2024-03-31T12:00", BERLIN)
    edges = Periods.parse(every, BERLIN).edges(noon, noon + 1)
    assert [iso(edge, BERLIN) for edge in edges] == [start, end]


@given(
    st.sampled_from(["5m", "6h", "1d", "3d", "1w", "1mo", "2y"]),
    st.sampled_from([UTC, BERLIN, ZoneInfo("Asia/Kathmandu"), ZoneInfo("America/Sao_Paulo")]),
    st.integers(800_000_000, 2_000_000_000),
    st.integers(1, 10**7),
)
def test_edges_rise_and_just_cover_the_stretch(every, zone, start, length):
    edges = Periods.parse(every, zone).edges(start, start + length)
    assert (np.diff(edges) > 0).all()
    assert edges[0] <= start < edges[1]
    assert edges[-2] < start + length <= edges[-1]


@pytest.mark.parametrize("every", ["30s", "7m", "36h", "400d", "0d", "soon"])
def test_a_period_that_fits_no_calendar_is_refused(every):
    with pytest.raises(UserError, match=every):
        Periods.parse(every)
