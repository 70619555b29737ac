"""Two-stage modelling: model the corpus, keep what touches its ethnic topics, and model that."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.studies.corpus import Corpus, count
from emberwatch_models.studies.model import FEWEST_DOCUMENTS, TRACE, Fit, Model, Options
from emberwatch_models.studies.relevance import relevance
from emberwatch_models.studies.weighting import placed
from emberwatch_models.topics.arrays import Ints, offsets_of

_TOP = 10


def in_two_stages(model: Model) -> Model:
    """Documents that the first stage leaves out get no topic. With too few left, its fit stands."""

    def fit(corpus: Corpus, options: Options) -> Fit:
        first = model(corpus, replace(options, progress=lambda share: options.progress(share / 2)))
        kept = _on_subject(first, corpus)
        if len(kept) < FEWEST_DOCUMENTS:
            return replace(first, settings={**first.settings, "second_stage_documents": 0})
        later = replace(options, progress=lambda share: options.progress((1 + share) / 2))
        second = model(corpus.take(kept), later)
        over_time = list(second.words_over_time)
        if over_time:
            nothing = csr_array(second.topic_words.shape, dtype=np.float32)
            over_time += [nothing] * (corpus.window_count - len(over_time))
        return replace(
            second,
            document_topics=placed([second.document_topics], [kept], len(corpus)),
            words_over_time=over_time,
            settings={**second.settings, "second_stage_documents": len(kept)},
        )

    return fit


def _on_subject(fit: Fit, corpus: Corpus) -> Ints:
    """Documents with a seed among a subject topic's top words, or any three of those words.

    Any one word would not do: among hundreds of topics, some top word is in nearly every post.
    """
    seeds, subjects = corpus.seeds, []
    for top, found in zip(fit.top_words(_TOP, TRACE), relevance(fit, corpus), strict=True):
        if np.isin(top, seeds).any() if corpus.chosen_seeds else found.subject == "ethnic":
            seeded = top[np.isin(top, seeds)]
            # Listed three times, a seed is enough by itself.
            subjects.append(np.concatenate([top, seeded, seeded]))
    if not subjects:
        return np.zeros(0, np.int64)
    lengths = np.array([len(words) for words in subjects])
    worth = count(offsets_of(lengths), np.concatenate(subjects), len(corpus.words)).T.tocsr()
    parts = (corpus.counts[at : at + 50_000].sign() @ worth for at in range(0, len(corpus), 50_000))
    return np.concatenate([part.max(axis=1).toarray().ravel() >= 3 for part in parts]).nonzero()[0]
