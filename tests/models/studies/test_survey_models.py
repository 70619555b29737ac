"""What sets each of the survey's models apart. `test_contract.py` has what they share."""

from dataclasses import replace

import numpy as np
import pytest

from emberwatch_models.studies import registry, sampler
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Options, Unsuited
from tests.rigs.planted import START, THEMES, WEEK, planted, theme_of


def fit_of(name, corpus, topics=None):
    return registry.load(name)(corpus, Options(topics, seed=1))


def main_topics(fit):
    return fit.document_topics.toarray().argmax(axis=1)


def themes_of(fit, corpus):
    return [theme_of(corpus.words[top[0]]) for top in fit.top_words(1)]


def test_plsa_rules_words_out_of_a_topic_where_lda_leaves_each_a_chance():
    corpus = planted()
    assert (fit_of("plsa", corpus, 4).topic_words < 1e-7).mean() > 0.3
    assert fit_of("lda", corpus, 4).topic_words.min() > 1e-7


@pytest.mark.parametrize("name", ["lda", "hdp", "hlda", "labeled-lda"])
def test_a_large_corpus_is_learnt_from_a_sample_and_the_rest_inferred(name, monkeypatch):
    monkeypatch.setattr(sampler, "MOST_DOCUMENTS", 120)
    corpus, shares = planted(), []
    fit = registry.load(name)(corpus, Options(6, 1, shares.append))
    assert fit.settings["sampled_documents"] == 120
    found = np.array(themes_of(fit, corpus))[main_topics(fit)]
    found = np.select([found == "armenian", found == "tatar"], ["market", "school"], found)
    assert (found == np.resize(THEMES, len(corpus))).mean() > 0.7
    assert shares == sorted(shares) and shares[-1] == 1


def test_lsi_joins_synonyms_that_never_meet():
    texts = [["car", "engine", "road"], ["automobile", "engine", "road"], ["soup", "salt"]] * 10
    corpus = Corpus.of([*texts, ["car"], ["automobile"], ["soup"]])
    car, automobile, soup = main_topics(fit_of("lsi", corpus, 2))[-3:]
    assert car == automobile != soup


def test_hdp_drops_the_topics_that_it_does_not_need():
    corpus = planted()
    fit = fit_of("hdp", corpus, 40)
    assert len(fit) <= 12
    assert set(themes_of(fit, corpus)) >= set(THEMES)


def test_hlda_keeps_the_commonest_word_at_the_root_and_a_document_on_one_path():
    corpus = Corpus.of([[*words[:10], "the", "of", "the", "and"] for words in planted(named=False)])
    fit = fit_of("hlda", corpus)
    assert themes_of(fit, corpus)[0] == "the"
    assert set(themes_of(fit, corpus)[1:]) & set(THEMES)
    assert set(fit.parents) == set(range(1, len(fit)))
    for weights in fit.document_topics.toarray():
        used = weights.nonzero()[0].tolist()
        parent = fit.parents.get
        assert any({*used} <= {last, parent(last), parent(parent(last))} for last in used)


def test_dtm_keeps_one_topic_while_its_words_change():
    before = planted(400, named=False)
    corpus = Corpus.of(
        [
            [*words, *["stall" if window < 2 else "online"] * 2 * (number % 4 == 0)]
            for number, (words, window) in enumerate(zip(before, before.windows, strict=True))
        ],
        times=before.times,
        windows=before.windows,
    )
    fit = fit_of("dtm", corpus, 4)
    stall, online = map(corpus.words.index, ("stall", "online"))
    topic = fit.topic_words[:, stall].argmax()
    assert topic == fit.topic_words[:, online].argmax()
    first, *_, last = (words.toarray()[topic] for words in fit.words_over_time)
    assert first[stall] > 4 * first[online]
    assert last[online] > 4 * last[stall]


def test_labeled_lda_opens_a_groups_topic_only_to_posts_that_name_it():
    corpus = planted()
    fit = fit_of("labeled-lda", corpus, 6)
    assert set(fit.labels.values()) == {"armenians", "tatars"}
    for topic, group in fit.labels.items():
        named = corpus.mentions.toarray()[:, corpus.groups.index(group)] > 0
        weights = fit.document_topics.toarray()[:, topic]
        assert weights[named].mean() > 0.03
        assert not weights[~named].any()


def test_tot_tells_apart_by_their_time_posts_whose_words_are_the_same():
    early, late, unclear = ["flood", "river"] * 3, ["strike", "union"] * 3, ["crowd", "street"]
    texts = [early + unclear] * 40 + [unclear] * 40 + [late + unclear] * 40
    times = START + np.repeat([0, 9 * WEEK], 60) + np.arange(120) * 3600
    found = main_topics(fit_of("tot", Corpus.of(texts, times=times), 2))
    assert found[0] != found[-1]
    assert (found[40:80] == np.repeat(found[[0, -1]], 20)).mean() > 0.9


def test_tdt_tracks_an_event_across_the_archive_and_leaves_lone_posts_out():
    texts = [[f"lone{number}", f"other{number}"] for number in range(600)]
    for number in (5, 6, 300, 590):
        texts[number] = ["bridge", "collapse", f"detail{number}"]
    for number in (400, 401, 402):
        texts[number] = ["market", "fire"]
    fit = fit_of("tdt", Corpus.of(texts, times=START + np.arange(600)))
    assert [column.nonzero()[0].tolist() for column in fit.document_topics.toarray().T] == [
        [5, 6, 300, 590],
        [400, 401, 402],
    ]
    assert fit.settings["first_stories"] == 595


def test_tdt_numbers_events_by_time_and_not_by_place_in_the_file():
    corpus = Corpus.of([["market", "fire"]] * 10 + [["bridge", "collapse"]] * 10)
    fit = fit_of("tdt", replace(corpus, times=START - np.arange(20)))
    assert main_topics(fit).tolist() == [1] * 10 + [0] * 10


@pytest.mark.parametrize(
    ("name", "lacking", "reason"),
    [("dtm", "dated", "two periods"), ("tot", "dated", "dates"), ("labeled-lda", "named", "group")],
)
def test_a_model_says_what_the_corpus_lacks(name, lacking, reason):
    with pytest.raises(Unsuited, match=reason):
        fit_of(name, planted(40, **{lacking: False}))
