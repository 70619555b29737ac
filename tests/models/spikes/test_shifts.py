import numpy as np

from emberwatch_models.spikes.shifts import settle
from emberwatch_models.spikes.state import SERIES


def level_after(rises):
    s = np.zeros(1, SERIES)[0]
    s["posts"], s["history"] = 1000, 100_000
    settle(s, [(50.0 * rise, 50.0) for rise in rises])
    return round(float(s["posts"] / s["history"]), 3)


def test_three_steady_days_set_the_level():
    assert level_after([5] * 11) == 0.01
    assert level_after([5] * 12) == 0.05


def test_an_episode_that_is_still_moving_keeps_its_baseline():
    assert level_after(np.geomspace(2, 40, 14)) == 0.01
    assert level_after(np.geomspace(40, 2, 14)) == 0.01


def test_the_level_is_that_of_the_plateau_and_not_of_the_peak():
    assert level_after([60] * 4 + [4] * 14) == 0.04


def test_ten_restless_days_set_the_level_anyway():
    assert level_after(([2] * 4 + [40] * 4) * 5) > 0.1
