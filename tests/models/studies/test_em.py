"""The compiled EM against the formulas, and ARTM and ISLDA on top of it."""

from dataclasses import fields, replace

import numpy as np
import pytest

from emberwatch_models.studies import artm, em, em_kernels, islda
from emberwatch_models.studies.model import Options
from tests.rigs.planted import planted, theme_of


def test_one_update_follows_the_formulas():
    chance, counts = np.random.default_rng(0), planted(30).counts
    dense, prior = counts.toarray(), np.array([0.1, 0.1, -0.5, -0.5], np.float32)
    phi = chance.dirichlet(np.ones(dense.shape[1]), 4).T.astype(np.float32, order="C")
    theta, ratios = np.empty((30, 4), np.float32), np.empty_like(counts.data)
    entries, widths = (counts.indptr, counts.indices), np.full(30, 4)
    em_kernels.expect(*entries, counts.data, phi, prior, 1, widths, theta, ratios, prior.copy())
    wanted = np.maximum(dense / phi.sum(axis=1) @ phi + prior, 0)
    assert np.allclose(theta, wanted / wanted.sum(axis=1, keepdims=True), atol=1e-5)

    sums = np.zeros_like(phi)
    em_kernels.collect(*entries, ratios, phi, theta, 0, 1, sums)
    assert np.allclose(sums, phi * ((dense / (theta @ phi.T)).T @ theta), atol=1e-4)

    added, apart = (
        np.array([[0.3, 0.3, -1, -1]], np.float32),
        np.array([0, 0, 900, 900], np.float32),
    )
    wanted = np.maximum(sums + added - apart * phi * phi[:, [0, 1, 3, 2]], 0)
    kinds, totals = np.zeros(len(phi), np.int32), np.zeros(4, np.float32)
    em_kernels.regularise(sums, phi, kinds, added, apart, np.float32(1), totals)
    assert np.allclose(phi, wanted, atol=1e-4) and np.allclose(totals, wanted.sum(axis=0), 1e-4)


@pytest.mark.parametrize("name", [field.name for field in fields(artm.Weights)])
def test_each_of_the_eight_regularisers_changes_the_fit(name):
    corpus = planted()
    usual = artm.Weights.suiting(corpus, 4, 6)
    fits = [
        em.train(corpus, Options(), 6, weights.regularisers(corpus, 4, 6)).topic_words
        for weights in (usual, replace(usual, **{name: 0}))
    ]
    assert not np.array_equal(*fits)


def test_the_number_of_cores_changes_nothing(monkeypatch):
    corpus = planted(6000, length=5)
    many = artm.fit(corpus, Options(topics=6))
    monkeypatch.setattr(em, "on_all_cores", lambda work, jobs: [work(job) for job in jobs])
    assert np.array_equal(artm.fit(corpus, Options(topics=6)).topic_words, many.topic_words)


def test_rare_ethnic_themes_get_subject_topics_and_keep_out_of_the_background():
    corpus = planted(12_000, length=8)
    themes, numbers = np.arange(len(corpus)) % 4, np.arange(len(corpus))
    corpus = corpus.take(np.flatnonzero((themes >= 2) | (numbers < 160)))
    fit = artm.fit(corpus, Options(topics=8))
    tops = [[corpus.words[word] for word in top] for top in fit.top_words(5)]
    subjects = [set(map(theme_of, top)) for k, top in enumerate(tops) if k not in fit.background]
    assert all(top & {"football", "weather"} == set() for top in subjects)
    assert any(top >= {"armenian", "market"} for top in subjects)
    assert any(top >= {"tatar", "school"} for top in subjects)
    assert not fit.topic_words[np.ix_(fit.background, corpus.seeds)].any()


def test_islda_keeps_a_groups_names_within_its_interval():
    corpus = planted()
    fit = islda.fit(corpus, Options(topics=8))
    assert list(fit.labels.values()) == ["armenians", "armenians", "tatars", "tatars"]
    assert fit.topic_words[:, corpus.words.index("armenian")].nonzero()[0].tolist() == [4, 5]
    assert fit.topic_words[:, corpus.words.index("tatar")].nonzero()[0].tolist() == [6, 7]
