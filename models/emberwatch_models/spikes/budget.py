"""Turns the false alerts that a user accepts into the surprise that each series must reach.

Real counts have heavier tails than any fitted law, so surprises are not taken at their word. Each
series' past peaks choose among tail shapes, from the one that theory gives to very heavy ones,
with the other series' choices as the prior. Then the peaks that fell just short of alerting show
whether the deployment as a whole is spending too much or too little.
"""

import math

import numpy as np

from emberwatch_models.spikes.state import Record, Records

WEEK_HOURS = 168.0
MEMORY_WEEKS = 12.0
# Aim under the budget, so that chance seldom takes a year over it.
SPEND = 0.75
# One series whose counts obey the model may spend this much of the budget, and no more.
LARGEST_PART = 0.01

# Counts that obey the model peak above ANCHOR this many times a week.
ANCHOR, ANCHOR_RATE = 4.0, 3.0
# Smaller peaks than this say nothing about the tail.
NOTABLE = 6.0
# Generalised Pareto tails, as (scale, shape).
SCALE, SHAPE = np.array(
    [
        (0.85, 0.001),
        (1.0, 0.001),
        (1.15, 0.01),
        (1.3, 0.04),
        (1.5, 0.1),
        (1.8, 0.2),
        (2.3, 0.3),
        (3.2, 0.45),
        (5.0, 0.6),
        (9.0, 0.7),
        (20.0, 0.8),
        (60.0, 0.9),
    ]
).T
FIRST_PRIOR = 0.6 ** np.arange(len(SCALE)) / (0.6 ** np.arange(len(SCALE))).sum()
# True flare-ups, which must not pass for a heavy tail: how many a week, and how large.
FLARE_RATE, FLARE_SCALE = 0.3, 25.0

GRID = ANCHOR + np.append(0, np.geomspace(0.5, 1e5, 63))
BIN = 0.25
LOWEST_BIN = -2.0
BAND = 2.5


def _rates(surprise: np.ndarray) -> np.ndarray:
    """Peaks a week above each surprise, under each tail shape."""
    above = surprise[:, None] - ANCHOR
    return ANCHOR_RATE * (1 + SHAPE * above / SCALE) ** (-1 / SHAPE)  # type: ignore[no-any-return]


GRID_RATES = _rates(GRID).T
NOTABLE_RATES = _rates(np.array([NOTABLE]))[0]


def review(series: Records, common: Record, weeks: np.ndarray) -> None:
    """Learn from a round's peaks. `weeks` is how long each series was watched in it."""
    # A peak counts once, when its series has cooled down.
    peak, held = series["peak"], series["held_peak"]
    done = np.flatnonzero((held > ANCHOR) & (peak < held) & (series["open"] == 0))
    peaks = held[done].astype(float)
    series["held_peak"] = np.maximum(peak, held)
    series["held_peak"][done] = series["peak"] = 0

    rates = _rates(peaks)
    rarity = -np.log((_belief(series["tail_fit"][done], common) * rates).sum(axis=1) + 1e-300)
    passed = weeks.max(initial=0)
    keep = math.exp(-passed / MEMORY_WEEKS)
    bins = np.clip((rarity - LOWEST_BIN) // BIN, 0, len(common["peaks"]) - 1).astype(int)
    common["peaks"] = keep * common["peaks"] + np.bincount(bins, minlength=len(common["peaks"]))
    common["series_weeks"] = keep * common["series_weeks"] + weeks.sum()
    common["weeks"] += passed

    above = peaks[:, None] - ANCHOR
    flares = FLARE_RATE * FLARE_SCALE / (FLARE_SCALE + above) ** 2
    fit = keep * series["tail_fit"] - weeks[:, None] * NOTABLE_RATES
    fit[done] += np.log(rates / (SCALE + SHAPE * above) + flares) * (peaks[:, None] > NOTABLE)
    series["tail_fit"] = fit - fit.max(axis=1, keepdims=True)
    # One step of EM for the mixture of tails, held lightly to where it began.
    chosen = _belief(series["tail_fit"], common).sum(axis=0)
    common["tail_prior"] = (chosen + FIRST_PRIOR) / (len(series) + 1)

    fade = math.exp(-passed / 2)
    series["episodes"] *= fade
    common["debuts"] *= fade


def set_bars(series: Records, common: Record, false_alerts: float) -> None:
    floor = ANCHOR + math.log(ANCHOR_RATE / (false_alerts * LARGEST_PART))
    rarity = _rarity_needed(common, SPEND * false_alerts / max(len(series), 1))
    fits = np.vstack([series["tail_fit"], np.zeros(len(SCALE))])
    rarities = -np.log(_belief(fits, common) @ GRID_RATES + 1e-300)
    high = np.clip((rarities < rarity).sum(axis=1), 1, len(GRID) - 1)
    rows = np.arange(len(fits))
    below, above = rarities[rows, high - 1], rarities[rows, high]
    bars = GRID[high - 1] + (GRID[high] - GRID[high - 1]) * (rarity - below) / (
        above - below + 1e-9
    )
    bars = np.maximum(bars, max(floor, ANCHOR))
    series["bar"], common["bar"], common["floor"] = bars[:-1], bars[-1], max(floor, ANCHOR)


def _belief(fit: np.ndarray, common: Record) -> np.ndarray:
    belief = np.exp(fit, dtype=float) * common["tail_prior"]
    return belief / belief.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _rarity_needed(common: Record, allowed: float) -> float:
    """Minus the log of the weekly rate at which to alert, corrected by the near misses.

    Alerts themselves cannot be counted, as most are true. Peaks just under the bar are mostly
    noise, and there should be e ** BAND - 1 of them for each false alert.
    """
    edges = LOWEST_BIN + BIN * np.arange(len(common["peaks"]) + 1)
    below = np.append(0, np.cumsum(common["peaks"]))
    rarity = nominal = -math.log(allowed)
    for _ in range(3):
        low = max(rarity - BAND, -math.log(ANCHOR_RATE))
        if low >= rarity:
            break
        start, end = np.interp([low, rarity], edges, below)
        due = common["series_weeks"] * (math.exp(-low) - math.exp(-rarity))
        rarity = nominal + math.log((end - start + 10) / (due + 10))
    return rarity
