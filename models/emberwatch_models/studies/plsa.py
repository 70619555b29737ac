"""Probabilistic latent semantic analysis (Hofmann 1999): ARTM with no regulariser."""

from emberwatch_models.studies import em
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, usual_topics


def fit(corpus: Corpus, options: Options) -> Fit:
    return em.train(corpus, options, options.topics or usual_topics(corpus))
