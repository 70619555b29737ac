"""Each series' candidate windows, and how surprising each one is.

Page's CUSUM for a given rise finds the start that best fits it. A handful of rises, from 1.4 to
200, thus give a handful of windows that cover slow climbs and sharp bursts alike.
"""

import math

import numpy as np

from emberwatch_models.kernels import inner
from emberwatch_models.spikes import baseline
from emberwatch_models.spikes.baseline import PRIOR_HISTORY, PRIOR_POSTS
from emberwatch_models.spikes.state import RISES, WINDOWS, Record

# Less than this is no flare-up to a moderator, however unlikely it is.
LEAST_EXCESS = 3.5
LEAST_RISE = 1.5

# A window ends when its posts per expected post fall to this: its CUSUM has reached zero.
BREAK_EVEN = np.append((RISES - 1) / np.log(RISES), np.inf)


@inner
def take_in(s: Record, step_total: float) -> None:
    """Bring what a series' windows and episode expect up to this much of the step's total."""
    total = step_total - s.mark
    s.mark = step_total
    for w in range(WINDOWS):
        if s.window_posts[w] > 0:
            s.window_expected[w] += s.window_rate[w] * s.rhythm * total
            s.window_total[w] += total
    if s.open:
        s.expected += baseline.share(s.posts + 0.0, s.history + 0.0) * s.rhythm * total


@inner
def extend(s: Record, stream: Record, common: Record, tick: int, posts: float) -> None:
    """Add a tick's posts to every window, starting anew those that have ended."""
    before = stream.step_total - stream.tick_total
    take_in(s, before)
    base_posts, base_history = s.posts + 0.0, s.history + 0.0
    # A young series cannot wait for the step's end to have a baseline.
    if tick - s.first < common.longest and not s.open:
        base_posts += s.step_posts
        base_history += s.rhythm * before
    for w in range(WINDOWS):
        age = s.window_age[w] + tick - s.last
        alive = s.window_posts[w] > BREAK_EVEN[w] * s.window_expected[w]
        if not alive or age >= common.longest or s.base_history[w] <= 0:
            age = 0
            s.window_posts[w] = s.window_expected[w] = s.window_total[w] = 0
            s.base_posts[w], s.base_history[w] = base_posts, base_history
            s.window_rate[w] = baseline.share(base_posts, base_history) * s.lift
        s.window_age[w] = age
        s.window_posts[w] += posts
    take_in(s, stream.step_total)


@inner
def judge(s: Record, w: int, stream: Record, common: Record) -> tuple[float, float]:
    """A window's surprise and its expected count. One unit more is about e times rarer."""
    posts, mean, total = s.window_posts[w] + 0.0, s.window_expected[w] + 0.0, s.window_total[w]
    base_posts, history = s.base_posts[w] + 0.0, s.base_history[w] + 0.0
    ticks, elapsed = s.window_age[w] + 1, s.last - s.window_age[w] - s.first
    if history <= 0 or posts < LEAST_EXCESS or posts < 1.2 * mean:
        return 0.0, mean
    # A surge in volume that is largely this one series is unlikely to be a collector catching up.
    surge = 1.0
    if posts > 0.25 * total:
        usual = history / max(elapsed, 1) if elapsed < common.longest else stream.usual[0]
        surge = max(total / (2 * usual * max(ticks, common.spans[2]) + 10), 1.0)
    if history < PRIOR_HISTORY:
        # A few posts say little about a share, but the hours that they took show it was quiet.
        rate = (base_posts + PRIOR_POSTS) / min(history * surge * surge, PRIOR_HISTORY)
        mean *= rate / baseline.share(base_posts, history)
    # Measure against the other posts, since a flare-up can be most of a small stream.
    others = max(total - posts, 0.0) + 1
    mean *= others / max(total - mean, 0.01 * total)
    if posts < LEAST_RISE * mean or posts < mean + LEAST_EXCESS:
        return 0.0, mean

    # Noise at this length lies between that of the two nearest scales.
    low, far = 0, 1.0
    while low < 2 and ticks >= common.spans[low + 1]:
        low += 1
    short, long = common.spans[low], common.spans[low + 1]
    if ticks < long:
        far = math.log(ticks / short) / math.log(long / short)
    clump = s.clump[low] + far * (s.clump[low + 1] - s.clump[low])
    swing = s.swing[low] * math.exp(far * math.log(s.swing[low + 1] / s.swing[low]))
    swing += baseline.doubt(base_posts, s.last - s.first, stream, common) + 1 / others
    # Where posts are few, a negative binomial fitted by its variance makes clumps too long.
    clump *= 1 - 0.3 / (1 + mean)

    surprise = tail_surprise(posts, mean, mean * (clump + swing * mean))
    # A slight rise is more often the baseline's error than a flare-up.
    surprise -= 3 * max(0.0, 4 * mean / posts - 1)
    surprise += min(5 * math.log(surge), 8.0)
    # Short windows get many more tries, so each try counts for less.
    hours = ticks * common.tick_hours
    return surprise + math.log(hours / (1 + hours / 2)), mean


@inner
def tail_surprise(posts: float, mean: float, excess_variance: float) -> float:
    """Minus the log of a negative binomial's upper tail, bounded by a geometric series."""
    size = mean * mean / excess_variance
    odds = excess_variance / (mean + excess_variance)
    log_mass = (
        math.lgamma(posts + size)
        - math.lgamma(size)
        - math.lgamma(posts + 1)
        + size * math.log1p(-odds)
        + posts * math.log(odds)
    )
    return math.log1p(-odds * max((posts + size) / (posts + 1), 1.0)) - log_mass
