from math import log

import numpy as np
import pytest

from emberwatch_models.measures import coherence, perplexity, stability, umass
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit

DOCUMENTS = [["flood", "river", "flood"], ["flood", "river", "dam"], ["flood"], ["goal", "match"]]


def test_umass_conditions_each_pair_on_the_better_word():
    forward, backward = umass([["flood", "river", "dam"], ["dam", "river", "flood"]], DOCUMENTS)
    assert forward == pytest.approx(log(3 / 3) + log(2 / 3) + log(2 / 2))
    assert backward == pytest.approx(log(2 / 1) + log(2 / 1) + log(3 / 2))


def test_umass_ranks_words_that_go_together_above_words_that_do_not():
    together, apart = umass([["flood", "river"], ["flood", "goal"]], iter(DOCUMENTS))
    assert together > apart


def test_umass_takes_words_that_no_document_holds():
    assert umass([["flood", "unheard"], ["unheard", "flood"], []], DOCUMENTS) == [log(1 / 3), 0, 0]


def test_pmi_and_tfidf_coherence_follow_their_formulas():
    corpus = Corpus.of([["a", "a", "b"], ["a", "b"], ["a"], ["c"], ["c"], ["c"]])
    found = coherence([np.array([0, 1]), np.array([1, 2]), np.array([2])], corpus.counts)
    assert found.pmi.tolist() == pytest.approx([log(2), 0, 0])
    a, b = log(6 / 3), log(6 / 2)
    assert found.tfidf[0] == pytest.approx(log((a * 0.75 * b + a * b + 1) / (3 * a)))


def test_perplexity_infers_from_half_of_a_document_and_predicts_the_other():
    corpus, shown = Corpus.of([["a", "b", "a", "b"]], groups=[["tatars"]]), []

    def infer(half):
        shown.append((list(half), half.mentions.nnz))
        return np.array([[1.0]])

    fit = Fit(np.array([[0.75, 0.25]]), None, infer=infer)
    assert perplexity(fit, corpus, corpus) == pytest.approx(1 / (0.99 * 0.25 + 0.01 * 0.5))
    assert shown == [([["a", "a"]], 0)]
    assert perplexity(Fit(fit.topic_words, None), corpus, corpus) is None


def test_stability_ignores_the_order_of_topics_and_counts_a_missing_one():
    run = [np.array([1, 2]), np.array([3, 4])]
    assert stability([run, run[::-1]]) == 1
    assert stability([run, run[:1]]) == 0.5
    assert stability([run, [np.array([5]), np.array([6])]]) == 0
