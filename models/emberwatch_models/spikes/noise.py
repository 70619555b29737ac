"""How far counts stray from their baseline when nothing is going on, at each time scale.

Variance is (1 + clump) * mean + swing * mean ** 2. Clump is posts arriving together (a repost, a
thread), and swing is the rate itself wandering. Both are fitted over all series by weighted least
squares, and each series then learns a multiple of the common excess.
"""

import numpy as np

from emberwatch_models.kernels import inner
from emberwatch_models.spikes.state import SCALES, Floats, Record, Records

MEMORY_HOURS = 24.0 * 28
# Wary values for a new deployment. A few hours of a busy stream outweigh them.
PRIOR_CLUMP, CLUMP_WEIGHT = 0.3, 20.0
PRIOR_SWING, SWING_WEIGHT = (0.4, 0.25, 0.12, 0.08), 30.0
# The evidence at which a series' own noise counts as much as the common one.
OWN_WEIGHT = 8.0


@inner
def measure_step(s: Record, stream: Record, mean: float, doubt: float) -> None:
    posts, square = s.step_posts + 0.0, stream.step_total * stream.step_total
    for scale in range(3):
        pairs = s.pairs[scale] + 0.0 if scale < 2 else posts * (posts - 1)
        part = stream.squares[scale] / square if scale < 2 else 1.0
        _measure(s, scale, posts, mean, pairs, part, doubt)


@inner
def measure_round(s: Record) -> None:
    posts, mean, doubt = s.round_posts + 0.0, s.round_expected + 0.0, s.round_doubt + 0.0
    _measure(s, len(s.clump) - 1, posts, mean, posts * (posts - 1), 1.0, doubt)


@inner
def measure_echo(s: Record, common: Record, ratio: float, precision: float) -> None:
    """Note how a step's ratio to its baseline goes with that of the hours before it."""
    if s.recent_expected > 0:
        past = s.recent_posts / s.recent_expected - 1
        weight = 1 / (2 * common.echo_variance + 1 / s.recent_expected)
        s.echo[0] += weight * precision * precision * past * (ratio - 1)
        s.echo[1] += weight * precision * precision
        s.echo[2] += weight * weight * (past * past - 0.5 / s.recent_expected)
        s.echo[3] += weight * weight


@inner
def _measure(
    s: Record, scale: int, posts: float, mean: float, pairs: float, part: float, doubt: float
) -> None:
    """Note the excess variance of `posts`, spread over cells that each hold `part` of `mean`."""
    cell = mean * part
    excess = pairs - 2 * posts * cell + mean * cell * (1 - 1 / (s.posts + 0.5))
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
    own = ((seen + OWN_WEIGHT) / (due + OWN_WEIGHT)).clip(0.3, 100)
    series["clump"], series["swing"] = own * clump, own * swing

    # How well the last hours foretell the next: a regression of one residual on the other.
    common["echo"] = keep * common["echo"] + series["echo"][calm].sum(axis=0, dtype=float)
    covariance, weight, variance, variance_weight = common["echo"].tolist()
    common["echo_variance"] = max(variance / (variance_weight + 10), 1e-4)
    common["echo_gain"] = min(max(covariance / (weight + 10), 0), common["echo_variance"])
    series["moments"] = series["echo"] = 0


def _solve(moments: Floats) -> tuple[Floats, Floats]:
    """Least squares for clump and swing at each scale, neither below a small floor."""
    clump, swing = np.empty(SCALES), np.empty(SCALES)
    for scale, (cc, cs, ss, c_excess, s_excess) in enumerate(moments.tolist()):
        cc, c_excess = cc + CLUMP_WEIGHT, c_excess + CLUMP_WEIGHT * PRIOR_CLUMP
        ss, s_excess = ss + SWING_WEIGHT, s_excess + SWING_WEIGHT * PRIOR_SWING[scale]
        both = (c_excess * ss - s_excess * cs) / (cc * ss - cs * cs)
        swing[scale] = max((s_excess - cs * max(both, 0)) / ss, 0.002)
        clump[scale] = max((c_excess - cs * swing[scale]) / cc, 0.002)
    return clump, swing
