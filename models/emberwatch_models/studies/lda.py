"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by tomotopy's collapsed Gibbs sampler."""

import tomotopy

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, normalised, usual_topics
from emberwatch_models.studies.sampler import Sampler

_SWEEPS = 300


def fit(corpus: Corpus, options: Options) -> Fit:
    topics = options.topics or usual_topics(corpus)
    model = tomotopy.LDAModel(k=topics, seed=options.seed)
    # The prior over topics is learnt, but not from the noise of the first sweeps.
    model.burn_in = _SWEEPS // 6
    sampler = Sampler(model, corpus, options, _SWEEPS)
    return Fit(
        sampler.topic_words(range(topics)),
        sampler.document_topics(),
        infer=lambda unseen: normalised(sampler.infer(unseen)),
        settings={"topics": topics, **sampler.settings},
    )
