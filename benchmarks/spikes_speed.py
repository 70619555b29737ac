"""CPU time of a live tick, of saving the state, and of replaying a year.

python -m benchmarks.spikes_speed
"""

import time

import numpy as np

from emberwatch_models.spikes import Detector

DAY = 1440


def _rows(rng, names, rates, first, end):
    counts = rng.poisson(rates, (end - first, len(rates)))
    ticks, series = np.nonzero(counts)
    rows = zip((ticks + first).tolist(), names[series], counts[ticks, series].tolist(), strict=True)
    return list(rows), [(tick, "", 100_000) for tick in range(first, end)]


def _timed(call, *args):
    began = time.process_time()
    result = call(*args)
    return time.process_time() - began, result


def _names(series):
    return np.array([f"hostile:{i}" for i in range(series)], object)


def live(series: int) -> None:
    """Nearly every series has posts in every minute: the worst case."""
    rng, names, detector = np.random.default_rng(0), _names(series), Detector()
    rates = np.geomspace(3, 30, series)
    ticks = [
        _timed(detector.advance, tick + 1, *_rows(rng, names, rates, tick, tick + 1))[0]
        for tick in range(730)
    ][1:]  # The first loads the compiled code.
    spent, state = _timed(detector.dump)
    print(
        f"{series:,} series: tick {1000 * np.median(ticks):.1f} ms, slowest"
        f" {1000 * max(ticks):.1f} ms; dump {1000 * spent:.0f} ms, {len(state) / 1000:,.0f} kB"
    )


def year(series: int) -> None:
    rng, names, detector = np.random.default_rng(0), _names(series), Detector()
    rates = np.geomspace(0.1, 300, series) / DAY
    spent = sum(
        _timed(detector.advance, first + DAY, *_rows(rng, names, rates, first, first + DAY))[0]
        for first in range(0, 365 * DAY, DAY)
    )
    print(
        f"a year of minutes, {series} series, {rates.sum() * DAY:,.0f} posts a day: {spent:.1f} s"
    )


if __name__ == "__main__":
    live(300)
    live(10_000)
    year(300)
