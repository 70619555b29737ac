"""Dynamic NMF beside the same two layers in plain scikit-learn, and HDP.

    python -m benchmarks.study_nmf DATA [SET ...] [--texts N]

Both NMFs choose among 4 to 25 topics by the same word vectors, whose training counts toward the
time of each. TC-W2V is what they choose by; PMI is a second opinion that neither sees.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from scipy.sparse import vstack
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

from benchmarks.study_texts import corpus_of, read
from emberwatch_models import measures
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies import dynamic_nmf, hdp, word_vectors
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Options, top_words
from emberwatch_models.studies.weighting import strongest, with_unit_rows
from emberwatch_models.topics.arrays import Floats, Ints

Topics = list[Ints]
Layers = tuple[list[Topics], Topics]
"""Each window's topics and the dynamic ones, as top words."""


def tops(topics: Floats) -> Topics:
    return top_words(topics, dynamic_nmf.JUDGED_WORDS)


def ours(corpus: Corpus, vectors: Floats, seeds: Ints | None) -> Layers:
    """With None for seeds, TF-IDF is left as it is."""
    weights = np.ones(len(vectors))
    if seeds is not None:
        weights = dynamic_nmf.emphasis(corpus, vectors, seeds)
    windows = dynamic_nmf.first_layer(corpus, vectors, weights, Options())
    dynamic = dynamic_nmf.second_layer(corpus, windows, vectors, Options())
    return [tops(window.topics.toarray()) for window in windows], tops(dynamic.topic_words)


def plain(corpus: Corpus, vectors: Floats) -> Layers:
    def most_coherent(matrix, words):
        fits = (
            NMF(rank, init="nndsvd", random_state=0).fit(matrix).components_
            for rank in dynamic_nmf.RANKS
            if rank <= min(matrix.shape)
        )
        best = max(fits, key=lambda found: word_vectors.coherence(tops(found), vectors[words]))
        rows = np.zeros((len(best), len(corpus.words)), np.float32)
        rows[:, words] = best
        return rows

    windows = []
    for documents in dynamic_nmf.pools(corpus):
        counts = corpus.counts[documents]
        words = dynamic_nmf.usable(counts)
        matrix = TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, words])
        windows.append(most_coherent(matrix, words))
    passed = [with_unit_rows(strongest(rows, dynamic_nmf.PASSED_WORDS)) for rows in windows]
    stacked = vstack(passed, format="csr")
    words = np.unique(stacked.indices)
    return list(map(tops, windows)), tops(most_coherent(stacked[:, words].toarray(), words))


def by_hdp(corpus: Corpus) -> Layers:
    """In each window, as in the paper. It has no second layer."""
    parts = (corpus.take(documents) for documents in dynamic_nmf.pools(corpus))
    return [tops(hdp.fit(part, Options()).topic_words) for part in parts], []


def scores(layer: list[Topics], corpus: Corpus, vectors: Floats) -> str:
    if not all(layer):
        return " | | "
    tc_w2v = np.mean([word_vectors.coherence(topics, vectors) for topics in layer])
    pmi = np.mean([measures.coherence(topics, corpus.counts).pmi.mean() for topics in layer])
    return f"{' '.join(str(len(topics)) for topics in layer)} | {tc_w2v:.3f} | {pmi:.2f}"


def compare(name: str, corpus: Corpus) -> None:
    start = time.process_time()
    vectors = word_vectors.train(corpus, 0)
    training = time.process_time() - start
    # Loading the compiled kernel is not the model's time.
    ours(corpus.take(np.arange(100)), vectors, corpus.seeds)
    for model, run, before in (
        ("seeded", lambda: ours(corpus, vectors, corpus.seeds), training),
        ("no seeds", lambda: ours(corpus, vectors, corpus.seeds[:0]), training),
        ("plain TF-IDF", lambda: ours(corpus, vectors, None), training),
        ("scikit-learn", lambda: plain(corpus, vectors), training),
        ("HDP", lambda: by_hdp(corpus), 0),
    ):
        start = time.process_time()
        windows, dynamic = run()
        seconds = time.process_time() - start + before
        cells = (scores(layer, corpus, vectors) for layer in (windows, [dynamic]))
        print(f"| {name} | {model} | {seconds:.1f} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=["news", "ethnohate", "forum", "telegram"])
    parser.add_argument("--texts", type=int, default=1500, help="the most to take from a set")
    arguments, lexicon = parser.parse_args(), Lexicon.load()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| set | model | CPU s | window K | TC-W2V | PMI | dynamic K | TC-W2V | PMI |")
    with threadpool_limits(1):
        for name in arguments.sets:
            rows = read(arguments.data, name)
            taken = np.sort(np.random.default_rng(0).permutation(len(rows))[: arguments.texts])
            compare(name, corpus_of([rows[row] for row in taken], lexicon))


if __name__ == "__main__":
    main()
