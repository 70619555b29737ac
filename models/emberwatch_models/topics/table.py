"""The default model's working state for one slice: which post is in which topic, and the counts."""

from typing import NamedTuple

import numpy as np

from emberwatch_models.topics import table_kernels as kernels
from emberwatch_models.topics.arrays import Floats, Ints, offsets_of, on_all_cores, owners_of
from emberwatch_models.topics.counts import Counts
from emberwatch_models.topics.table_kernels import NEW, NONE, Cells, Posts, Rows, Sizes

# Topics are found on this many posts of a slice, drawn one by one.
SAMPLE = 20_000
# More than that are drawn a block at a time, on all cores, against the counts as the block
# found them. Blocks and their parts are fixed, so the result does not depend on the cores.
_BLOCK = 4096
_PART = 512
_PARTNERS = 3


class Comparison(NamedTuple):
    pairs: Ints  # two slots a row, the lower first
    cosines: Floats  # by pair
    gains: Floats  # by pair: the evidence that merging it would gain
    evidence: Floats  # by slot


class Table:
    """Counts that start as the inherited prior, and follow the posts as they move.

    Topics are numbered slots: first the inherited ones, then `room` vacant ones.
    """

    def __init__(
        self, posts: Posts, rarity: Floats, prior: Counts, inherited: Sizes, room: int
    ) -> None:
        self.posts = posts
        self.sizes = Sizes(*(np.concatenate([size, np.zeros(room)]) for size in inherited))
        self.slots = len(self.sizes.posts)
        self._rarity = rarity
        self._spare = np.minimum(np.bincount(posts.words, minlength=len(rarity)), self.slots)
        self._fill(prior, np.ones(len(rarity)))

    def _fill(self, counts: Counts, weight: Floats) -> None:
        used = np.bincount(counts.words, minlength=len(weight))
        starts = offsets_of(used + self._spare)
        counts = counts[counts.words.argsort(kind="stable")]
        places = np.arange(len(counts.words)) + offsets_of(self._spare)[counts.words]
        topics, values = np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32)
        topics[places], values[places] = counts.topics, counts.counts
        self.cells = Cells(starts, starts[:-1] + used, topics, values, self._rarity, weight)

    def counts(self) -> Counts:
        """The prior and the posts together."""
        cells = self.cells
        return Counts(owners_of(cells.starts), cells.topics, cells.counts)[cells.counts > 0]

    def members(self) -> Ints:
        """How many of the slice's posts each topic has."""
        return np.bincount(self.posts.topic + 1, minlength=self.slots + 1)[1:]

    def weigh(self) -> None:
        """Gives more say to the words that keep to few topics."""
        words = self.sizes.words
        kernels.weigh(self.cells, np.square(words / max(words.sum(), 1)).sum())

    def place(self, chosen: Ints, targets: Ints) -> None:
        kernels.place(self.posts, self.cells, self.sizes, chosen, targets)

    def sweep(
        self, chosen: Ints, dice: Floats, temperature: float, novelty: float, overlap: float
    ) -> None:
        """Draws the topic of each chosen post anew."""

        def draw(part: slice | Ints, commit: bool = False) -> Ints:
            posts = chosen[part]
            drawn = np.empty(len(posts), np.int64)
            width = max(self.slots, 64)
            scratch = np.zeros((6, width)), np.empty(width, np.int32)
            state = self.posts, self.cells, self.sizes
            kernels.sweep(
                *state, posts, dice[part], temperature, novelty, overlap, commit, drawn, *scratch
            )
            return drawn

        if len(chosen) <= SAMPLE:
            draw(slice(None), commit=True)
            return
        for start in range(0, len(chosen), _BLOCK):
            parts = [slice(at, at + _PART) for at in range(start, start + _BLOCK, _PART)]
            drawn = np.concatenate(on_all_cores(draw, parts))
            self.place(chosen[start : start + _BLOCK], drawn)
            # Posts that found no topic go one by one, so that they can find each other.
            draw(start + (drawn == NEW).nonzero()[0], commit=True)

    def compare(self, chosen: Ints) -> Comparison:
        """Pairs each chosen topic with the few most like it."""
        counts = self.counts()
        counts = counts[counts.topics.astype(np.int16).argsort(kind="stable")]
        offsets = offsets_of(np.bincount(counts.topics, minlength=self.slots))
        rows = Rows(offsets, counts.words, counts.counts)
        salience = self.cells.weight * np.log(self._rarity)
        squares = np.square(counts.counts * salience[counts.words])
        norms = np.sqrt(np.bincount(counts.topics, squares, self.slots))
        partners = np.empty((len(chosen), _PARTNERS), np.int64)
        cosines, scratch = np.empty(partners.shape), np.zeros(self.slots)
        kernels.nearest(self.cells, rows, salience, norms, chosen, partners, cosines, scratch)

        first, second = chosen.repeat(_PARTNERS), partners.ravel()
        keys = np.minimum(first, second) * self.slots + np.maximum(first, second)
        keys, places = np.unique(keys[second != NONE], return_index=True)
        pairs = np.column_stack(np.divmod(keys, self.slots))
        apart, together = np.empty(self.slots), np.empty(len(pairs))
        scratch = np.zeros(len(salience))
        singles = np.arange(self.slots).reshape(-1, 1)
        kernels.evidence(self.cells, self.sizes, rows, singles, apart, scratch)
        kernels.evidence(self.cells, self.sizes, rows, pairs, together, scratch)
        gains = together - apart[pairs].sum(axis=1)
        return Comparison(pairs, cosines.ravel()[second != NONE][places], gains, apart)

    def merge(self, into: Ints) -> None:
        """Moves every topic, prior and posts, to the slot that `into` gives for it."""
        counts = self.counts()
        touched = np.bincount(into, minlength=self.slots)[into] > 1
        moving = touched[counts.topics]
        moved = counts[moving]
        moved = Counts(moved.words, into[moved.topics].astype(np.int32), moved.counts).summed()
        counts = Counts.join([counts[~moving], moved])
        self._fill(counts, self.cells.weight)
        posts, words = (
            np.bincount(into, size, self.slots).astype(float) for size in self.sizes[:2]
        )
        self.sizes = Sizes(posts, words, held_by_topic(counts, self.slots))
        self.posts.topic[:] = np.append(into, NONE)[self.posts.topic]


def held_by_topic(counts: Counts, topics: int) -> Floats:
    """What is left of each topic's counts after the discount."""
    held = counts.counts - kernels.DISCOUNT * np.minimum(counts.counts, 1)
    return np.bincount(counts.topics, held, topics).astype(np.float64)
