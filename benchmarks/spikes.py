"""False alerts and missed flare-ups on simulated streams, beside three peers tuned with hindsight.

python -m benchmarks.spikes [--weeks 52] [--seed 1000] [WORLD ...]
"""

import argparse
import time

import numpy as np

from benchmarks.spikes_simulator import START, WORLDS, Stream, rows, simulate
from emberwatch_models.spikes import Detector

Alerts = tuple[np.ndarray, np.ndarray]  # groups and ticks, sorted by both


def detect(stream: Stream) -> tuple[Alerts, float]:
    """The detector's alerts at its defaults, and the CPU seconds that it took."""
    detector, found, spent = Detector(stream.tick_seconds), [], 0.0
    zero, week = START // stream.tick_seconds, 7 * 86400 // stream.tick_seconds
    for first in range(0, len(stream.totals), week):
        counts, totals = rows(stream, first, first + week)
        began = time.process_time()
        changes = detector.advance(zero + first + week, counts, totals)
        spent += time.process_time() - began
        found += [(int(c.series), c.tick - zero) for c in changes if c.kind == "open"]
    groups, ticks = np.array(sorted(found)).T
    return (groups, ticks), spent


def score(stream: Stream, alerts: Alerts) -> tuple[float, float]:
    """False alerts a week, and the part of flare-ups with no alert in their first six hours."""
    ticks, hour = len(stream.totals), 3600 // stream.tick_seconds
    fired = alerts[0].astype(np.int64) * ticks + alerts[1]
    group, start, end = np.array(stream.flares).T

    def inside(until: np.ndarray) -> np.ndarray:
        return fired.searchsorted(group * ticks + until) - fired.searchsorted(group * ticks + start)

    false = len(fired) - inside(end).sum()
    return false * 168 * hour / ticks, np.mean(inside(np.minimum(end, start + 6 * hour)) == 0)


def _moving_sum(values: np.ndarray, width: int, lag: int = 0) -> np.ndarray:
    sums = np.concatenate([np.zeros(width + lag), np.cumsum(values, dtype=float)])
    return sums[width : width + len(values)] - sums[: len(values)]


def rolling_z(recent, totals, width, hour):
    """Excess and deviation of a window's count against the week before."""
    mean = _moving_sum(recent, 168 * hour, width) / (168 * hour)
    square = _moving_sum(recent**2, 168 * hour, width) / (168 * hour)
    return recent - mean, np.sqrt(np.maximum(square - mean**2, 0))


def volume_z(recent, totals, width, hour):
    """The same against the week's share of the volume, with variance in step with the volume."""
    volume = np.maximum(_moving_sum(totals, 168 * hour, width), 1)
    excess = recent - totals * _moving_sum(recent, 168 * hour, width) / volume
    excess[: 24 * hour] = 0
    return excess, np.sqrt(
        np.maximum(totals * _moving_sum(excess**2, 168 * hour, width) / volume, 0)
    )


def ears(recent, totals, width, hour):
    """EARS C2 on a sliding window: the same time on seven days, after a guard of two days."""
    padded = np.concatenate([np.zeros(9 * 24 * hour), recent])
    past = [padded[day * 24 * hour :][: len(recent)] for day in range(7)]
    mean = sum(past) / 7
    return recent - mean, np.sqrt(sum((day - mean) ** 2 for day in past) / 6)


def best_miss(stream: Stream, peer, false_alerts: float) -> float:
    """The fewest misses over windows, floors on the deviation and thresholds within the budget."""
    hour, best = 3600 // stream.tick_seconds, 1.0
    floors = (0.3, 1.0, 2.0, 4.0)
    for width in (hour // 4, hour, 3 * hour):
        totals = _moving_sum(stream.totals, width)
        high = {floor: [] for floor in floors}
        for counts in stream.counts:
            excess, deviation = peer(_moving_sum(counts, width), totals, width, hour)
            excess[: 168 * hour] = 0  # A peer is excused its first week.
            ticks = np.flatnonzero(excess > 3 * np.maximum(deviation, floors[0]))
            for floor in floors:
                high[floor].append((ticks, excess[ticks] / np.maximum(deviation[ticks], floor)))
        for found in high.values():
            groups = np.repeat(np.arange(len(found)), [len(ticks) for ticks, _ in found])
            ticks, z = map(np.concatenate, zip(*found, strict=True))
            for threshold in np.geomspace(3, 60, 120):
                over = z >= threshold
                groups, ticks, z = groups[over], ticks[over], z[over]
                # One alert an episode: only after three hours under the threshold.
                new = np.diff(groups * 2 * len(totals) + ticks, prepend=-(10**9)) > 3 * hour
                false, missed = score(stream, (groups[new], ticks[new]))
                if false <= false_alerts:
                    best = min(best, missed)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", nargs="*", default=list(WORLDS))
    parser.add_argument("--weeks", type=int, default=52)
    parser.add_argument("--seed", type=int, default=1000)
    args = parser.parse_args()
    print("world    flare-ups  false/week  missed   z-score  by volume  EARS    ratio  CPU s")
    for name in args.worlds:
        stream = simulate(WORLDS[name], args.weeks, args.seed)
        alerts, spent = detect(stream)
        false, missed = score(stream, alerts)
        peers = [best_miss(stream, peer, false) for peer in (rolling_z, volume_z, ears)]
        print(
            f"{name:8} {len(stream.flares):9} {false:11.2f} {missed:7.1%} {peers[0]:9.1%}"
            f" {peers[1]:10.1%} {peers[2]:6.1%} {missed / min(peers):7.2f} {spent:6.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
