"""Turns the false alerts that a user accepts into the surprise that each series must reach.

Real counts have heavier tails than any fitted law, so surprises are not taken at their word. Each
series' past peaks choose among tail shapes, from the one that theory gives to very heavy ones,
with the other series' choices as the prior. Then the peaks that fell just short of alerting show
whether the deployment as a whole is spending too much or too little.
"""

import math

import numpy as np

from emberwatch_models.spikes.state import CLASSES, Floats, Indices, Record, Records

MEMORY_WEEKS = 16.0
# Aim under the budget, so that chance seldom takes a year over it.
SPEND = 0.8
# The most of the budget that one series may spend, so that a small deployment stays quiet.
LARGEST_PART = 0.015

# A busy series that obeys the model peaks above ANCHOR this many times a week.
ANCHOR, ANCHOR_RATE = 6.0, 2.4
# Generalised Pareto tails for what lies above, as (scale, shape). The second is theory's.
SCALE, SHAPE = np.array(
    [
        (1.0, 0.001),
        (1.2, 0.001),
        (1.4, 0.04),
        (1.7, 0.13),
        (2.4, 0.25),
        (3.5, 0.4),
        (6, 0.6),
        (12, 0.8),
        (40, 0.9),
    ]
).T
FIRST_PRIOR = np.array([0.1, 0.4, 0.25, 0.125, 0.063, 0.032, 0.016, 0.009, 0.005])
# The posts an hour at which a series is middling, and busy.
CLASS_EDGES = (0.5, 6.0)
# True flare-ups, which must not pass for a heavy tail: how many a week, and how large.
FLARE_RATE, FLARE_SCALE = 0.2, 30.0

# Past peaks are tallied by rarity: minus the log of the part of peaks that are as high.
BIN = 0.25
BAND = 2.0


def review(series: Records, common: Record, weeks: Floats, pace: Floats) -> None:
    """Learn from a round's peaks. `weeks` is how long each series was watched in it.

    `pace` is its usual posts an hour.
    """
    passed = weeks.max(initial=0)
    keep = math.exp(-passed / MEMORY_WEEKS)
    common["series_weeks"] = keep * common["series_weeks"] + weeks.sum()
    common["peaks"] *= keep
    series["tail_fit"] *= keep
    series["watched"] = keep * series["watched"] + weeks
    series["low_peaks"] *= keep

    # A peak counts once, when its series has cooled down.
    peak, held = series["peak"], series["held_peak"]
    done = ((held > ANCHOR) & (peak < held) & (series["open"] == 0)).nonzero()[0]
    above = held[done, None].astype(float) - ANCHOR
    series["held_peak"] = np.maximum(peak, held)
    series["held_peak"][done] = series["peak"] = 0
    if len(done):
        _learn_peaks(series, common, done, above)

    # One step of EM for the mixture of tails, held lightly to where it began.
    series["busy"] = np.searchsorted(CLASS_EDGES, pace)
    members = series["busy"] == np.arange(CLASSES)[:, None]
    chosen = members @ _belief(series, common) + 2 * FIRST_PRIOR
    common["tail_prior"] = chosen / chosen.sum(axis=1, keepdims=True)


def _learn_peaks(series: Records, common: Record, done: Indices, above: Floats) -> None:
    """Takes in a peak of each series in `done`, which rose this far above the anchor."""
    scale, shape = _tails(_belief(series, common)[done])
    bins = np.log1p(shape * above[:, 0] / scale) / shape // BIN
    np.add.at(common["peaks"], np.minimum(bins, len(common["peaks"]) - 1).astype(int), 1)

    # A heavy tail has many middling peaks under its high ones. Flare-ups stand alone.
    series["low_peaks"][done] += above[:, 0] < FLARE_SCALE / 3
    rate = (series["low_peaks"][done, None] + 0.05) / (series["watched"][done, None] + 0.5)
    density = rate * (1 + SHAPE * above / SCALE) ** (-1 / SHAPE - 1) / SCALE
    flares = FLARE_RATE * FLARE_SCALE / (FLARE_SCALE + above) ** 2
    fit = series["tail_fit"][done] + np.log(density + flares)
    series["tail_fit"][done] = fit - fit.max(axis=1, keepdims=True)


def set_bars(series: Records, common: Record, false_alerts: float) -> None:
    # Before the first review there is no count of series to go by.
    allowed = SPEND * false_alerts / (len(series) or 200)
    least = max(math.log(ANCHOR_RATE / (false_alerts * LARGEST_PART)), 0)
    rarity = max(_rarity_needed(common, allowed), least)
    scale, shape = _tails(np.vstack([_belief(series, common), common["tail_prior"][0]]))
    bars = ANCHOR + scale * np.expm1(shape * rarity) / shape
    series["bar"], common["bar"] = bars[:-1], bars[-1]
    common["floor"] = ANCHOR + SCALE[1] * least


def _belief(series: Records, common: Record) -> Floats:
    belief: Floats = np.exp(series["tail_fit"], dtype=float) * common["tail_prior"][series["busy"]]
    belief /= belief.sum(axis=1, keepdims=True)
    return belief


def _tails(belief: Floats) -> tuple[Floats, Floats]:
    return np.exp(belief @ np.log(SCALE)), belief @ SHAPE


def _rarity_needed(common: Record, allowed: float) -> float:
    """How rare a peak must be for a series to raise `allowed` false alerts a week.

    Alerts themselves cannot be counted, as most are true. Peaks just under the bar are mostly
    noise, and there should be e ** BAND - 1 of them for each false alert.
    """
    edges = BIN * np.arange(len(common["peaks"]) + 1)
    below = np.concatenate([[0], common["peaks"].cumsum()])
    rarity = nominal = math.log(ANCHOR_RATE / allowed)
    for _ in range(4):
        rarity = max(rarity, BAND)
        start, end = np.interp([rarity - BAND, rarity], edges, below).tolist()
        due = common["series_weeks"] * ANCHOR_RATE * math.exp(-rarity) * math.expm1(BAND)
        rarity = nominal + math.log((end - start + 10) / (due + 10))
    return rarity
