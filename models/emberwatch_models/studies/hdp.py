"""The hierarchical Dirichlet process (Teh, Jordan, Beal and Blei 2006), by tomotopy.

It finds the number of topics itself: `Options.topics` is only where it starts.
"""

import tomotopy

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, normalised, usual_topics
from emberwatch_models.studies.sampler import Sampler

_SWEEPS = 200


def fit(corpus: Corpus, options: Options) -> Fit:
    # This sampler drops a topic far more readily than it opens one, so it starts with too many.
    start = max(options.topics or 2 * usual_topics(corpus), 2)
    model = tomotopy.HDPModel(initial_k=start, seed=options.seed)
    sampler = Sampler(model, corpus, options, _SWEEPS)
    live = [topic for topic in range(model.k) if model.is_live_topic(topic)]
    return Fit(
        sampler.topic_words(live),
        sampler.document_topics(lambda document: document.get_topic_dist()[live]),
        infer=lambda unseen: normalised(sampler.infer(unseen)[:, live]),
        settings={"topics": len(live), "first_topics": start, **sampler.settings},
    )
