"""When an episode opens, grows and closes."""

import math

from emberwatch_models.kernels import inner
from emberwatch_models.spikes import windows
from emberwatch_models.spikes.baseline import PRIOR_HISTORY, PRIOR_POSTS
from emberwatch_models.spikes.state import GROW, NOTHING, OPEN, WINDOWS, Record

# So many posts, so far above a quiet series' normal, are a flare-up whatever the budget says,
# unless such bursts have become a habit.
STARK_POSTS, STARK_RISE, HABIT = 24.0, 8.0, 2.5
# A record must be surprising too. But a bar well above the lowest shows that the model does not fit
# the series, and then less surprise will do, down to this much.
RECORD_SURPRISE, HEAVY = 3.0, 1.4
# An episode is told again when its excess has grown this many times over, at no slower a pace.
GROWTH = 3.0
CALM_HOURS, LONGEST_CALM_HOURS = 3.0, 12.0


@inner
def turn(s: Record, stream: Record, common: Record, posts: float, record: bool) -> int:
    """Judge the windows that a tick's posts have just extended. Returns the kind of change."""
    half_day = 2 * s.window_rate[WINDOWS - 1] * stream.usual[0] * common.spans[3]
    best, surprise, expected, stark = 0, 0.0, 0.0, False
    for w in range(WINDOWS):
        if w == 0 or s.window_age[w] != s.window_age[w - 1]:
            score, mean = windows.judge(s, w, stream, common)
            if score > surprise:
                best, surprise, expected = w, score, mean
            least = max(STARK_POSTS, STARK_RISE * mean, half_day)
            stark |= score >= common.floor and s.window_posts[w] >= least
    s.peak = max(s.peak, surprise)
    excess, ticks = s.window_posts[best] - expected, s.window_age[best] + 1

    misfit = max(s.bar - HEAVY * common.floor, 0.0)
    record = record and surprise >= max(common.floor - misfit, RECORD_SURPRISE)

    if s.open:
        s.observed += posts
        s.surprise = max(s.surprise, surprise)
        worse = s.observed - s.expected >= GROWTH * s.told and excess / ticks >= s.told_pace
        if not (worse and (surprise >= s.bar or stark or record)):
            return NOTHING
        s.told, s.told_pace = s.observed - s.expected, excess / ticks
        return GROW

    if stark:
        fresh = s.last - s.last_stark > common.spans[3]
        # Topics are born all the time, so series with no past share one habit.
        debut = s.base_posts[best] < PRIOR_POSTS
        stark = fresh and (common.debuts if debut else s.habit + 0.0) < HABIT
        if debut and s.last - common.last_debut > common.spans[3]:
            common.debuts += 1
            common.last_debut = s.last
        s.habit += fresh
        s.last_stark = s.last
    if not (surprise >= s.bar or stark or record):
        return NOTHING
    s.open = s.disturbed = 1
    s.calm = s.hot = 0
    s.since = s.last - s.window_age[best]
    s.observed, s.expected, s.surprise = s.window_posts[best], expected, surprise
    s.told, s.told_pace = excess, excess / max(ticks, common.spans[2])
    # Unlearn the flare-up's beginning.
    s.posts, s.history = s.base_posts[best], s.base_history[best]
    s.recent_posts = s.recent_expected = 0
    s.lift = 1
    return OPEN


@inner
def cool(s: Record, common: Record, tick: int, mean: float, deviation: float) -> bool:
    """Weigh a finished step of an open episode. Returns whether that closed it."""
    # A heavy-tailed series needs more to stay hot, as it needed more to alert.
    margin = 2 * deviation * math.sqrt(s.bar / common.floor)
    if mean <= 0:
        # Silence is no sign of calm, but an episode cannot wait for ever.
        s.calm += 0.25
    elif s.step_posts > max(windows.LEAST_RISE * mean, mean + margin):
        s.calm = 0
        s.hot += 1
    else:
        s.calm += 1
    # A long episode, or a thin one whose posts are far apart, needs a longer calm.
    hours = common.spans[2] * common.tick_hours
    lasted = (tick - s.since) * common.tick_hours - s.calm * hours
    needed = max(CALM_HOURS, s.hot * hours / 3, 8 * lasted / max(s.observed - s.expected, 1.0))
    if s.calm < 2 or s.calm * hours < min(needed, LONGEST_CALM_HOURS):
        return False
    s.open = 0
    if s.history < PRIOR_HISTORY:
        # It learnt nothing meanwhile, so it is as young as it was.
        s.first += tick - s.since
    s.running[1] = s.running[2] = 0
    for w in range(WINDOWS):
        s.window_posts[w] = 0
    return True
