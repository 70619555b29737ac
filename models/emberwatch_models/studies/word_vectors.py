"""Word vectors learnt from the corpus itself, and the coherence measured with them.

Word2vec's skip-gram implicitly factorises the words' pointwise mutual information (Levy and
Goldberg 2014). Factorising it outright is quicker, repeatable, and needs less text.
"""

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.topics.arrays import Floats, Ints, largest, owners_of

_DIMENSIONS = 100
_REACH = 5
_MOST_TOKENS = 3_000_000
_CONTEXTS = 5000
_BLOCK = 1000


def train(corpus: Corpus, seed: int) -> Floats:
    """By word: a vector of unit length, or of zeros for a word that keeps no company."""
    if len(corpus.tokens) > _MOST_TOKENS:
        draws = np.random.default_rng(seed).random(len(corpus))
        corpus = corpus.take((draws < _MOST_TOKENS / len(corpus.tokens)).nonzero()[0])
    tokens, owners, width = corpus.tokens, owners_of(corpus.offsets), len(corpus.words)
    near = csr_array((width, width), dtype=np.float32)
    for gap in range(1, _REACH + 1):
        first = (owners[gap:] == owners[:-gap]).nonzero()[0]
        weights = np.full(len(first), 1 - (gap - 1) / _REACH, np.float32)
        near += csr_array((weights, (tokens[first], tokens[first + gap])), shape=near.shape)
    near += near.T

    uses = near.sum(axis=1)
    contexts = np.sort(largest(uses, _CONTEXTS))
    near = near[:, contexts]
    # The power, as in word2vec's negative sampling, keeps rare contexts from seeming telling.
    chances = uses[contexts] ** 0.75 / max((uses**0.75).sum(), 1)
    expected = uses[owners_of(near.indptr)] * chances[near.indices]
    near.data = np.maximum(np.log(near.data / expected), 0).astype(np.float32)
    near.eliminate_zeros()
    dimensions = min(_DIMENSIONS, max(width // 10, 2))
    _, sizes, axes = randomized_svd(near.T, dimensions, n_iter=2, random_state=seed)
    vectors = np.ascontiguousarray(axes.T * np.sqrt(sizes))
    vectors[np.diff(near.indptr) == 0] = 0
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
    return unit


def nearness(vectors: Floats, among: Ints, count: int, *, itself: bool) -> Floats:
    """By word: its mean cosine to the nearest few among these, which may count the word itself."""
    means, count = np.zeros(len(vectors), np.float32), min(count, len(among))
    for start in range(0, len(vectors) if count else 0, _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ vectors[among].T
        if not itself:
            own = ((among >= start) & (among < start + _BLOCK)).nonzero()[0]
            cosines[among[own] - start, own] = 0
        cosines.partition(-count)
        means[start : start + _BLOCK] = np.sort(cosines[:, -count:]).mean(axis=1)
    return means


def coherence(topics: list[Ints], vectors: Floats) -> float:
    """TC-W2V (O'Callaghan et al. 2015): the mean cosine between two top words of a topic.

    >>> coherence([np.array([0, 1]), np.array([0, 2])], np.array([[1.0, 0], [1, 0], [0, 1]]))
    0.5
    """
    total = 0.0
    for words in topics:
        own, pairs = vectors[words], len(words) * (len(words) - 1)
        total += float((own.sum(axis=0) ** 2).sum() - (own**2).sum()) / max(pairs, 1)
    return total / len(topics)
