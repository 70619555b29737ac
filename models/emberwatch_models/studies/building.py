"""From texts to a corpus: which words are worth modelling."""

from collections.abc import Sequence

import numpy as np

from emberwatch_models.lexicon import Lexicon
from emberwatch_models.studies.corpus import Corpus, histogram
from emberwatch_models.text import words
from emberwatch_models.topics.arrays import Flags, largest

LARGEST_VOCABULARY = 100_000


def from_texts(
    texts: Sequence[str],
    lexicon: Lexicon,
    times: Sequence[int] | None = None,
    windows: Sequence[int] | None = None,
) -> Corpus:
    """A document for each text, for notebooks that hold their texts in memory."""
    found = lexicon.scan(texts).mentions
    corpus = Corpus.of(
        [words(text) for text in texts],
        times=times,
        windows=windows,
        groups=[[m.group for m in found.get(i, ()) for _ in m.spans] for i in range(len(texts))],
        related=lexicon.related_words(),
    )
    return corpus.with_words(worth_modelling(corpus))


def worth_modelling(corpus: Corpus) -> Flags:
    """Words in enough documents to learn from: 2 of a thousand, and 19 of 1.4 million.

    No word of a single post is ever shown. The names of groups and seed words need only two.
    """
    holders = np.zeros(len(corpus.words), np.int64)
    for start in range(0, len(corpus), 100_000):
        part = corpus.take(np.arange(start, min(start + 100_000, len(corpus))))
        holders += histogram(part.counts.indices, len(holders))
    kept = np.zeros(len(holders), np.bool_)
    kept[largest(holders, LARGEST_VOCABULARY)] = True
    kept &= holders >= round((len(corpus) / 200) ** (1 / 3))
    kept[[*corpus.ethnic, *corpus.chosen_seeds]] = True
    return kept & (holders >= 2)
