"""The default model's counts as its kernels see them, and the chance of a word in a topic."""

import math
from typing import NamedTuple

import numpy as np

from emberwatch_models.kernels import inner
from emberwatch_models.topics.arrays import Floats, Ints

# A topic's word distribution is a Pitman-Yor predictive that falls back on the stream's own
# word frequencies: each word gives up _DISCOUNT of its first use, and the background also gets
# _CONCENTRATION words plus _BACKGROUND words for each word of the topic.
_DISCOUNT = 0.8
_CONCENTRATION = 50.0
_BACKGROUND = 0.3

NONE = -1  # as a topic


class Posts(NamedTuple):
    offsets: Ints
    words: Ints
    emphasis: Floats  # per word of a post
    topic: Ints  # per post, or NONE


class Cells(NamedTuple):
    """For each word, the topics that hold it: `starts[word]` up to `ends[word]`."""

    starts: Ints
    ends: Ints
    topics: Ints
    counts: Floats
    rarity: Floats  # per word
    weight: Floats  # per word: how much it says about the topic of a post


class Sizes(NamedTuple):
    """Per topic."""

    posts: Floats
    words: Floats
    held: Floats  # its words after the discount


@inner
def discounted(count: float) -> float:
    return max(count - _DISCOUNT, count * (1 - _DISCOUNT))


@inner
def fallback(words: float, held: float) -> tuple[float, float]:
    """One over a topic's background mass, and the log of the background's share in the topic."""
    mass = _CONCENTRATION + words * (1 + _BACKGROUND) - held
    return 1 / mass, math.log(mass / (mass + held))


def held_by_topic(topics: Ints, counts: Floats, size: int) -> Floats:
    """What is left of each topic's counts after the discount."""
    held = counts - _DISCOUNT * np.minimum(counts, 1)
    return np.bincount(topics, held, size).astype(np.float64)
