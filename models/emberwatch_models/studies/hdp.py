"""The hierarchical Dirichlet process (Teh, Jordan, Beal and Blei 2006), by tomotopy.

It finds the number of topics itself: `Options.topics` is only where it starts.
"""

import tomotopy

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, normalised, usual_topics
from emberwatch_models.studies.sampler import Sampler

_SWEEPS = 200
# At tomotopy's 0.01 a thousand news posts get over 300 topics.
_WORD_PRIOR = 0.1


def fit(corpus: Corpus, options: Options) -> Fit:
    # On a small vocabulary this sampler hardly opens a topic, so it starts with too many.
    start = max(options.topics or 2 * usual_topics(corpus), 2)
    model = tomotopy.HDPModel(initial_k=start, eta=_WORD_PRIOR, seed=options.seed)
    sampler = Sampler(model, corpus, options, _SWEEPS)
    live = [topic for topic in range(model.k) if model.is_live_topic(topic)]
    return Fit(
        sampler.topic_words(live),
        sampler.document_topics(lambda document: document.get_topic_dist()[live]),
        infer=lambda unseen: normalised(sampler.infer(unseen)[:, live]),
        settings={"topics": len(live), "first_topics": start, **sampler.settings},
    )
