"""Latent semantic indexing (Deerwester et al. 1990): scikit-learn's truncated SVD of TF-IDF.

An axis has two ends and a topic has no negative weights, so a topic is its axis's heavier end.
"""

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, normalised, thinned, usual_topics
from emberwatch_models.studies.weighting import tfidf
from emberwatch_models.topics.arrays import Floats

_MOST_DOCUMENTS = 100_000
_BATCH = 10_000


def fit(corpus: Corpus, options: Options) -> Fit:
    weights = tfidf(corpus.counts)
    worded = corpus.worded
    sample = np.random.default_rng(options.seed).permutation(worded)[:_MOST_DOCUMENTS]
    # With more threads the sums, and so the fit, would depend on the number of cores.
    with threadpool_limits(1):
        wanted = options.topics or usual_topics(corpus)
        axes = main_axes(weights[sample], wanted, options.seed, rounds="auto")

    parts, by_word = [], np.ascontiguousarray(axes.T)
    for start in range(0, len(corpus), _BATCH):
        parts.append(thinned(np.maximum(weights[start : start + _BATCH] @ by_word, 0) ** 2))
        options.progress(0.8 + 0.2 * start / len(corpus))
    return Fit(
        normalised(np.maximum(axes, 0)),
        vstack(parts, format="csr"),
        settings={"topics": len(axes), "sampled_documents": len(sample)},
    )


def main_axes(matrix: csr_array, count: int, seed: int, rounds: int | str) -> Floats:
    """Up to this many right singular vectors, each turned so that its heavier end is positive."""
    _, sizes, found = randomized_svd(matrix, count, n_iter=rounds, random_state=seed)
    axes: Floats = found[sizes > 1e-3 * sizes[0]]
    axes[(axes * np.abs(axes)).sum(axis=1) < 0] *= -1
    return axes
