"""Decides when a long episode has stopped being a flare-up and become the new normal."""

import math

from emberwatch_models.spikes.baseline import PRIOR_POSTS
from emberwatch_models.spikes.state import Record

# One (observed, expected) for each round of an episode.
Trail = list[tuple[float, float]]

STEADY_ROUNDS = 12
MOST_ROUNDS = 40


def settle(s: Record, trail: Trail) -> bool:
    """Move the baseline to the episode's level if that has held for three days.

    An episode that is still climbing or fading keeps its old baseline, for ten days at most.
    """
    if len(trail) < STEADY_ROUNDS:
        return False
    if len(trail) < MOST_ROUNDS and _steady_rounds(trail) < STEADY_ROUNDS:
        return False
    observed, expected = map(sum, zip(*trail[-STEADY_ROUNDS:], strict=True))
    s["history"] *= expected / (s["posts"] + PRIOR_POSTS)
    s["posts"] = observed
    return True


def _steady_rounds(trail: Trail) -> int:
    # River takes seconds to import, and few runs ever see an episode this long.
    from river.drift import PageHinkley

    test = PageHinkley(min_instances=2, delta=0.1, threshold=1.5)
    steady = 0
    for observed, expected in trail:
        # The offset keeps rounds with few posts from looking like changes of level.
        test.update(math.log((observed + 5) / (expected + 5)))
        steady = 1 if test.drift_detected else steady + 1
    return steady
