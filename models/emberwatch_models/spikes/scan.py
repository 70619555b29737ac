"""The work of every tick: grow each series' windows, judge them, and open or close episodes.

A window can only become more surprising when a post arrives, so a series costs nothing between
its posts, apart from one visit a step.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from emberwatch_models.spikes import baseline, noise
from emberwatch_models.spikes.baseline import PRIOR_HISTORY, PRIOR_POSTS
from emberwatch_models.spikes.state import CLOSE, GROW, OPEN, RISES, WINDOWS, Record, Records

# Less than this is no flare-up to a moderator, however unlikely it is.
LEAST_EXCESS = 3.5
LEAST_RISE = 1.5
# This much is one, whatever the other series have taught, unless it has become a habit.
PLAIN_POSTS = 24
PLAIN_RISE = 12.0
HABIT = 2.5
# An episode is told again when its excess has grown this many times over at no slower a pace.
GROWTH = 3.0
CALM_HOURS = 3.0

# A window ends when its posts per expected post fall below this: the CUSUM has reached zero.
BREAK_EVEN = np.append((RISES - 1) / np.log(RISES), np.inf)


@njit(cache=True, nogil=True, error_model="numpy")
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


@njit(cache=True, nogil=True, error_model="numpy")
def _judge(s: Record, w: int, stream: Record, common: Record) -> tuple[float, float]:
    """A window's surprise, as minus the log of how often an hour holds its like, and its mean."""
    posts, mean, total = float(s.window_posts[w]), float(s.window_expected[w]), s.window_total[w]
    ticks = s.window_age[w] + 1
    history = float(s.base_history[w])
    if history <= 0 or posts < LEAST_EXCESS or posts < 1.2 * mean:
        return 0.0, mean
    if history < PRIOR_HISTORY:
        # A short history earns the prior's full weight only if the series was also quiet in time.
        worth = (s.last - s.window_age[w] - stream.first) * total / ticks
        rate = s.base_posts[w] / history + PRIOR_POSTS / min(max(history, worth), PRIOR_HISTORY)
        mean *= rate / baseline.share(s.base_posts[w], history)
    # Measure against the other posts, since a flare-up can be most of a small stream.
    others = max(total - posts, 0.0) + 1
    mean *= others / max(total - mean, 0.01 * total)
    if posts < LEAST_RISE * mean or posts < mean + LEAST_EXCESS:
        return 0.0, mean
    low = 0
    while low < 2 and ticks >= common.spans[low + 1]:
        low += 1
    far = 1.0
    if ticks < common.spans[low + 1]:
        far = math.log(ticks / common.spans[low]) / math.log(
            common.spans[low + 1] / common.spans[low]
        )
    clump = s.clump[low] + far * (s.clump[low + 1] - s.clump[low])
    swing = s.swing[low] * (s.swing[low + 1] / s.swing[low]) ** far
    swing += baseline.doubt(s.base_posts[w], stream, common, s.last) + 1 / others
    surprise = tail_surprise(posts, mean, mean * (clump + swing * mean))
    # Short windows get many more tries, so each try counts for less.
    return surprise + math.log(ticks * common.tick_hours), mean


@njit(cache=True, nogil=True, error_model="numpy")
def _take_in(s: Record, step_total: float) -> None:
    """Bring a series' windows and episode up to this much of the step's total."""
    total = step_total - s.mark
    s.mark = step_total
    for w in range(WINDOWS):
        if s.window_posts[w] > 0:
            s.window_expected[w] += s.window_rate[w] * s.rhythm * total
            s.window_total[w] += total
    if s.open:
        s.expected += baseline.share(s.posts, s.history) * s.rhythm * total


@njit(cache=True, nogil=True, error_model="numpy")
def _count(s: Record, stream: Record, common: Record, tick: int, posts: float) -> int:
    """Add one tick's posts to a series. Returns the kind of change that they cause, or -1."""
    if not s.born:
        s.born = 1
        s.last = tick
        s.history = stream.history
        s.rhythm = s.lift = 1
        s.bar = common.bar
        for scale in range(4):
            s.clump[scale], s.swing[scale] = common.clump[scale], common.swing[scale]
    before = stream.step_total - stream.tick_total
    _take_in(s, before)
    base_posts, base_history = s.posts + 0.0, s.history + 0.0
    if stream.steps < 24 and not s.open:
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
    _take_in(s, stream.step_total)

    if tick // common.spans[1] != s.last // common.spans[1]:
        s.cell_posts = 0
    s.pairs[0] += posts * (posts - 1)
    s.pairs[1] += posts * (posts - 1 + 2 * s.cell_posts)
    s.cell_posts += posts
    s.step_posts += posts
    s.last = tick
    if s.muted:
        return -1

    best, surprise, expected, plain = 0, 0.0, 0.0, False
    for w in range(WINDOWS):
        if w == 0 or s.window_age[w] != s.window_age[w - 1]:
            score, mean = _judge(s, w, stream, common)
            if score > surprise:
                best, surprise, expected = w, score, mean
            if score >= common.floor and s.window_posts[w] >= max(PLAIN_POSTS, PLAIN_RISE * mean):
                plain = True
    s.peak = max(s.peak, surprise)
    pace = (s.window_posts[best] - expected) / (s.window_age[best] + 1)
    if s.open:
        s.observed += posts
        s.surprise = max(s.surprise, surprise)
        if surprise < s.bar or s.observed - s.expected < GROWTH * s.told or pace < s.told_pace:
            return -1
        s.told, s.told_pace = s.observed - s.expected, pace
        return GROW

    debut = s.base_posts[best] < PRIOR_POSTS
    if surprise < s.bar and not (plain and (common.debuts if debut else s.episodes) < HABIT):
        return -1
    common.debuts += debut
    s.episodes += 1
    s.open = s.disturbed = 1
    s.calm = 0
    s.since = tick - s.window_age[best]
    s.observed, s.expected, s.surprise = s.window_posts[best], expected, surprise
    s.told = s.observed - expected
    s.told_pace = s.told / max(s.window_age[best] + 1, common.spans[2])
    # Unlearn the flare-up's beginning.
    s.posts, s.history = s.base_posts[best], s.base_history[best]
    s.recent_posts = s.recent_expected = 0
    s.lift = 1
    return OPEN


@njit(cache=True, nogil=True, error_model="numpy")
def _end_step(s: Record, stream: Record, common: Record, tick: int) -> bool:
    """Learn from a finished step. Returns whether the series' episode is over."""
    posts, total = float(s.step_posts), stream.step_total
    _take_in(s, total)
    rate = baseline.share(s.posts, s.history)
    plain_mean = rate * s.rhythm * total
    mean = plain_mean * s.lift
    doubt = baseline.doubt(s.posts, stream, common, tick)
    deviation = math.sqrt(mean * (1 + s.clump[2]) + mean * mean * (s.swing[2] + doubt))
    over = False
    if s.open:
        s.disturbed = 1
        if total <= 0:
            # Silence is no sign of calm, but an episode cannot wait for ever.
            s.calm += 0.25
        elif posts > max(1.3 * mean, mean + deviation):
            s.calm = 0
        else:
            s.calm += 1
        hours = common.spans[2] * common.tick_hours
        lasted = (tick - s.since) * common.tick_hours
        over = s.calm >= 2 and s.calm * hours >= min(max(CALM_HOURS, lasted / 3), 12.0)
    if total > 0:
        if s.round_expected == 0:
            s.round_rate, s.round_doubt = rate * s.lift, doubt
        s.round_posts += posts
        s.round_expected += s.round_rate * s.rhythm * total
        if s.open:
            baseline.learn(s, stream, common, mean, s.open == 0)
        else:
            if s.muted:
                s.muted -= 1
                s.disturbed = 1
            elif s.history > 0:
                for scale in range(3):
                    pairs = s.pairs[scale] + 0.0 if scale < 2 else posts * (posts - 1)
                    part = stream.squares[scale] / total**2 if scale < 2 else 1.0
                    noise.measure(s, scale, posts, mean, pairs, part, doubt)
                posts = min(posts, mean + 5 * deviation + 2)
                if s.recent_expected > 0:
                    past = s.recent_posts / s.recent_expected - 1
                    past_weight = 1 / (2 * common.echo_variance + 1 / s.recent_expected)
                    weight = past_weight * (mean / deviation) ** 2
                    s.echo[0] += weight * past * (posts / plain_mean - 1)
                    s.echo[1] += weight
                    s.echo[2] += past_weight**2 * (past * past - 0.5 / s.recent_expected)
                    s.echo[3] += past_weight**2
            else:
                s.disturbed = 1
            baseline.learn(s, stream, common, posts, s.open == 0)
    if over:
        s.open = 0
        for w in range(WINDOWS):
            s.window_posts[w] = 0
    s.step_posts = s.mark = s.pairs[0] = s.pairs[1] = 0
    if (tick + 1) % common.spans[3] == 0 and s.round_expected > 0:
        posts = float(s.round_posts)
        pairs = posts * (posts - 1)
        noise.measure(s, 3, posts, s.round_expected + 0.0, pairs, 1.0, s.round_doubt + 0.0)
    return over


@njit(cache=True, nogil=True, error_model="numpy")
def _note(change: Record, kind: int, index: int, tick: int, s: Record) -> None:
    change.kind, change.series, change.tick, change.since = kind, index, tick, s.since
    change.observed, change.expected, change.surprise = s.observed, s.expected, s.surprise


@njit(cache=True, nogil=True, error_model="numpy")
def run(
    series: Records,
    streams: Records,
    commons: Records,
    until: int,
    counts: NDArray[np.int64],
    totals: NDArray[np.int64],
    changes: Records,
) -> int:
    """Run ticks up to `until`. Rows are columns of (tick, index, count). Returns the changes made."""
    common = commons[0]
    span = common.spans[2]
    made = c = t = 0
    while True:
        tick = totals[0, t] if t < totals.shape[1] else until
        while (common.step + 1) * span <= tick:
            last = (common.step + 1) * span - 1
            for i in range(len(series)):
                s = series[i]
                if s.born and _end_step(s, streams[s.stream], common, last):
                    _note(changes[made], CLOSE, i, last, s)
                    made += 1
            for stream in streams:
                if stream.step_total > 0:
                    baseline.learn_stream(stream, common)
            common.step += 1
            baseline.forecast(series, streams, common)
        if tick == until:
            return made
        while t < totals.shape[1] and totals[0, t] == tick:
            stream, total = streams[totals[1, t]], float(totals[2, t])
            if stream.steps == 0 and stream.step_total == 0:
                stream.first = tick
            if tick != stream.last:
                stream.tick_total = 0
            if tick // common.spans[1] != stream.last // common.spans[1]:
                stream.cell_total = 0
            stream.squares[0] += total * (total + 2 * stream.tick_total)
            stream.squares[1] += total * (total + 2 * stream.cell_total)
            stream.tick_total += total
            stream.cell_total += total
            stream.step_total += total
            stream.last = tick
            t += 1
        while c < counts.shape[1] and counts[0, c] <= tick:
            s = series[counts[1, c]]
            stream = streams[s.stream]
            if counts[0, c] == tick and stream.last == tick and stream.tick_total > 0:
                kind = _count(s, stream, common, tick, float(counts[2, c]))
                if kind >= 0:
                    _note(changes[made], kind, counts[1, c], tick, s)
                    made += 1
            c += 1
