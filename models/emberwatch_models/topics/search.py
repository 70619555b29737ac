"""How the default model finds a slice's topics: seed too many, then sweep and merge in turn."""

from dataclasses import dataclass, field

import numpy as np

from emberwatch_models.topics.arrays import Floats, Ints, largest, offsets_of, owners_of
from emberwatch_models.topics.cells import NONE
from emberwatch_models.topics.corpus import Corpus, Vocabulary
from emberwatch_models.topics.likeness import compare
from emberwatch_models.topics.moves import NEVER
from emberwatch_models.topics.table import SAMPLE, Table

ROUNDS = 7
# Temperatures: warm sweeps leave poor optima, and a cold one takes each post's best topic.
_WARM = 0.5
_COLD = 0.01
# The score of a new topic, on the scale of log odds against the background.
_NOVELTY = 1.0
# The share of a post's content that it must have in common with a topic's average post.
_OVERLAP = 0.1
_MANY = 100  # fewer posts than this need one round
_BURSTS = 1000
# A word seeds a topic at this log-likelihood ratio: five posts, if it was never seen before.
_SURPRISE = 6.0
# Two topics merge if that loses no more than this share of the evidence for the weaker.
_TOLERANCE = 0.15
# They merge anyway at these cosines: if the older has all but lost its posts, and if not.
_SEQUEL = 0.6
_TWINS = 0.8


def room_for(posts: int, topics: int | None) -> int:
    """How many topics a slice may start."""
    return min(posts, 1500 if topics is None else 2 * topics + 100)


def bursting(corpus: Corpus, vocabulary: Vocabulary) -> Ints:
    """The words that are far commoner in this slice than before it, most surprising first."""
    if len(corpus) < 5:
        return np.zeros(0, np.int64)
    uses = np.bincount(corpus.words)
    words = (uses > 2).nonzero()[0]
    uses = uses[words]
    earlier = max(vocabulary.total - len(corpus.words), 1)
    usual = np.maximum(vocabulary.uses[words] - uses, 0) * len(corpus.words) / earlier + 0.5
    # The Poisson log-likelihood ratio. In a first slice it simply ranks words by frequency.
    surprise = np.where(uses > usual, uses * np.log(uses / usual) - uses + usual, 0)
    best = largest(surprise, _BURSTS)
    return words[best[surprise[best] >= _SURPRISE]]


@dataclass
class Search:
    table: Table
    inherited: int  # slots below this hold inherited topics
    recent: Ints  # those of them that have had posts since topics were last merged
    random: np.random.Generator
    topics: int | None = None  # if set, the slice ends with at most this many
    merged: list[tuple[int, int]] = field(default_factory=list)  # (inherited slot, into slot)

    def run(self, bursts: Ints, merging: bool) -> None:
        """Seeds topics from the bursting words, and sorts all the posts.

        Merging needs a table of every remembered word, and not only of the slice's own.
        """
        everyone = self.random.permutation(len(self.table.posts.topic))
        sample, rest = everyone[:SAMPLE], everyone[SAMPLE:]
        novelty = _NOVELTY if self.topics is None else NEVER
        if len(bursts):
            self._seed(sample, bursts)
        if self.inherited:
            self.table.weigh()
        self._sweep(sample, _WARM if merging else _COLD, _NOVELTY)
        if merging:
            self._sweep(sample, _WARM, novelty)
            for rounds_left in range(ROUNDS if len(sample) >= _MANY else 1, 0, -1):
                self.table.weigh()
                self._sweep(sample, _WARM, novelty)
                self._merge(rounds_left)
            self.table.weigh()
            self._sweep(rest if len(rest) else sample, _WARM, novelty)
            self.table.weigh()
        if len(everyone) > 1:
            self._sweep(everyone, _COLD, novelty)
        if self.topics is not None:
            self._merge(1)

    def _sweep(self, posts: Ints, temperature: float, novelty: float) -> None:
        # When no topic may be started, each post goes to the nearest, however far.
        overlap = 0.0 if novelty == NEVER else _OVERLAP
        self.table.sweep(posts, self.random.random(len(posts)), temperature, novelty, overlap)

    def _seed(self, sample: Ints, bursts: Ints) -> None:
        """Starts a topic from the posts of each word, unless earlier words took most of them."""
        posts = self.table.posts
        free = np.zeros(len(posts.topic), np.bool_)
        free[sample] = True
        owners = owners_of(posts.offsets)
        wanted = free[owners] & np.isin(posts.words, bursts)
        words, owners = posts.words[wanted], owners[wanted]
        owners = owners[words.argsort(kind="stable")]
        offsets = offsets_of(np.bincount(words, minlength=bursts.max() + 1))

        targets = np.full(len(free), NONE)
        slot = self.inherited
        for word in bursts.tolist():
            users = owners[offsets[word] : offsets[word + 1]]
            unclaimed = users[free[users]]
            if len(unclaimed) > 0.4 * len(users) and slot < self.table.slots:
                free[unclaimed], targets[unclaimed] = False, slot
                slot += 1
        self.table.place(sample, targets[sample])

    def _merge(self, rounds_left: int) -> None:
        """Merges look-alikes and, given a number of topics, goes a step of the way toward it."""
        if self.topics is None or self.inherited:
            self._merge_alike()
        active = self.table.members().nonzero()[0]
        if self.topics is not None and len(active) > self.topics:
            target = round(len(active) * (self.topics / len(active)) ** (1 / rounds_left))
            while len(active) > target:
                self._reduce(active, len(active) - target)
                active = self.table.members().nonzero()[0]

    def _merge_alike(self) -> None:
        members = self.table.members()
        changed = np.union1d(members.nonzero()[0], self.recent)
        # A topic of one post has no evidence yet, and sweeps already move it whole.
        changed = changed[self.table.sizes.posts[changed] > 1.5]
        pairs, cosines, gains, evidence = compare(self.table.cells, self.table.sizes, changed)
        # A story that gains a name can draw all the posts away from its own past. It goes on.
        older, newer = members[pairs].T
        alike = (pairs[:, 0] < self.inherited) & (cosines > _SEQUEL) & (older < 0.2 * newer)
        if self.topics is None:
            at_stake = evidence[pairs].min(axis=1)
            alike |= (gains > -_TOLERANCE * at_stake) & (at_stake > 0) | (cosines > _TWINS)
        self._apply(pairs[alike], cosines[alike], len(pairs))

    def _reduce(self, active: Ints, excess: int) -> None:
        """Does away with up to `excess` topics, wherever that loses the least evidence."""
        pairs, _, gains, evidence = compare(self.table.cells, self.table.sizes, active)
        # Size is a topic's prior, so a post is likelier to be in a pool than in its part of it.
        # That counts by half, as sweeps give no more credit for size past a point.
        sizes = self.table.sizes.posts[pairs]
        gains += (sizes * np.log(sizes.sum(axis=1, keepdims=True) / sizes)).sum(axis=1) / 2
        both = np.isin(pairs, active).all(axis=1)
        # A topic that is like no other can only be dissolved: that is a pair with itself.
        pairs = np.concatenate([pairs[both], active.repeat(2).reshape(-1, 2)])
        self._apply(pairs, np.concatenate([gains[both], -evidence[active]]), excess)

    def _apply(self, pairs: Ints, merits: Floats, most: int) -> None:
        """Merges up to `most` of the best pairs, with no topic in two of them."""
        table = self.table
        into = np.arange(table.slots)
        taken: set[int] = set()
        dissolved = []
        for kept, gone in pairs[largest(merits, 2 * most)].tolist():
            if most == 0 or kept in taken or gone in taken:
                continue
            most -= 1
            taken |= {kept, gone}
            if kept == gone:
                dissolved.append(gone)
            elif gone < self.inherited:
                # Of two inherited topics the larger lives on.
                if table.sizes.posts[gone] > table.sizes.posts[kept]:
                    kept, gone = gone, kept
                self.merged.append((gone, kept))
            into[gone] = kept
        if dissolved:
            homeless = np.isin(table.posts.topic, dissolved).nonzero()[0]
            table.place(homeless, np.full(len(homeless), NONE))
        if len(taken) > len(dissolved):
            table.merge(into)
