"""What every model promises."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from emberwatch_models.errors import UserError
from emberwatch_models.studies import registry
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import FEWEST_DOCUMENTS, Options, Unsuited
from tests.rigs.planted import THEMES, planted, theme_of

CORPUS = planted()
OPTIONS = Options(topics=6, seed=1)
every_model = pytest.mark.parametrize("name", registry.MODELS)


@cache
def fitted(name):
    return registry.load(name)(CORPUS, OPTIONS)


def assert_well_formed(fit, corpus):
    topics = len(fit)
    assert topics > 0
    assert fit.topic_words.shape == (topics, len(corpus.words))
    assert fit.topic_words.dtype == np.float32
    assert fit.topic_words.min() >= 0
    assert np.allclose(fit.topic_words.sum(axis=1), 1, atol=1e-3)
    weights = fit.document_topics.toarray()
    assert weights.shape == (len(corpus), topics)
    assert weights.min() >= 0
    assert weights.sum(axis=1).max() <= 1.001
    assert not weights[corpus.lengths == 0].any(), "an empty document has no topic"
    assert {*fit.background, *fit.parents, *fit.parents.values(), *fit.labels} <= {*range(topics)}
    assert set(fit.labels.values()) <= set(corpus.groups)
    for topic in fit.parents:
        for _ in range(topics):
            topic = fit.parents.get(topic, topic)
        assert topic not in fit.parents, "the hierarchy has a cycle"
    assert len(fit.words_over_time) in (0, corpus.window_count)
    assert all(words.shape == fit.topic_words.shape for words in fit.words_over_time)
    assert all(type(value) in (int, float, str) for value in fit.settings.values())


@every_model
def test_the_fit_is_well_formed(name):
    assert_well_formed(fitted(name), CORPUS)


@every_model
def test_planted_themes_become_topics(name):
    found = set()
    for words in fitted(name).top_words(5):
        themes = [theme_of(CORPUS.words[word]) for word in words]
        found |= {theme for theme in THEMES if themes.count(theme) >= 3}
    assert len(found) >= 3


@every_model
def test_documents_of_one_theme_are_more_alike_than_others(name):
    weights = fitted(name).document_topics.toarray()
    likeness = weights @ weights.T
    themes = np.arange(len(CORPUS)) % len(THEMES)
    same = themes[:, None] == themes
    assert likeness[same].mean() > 1.5 * likeness[~same].mean()


@every_model
def test_the_same_seed_gives_the_same_fit_and_progress_is_told(name):
    shares, corpus = [], planted()
    again = registry.load(name)(corpus, replace(OPTIONS, progress=shares.append))
    assert np.array_equal(again.topic_words, fitted(name).topic_words)
    assert np.array_equal(again.document_topics.toarray(), fitted(name).document_topics.toarray())
    assert shares and shares == sorted(shares) and shares[0] >= 0 and shares[-1] <= 1
    assert np.array_equal(corpus.counts.toarray(), planted().counts.toarray())


@every_model
def test_inference_predicts_unseen_documents_better_than_word_frequencies(name):
    fit = fitted(name)
    if fit.infer is None:
        assert name not in ("artm", "islda", "plsa", "lda")
        return
    unseen = CORPUS.take(np.arange(40))
    weights = fit.infer(unseen)
    assert weights.shape == (40, len(fit))
    assert np.allclose(weights.sum(axis=1), 1, atol=1e-3)
    counts, plain = unseen.counts.toarray(), CORPUS.counts.sum(axis=0) / len(CORPUS.tokens)
    predicted = 0.99 * weights @ fit.topic_words + 0.01 * plain
    assert (counts * np.log(predicted)).sum() > (counts * np.log(plain)).sum()


def awkward_corpora():
    gappy = planted(60)
    yield "smallest", planted(FEWEST_DOCUMENTS, length=4)
    yield "no dates", planted(60, dated=False)
    yield "no groups", planted(60, named=False)
    yield "empty documents", gappy.with_tokens(np.arange(len(gappy.tokens)) > 100)
    yield (
        "empty window, some undated",
        replace(
            gappy,
            windows=np.where(gappy.windows == 1, -1, gappy.windows).astype(np.int32),
            times=np.where(gappy.windows == 1, 0, gappy.times),
        ),
    )
    yield "all alike", Corpus.of([["rain", "cloud"]] * 30, times=[10**9] * 30, windows=[0] * 30)


@every_model
@pytest.mark.parametrize("case", dict(awkward_corpora()))
def test_an_awkward_corpus_is_fitted_or_refused_with_a_reason(name, case):
    corpus = dict(awkward_corpora())[case]
    try:
        fit = registry.load(name)(corpus, Options())
    except Unsuited as reason:
        assert name != "artm", "the default model takes any corpus"
        assert len(str(reason)) > 20
    else:
        assert_well_formed(fit, corpus)


def test_an_unknown_model_is_refused_with_the_choices():
    with pytest.raises(UserError, match="choose from artm, islda"):
        registry.load("bert")
