"""Dynamic topics by two layers of NMF (Greene and Cross 2017), leaning toward seed words.

The first layer finds each period's topics, and the second finds topics among those. Each chooses
its number of topics by TC-W2V. Weighting TF-IDF by seeds follows Zhang, Shao, Lin and Yang.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from threadpoolctl import threadpool_limits

from emberwatch_models.studies import nmf, word_vectors
from emberwatch_models.studies.corpus import Corpus, histogram
from emberwatch_models.studies.model import Fit, Options, Unsuited, normalised, thinned, top_words
from emberwatch_models.studies.weighting import placed, strongest, tfidf, with_unit_rows
from emberwatch_models.topics.arrays import Floats, Ints, largest, on_all_cores

RANKS = range(4, 26)
JUDGED_WORDS = 10
PASSED_WORDS = 20
_FEWEST_DOCUMENTS = 50
_MOST_DOCUMENTS = 20_000
_WINDOWS_A_STEP = 8
_SHOWN_WORDS = 100
_NEIGHBOUR_POOL = 2000


@dataclass(frozen=True)
class Window:
    """The first layer's result for one period, or for several small ones together."""

    documents: Ints
    topics: csr_array
    """By topic, then word of the corpus, in rows of unit length."""
    shares: csr_array
    """By document of the window, then topic."""


def fit(corpus: Corpus, options: Options) -> Fit:
    # With more BLAS threads the sums, and so the fit, would depend on the number of cores.
    with threadpool_limits(1):
        vectors = word_vectors.train(corpus, options.seed)
        windows = first_layer(corpus, vectors, emphasis(corpus, vectors, corpus.seeds), options)
        return second_layer(corpus, windows, vectors, options)


def emphasis(corpus: Corpus, vectors: Floats, seeds: Ints) -> Floats:
    """By word: what its TF-IDF is multiplied by.

    The paper's weight, the mean cosine to all seeds, makes topics worse where few texts are about
    the seeds. So nearness to seeds at most doubles a word's weight, and the rest is for having
    close neighbours at all, as the words of a subject do and filler does not.
    """
    common = largest(corpus.holders, _NEIGHBOUR_POOL)
    closeness = word_vectors.nearness(vectors, common, 10, itself=False)
    seeded = word_vectors.nearness(vectors, seeds, 3, itself=True)
    weights: Floats = np.maximum(closeness, 0.02) ** 2 * (1 + np.maximum(seeded, 0))
    return weights


def pools(corpus: Corpus) -> list[Ints]:
    """The documents to factorise together. A small period joins the next; the undated come last."""
    worded = corpus.lengths > 0
    found = [np.zeros(0, np.int64)]
    for window in [*range(corpus.window_count), -1]:
        if len(found[-1]) >= _FEWEST_DOCUMENTS:
            found.append(np.zeros(0, np.int64))
        found[-1] = np.append(found[-1], (worded & (corpus.windows == window)).nonzero()[0])
    if len(found) > 1 and len(found[-1]) < _FEWEST_DOCUMENTS:
        found[-2:] = [np.concatenate(found[-2:])]
    return found


def usable(counts: csr_array) -> Ints:
    """The words that a window holds often enough: in five documents, or fewer in a small one."""
    fewest = int(np.clip(counts.shape[0] // 50, 2, 5))
    return (histogram(counts.indices, counts.shape[1]) >= fewest).nonzero()[0]


def first_layer(corpus: Corpus, vectors: Floats, weights: Floats, options: Options) -> list[Window]:
    all_counts = corpus.counts  # cached now, before the threads ask for it

    def factorised(documents: Ints) -> Window | None:
        counts = all_counts[documents]
        sample = np.random.default_rng(options.seed).permutation(len(documents))[:_MOST_DOCUMENTS]
        words = usable(counts[sample])
        if not len(words):
            return None
        matrix = tfidf(counts[:, words], weights[words])
        ranks = RANKS[: max(len(documents) // 5 - RANKS[0] + 1, 1)]
        topics = _most_coherent(matrix[np.sort(sample)], ranks, vectors[words], options.seed)
        spread = _spread(topics, words, len(corpus.words))
        return Window(documents, csr_array(spread), thinned(nmf.project(matrix, topics)))

    found, jobs = [], pools(corpus)
    for start in range(0, len(jobs), _WINDOWS_A_STEP):
        options.progress(0.1 + 0.85 * start / len(jobs))
        found += on_all_cores(factorised, jobs[start : start + _WINDOWS_A_STEP])
    if not any(found):
        raise Unsuited("dynamic-nmf found no word that posts of one period share: try --model artm")
    return [window for window in found if window]


def second_layer(corpus: Corpus, windows: list[Window], vectors: Floats, options: Options) -> Fit:
    passed = [with_unit_rows(strongest(w.topics.toarray(), PASSED_WORDS)) for w in windows]
    stacked = vstack(passed, format="csr")
    words = np.unique(stacked.indices)
    ranks = range(options.topics, options.topics + 1) if options.topics else RANKS
    if len(windows) == 1 and not options.topics:
        # With nothing to link, the window's own topics are the answer.
        ranks = range(stacked.shape[0], stacked.shape[0] + 1)
    topics = _most_coherent(stacked[:, words], ranks, vectors[words], options.seed)

    parts = []
    nothing = csr_array((len(topics), len(corpus.words)), dtype=np.float32)
    over_time = [nothing] * corpus.window_count
    for window, rows in zip(windows, passed, strict=True):
        # A window's topic that is like no dynamic topic passes on little of its documents' weight.
        links = nmf.project(rows[:, words], topics) ** 2
        links /= np.maximum(links.sum(axis=1, keepdims=True), 1)
        links[links < 0.05] = 0
        parts.append(window.shares @ csr_array(links))
        periods = corpus.windows[window.documents]
        for period in np.unique(periods[periods >= 0]):
            mass = window.shares.T @ (periods == period).astype(np.float32)
            own = strongest((links.T * mass) @ window.topics, _SHOWN_WORDS)
            over_time[period] = with_unit_rows(own, power=1)
    return Fit(
        normalised(_spread(topics, words, len(corpus.words))),
        placed(parts, [window.documents for window in windows], len(corpus)),
        words_over_time=over_time,
        settings={
            "topics": len(topics),
            "window_topics": " ".join(str(rows.shape[0]) for rows in passed),
            "seed_words": len(corpus.seeds),
            "tc_w2v": round(_coherence(topics, vectors[words]), 4),
        },
    )


def _most_coherent(matrix: csr_array, ranks: range, vectors: Floats, seed: int) -> Floats:
    return max(nmf.factorise(matrix, ranks, seed), key=lambda topics: _coherence(topics, vectors))


def _coherence(topics: Floats, vectors: Floats) -> float:
    return word_vectors.coherence(top_words(topics, JUDGED_WORDS), vectors)


def _spread(topics: Floats, words: Ints, width: int) -> Floats:
    rows = np.zeros((len(topics), width), np.float32)
    rows[:, words] = topics
    return rows
