"""Measures of topic quality, for the live tracker and for studies of an archive."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.studies.corpus import Corpus, count, encode, histogram
from emberwatch_models.studies.model import Fit
from emberwatch_models.topics.arrays import Floats, Ints, offsets_of, owners_of

_PART = 100_000
_UNIGRAM_SHARE = 0.01


class Coherence(NamedTuple):
    """By topic. Higher is better in each."""

    umass: Floats
    """Summed over pairs: the log of how often the lesser word comes with the better one
    (Mimno et al. 2011)."""
    pmi: Floats
    """Averaged over pairs: the log of how much more often two words share a document than chance
    would have it (Newman et al. 2010). A pair that never does counts as no better than chance."""
    tfidf: Floats
    """UMass with each document weighted by the words' tf-idf, so that words which are merely
    common score less (Nikolenko, Koltcov and Koltsova 2017)."""


def coherence(topics: Sequence[Ints], counts: csr_array) -> Coherence:
    """Of each topic's word ids, best first, in documents given as counts by document and word.

    A word that no document holds is taken to be in one of its own.
    """
    documents = counts.shape[0]
    holders = np.maximum(histogram(counts.indices, counts.shape[1]), 1)
    rarity = np.log(max(documents, 1) / holders)
    both = [np.zeros((len(topic), len(topic))) for topic in topics]
    weighted = [shared.copy() for shared in both]
    own = np.zeros(counts.shape[1])
    for start in range(0, documents, _PART):
        part = counts[start : start + _PART]
        most = part.max(axis=1).toarray().ravel()[owners_of(part.indptr)]
        tfidf = (0.5 + 0.5 * part.data / most) * rarity[part.indices]
        by_word = csr_array((tfidf, part.indices, part.indptr), shape=part.shape).T.tocsr()
        own += by_word.sum(axis=1)
        for topic, shared, products in zip(topics, both, weighted, strict=True):
            rows = by_word[topic]
            columns = rows.T.tocsr()
            products += (rows @ columns).toarray()
            rows.data[:] = columns.data[:] = 1
            shared += (rows @ columns).toarray()

    scores = np.zeros((3, len(topics)))
    for number, topic in enumerate(topics):
        if len(topic) > 1:
            pairs = np.triu_indices(len(topic), 1)
            better, lesser, shared = topic[pairs[0]], topic[pairs[1]], both[number][pairs]
            expected = holders[better] * holders[lesser] / documents
            observed = np.where(shared > 0, shared, np.minimum(expected, 1))
            scores[:, number] = (
                np.log((shared + 1) / holders[better]).sum(),
                np.log(observed / expected).mean(),
                np.log((weighted[number][pairs] + 1) / np.maximum(own[better], 1)).sum(),
            )
    return Coherence(*scores)


def umass(topics: Sequence[Sequence[str]], documents: Iterable[Iterable[str]]) -> list[float]:
    """`Coherence.umass`, for topics and documents given as words.

    >>> umass([["flood", "river"]], [["flood", "river"], ["flood"], ["flood"], ["flood"]])
    [-0.6931471805599453]
    """
    words, offsets, tokens = encode([*topics, *map(list, documents)])
    ids = [tokens[offsets[topic] : offsets[topic + 1]] for topic in range(len(topics))]
    scores: list[float] = coherence(ids, count(offsets, tokens, len(words))[len(ids) :])[0].tolist()
    return scores


def perplexity(fit: Fit, unseen: Corpus, seen: Corpus) -> float | None:
    """By document completion (Wallach et al. 2009); None for a model that predicts no words.

    Topics are inferred from every other word of each unseen document, and must predict the rest.
    One part in a hundred of each prediction is the word's plain frequency in `seen`, so that a
    sparse model's zero is costly but finite. Lower is better.
    """
    if fit.infer is None:
        return None
    lengths = np.diff(unseen.offsets)
    place = np.arange(len(unseen.tokens)) - offsets_of(lengths)[:-1].repeat(lengths)
    # The groups that a document names would give away some of its hidden words.
    unnamed = replace(unseen, mentions=csr_array(unseen.mentions.shape, dtype=np.float32))
    theta, hidden = (
        fit.infer(unnamed.with_tokens(place % 2 == 0)),
        unseen.with_tokens(place % 2 > 0),
    )
    if not len(hidden.tokens):
        return None
    plain = (histogram(seen.tokens, len(seen.words)) + 1) / (len(seen.tokens) + len(seen.words))
    phi, owners, total = np.ascontiguousarray(fit.topic_words.T), owners_of(hidden.offsets), 0.0
    for start in range(0, len(owners), 20_000):
        words, documents = hidden.tokens[start : start + 20_000], owners[start : start + 20_000]
        chances = np.einsum("ik,ik->i", theta[documents], phi[words])
        total += np.log((1 - _UNIGRAM_SHARE) * chances + _UNIGRAM_SHARE * plain[words]).sum()
    return float(np.exp(-total / len(owners)))


def stability(runs: Sequence[Sequence[Ints]]) -> float:
    """How alike the top words of runs with different seeds are, from 0 to 1 (Greene et al. 2014).

    The topics of two runs are matched one to one, and the Jaccard index of the matches is averaged.
    A topic left without a match counts as 0.

    >>> stability([[np.array([1, 2]), np.array([3, 4])], [np.array([3, 5]), np.array([2, 1])]])
    0.6666666666666666
    """
    from scipy.optimize import linear_sum_assignment

    width = 1 + max(int(topic.max(initial=0)) for run in runs for topic in run)
    sets = [count(offsets_of(np.array([*map(len, r)])), np.concatenate(r), width) for r in runs]
    scores = []
    for one, other in combinations(sets, 2):
        shared = (one @ other.T).toarray().astype(np.float64)
        either = one.sum(axis=1)[:, None] + other.sum(axis=1) - shared
        jaccard = shared / np.maximum(either, 1)
        scores.append(jaccard[linear_sum_assignment(-jaccard)].sum() / max(jaccard.shape))
    return float(np.mean(scores))
