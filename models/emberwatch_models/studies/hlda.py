"""Hierarchical LDA (Blei, Griffiths, Jordan and Tenenbaum 2003), by tomotopy.

Topics form a tree that the model grows itself, and a document draws on one path from the root.
"""

from typing import Any

import numpy as np
import tomotopy

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options
from emberwatch_models.studies.sampler import Sampler
from emberwatch_models.topics.arrays import Floats

_DEPTH = 3
_SWEEPS = 100
_WORD_PRIOR = 0.3
# A smaller branch describes single posts. Its words are counted toward the topic above it.
_FEWEST_DOCUMENTS = 3


def fit(corpus: Corpus, options: Options) -> Fit:
    model = tomotopy.HLDAModel(depth=_DEPTH, alpha=1.0, eta=_WORD_PRIOR, seed=options.seed)
    sampler = Sampler(model, corpus, options, _SWEEPS)
    nodes = [0] + [
        node
        for node in range(1, model.k)
        if model.is_live_topic(node) and model.num_docs_of_topic(node) >= _FEWEST_DOCUMENTS
    ]
    # The last entry is for a branch that exists only while an unseen document is inferred.
    topic_of = np.zeros(model.k + 1, np.int64)
    topic_of[nodes] = np.arange(len(nodes))
    for node in set(filter(model.is_live_topic, range(model.k))) - set(nodes):
        topic_of[node] = topic_of[model.parent_topic(node)]

    def along_path(document: Any) -> Floats:
        topics = topic_of[np.minimum(document.topics, model.k)]
        return np.bincount(topics, minlength=len(nodes)).astype(np.float32)

    return Fit(
        sampler.topic_words(nodes),
        sampler.document_topics(along_path),
        background=(0,) if len(nodes) > 1 else (),
        parents={int(topic_of[n]): int(topic_of[model.parent_topic(n)]) for n in nodes[1:]},
        settings={"topics": len(nodes), "depth": _DEPTH, **sampler.settings},
    )
