"""Which of the default model's topics are alike, and what merging them would gain."""

import math
from typing import NamedTuple

import numpy as np

from emberwatch_models.kernels import kernel
from emberwatch_models.topics.arrays import Floats, Ints, offsets_of
from emberwatch_models.topics.cells import NONE, Cells, Sizes, discounted, fallback

_PARTNERS = 3


class Comparison(NamedTuple):
    pairs: Ints  # two slots a row, the lower first
    cosines: Floats  # by pair
    gains: Floats  # by pair: the evidence that merging it would gain
    evidence: Floats  # by slot


class Rows(NamedTuple):
    """The counts of `Cells` by topic: `offsets[topic]` up to `offsets[topic + 1]`."""

    offsets: Ints
    words: Ints
    counts: Floats


def compare(cells: Cells, sizes: Sizes, chosen: Ints) -> Comparison:
    """Pairs each chosen topic with the few most like it."""
    slots = len(sizes.posts)
    offsets = offsets_of(np.bincount(cells.topics[(cells.counts > 0).nonzero()], minlength=slots))
    rows = Rows(offsets, np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32))
    salience, squares = cells.weight * np.log(cells.rarity), np.zeros(slots)
    _fill_rows(cells, salience, offsets.copy(), rows, squares)

    partners = np.full((len(chosen), _PARTNERS), NONE)
    cosines = np.zeros(partners.shape)
    _nearest(cells, rows, salience, np.sqrt(squares), chosen, partners, cosines, np.zeros(slots))
    first, second = chosen.repeat(_PARTNERS), partners.ravel()
    keys = np.minimum(first, second) * slots + np.maximum(first, second)
    keys, places = np.unique(keys[second != NONE], return_index=True)
    pairs = np.column_stack(np.divmod(keys, slots))

    apart, together, scratch = np.empty(slots), np.empty(len(pairs)), np.zeros(len(salience))
    _evidence(cells, sizes, rows, np.arange(slots).reshape(-1, 1), apart, scratch)
    _evidence(cells, sizes, rows, pairs, together, scratch)
    gains = together - apart[pairs].sum(axis=1)
    return Comparison(pairs, cosines.ravel()[second != NONE][places], gains, apart)


@kernel
def _fill_rows(cells: Cells, salience: Floats, ends: Ints, rows: Rows, squares: Floats) -> None:
    """Also adds up each topic's squared length. `ends` starts as the rows' offsets."""
    for word in range(len(cells.ends)):
        for cell in range(cells.starts[word], cells.ends[word]):
            topic, count = cells.topics[cell], cells.counts[cell]
            rows.words[ends[topic]], rows.counts[ends[topic]] = word, count
            ends[topic] += 1
            squares[topic] += (count * salience[word]) ** 2


@kernel
def _nearest(
    cells: Cells,
    rows: Rows,
    salience: Floats,
    norms: Floats,
    chosen: Ints,
    partners: Ints,
    cosines: Floats,
    dots: Floats,
) -> None:
    """Finds the topics most like each chosen one, by the cosine of counts times `salience`.

    `cosines` and the scratch `dots` start as zeros.
    """
    offsets, words, counts = rows
    starts, ends, topics, others, _, _ = cells
    for index in range(len(chosen)):
        topic, best, partner = chosen[index], cosines[index], partners[index]
        for entry in range(offsets[topic], offsets[topic + 1]):
            word = words[entry]
            say = salience[word]
            value = counts[entry] * say
            # Words that add next to nothing to the cosine would be most of the work.
            if value > 0.07 * norms[topic]:
                for cell in range(np.uint64(starts[word]), np.uint64(ends[word])):
                    dots[np.uint32(topics[cell])] += value * others[cell] * say
        dots[topic] = least = 0.0
        for other in range(len(dots)):
            if dots[other] > least * norms[other]:
                rank, likeness = _PARTNERS - 1, dots[other] / norms[other]
                while rank and best[rank - 1] < likeness:
                    best[rank], partner[rank] = best[rank - 1], partner[rank - 1]
                    rank -= 1
                best[rank], partner[rank] = likeness, other
                least = best[_PARTNERS - 1]
            dots[other] = 0
        for rank in range(_PARTNERS):
            best[rank] /= norms[topic]


@kernel
def _evidence(
    cells: Cells, sizes: Sizes, rows: Rows, groups: Ints, out: Floats, pooled: Floats
) -> None:
    """For each row of topics, pools them and adds up how well the pool predicts its own words.

    Each post is left out of its own prediction, as in `sweep`, and the scale is the same: the
    log of the odds against the background. `pooled` is zeroed scratch, by word.
    """
    offsets, words, counts = rows
    for index in range(len(groups)):
        posts = total = held = length = 0.0
        for member in range(groups.shape[1]):
            topic = groups[index, member]
            posts += sizes.posts[topic]
            total += sizes.words[topic]
            for entry in range(offsets[topic], offsets[topic + 1]):
                word = words[entry]
                held += discounted(pooled[word] + counts[entry]) - discounted(pooled[word])
                pooled[word] += counts[entry]
                length += counts[entry] * cells.weight[word]
        rest = (posts - 1) / posts if posts > 1 else 0.0
        scale, share = fallback(total * rest, held * rest)
        score = length * share
        for member in range(groups.shape[1]):
            topic = groups[index, member]
            for entry in range(offsets[topic], offsets[topic + 1]):
                word = words[entry]
                if pooled[word] > 1:
                    lift = 1 + discounted(pooled[word] - 1) * scale * cells.rarity[word]
                    score += pooled[word] * cells.weight[word] * math.log(lift)
                pooled[word] = 0
        out[index] = score
