"""How the default model finds a slice's topics: seed too many, then sweep and merge in turn."""

from dataclasses import dataclass, field

import numpy as np

from emberwatch_models.topics.arrays import Floats, Ints, largest, offsets_of, owners_of
from emberwatch_models.topics.table import Table
from emberwatch_models.topics.table_kernels import NONE

# Topics are found on this many posts of a large slice; the others then join in.
_SAMPLE = 20_000
_ROUNDS = 5
_WARM = 1.0
_COLD = 0.01
# The score of a new topic, on the scale of log odds against the background.
_NOVELTY = 4.0
_NEVER = -1e4
_SEEDS = 300
_SURPRISE = 6.0
# Evidence, per post of the smaller topic, that may be lost by merging two topics.
_TOLERANCE = 2.0


def room_for(posts: int, topics: int | None) -> int:
    """How many topics a slice may start."""
    return min(posts, 1500 if topics is None else 3 * topics + 30)


@dataclass
class Search:
    table: Table
    inherited: int  # slots below this hold inherited topics
    random: np.random.Generator
    topics: int | None = None  # if set, the slice ends with at most this many
    merged: list[tuple[int, int]] = field(default_factory=list)  # (inherited slot, into slot)

    def settle(self) -> None:
        """For a handful of posts: each joins a topic or starts one."""
        posts = np.arange(len(self.table.posts.topic))
        self.table.weigh()
        self._sweep(posts, _COLD, _NOVELTY)
        if len(posts) > 2:
            self._sweep(posts, _COLD, _NOVELTY)

    def explore(self, expected: Floats) -> None:
        """The full search. `expected` is each word's usual share of all words."""
        table = self.table
        everyone = self.random.permutation(len(table.posts.topic))
        sample = everyone[:_SAMPLE]
        self._seed(sample, expected)
        novelty = _NOVELTY if self.topics is None else _NEVER
        if self.inherited:
            table.weigh()
        self._sweep(sample, _WARM, _NOVELTY)
        for _ in range(1):
            self._sweep(sample, _WARM, novelty)
        for rounds_left in range(_ROUNDS, 0, -1):
            table.weigh()
            for _ in range(1):
                self._sweep(sample, _WARM, novelty)
            self._merge(rounds_left)
        if len(everyone) > len(sample):
            self._sweep(everyone[_SAMPLE:], _COLD, novelty)
            self._merge(1)
        for temperature in [_WARM] * 1 + [_WARM / 2] if len(everyone) == len(sample) else []:
            table.weigh()
            self._sweep(sample, temperature, novelty)
        table.weigh()
        self._sweep(everyone, _COLD, novelty)
        if self.topics is not None:
            self._merge(1)

    def _sweep(self, posts: Ints, temperature: float, novelty: float) -> None:
        self.table.sweep(posts, self.random.random(len(posts)), temperature, novelty)

    def _seed(self, sample: Ints, expected: Floats) -> None:
        """Starts a topic from the posts of each word that is far commoner than it used to be."""
        posts = self.table.posts
        owners = owners_of(posts.offsets)
        free = np.zeros(len(posts.topic), np.bool_)
        free[sample] = True
        sampled = free[owners]
        words, owners = posts.words[sampled], owners[sampled]
        uses = np.bincount(words, minlength=len(expected))
        usual = expected * len(words) + 0.5
        # The Poisson log-likelihood ratio; in a first slice it simply ranks words by frequency.
        surprise = np.where(
            uses > usual, uses * np.log(np.maximum(uses, 1) / usual) - uses + usual, 0
        )
        limit = min(self.table.slots - self.inherited, _SEEDS if self.topics is None else 10**9)
        candidates = largest(surprise, 5 * limit)
        candidates = candidates[surprise[candidates] >= _SURPRISE]
        is_candidate = np.zeros(len(uses), np.bool_)
        is_candidate[candidates] = True
        words, owners = words[is_candidate[words]], owners[is_candidate[words]]
        owners, offsets = owners[words.argsort(kind="stable")], offsets_of(uses * is_candidate)

        targets = np.full(len(free), NONE)
        slot = self.inherited
        for word in candidates.tolist():
            users = owners[offsets[word] : offsets[word + 1]]
            unclaimed = users[free[users]]
            if len(unclaimed) > 0.4 * len(users) and slot < self.inherited + limit:
                free[unclaimed], targets[unclaimed] = False, slot
                slot += 1
        self.table.place(sample, targets[sample])

    def _merge(self, rounds_left: int) -> None:
        """Merges look-alikes or, given a number of topics, goes a step of the way toward it."""
        active = self.table.members().nonzero()[0]
        if self.topics is None:
            self._merge_best(active, len(active))
            return
        target = round(len(active) * (self.topics / max(len(active), 1)) ** (1 / rounds_left))
        while len(active) > max(target, self.topics):
            if not self._merge_best(active, len(active) - target):
                # Topics with no word in common: the smallest give up their posts.
                members = self.table.members()
                kept = np.isin(self.table.posts.topic, largest(members, target))
                dropped = (~kept).nonzero()[0]
                self.table.place(dropped, np.full(len(dropped), NONE))
            active = self.table.members().nonzero()[0]

    def _merge_best(self, active: Ints, most: int) -> int:
        table = self.table
        pairs, gains, _ = table.pairs(active)
        sizes = table.sizes.posts[pairs]
        # Size is a topic's prior: each post is likelier to be in the pool than in its part.
        gains += (sizes * np.log(sizes.sum(axis=1, keepdims=True) / sizes)).sum(axis=1) * 1.0
        if self.topics is None:
            allowed = (gains > -_TOLERANCE * sizes.min(axis=1)) & (sizes.min(axis=1) > 1.5)
        else:
            allowed = np.isin(pairs, active).all(axis=1)
        order = largest(gains, len(gains))

        into = np.arange(table.slots)
        taken: set[int] = set()
        for kept, gone in pairs[order[allowed[order]]].tolist():
            if len(taken) < 2 * most and kept not in taken and gone not in taken:
                if gone < self.inherited:
                    # Of two inherited topics the larger lives on.
                    if table.sizes.posts[gone] > table.sizes.posts[kept]:
                        kept, gone = gone, kept
                    self.merged.append((gone, kept))
                into[gone] = kept
                taken |= {kept, gone}
        if taken:
            table.merge(into)
        return len(taken) // 2
