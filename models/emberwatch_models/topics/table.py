"""The default model's working state for one slice: which post is in which topic, and the counts."""

import numpy as np

from emberwatch_models.topics import moves
from emberwatch_models.topics.arrays import Floats, Ints, offsets_of, on_all_cores, owners_of
from emberwatch_models.topics.cells import NONE, Cells, Posts, Sizes, held_by_topic
from emberwatch_models.topics.counts import Counts
from emberwatch_models.topics.moves import NEW

# Topics are found on this many posts of a slice, drawn one by one.
SAMPLE = 20_000
# More than that are drawn a block at a time, on all cores, against the counts as the block
# found them. Blocks and their parts are fixed, so the result does not depend on the cores.
_BLOCK = 4096
_PART = 512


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
        # Each word has a cell for each topic that holds it, and a spare one for each of its posts.
        used = np.bincount(prior.words, minlength=len(rarity))
        spare = np.minimum(np.bincount(posts.words, minlength=len(rarity)), self.slots)
        starts = offsets_of(used + spare)
        prior = prior[prior.words.argsort(kind="stable")]
        places = np.arange(len(prior.words)) + offsets_of(spare)[prior.words]
        topics, counts = np.zeros(starts[-1], np.int32), np.zeros(starts[-1], np.float32)
        topics[places], counts[places] = prior.topics, prior.counts
        self.cells = Cells(starts, starts[:-1] + used, topics, counts, rarity, np.ones(len(rarity)))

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
        moves.weigh(self.cells, np.square(words / max(words.sum(), 1)).sum())

    def place(self, chosen: Ints, targets: Ints) -> None:
        moves.place(self.posts, self.cells, self.sizes, chosen, targets)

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
            moves.sweep(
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

    def merge(self, into: Ints) -> None:
        """Moves every topic, prior and posts, to the slot that `into` gives for it."""
        cells, slots = self.cells, self.slots
        merging = np.bincount(into, minlength=slots)[into] > 1
        moves.merge(cells, into, merging, np.zeros(slots, np.float32), np.empty(slots, np.int32))
        posts, words = (np.bincount(into, size, slots).astype(float) for size in self.sizes[:2])
        self.sizes = Sizes(posts, words, held_by_topic(cells.topics, cells.counts, slots))
        self.posts.topic[:] = np.append(into, NONE)[self.posts.topic]
