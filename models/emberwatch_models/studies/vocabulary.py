"""Which words are worth modelling."""

import numpy as np

from emberwatch_models.studies.corpus import Corpus, histogram
from emberwatch_models.topics.arrays import Flags, largest

_MOST_WORDS = 100_000


def worth_modelling(corpus: Corpus) -> Flags:
    """Words in enough documents to learn from: 2 of a thousand, and 19 of 1.4 million.

    No word of a single post is ever shown. The names of groups and seed words need only two.
    """
    holders = np.zeros(len(corpus.words), np.int64)
    for start in range(0, len(corpus), 100_000):
        part = corpus.take(np.arange(start, min(start + 100_000, len(corpus))))
        holders += histogram(part.counts.indices, len(holders))
    kept = np.zeros(len(holders), np.bool_)
    kept[largest(holders, _MOST_WORDS)] = True
    kept &= holders >= round((len(corpus) / 200) ** (1 / 3))
    kept[[*corpus.ethnic, *corpus.chosen_seeds]] = True
    return kept & (holders >= 2)
