"""One collapsed Gibbs sampler for LDA, the biterm model and its timed form.

The unit that gets a topic is a word for LDA, and a pair of nearby words for the biterm models.
"""

import math
from typing import NamedTuple

import numpy as np

from emberwatch_models.kernels import fast_kernel, kernel
from emberwatch_models.topics.arrays import Floats, Ints, offsets_of


class Text(NamedTuple):
    offsets: Ints
    tokens: Ints
    times: Floats  # per post, strictly between 0 and 1
    reach: int  # words this far apart form a biterm; 0 makes single words the units
    unit_offsets: Ints


class Totals(NamedTuple):
    """Priors plus counts."""

    words: Floats  # by word, then topic
    sizes: Floats  # by topic: the sum over the whole vocabulary
    units: Floats  # by topic. LDA counts its units per post, and leaves just the prior here


def text_of(offsets: Ints, tokens: Ints, times: Floats, reach: int) -> Text:
    lengths = np.diff(offsets)
    near = np.minimum(lengths - 1, reach)
    # A post of one word is its own unit, so that every post gets a topic.
    units = np.maximum(near * lengths - near * (near + 1) // 2, 1) if reach else lengths
    return Text(offsets, tokens, times, reach, offsets_of(units))


@fast_kernel
def sweep(
    text: Text,
    start: int,
    stop: int,
    topic_of: Ints,
    totals: Totals,
    density: Floats,
    random: Ints,
    work: Floats,
) -> None:
    """Draws the topic of every unit of the posts from `start` up to `stop`.

    A unit whose topic is -1 is not yet counted, and gets any topic to start from. `density`
    holds, by topic, the rows a - 1, b - 1 and -log B(a, b) of a Beta density over time. `random`
    is a generator's one word of state, and `work` is four rows of scratch by topic.
    """
    offsets, tokens, times, reach, unit_offsets = text
    words, sizes, units = totals
    chances, timely, inverse, own = work[0], work[1], work[2], work[3]
    topics = len(sizes)
    state = random[0]
    for post in range(start, stop):
        first, last = offsets[post], offsets[post + 1]
        unit = unit_offsets[post]
        pairs = reach > 0 and last - first > 1
        if post == start or times[post] != times[post - 1]:
            early, late = math.log(times[post]), math.log(1 - times[post])
            for k in range(topics):
                exponent = density[0, k] * early + density[1, k] * late + density[2, k]
                timely[k] = math.exp(exponent) if exponent != 0 else 1.0
        for k in range(topics):
            inverse[k] = timely[k] / (sizes[k] * (sizes[k] + 1) if pairs else sizes[k])
            own[k] = units[k]
        if reach == 0:
            for other in range(unit, unit_offsets[post + 1]):
                if topic_of[other] >= 0:
                    own[topic_of[other]] += 1

        for i in range(first, last):
            reached = i + reach + 1 if i + reach < last else last
            for j in range(i + 1 if pairs else i, reached if pairs else i + 1):
                left, right = tokens[i], tokens[j]
                topic = topic_of[unit] + 0
                for step in range(-1, 2, 2):
                    if step > 0:
                        same = 1.0 if left == right else 0.0
                        total = 0.0
                        for k in range(topics):
                            chance = own[k] * inverse[k] * words[left, k]
                            chances[k] = chance * (words[right, k] + same) if pairs else chance
                            total += chances[k]
                        # Knuth's 64-bit congruential generator; its top bits are the good ones.
                        state = state * 6364136223846793005 + 1442695040888963407
                        dice = ((state >> 11) & (2**53 - 1)) * 2.0**-53
                        topic, total = (
                            (0, total * dice) if topic >= 0 else (int(dice * topics), -1.0)
                        )
                        while topic < topics - 1 and total >= chances[topic]:
                            total -= chances[topic]
                            topic += 1
                    if topic >= 0:
                        own[topic] += step
                        words[left, topic] += step
                        sizes[topic] += step
                        if pairs:
                            words[right, topic] += step
                            sizes[topic] += step
                        size = sizes[topic]
                        inverse[topic] = timely[topic] / (size * (size + 1) if pairs else size)
                topic_of[unit] = topic
                unit += 1
        if reach > 0:
            for k in range(topics):
                units[k] = own[k]
    random[0] = state


@kernel
def tally(text: Text, topic_of: Ints, moments: Floats, winners: Ints, votes: Floats) -> None:
    """Adds up each topic's units, their times and their squared times, and gives each post the
    topic that most of its units have. `votes` is zeroed scratch, by topic."""
    for post in range(len(winners)):
        time = text.times[post]
        winner = 0
        for unit in range(text.unit_offsets[post], text.unit_offsets[post + 1]):
            votes[topic_of[unit]] += 1
        for k in range(len(votes)):
            if votes[k] > votes[winner]:
                winner = k
        winners[post] = winner
        for k in range(len(votes)):
            moments[0, k] += votes[k]
            moments[1, k] += votes[k] * time
            moments[2, k] += votes[k] * time * time
            votes[k] = 0
