"""What a series should count: its share of the stream, by hour of day and day of week."""

import math

import numpy as np

from emberwatch_models.kernels import inner
from emberwatch_models.spikes.state import UNKNOWN_TOTAL, Record, Records

# Half a post of prior (Jeffreys), so that a series never seen before has a rate.
PRIOR_POSTS = 0.5
# A history of fewer posts is thin. The half post is spread over at least this many.
PRIOR_HISTORY = 200.0
RHYTHM_HOURS = 24.0 * 42
LONGEST_HOURS = 24.0 * 42
SHORTEST_HOURS = 24.0 * 4
RECENT_HOURS = 8.0
# Variance of the log share's random walk in an hour. It sets how long a level is remembered.
DRIFT = 3e-5


@inner
def share(posts: float, history: float) -> float:
    if history <= 0:
        return PRIOR_POSTS / PRIOR_HISTORY
    return posts / history + PRIOR_POSTS / max(history, PRIOR_HISTORY)


@inner
def doubt(posts: float, ticks: int, stream: Record, common: Record) -> float:
    """The baseline's own relative variance: few posts, or an hour or a weekday not yet seen."""
    hours = ticks * common.tick_hours
    unseen = 0.1 * min(1.0, (26 / (hours + 1)) ** 2) + (0.01 if hours < 8 * 24 else 0.0)
    # Raw rates have a much stronger rhythm than shares.
    if stream.history >= UNKNOWN_TOTAL / 2:
        unseen *= 4
    return 1 / (posts + PRIOR_POSTS) + unseen


@inner
def _hour_of(common: Record) -> int:
    return math.floor(float((common.step + 0.5) * common.spans[2] * common.tick_hours))


@inner
def forecast(series: Records, streams: Records, common: Record) -> None:
    """Set each series' factors for the step that begins. Rare ones lean on the others' rhythm."""
    now = _hour_of(common)
    hour, before, after, day = now % 24, (now - 1) % 24, (now + 1) % 24, now // 24 % 7
    hour_seen = hour_due = day_seen = day_due = 0.3
    # The first pass pools the series, and the second shrinks each toward the pool.
    for pooled in range(2):
        for s in series:
            stream = streams[s.stream]
            if not s.born or stream.history <= 0:
                continue
            posts = 0.0
            for d in range(7):
                posts += s.by_day[d]
            mean = posts / stream.history
            # A busy series can afford a sharper profile.
            side = 0.25 + 0.75 * 500 / (500 + posts)
            seen = s.by_hour[hour] + side * (s.by_hour[before] + s.by_hour[after])
            total = stream.by_hour[hour] + side * (stream.by_hour[before] + stream.by_hour[after])
            # One day says little about a rhythm, however many posts it had.
            days = min(stream.steps * common.spans[2] * common.tick_hours, RHYTHM_HOURS) / 24
            if days < 0.9:
                continue
            day_total = stream.by_day[day] if days >= 6.5 else 0.0
            day_posts = s.by_day[day] if days >= 6.5 else 0.0
            if not pooled:
                weight = 1 / (posts + 200)
                hour_seen += 24 * weight * seen
                hour_due += 24 * weight * mean * total
                day_seen += 7 * weight * day_posts
                day_due += 7 * weight * mean * day_total
                continue
            prior = 15 + 0.3 * mean * total / days
            daily = (seen + prior) / (mean * total * common.hour_factor + prior)
            prior = 60 + 7 * mean * day_total / days
            weekly = (day_posts + prior) / (mean * day_total * common.day_factor + prior)
            s.rhythm = daily * weekly * common.hour_factor * common.day_factor
        common.hour_factor = hour_seen / hour_due
        common.day_factor = day_seen / day_due
    for s in series:
        gap = s.recent_posts - s.recent_expected
        lift = 1 + common.echo_gain * gap / (common.echo_variance * s.recent_expected + 1)
        s.lift = min(max(lift, 0.5), 3.0)


@inner
def learn(s: Record, stream: Record, common: Record, posts: float) -> None:
    """Take in one step's count. The stream's own sums follow in `learn_stream`."""
    hours = common.spans[2] * common.tick_hours
    exposure = s.rhythm * stream.step_total
    expected = share(s.posts, s.history) * exposure
    keep = 1 - min(hours / RHYTHM_HOURS, 0.02)
    for h in range(24):
        s.by_hour[h] *= keep
    for d in range(7):
        s.by_day[d] *= keep
    now = _hour_of(common)
    if s.first == stream.first or (common.step * common.spans[2] - s.first) * common.tick_hours > 6:
        s.by_hour[now % 24] += posts
        s.by_day[now // 24 % 7] += posts
    if s.open:
        return
    if s.history > 0:
        keep = math.exp(-hours / RECENT_HOURS)
        s.recent_posts = s.recent_posts * keep + posts
        s.recent_expected = s.recent_expected * keep + expected
    # A Kalman filter's forgetting: the more posts are behind a level, the sooner drift dominates.
    fade = min(max(DRIFT * s.posts, 1 / LONGEST_HOURS), 1 / SHORTEST_HOURS)
    keep = 1 - min(hours * fade, 0.1)
    s.posts = s.posts * keep + posts
    s.history = s.history * keep + exposure


@inner
def learn_stream(stream: Record, common: Record) -> None:
    keep = 1 - min(common.spans[2] * common.tick_hours / RHYTHM_HOURS, 0.02)
    for h in range(24):
        stream.by_hour[h] *= keep
    for d in range(7):
        stream.by_day[d] *= keep
    now = _hour_of(common)
    stream.by_hour[now % 24] += stream.step_total
    stream.by_day[now // 24 % 7] += stream.step_total
    stream.history = stream.history * keep + stream.step_total
    stream.round_steps += 1
    stream.steps += 1
    mean = stream.history * (1 - keep) / (1 - keep**stream.steps) / common.spans[2]
    stream.usual[0] = mean
    for scale in range(1, 3):
        stream.usual[scale] = mean / -math.expm1(-1 / common.spans[scale + 1])
    stream.step_total = stream.cell_total = stream.squares[0] = stream.squares[1] = 0


def level_rhythms(series: Records, streams: Records) -> None:
    """Bring rhythm tables up or down to a level that has jumped, lest the jump pass for rhythm."""
    history = streams["history"][series["stream"]]
    tabled = series["by_day"].sum(axis=1)
    level = series["posts"] * history / np.maximum(series["history"], 1e-9)
    known = series["history"] > 0
    risen = (known & (level > 2 * tabled + 10)).nonzero()[0]
    fallen = (known & (tabled > 2 * level + 10)).nonzero()[0]
    if not len(risen) and not len(fallen):
        return
    for table in ("by_hour", "by_day"):
        flat = streams[table][series["stream"][risen]] / history[risen, None]
        series[table][risen] += (level - tabled)[risen, None] * flat
        series[table][fallen] *= (level[fallen] / tabled[fallen])[:, None]
