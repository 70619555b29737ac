from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls
from scipy.sparse import csr_array
from sklearn.decomposition import NMF

from emberwatch_models.studies import dynamic_nmf, nmf, word_vectors
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Options
from emberwatch_models.studies.weighting import tfidf
from tests.rigs.planted import THEMES, planted, theme_of

CORPUS = planted(400)
VECTORS = word_vectors.train(CORPUS, 0)


def ids(theme):
    return np.array([i for i, word in enumerate(CORPUS.words) if theme_of(word) == theme])


def test_words_of_one_theme_are_more_coherent_than_a_mixture():
    mixed = np.concatenate([ids(theme)[:3] for theme in THEMES])
    assert word_vectors.coherence([ids("market")], VECTORS) > 0.6
    assert word_vectors.coherence([mixed], VECTORS) < 0.4


def test_the_number_of_topics_is_found_by_coherence():
    fit = dynamic_nmf.fit(CORPUS, Options())
    assert fit.settings["window_topics"] == "4 4 4 4"
    assert sorted(theme_of(CORPUS.words[top[0]]) for top in fit.top_words(1)) == sorted(THEMES)


@pytest.mark.parametrize(("seed", "other"), [("market", "school"), ("school", "market")])
def test_words_near_the_seeds_weigh_more(seed, other):
    weights = dynamic_nmf.emphasis(CORPUS, VECTORS, ids(seed)[:3])
    assert weights[ids(seed)[3:]].mean() > 1.3 * weights[ids(other)].mean()


def test_a_theme_of_the_last_period_has_words_only_there():
    weather = np.arange(len(CORPUS)) % 4 == 3
    late = replace(CORPUS, windows=np.where(weather, 3, CORPUS.windows).astype(np.int32))
    fit = dynamic_nmf.fit(late, Options(topics=4))
    topic = fit.topic_words[:, ids("weather")].sum(axis=1).argmax()
    assert [words[[topic]].nnz > 0 for words in fit.words_over_time] == [False, False, False, True]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(0, 80), min_size=1, max_size=6).filter(any))
def test_small_periods_are_pooled_and_no_document_is_lost(sizes):
    windows = np.repeat(np.arange(len(sizes)) - 1, sizes)
    pools = dynamic_nmf.pools(Corpus.of([["word"]] * len(windows), windows=windows))
    assert sorted(np.concatenate(pools)) == list(range(len(windows)))
    assert len(pools) == 1 or min(map(len, pools)) >= 50


def test_each_rank_fits_about_as_well_as_scikit_learn_from_nothing():
    matrix = tfidf(CORPUS.counts)
    for rank, topics in enumerate(nmf.factorise(matrix, range(4, 11), 0), 4):
        error = np.linalg.norm(matrix.toarray() - nmf.project(matrix, topics) @ topics)
        assert len(topics) == rank
        assert error < 1.01 * NMF(rank, init="nndsvd", tol=1e-2).fit(matrix).reconstruction_err_


def test_projection_is_non_negative_least_squares():
    chance = np.random.default_rng(0)
    rows, topics = chance.random((2, 5, 30), np.float32) ** 6
    exact = [nnls(topics.T, row)[0] for row in rows]
    assert np.allclose(nmf.project(csr_array(rows), topics), exact, atol=1e-3)
