"""The dynamic topic model (Blei and Lafferty 2006): each topic's words drift from period to period.

The log of a word's chance in a topic takes a Gaussian random walk, fitted by EM from static topics.
tomotopy has this model, but there one seed does not give one fit.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import solveh_banded
from scipy.sparse import csr_array

from emberwatch_models.studies import em
from emberwatch_models.studies import em_kernels as kernels
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import (
    Fit,
    Options,
    Unsuited,
    normalised,
    thinned,
    usual_topics,
)
from emberwatch_models.studies.weighting import placed, strongest
from emberwatch_models.topics.arrays import Floats, Ints, largest

_VARIANCE = 0.1
"""Of one period's step in the walk."""
_ROUNDS = 8
_DRIFTING_WORDS = 500
_SHOWN_WORDS = 100
_BATCH = 10_000


def fit(corpus: Corpus, options: Options) -> Fit:
    worded = corpus.lengths > 0
    periods = [(worded & (corpus.windows == w)).nonzero()[0] for w in range(corpus.window_count)]
    if sum(len(documents) > 0 for documents in periods) < 2:
        raise Unsuited("dtm needs dated posts in two periods or more: try --model lda")
    topics, told = options.topics or usual_topics(corpus), options.progress
    static = em.train(corpus, Options(topics, options.seed, lambda s: told(s / 2)), topics)
    base = np.ascontiguousarray(static.topic_words.T) + kernels.FLOOR
    # Only a topic's likelier words drift: the rest have too few uses in a period to tell.
    drifting = np.array([largest(row, _DRIFTING_WORDS) for row in static.topic_words])
    cells = (drifting, np.arange(topics)[:, None])
    drift = np.zeros((*drifting.shape, len(periods)), np.float32)

    def words_in(period: int) -> Floats:
        phi: Floats = base.copy()
        phi[cells] *= np.exp(drift[..., period])
        phi /= phi.sum(axis=0)
        return phi.clip(kernels.FLOOR)

    chance = np.random.default_rng(options.seed)
    for done in range(_ROUNDS):
        seen, expected = np.zeros_like(drift), np.zeros_like(drift)
        for period, documents in enumerate(periods):
            phi, sums = words_in(period), np.zeros_like(base)
            sample = np.sort(chance.permutation(documents)[:_BATCH])
            for batch, theta, ratios in _expect(corpus, sample, phi):
                kernels.collect(batch.indptr, batch.indices, ratios, phi, theta, 0, 1, sums)
            seen[..., period] = sums[cells]
            expected[..., period] = phi[cells] * sums.sum(axis=0)[:, None]
        for topic in range(topics):
            drift[topic] += _step(drift[topic], seen[topic], expected[topic])
        told(0.5 + 0.5 * done / _ROUNDS)

    undated = (worded & (corpus.windows < 0)).nonzero()[0]
    parts, over_time = [static.document_topics[undated]], []
    for period, documents in enumerate(periods):
        phi = words_in(period)
        parts += [thinned(theta) for _, theta, _ in _expect(corpus, documents, phi)]
        over_time.append(strongest(normalised(phi.T), _SHOWN_WORDS if len(documents) else 0))
    return Fit(
        static.topic_words,
        placed(parts, [undated, *periods], len(corpus)),
        words_over_time=over_time,
        settings={**static.settings, "periods": len(periods), "drift_variance": _VARIANCE},
    )


def _expect(
    corpus: Corpus, documents: Ints, phi: Floats
) -> Iterator[tuple[csr_array, Floats, Floats]]:
    rules = em.Regularisers.smoothing(corpus, phi.shape[1])
    for start in range(0, len(documents), _BATCH):
        batch = corpus.counts[documents[start : start + _BATCH]]
        yield batch, *em.expect(batch, phi, rules)


def _step(drift: Floats, seen: Floats, expected: Floats) -> Floats:
    """A Newton step toward the likeliest walks, by word and then period.

    Each period is tied only to its neighbours, so the system is tridiagonal, and solving it is
    Kalman smoothing. A light pull toward zero holds the words that are never seen.
    """
    links = np.full(drift.shape, 1 / _VARIANCE)
    links[:, 0] = 0
    pulls = links * np.diff(drift, prepend=0)
    slope = seen - expected - pulls + np.roll(pulls, -1, axis=1) - 0.01 * drift
    # The larger of the two keeps a step from overshooting on a word that bursts.
    curvature = np.maximum(expected, (seen + expected) / 2) + links + np.roll(links, -1, axis=1)
    bands = np.array([-links.ravel(), curvature.ravel() + 0.01])
    step: Floats = solveh_banded(bands, slope.ravel()).reshape(drift.shape)
    return step
