import numpy as np

from emberwatch_models.studies import artm
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, normalised, thinned
from emberwatch_models.studies.relevance import relevance
from emberwatch_models.studies.stages import in_two_stages
from tests.rigs.planted import planted

RELATED = {
    "turk": ("turks", "people"),
    "turkish": ("turks", "adjective"),
    "turkey": ("turks", "country"),
    "greece": ("greeks", "country"),
    "pole": ("poles", "people"),
}


def test_peoples_are_told_from_states_and_from_homonyms():
    topics = {
        "turk turk neighbour wedding": ("ethnic", ("turks",)),
        "turkey greece turkish summit treaty": ("international", ()),
        "turkey turkish road budget": ("other", ()),
        "pole north expedition": ("other", ()),
        "guest worker dormitory": ("ethnic", ()),
    }
    named = [["turks"], [], [], [], ["migrants"]]
    corpus = Corpus.of([text.split() for text in topics], groups=named, related=RELATED)
    found = relevance(Fit(normalised(corpus.counts.toarray()), thinned(np.eye(5))), corpus)
    assert [(each.subject, each.groups) for each in found] == list(topics.values())
    assert found[0].score == 0.5 and found[0].score > found[1].score > 0


def test_the_second_stage_models_only_what_touches_the_ethnic_topics():
    corpus, shares = planted(), []
    fit = in_two_stages(artm.fit)(corpus, Options(topics=4, progress=shares.append))
    modelled = (np.diff(fit.document_topics.indptr) > 0).reshape(-1, 4).mean(axis=0)
    assert modelled[:2].min() > 0.95 and modelled[2:].max() < 0.1
    assert fit.settings["second_stage_documents"] == round(modelled.sum() * 60)
    assert shares == sorted(shares) and shares[-1] == 1


def test_with_no_ethnic_topic_the_first_stage_stands():
    fit = in_two_stages(artm.fit)(planted(named=False), Options(topics=4))
    assert fit.settings["second_stage_documents"] == 0
    assert np.diff(fit.document_topics.indptr).min() > 0
