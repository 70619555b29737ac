"""Seeded streams of counts with known flare-ups, in worlds whose noise differs in kind."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

START = 1_700_000_000
QUIET_WEEKS = 1  # no flare-ups yet, so that the peers have a history; false alerts do count


@dataclass(frozen=True)
class World:
    tick_seconds: int = 300
    jitter: float = 0.0  # variance of a fresh factor on every tick
    hourly: float = 0.0  # variance of a fresh factor on every hour
    wander: float = 0.0  # deviation of a log factor that remembers six hours
    reposts: float = 0.0  # the chance that a post is followed by another
    groups: int = 120
    flares_a_week: float = 8.0


WORLDS = {
    "jitter": World(jitter=0.25),
    "hourly": World(hourly=0.1),
    "wander": World(wander=0.25),
    "reposts": World(reposts=0.2),
    "mixed": World(tick_seconds=60, jitter=0.1, hourly=0.03, wander=0.15, reposts=0.08),
}


@dataclass(frozen=True)
class Stream:
    tick_seconds: int
    counts: np.ndarray  # group by tick
    totals: np.ndarray
    flares: list[tuple[int, int, int]]  # group, first tick, the tick after the last


def simulate(world: World, weeks: int, seed: int) -> Stream:
    rng = np.random.default_rng(seed)
    hour = 3600 // world.tick_seconds
    ticks = weeks * 168 * hour
    days = np.arange(ticks) / (24 * hour)
    weekend = days % 7 >= 5
    daily = 2 * np.pi * days
    volume = (1 + 0.6 * np.sin(daily) + 0.15 * np.sin(2 * daily + 1)) * np.where(weekend, 0.8, 1)
    volume *= np.exp(_slow(rng, ticks, hour, 0.15, 24))

    reach, late = _collector(rng, ticks, hour)
    counts = np.zeros((world.groups, ticks), np.int32)
    flares = []
    for group, a_day in enumerate(np.geomspace(3000, 0.4, world.groups)):
        own = rng.lognormal(0, 0.35)  # some groups are noisier than others
        log_share = rng.uniform(0, 0.35) * np.sin(daily + rng.uniform(0, 7))
        log_share += rng.normal(0, 0.12) * weekend + _slow(rng, ticks, hour, 0.4, 24 * 60)
        log_share += _slow(rng, ticks, hour, world.wander * own**0.5, 6)
        usual = a_day / (24 * hour) * volume * np.exp(log_share)
        rate = usual * _gamma(rng, world.jitter * own, ticks)
        rate *= _gamma(rng, world.hourly * own, ticks // hour).repeat(hour)
        end = QUIET_WEEKS * 168 * hour
        while True:
            start = end + int(rng.exponential(168 * hour * world.groups / world.flares_a_week))
            length = max(1, round(_log_uniform(rng, 1 / 6, 12) * hour))
            end = start + length + 24 * hour
            if end > ticks:
                break
            rate[start : start + length] += _flare(rng, usual[start : start + length])
            flares.append((group, start, start + length))
        counts[group] = _posts(rng, rate * reach, world.reposts, hour) * (reach > 0)
    totals = rng.poisson(300_000 / (24 * hour) * volume * reach) + counts.sum(axis=0)
    for start, end in late:
        for table in counts, totals:
            table[..., end] += table[..., start:end].sum(axis=-1)
            table[..., start:end] = 0
    return Stream(world.tick_seconds, counts, totals, flares)


def rows(stream: Stream, first: int, end: int) -> tuple[list, list]:
    """Ticks `first` to `end` as the detector takes them, counted from START."""
    zero = START // stream.tick_seconds + first
    ticks, groups = np.nonzero(stream.counts[:, first:end].T)
    names = np.array([str(group) for group in range(len(stream.counts))], object)
    posts = stream.counts[groups, ticks + first].tolist()
    counts = list(zip((ticks + zero).tolist(), names[groups], posts, strict=True))
    return counts, [(zero + i, "", n) for i, n in enumerate(stream.totals[first:end].tolist())]


def _log_uniform(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def _gamma(rng, variance, size):
    return rng.gamma(1 / variance, variance, size) if variance else np.ones(size)


def _slow(rng, ticks, hour, deviation, memory_hours):
    """A stationary AR(1) path, drawn by the hour."""
    keep = np.exp(-1 / memory_hours)
    shocks = rng.normal(0, deviation, ticks // hour + 1)
    shocks[1:] *= np.sqrt(1 - keep**2)
    path = lfilter([1], [1, -keep], shocks)
    return np.interp(np.arange(ticks) / hour, np.arange(len(path)), path)


def _flare(rng, usual):
    """Extra posts a tick: 2 to 20 times the usual rate, or 8 to 80 posts if that is more."""
    x = (np.arange(len(usual)) + 0.5) / len(usual)
    shape = [np.ones_like(x), x, np.exp(-3 * x), np.sin(np.pi * x)][rng.integers(4)]
    extra = max((_log_uniform(rng, 2, 20) - 1) * usual.sum(), _log_uniform(rng, 8, 80))
    return extra * shape / shape.sum()


def _posts(rng, rate, reposts, hour):
    """Each post may be followed by another some minutes later, and that one too."""
    counts = rng.poisson(rate * (1 - reposts))
    latest = np.repeat(np.arange(len(rate)), counts) + 0.5 if reposts else np.empty(0)
    while len(latest := latest[rng.random(len(latest)) < reposts]):
        latest = latest + rng.exponential(hour / 12, len(latest))
        np.add.at(counts, latest[latest < len(rate)].astype(int), 1)
    return counts


def _collector(rng, ticks, hour):
    """About once a week the collector loses hours, delivers them late, thins out or doubles.

    Returns the part of the stream that it reads at each tick, and the spans delivered late.
    """
    reach, late = np.ones(ticks), []
    for start in np.sort(rng.integers(0, ticks - 80 * hour, ticks // (168 * hour))):
        fault = rng.integers(4)
        end = start + int(hour * (rng.uniform(0.5, 5) if fault < 2 else rng.uniform(6, 72)))
        reach[start:end] = [0, 1, 0.4, 2][fault]
        if fault == 1:
            late.append((start, end))
    return reach, late
