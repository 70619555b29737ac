"""Labeled LDA (Ramage, Hall, Nallapati and Manning 2009), with the groups named as labels.

A group's topic is open only to the posts that name it. Unlabelled topics, open to all, take what
is not about a group: tomotopy's partially labelled form (Ramage, Manning and Dumais 2011).
"""

import numpy as np
import tomotopy

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, Unsuited, usual_topics
from emberwatch_models.studies.sampler import Sampler
from emberwatch_models.topics.arrays import largest

_SWEEPS = 200
_FEWEST_POSTS = 5
# tomotopy opens every topic to a document with no label, so all documents carry this one.
_ANY = "*"


def fit(corpus: Corpus, options: Options) -> Fit:
    topics = max(options.topics or usual_topics(corpus), 2)
    posts = corpus.mentions.sign().T @ (corpus.lengths > 0).astype(np.float32)
    chosen = [group for group in largest(posts, topics // 2) if posts[group] >= _FEWEST_POSTS]
    if not chosen:
        raise Unsuited(
            f"labeled-lda needs a group that {_FEWEST_POSTS} posts name: try --model lda"
        )
    named, groups = corpus.mentions[:, chosen], [corpus.groups[group] for group in chosen]

    def labels(document: int) -> dict[str, list[str]]:
        own = named.indices[named.indptr[document] : named.indptr[document + 1]]
        return {"labels": [_ANY, *(groups[group] for group in own)]}

    model = tomotopy.PLDAModel(latent_topics=topics - len(groups) - 1, seed=options.seed)
    # A learnt prior would starve the groups' topics, since most posts may not use them.
    model.optim_interval = 0
    sampler = Sampler(model, corpus, options, _SWEEPS, labels)
    return Fit(
        sampler.topic_words(range(model.k)),
        sampler.document_topics(),
        labels={topic: name for topic, name in enumerate(model.topic_label_dict) if name != _ANY},
        settings={"topics": model.k, **sampler.settings},
    )
