"""The default model: one topic a post, and as many topics as the stream has stories.

A mixture of unigrams in the line of GSDMM (Yin and Wang 2014) and MStream (Yin et al. 2018),
whose priors are the decayed counts of earlier slices, as in OLDA.
"""

from dataclasses import dataclass, field

import numpy as np

from emberwatch_models.topics.arrays import Flags, Floats, Ints, among_largest, owners_of
from emberwatch_models.topics.cells import NONE, Posts, Sizes, held_by_topic
from emberwatch_models.topics.corpus import Corpus, Vocabulary
from emberwatch_models.topics.counts import Counts
from emberwatch_models.topics.fit import PROFILE_PRIOR, Fit
from emberwatch_models.topics.search import Search, bursting, room_for
from emberwatch_models.topics.table import Table

_FEW_POSTS = 12  # fewer than this are never forced into a set number of topics
_MERGE_AFTER_POSTS = 150
_FULL_VOICE = 8.0  # a longer post has no more say than one of this many words

# A candidate is shown as a topic once it has three posts (less a little fading) that share words
# often enough: three with two words in common, or four with one.
_BIRTH_POSTS = 2.5
_BIRTH_PAIRS = 11
# Its overlap is the share of one post's words that another has too. Near copies of one text have
# too much. A few posts can have some by luck, so the least is _LEAST_OVERLAP + _LUCK / posts.
_MOST_OVERLAP = 0.85
_LEAST_OVERLAP = 0.03
_LUCK = 0.85

_HALF_LIFE = 168  # slices: a week of hours
_PATIENCE = 336  # slices without a post, after which a topic ends
_CANDIDATE_PATIENCE = 72
_REMEMBERED_POSTS = 300  # per topic, so that new posts can always move it
_MOST_TOPICS = 600
_MOST_CANDIDATES = 400
_MOST_COUNTS = 50_000
_FAINT = 0.05


@dataclass
class Mixture:
    topics: int | None
    counts: Counts = field(default_factory=Counts)
    # The rest are by topic, in the order of `counts.topics`.
    sizes: Floats = field(default_factory=lambda: np.zeros((3, 0)))  # the rows of `Sizes`
    keys: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    last_seen: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    shown: Flags = field(default_factory=lambda: np.zeros(0, np.bool_))
    next_key: int = 0
    merged_at: int = 0
    unmerged_posts: int = 0

    def fit(
        self, corpus: Corpus, vocabulary: Vocabulary, now: int, random: np.random.Generator
    ) -> Fit:
        """Sorts a slice's posts into topics, and keeps the counts as the next slice's prior."""
        fixed = self.topics is not None and len(corpus) >= max(_FEW_POSTS, 2 * self.topics)
        bursts = bursting(corpus, vocabulary)
        self.unmerged_posts += len(corpus)
        merging = fixed or len(bursts) > 0 or self.unmerged_posts >= _MERGE_AFTER_POSTS

        # A handful of posts needs only the counts of its own words, however much is remembered.
        in_play = np.full(len(vocabulary.words), merging)
        in_play[corpus.words] = True
        words = in_play.nonzero()[0].astype(np.int32)
        local = np.empty(len(in_play), np.int32)
        local[words] = np.arange(len(words))
        taken = in_play.take(self.counts.words)
        prior, idle = self.counts[taken], self.counts[~taken]
        unsorted = np.full(len(corpus), NONE)
        table = Table(
            Posts(corpus.offsets, local[corpus.words], _emphasis(corpus), unsorted),
            vocabulary.rarity(words),
            Counts(local[prior.words], prior.topics, prior.counts),
            Sizes(*self.sizes),
            room_for(len(corpus), self.topics if fixed else None),
        )
        recent = (self.last_seen > self.merged_at).nonzero()[0]
        search = Search(table, len(self.keys), recent, random, self.topics if fixed else None)
        search.run(local[bursts], merging)
        if merging:
            self.unmerged_posts, self.merged_at = 0, now

        # A repost of something from an earlier slice has a topic, but teaches it nothing.
        topic_of, active = table.posts.topic.copy(), table.members() > 0
        reposts = corpus.reposted.nonzero()[0]
        table.place(reposts, np.full(len(reposts), NONE))
        found = table.counts()
        self.counts = Counts.join([idle, Counts(words[found.words], found.topics, found.counts)])
        self._take_sizes(table.sizes, search.merged)
        self.last_seen[active] = now

        counts = self.counts[active.take(self.counts.topics)]
        ended = self._show(counts, active, fixed, now)
        fit = Fit(
            np.append(np.where(self.shown, self.keys, NONE), NONE)[topic_of],
            self._profiles(counts, corpus, table),
            [(int(self.keys[gone]), int(self.keys[into])) for gone, into in search.merged],
            self.keys[ended].tolist(),
        )
        self._keep((self.sizes[0] > 0) & ~ended)
        return fit

    def _take_sizes(self, sizes: Sizes, merged: list[tuple[int, int]]) -> None:
        added = len(sizes.posts) - len(self.keys)
        self.sizes = np.array(sizes)
        self.keys = np.concatenate([self.keys, self.next_key + np.arange(added)])
        self.next_key += added
        self.shown = np.concatenate([self.shown, np.zeros(added, np.bool_)])
        self.last_seen = np.concatenate([self.last_seen, np.zeros(added, np.int64)])
        for gone, into in merged:
            self.shown[into] |= self.shown[gone]
            self.shown[gone] = False  # a new candidate may have taken the slot
            self.last_seen[into] = max(self.last_seen[into], self.last_seen[gone])

    def _show(self, counts: Counts, active: Flags, fixed: bool, now: int) -> Flags:
        """Promotes the candidates that have become stories. Returns those that must make room."""
        posts, words, _ = self.sizes
        ready = active & ~self.shown & (fixed | (posts >= _BIRTH_POSTS))
        if not fixed and ready.any():
            # Ordered pairs of posts, once for each word that they share.
            pairs = np.bincount(
                counts.topics, counts.counts * np.maximum(counts.counts - 1, 0), len(posts)
            )
            overlap = pairs / np.maximum(words * (posts - 1), 1)
            ready &= (pairs >= _BIRTH_PAIRS) & (overlap <= _MOST_OVERLAP)
            ready &= (overlap - _LEAST_OVERLAP) * posts >= _LUCK
        wanted = (self.shown | ready) & (posts > 0)
        limit = self.topics or _MOST_TOPICS
        ended = np.zeros(len(posts), np.bool_)
        if np.count_nonzero(wanted) > limit:
            rank = self._vigour(now) + (1e9 * active if fixed else 0)
            wanted = among_largest(np.where(wanted, rank, -1), limit)
            ended = self.shown & ~wanted & (posts > 0)
        self.shown = wanted
        return ended

    def _vigour(self, now: int) -> Floats:
        """Which topics are worth keeping when there is no room for all."""
        vigour: Floats = self.sizes[0] / (1 + (now - self.last_seen) / 4)
        return vigour

    def _profiles(self, active: Counts, corpus: Corpus, table: Table) -> Counts:
        """Each shown topic's words in this slice, steadied by a few posts' worth of its past."""
        active = active[self.shown[active.topics]]
        if not len(active.topics):
            return active
        past = self.sizes[0] - table.members()
        fade = PROFILE_PRIOR / np.maximum(past, PROFILE_PRIOR)
        topics = table.posts.topic[owners_of(corpus.offsets)].astype(np.int32)
        present = Counts(corpus.words, topics, np.ones(len(topics), np.float32))
        present = present[np.append(self.shown & (fade < 1), False)[topics]]
        # `active` holds past and present, so the present is topped up by what the fading takes.
        blend = Counts.join([active.scaled(fade), present.scaled(1 - fade)]).summed()
        # A word that just one of its posts has used describes that post, and not the topic.
        blend = blend[active.summed().counts > 1]
        return Counts(blend.words, self.keys[blend.topics], blend.counts)

    def age(self, slices: int, now: int) -> list[int]:
        """Fades the past, and forgets what no longer matters. Returns the keys of ended topics."""
        posts = self.sizes[0]
        fade = np.minimum(0.5 ** (slices / _HALF_LIFE), _REMEMBERED_POSTS / posts)
        self.counts = self.counts.scaled(fade)
        self.sizes = self.sizes * fade

        patience = np.where(self.shown, _PATIENCE, _CANDIDATE_PATIENCE)
        alive = (now - self.last_seen <= patience) & (self.sizes[0] >= _FAINT)
        candidates = (alive & ~self.shown).nonzero()[0]
        alive[candidates] = among_largest(self._vigour(now)[candidates], _MOST_CANDIDATES)
        ended: list[int] = self.keys[~alive].tolist()
        self._keep(alive)

        counts = self.counts[self.counts.counts >= _FAINT]
        if len(counts.counts) > _MOST_COUNTS:
            # The square root spares both a large topic's long tail and a small topic's few words.
            worth = counts.counts / np.sqrt(self.sizes[0])[counts.topics]
            counts = counts[among_largest(worth, _MOST_COUNTS)]
        self.counts = counts
        self.sizes[2] = held_by_topic(counts.topics, counts.counts, len(self.keys))
        return ended

    def _keep(self, kept: Flags) -> None:
        size = np.count_nonzero(kept)
        if size == len(kept):
            return
        # Usually only vacant slots at the end go, and the counts need no pass.
        if not kept[:size].all() or self.sizes[0, size:].any():
            counts = self.counts[kept.take(self.counts.topics)]
            places = kept.cumsum(dtype=np.int32) - 1
            self.counts = Counts(counts.words, places.take(counts.topics), counts.counts)
        self.sizes, self.keys = self.sizes[:, kept].copy(), self.keys[kept]
        self.last_seen, self.shown = self.last_seen[kept], self.shown[kept]


def _emphasis(corpus: Corpus) -> Floats:
    """The say of each word of each post: more if repeated, less if the post is long."""
    emphasis = np.minimum(corpus.repeats, 3)
    voice = np.add.reduceat(emphasis, corpus.offsets[:-1])
    damping = np.minimum(1, _FULL_VOICE / voice)
    scaled: Floats = emphasis * damping.repeat(np.diff(corpus.offsets))
    return scaled
