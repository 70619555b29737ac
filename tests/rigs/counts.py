"""Seeded streams of counts, for the spike detector's tests."""

import numpy as np

from emberwatch_models.spikes import Detector

HOUR, DAY, WEEK = 60, 1440, 10080
MONDAY = 19723 * DAY  # 1 January 2024, in minutes


class Counts:
    """Minutes of ordinary posts with a daily rhythm, and series that are shares of them."""

    def __init__(self, minutes, posts_a_day, shares, seed=0, start=MONDAY):
        self.rng, self.start = np.random.default_rng(seed), start
        rate = (
            posts_a_day / DAY * (1 + 0.7 * np.sin(2 * np.pi * (start + np.arange(minutes)) / DAY))
        )
        self.others = self.rng.poisson(rate * (1 - sum(shares.values())))
        self.series = {name: self.rng.poisson(rate * share) for name, share in shares.items()}

    def add(self, name, minute, minutes, posts):
        """Scatter posts over some minutes. With no name they are ordinary ones."""
        counts = self.series.setdefault(name, 0 * self.others) if name else self.others
        np.add.at(counts, self.rng.integers(minute, minute + minutes, posts), 1)

    def columns(self):
        return [self.others, *self.series.values()]

    def rows(self, first=0, end=None):
        def sparse(name, counts):
            ticks = np.flatnonzero(counts[first:end]) + first
            pairs = zip(ticks.tolist(), counts[ticks].tolist(), strict=True)
            return [(self.start + tick, name, count) for tick, count in pairs]

        counts = [row for name, counts in self.series.items() for row in sparse(name, counts)]
        return sorted(counts), sparse("", sum(self.columns()))

    def run(self, detector=None, first=0, end=None):
        until = self.start + (len(self.others) if end is None else end)
        return (detector or Detector()).advance(until, *self.rows(first, end))

    def opened(self, *args):
        """The series and minute of each episode."""
        return [(c.series, c.tick - self.start) for c in self.run(*args) if c.kind == "open"]


def shares(series, largest=0.01, smallest=1e-5):
    return {f"s{i}": share for i, share in enumerate(np.geomspace(largest, smallest, series))}
