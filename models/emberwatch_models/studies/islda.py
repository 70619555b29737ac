"""Interval semi-supervised LDA (Bodrunova, Koltsov, Koltsova, Nikolenko, Shimorina 2013).

Each of the most named groups gets an interval of topics, and its names may fall in no other.
The Dirichlet priors are fitted by EM rather than sampled, so that it scales as ARTM does.
"""

from dataclasses import replace

import numpy as np

from emberwatch_models.studies import em, founding
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, Unsuited, usual_topics

_FEWEST_USES = 5


def fit(corpus: Corpus, options: Options) -> Fit:
    topics = options.topics or usual_topics(corpus)
    names: dict[str, list[int]] = {}
    for word, (group, kind) in corpus.ethnic.items():
        if kind == "people" and group in corpus.groups:
            names.setdefault(group, []).append(word)
    groups = sorted(g for g, words in names.items() if corpus.holders[words].sum() >= _FEWEST_USES)
    if not groups or topics < 2:
        raise Unsuited(
            f"islda needs two topics or more, and a group that {_FEWEST_USES} posts name: "
            "try --model artm"
        )
    sizes = np.array([corpus.holders[names[group]].sum() for group in groups])
    owners = founding.apportion(sizes, min(topics // 2, int(sizes.sum()) // _FEWEST_USES))

    alpha, beta = em.usual_alpha(topics), em.USUAL_BETA
    pinned = dict(enumerate(owners, topics - len(owners)))
    # Kind 0 is any word that is not pinned.
    kinds = np.zeros(len(corpus.words), np.int32)
    added = np.full((len(groups) + 1, topics), -np.float32(len(corpus.tokens)) * 1e3)
    added[0] = beta
    founders = [corpus.worded] * topics
    for topic, owner in pinned.items():
        words = names[groups[owner]]
        kinds[words], added[owner + 1, topic] = owner + 1, beta
        founders[topic] = np.diff(corpus.counts[:, words].indptr).nonzero()[0]
    rules = em.Regularisers(
        em.Modality(kinds, added, np.zeros(topics)),
        np.full(topics, alpha),
        # Left open to every document, the intervals fill with themes that are not their groups'.
        reserved=len(pinned),
        keys=kinds.nonzero()[0],
    )
    naming = np.unique(np.concatenate([founders[topic] for topic in pinned]))
    found = em.train(corpus, options, topics, rules, founders=founders, favoured=naming)
    return replace(
        found,
        labels={topic: groups[owner] for topic, owner in pinned.items()},
        settings={**found.settings, "pinned_topics": len(pinned), "alpha": alpha, "beta": beta},
    )
