"""How far counts stray from their baseline when nothing is going on, at each time scale.

Variance is (1 + clump) * mean + swing * mean ** 2. Clump is posts arriving together (a repost, a
thread), and swing is the rate itself wandering. Both are fitted over all series by weighted least
squares, and each series then learns a multiple of the common excess.
"""

import numpy as np
from numba import njit

from emberwatch_models.spikes.state import SCALES, Record, Records

MEMORY_HOURS = 24.0 * 28
# Wary values for a new deployment. A few hours of a busy stream outweigh them.
PRIOR_CLUMP, CLUMP_WEIGHT = 0.3, 20.0
PRIOR_SWING, SWING_WEIGHT = np.array([0.4, 0.25, 0.12, 0.08]), 30.0
# The evidence at which a series' own noise counts as much as the common one.
OWN_WEIGHT = 8.0


@njit(cache=True, nogil=True, error_model="numpy")
def measure(
    s: Record, scale: int, posts: float, mean: float, pairs: float, part: float, doubt: float
) -> None:
    """Note the excess variance of `posts`, spread over cells that each hold `part` of `mean`."""
    cell = mean * part
    excess = pairs - 2 * posts * cell + mean * cell * (1 - doubt)
    variance = cell * (1 + s.clump[scale]) + cell * cell * (s.swing[scale] + doubt)
    spread = (2 * variance * variance + cell * (0.02 + 4 * s.clump[scale])) / part
    due = s.clump[scale] * mean + s.swing[scale] * mean * cell
    # Clipped, so that a flare-up too small to alert does not pass for noise.
    excess = min(excess, due + 8 * spread**0.5 + 6 * (1 + 4 * s.clump[scale]))
    moments = s.moments[scale]
    moments[0] += mean * mean / spread
    moments[1] += mean * mean * cell / spread
    moments[2] += mean * mean * cell * cell / spread
    moments[3] += mean * excess / spread
    moments[4] += mean * cell * excess / spread


def review(series: Records, common: Record, hours: float) -> None:
    """Fold a round's measurements into the common noise and each series' own."""
    keep = 1 - min(hours / MEMORY_HOURS, 0.03)
    calm = series["disturbed"] == 0
    moments = series["moments"] * calm[:, None, None].astype(float)
    common["moments"] = keep * common["moments"] + moments.sum(axis=0)
    clump, swing = _solve(common["moments"])
    common["clump"], common["swing"] = clump, swing

    cc, cs, ss, c_excess, s_excess = moments.transpose(2, 0, 1)
    seen = keep * series["noise_seen"] + clump * c_excess + swing * s_excess
    due = keep * series["noise_due"] + clump**2 * cc + 2 * clump * swing * cs + swing**2 * ss
    series["noise_seen"], series["noise_due"] = seen, due
    own = np.clip((seen + OWN_WEIGHT) / (due + OWN_WEIGHT), 0.3, 100)
    series["clump"], series["swing"] = own * clump, own * swing

    # How well the last hours foretell the next: a regression of one residual on the other.
    common["echo"] = keep * common["echo"] + series["echo"][calm].sum(axis=0, dtype=float)
    covariance, weight, variance, variance_weight = common["echo"]
    common["echo_variance"] = max(variance / (variance_weight + 10), 1e-4)
    common["echo_gain"] = np.clip(covariance / (weight + 10), 0, common["echo_variance"])
    series["moments"] = series["echo"] = 0


def _solve(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Least squares for clump and swing at each scale, neither below a small floor."""
    clump, swing = np.empty(SCALES), np.empty(SCALES)
    for scale, (cc, cs, ss, c_excess, s_excess) in enumerate(moments.tolist()):
        cc, c_excess = cc + CLUMP_WEIGHT, c_excess + CLUMP_WEIGHT * PRIOR_CLUMP
        ss, s_excess = ss + SWING_WEIGHT, s_excess + SWING_WEIGHT * PRIOR_SWING[scale]
        both = (c_excess * ss - s_excess * cs) / (cc * ss - cs * cs)
        swing[scale] = max((s_excess - cs * max(both, 0)) / ss, 0.002)
        clump[scale] = max((c_excess - cs * swing[scale]) / cc, 0.002)
    return clump, swing
