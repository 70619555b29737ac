"""All that the detector remembers, as flat records that Numba, NumPy and a file can share.

Time has three units. Counts are judged every *tick*, baselines move every *step* (about an hour),
and noise and thresholds are reviewed every *round* (about six hours).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Records = NDArray[np.void]
Record = Any  # One element of Records. Inside a kernel its fields are attributes.

# Give this as every tick's total when the stream's volume is unknown. Shares of so large a
# constant are plain rates in time.
UNKNOWN_TOTAL = 2**50

# Each series keeps one CUSUM window for each of these rises, and one more for the last tick alone.
RISES = np.array([1.4, 2.0, 3.2, 6.0, 20.0, 200.0])
WINDOWS = len(RISES) + 1
# Noise is measured over a tick, a few ticks, a step and a round.
SCALES = 4
# The number of tail shapes that a series chooses among.
TAILS = 9
# Rare, middling and busy series have different tails.
CLASSES = 3

OPEN, GROW, CLOSE, NOTHING = range(4)

SERIES = np.dtype(
    [
        ("stream", "i4"),
        ("born", "i4"),  # 0 until its first count
        ("first", "i8"),  # the tick at which its history begins
        ("last", "i8"),  # the tick of its last count
        ("idle", "i4"),  # rounds since then
        # Baseline: decayed sums of its posts and of the stream's.
        ("posts", "f4"),
        ("history", "f4"),
        ("by_hour", "f4", 24),
        ("by_day", "f4", 7),
        ("recent_posts", "f4"),
        ("recent_expected", "f4"),
        ("rhythm", "f4"),  # this step's daily and weekly factor
        ("lift", "f4"),  # this step's factor for how the last hours ran
        # The current step.
        ("step_posts", "f4"),
        ("mark", "f8"),  # how much of the stream's step total the windows have taken in
        ("cell_posts", "f4"),
        ("pairs", "f4", 2),  # ordered pairs of posts that shared a tick, and a cell
        # The current round.
        ("round_posts", "f4"),
        ("round_expected", "f4"),
        ("round_rate", "f4"),
        ("round_doubt", "f4"),
        ("moments", "f4", (SCALES, 5)),
        ("echo", "f4", 4),
        ("disturbed", "i4"),  # an episode touched this round, so it says nothing about noise
        ("peak", "f4"),
        # Noise, as variance = (1 + clump) * mean + swing * mean ** 2.
        ("clump", "f4", SCALES),
        ("swing", "f4", SCALES),
        ("noise_seen", "f4", SCALES),
        ("noise_due", "f4", SCALES),
        # Tail.
        ("held_peak", "f4"),
        ("tail_fit", "f4", TAILS),
        ("bar", "f4"),  # the surprise that opens an episode
        ("busy", "i4"),  # its class
        ("watched", "f4"),  # weeks, decayed
        ("low_peaks", "f4"),
        # Extremes, over a tick, a step and a round.
        ("running", "f4", 3),
        ("highs", "f4", (4, 3)),  # the highest running sums of each recent block of days
        ("record", "f4", 3),
        ("habit", "f4"),  # a decayed count of stark bursts
        ("last_stark", "i8"),
        # Candidate windows, each with the baseline as it stood when the window began.
        ("window_age", "i4", WINDOWS),  # ticks from its start to `last`
        ("window_posts", "f4", WINDOWS),
        ("window_expected", "f4", WINDOWS),
        ("window_total", "f4", WINDOWS),
        ("window_rate", "f4", WINDOWS),
        ("base_posts", "f4", WINDOWS),
        ("base_history", "f4", WINDOWS),
        # The open episode.
        ("open", "i4"),
        ("since", "i8"),
        ("observed", "f8"),
        ("expected", "f8"),
        ("surprise", "f4"),
        ("told", "f4"),  # the excess of posts at the last open or grow
        ("told_pace", "f4"),
        ("hot", "f4"),  # steps that looked raised
        ("calm", "f4"),  # steps in a row that looked normal
    ],
)

STREAM = np.dtype(
    [
        ("first", "i8"),
        ("last", "i8"),
        ("steps", "f8"),  # steps that had any posts
        ("history", "f8"),
        ("by_hour", "f8", 24),
        ("by_day", "f8", 7),
        ("tick_total", "f8"),
        ("cell_total", "f8"),
        ("step_total", "f8"),
        ("running", "f8", 3),
        ("usual", "f8", 3),  # the running sums at the stream's mean volume
        ("idle", "i8"),
        ("round_steps", "f8"),
        ("squares", "f8", 2),  # sums of squared totals of ticks, and of cells
    ],
)

# What all series share.
COMMON = np.dtype(
    [
        ("tick_hours", "f8"),
        ("spans", "i8", SCALES),  # ticks in a tick, a cell, a step and a round
        ("longest", "i8"),  # ticks in the longest window
        ("step", "i8"),  # the step now running
        ("hour_factor", "f8"),
        ("day_factor", "f8"),
        ("clump", "f8", SCALES),
        ("swing", "f8", SCALES),
        ("moments", "f8", (SCALES, 5)),
        ("echo", "f8", 4),
        ("echo_gain", "f8"),
        ("echo_variance", "f8"),
        ("tail_prior", "f8", (CLASSES, TAILS)),
        ("peaks", "f8", 64),
        ("series_weeks", "f8"),
        ("weeks", "f8"),
        ("bar", "f8"),  # for a series not seen before
        ("floor", "f8"),
        ("debuts", "f8"),  # a decayed count of stark bursts of series with no past
        ("last_debut", "i8"),
    ],
)

CHANGE = np.dtype(
    [
        ("kind", "i8"),
        ("series", "i8"),
        ("tick", "i8"),
        ("since", "i8"),
        ("observed", "f8"),
        ("expected", "f8"),
        ("surprise", "f8"),
    ]
)


def new_common(tick_seconds: int) -> Records:
    common = np.zeros(1, COMMON)
    cell = max(1, round(600 / tick_seconds))
    step = cell * max(1, round(3600 / (cell * tick_seconds)))
    common["spans"] = 1, cell, step, step * max(1, round(6 * 3600 / (step * tick_seconds)))
    common["tick_hours"] = tick_seconds / 3600
    common["longest"] = max(3, 24 * 3600 // tick_seconds)
    common["hour_factor"] = common["day_factor"] = 1
    return common
