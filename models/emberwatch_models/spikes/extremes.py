"""Judges a series against its own past extremes, which needs no law for its tail.

A heavy-tailed series earns a bar so high that little clears it. But whatever the law, the highest
tick, hour or quarter-day of the last three weeks comes only about once a week.
"""

import math

import numpy as np

from emberwatch_models.kernels import inner
from emberwatch_models.spikes.state import Record, Records

HORIZON_WEEKS = 3.0
# Two days show a series' daily peak twice.
LEAST_WEEKS = 2 / 7
HABIT_WEEKS = 2.0


@inner
def add(owner: Record, common: Record, tick: int, posts: float) -> None:
    """Add to a series' or a stream's running sums, which fade over a tick, a step and a round."""
    ticks = tick - owner.last
    owner.running[0] = posts + (0.0 if ticks else owner.running[0])
    for scale in range(1, 3):
        keep = math.exp(-ticks / common.spans[scale + 1])
        owner.running[scale] = posts + keep * owner.running[scale]


@inner
def beats_record(s: Record, stream: Record) -> bool:
    beaten = False
    for scale in range(3):
        # Posts that came only because the whole stream swelled do not count.
        swell = stream.running[scale] / stream.usual[scale] if stream.steps else 1.0
        size = s.running[scale] / max(swell, 1.0)
        s.highs[0, scale] = max(s.highs[0, scale], size)
        beaten |= size > s.record[scale]
    return beaten


def review(series: Records, common: Record, weeks: float, false_alerts: float) -> None:
    """Set the records to beat. `weeks` is the length of the round, and is already in the total."""
    highs = series["highs"]
    block = HORIZON_WEEKS / (highs.shape[1] - 0.5)
    if common["weeks"] // block != (common["weeks"] - weeks) // block:
        highs[:, 1:] = highs[:, :-1].copy()
        highs[:, 0] = 0
    # Many series share the budget, so each must win by a margin: that of a Pareto tail of index 2.
    margin = math.sqrt(len(series) / false_alerts)
    known = series["watched"][:, None] >= LEAST_WEEKS
    series["record"] = np.where(known, margin * highs.max(axis=1), np.inf)

    keep = math.exp(-weeks / HABIT_WEEKS)
    series["habit"] *= keep
    common["debuts"] *= keep
