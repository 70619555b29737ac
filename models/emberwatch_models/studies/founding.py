"""Where each topic starts. From random words, EM ties rare words to topics that they never leave.

So documents are first clustered by spherical k-means on tf-idf, and a cluster founds a topic.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.topics.arrays import Floats, Ints, largest, owners_of

_DOCUMENTS_A_TOPIC = 150
_ROUNDS = 8
_TRIALS = 4


def found(corpus: Corpus, pools: Sequence[Ints], chance: np.random.Generator) -> list[Ints]:
    """Each topic's founding documents, all from its pool: sorted ids of documents with words."""
    drawn = [chance.choice(p, min(len(p), _DOCUMENTS_A_TOPIC), replace=False) for p in pools]
    sample = np.unique(np.concatenate(drawn))
    allowed = np.stack([np.isin(sample, pool, kind="table") for pool in pools], axis=1)
    vectors = corpus.counts[sample]
    rarity = np.log1p(len(corpus) / np.maximum(corpus.holders, 1)).astype(np.float32)
    vectors.data = np.log1p(vectors.data) * rarity[vectors.indices]
    vectors.data /= np.sqrt(vectors.power(2).sum(axis=1))[owners_of(vectors.indptr)]

    likeness = _spread(vectors, allowed, chance)
    for _ in range(_ROUNDS):
        members = _members(likeness, allowed)
        centres = members @ vectors
        lengths = np.sqrt(centres.power(2).sum(axis=1))
        likeness = vectors @ centres.T.toarray(order="C")
        # A document's likeness to itself would hold it in whatever cluster it first joined.
        topics, documents = members.nonzero()
        own = likeness[documents, topics]
        without = np.sqrt(np.maximum(lengths[topics] ** 2 - 2 * own + 1, 1))
        likeness /= np.maximum(lengths, 1)
        likeness[documents, topics] = (own - 1) / without
    members = _members(likeness, allowed)
    clusters = np.split(sample[members.indices], members.indptr[1:-1])
    return [c if len(c) else some[:1] for c, some in zip(clusters, drawn, strict=True)]


def _spread(vectors: csr_array, allowed: np.ndarray, chance: np.random.Generator) -> Floats:
    """Greedy k-means++: of a few far documents, the one that is nearest to most others."""
    by_word = vectors.T.tocsr()
    likeness = np.zeros(allowed.shape, np.float32, order="F")
    nearest = np.zeros(len(allowed), np.float32)
    for topic, eligible in enumerate(allowed.T):
        far = eligible * (1.001 - nearest.astype(np.float64)) ** 4
        trials = chance.choice(len(far), _TRIALS, p=far / far.sum())
        tried = (vectors[trials] @ by_word).toarray() * eligible
        likeness[:, topic] = tried[np.maximum(tried, nearest).sum(axis=1).argmax()]
        nearest = np.maximum(nearest, likeness[:, topic])
    return likeness


def _members(likeness: Floats, allowed: np.ndarray) -> csr_array:
    """By topic, then document. One that shares no word with any cluster waits."""
    likeness *= allowed
    documents = (likeness.max(axis=1) > 1e-4).nonzero()[0]
    cells = (likeness.argmax(axis=1)[documents], documents)
    return csr_array((np.ones(len(documents), np.float32), cells), shape=allowed.shape[::-1])


def apportion(sizes: Ints, seats: int) -> list[int]:
    """Whose each seat is, in order of owner. Seats grow as the root of size, favouring the small.

    >>> apportion(np.array([100, 0, 25]), 3)
    [0, 0, 2]
    """
    claims = np.sqrt(sizes)[:, None] / (2 * np.arange(seats) + 1)
    return sorted((largest(claims.ravel(), seats) // seats).tolist())
