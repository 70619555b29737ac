"""What every topic model takes and gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.errors import UserError
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.topics.arrays import Flags, Floats, Ints, largest


class Unsuited(UserError):
    """The corpus lacks what this model needs, such as dates. The message says what."""


@dataclass(frozen=True)
class Options:
    topics: int | None = None
    """None lets the model choose. A model that finds their number itself may ignore it."""
    seed: int = 0
    progress: Callable[[float], object] = lambda share: None
    """Told now and then what share of the work is done, from 0 to 1."""


@dataclass(frozen=True)
class Fit:
    """A fitted model. Topics are numbered from 0, in no particular order."""

    topic_words: Floats
    """By topic, then word: float32 weights, none negative, each row summing to 1."""
    document_topics: csr_array
    """By document, then topic: float32 weights, none negative. A row sums to 1 at most, as small
    weights may be left out, and is empty for a document with no topic."""
    background: tuple[int, ...] = ()
    """Topics that are there to take whatever is off the subject."""
    parents: Mapping[int, int] = field(default_factory=dict)
    """For a hierarchy, each topic's broader topic. Roots are absent."""
    labels: Mapping[int, str] = field(default_factory=dict)
    """The group that a topic was pinned to, by its id."""
    words_over_time: Sequence[csr_array] = ()
    """For a model whose words change, `topic_words` in each of `Corpus.windows`. A row may be
    empty or hold only its best words. Other models' words over time come from their documents."""
    infer: Callable[[Corpus], Floats] | None = None
    """Gives the dense topic weights of unseen documents over the same vocabulary, each row summing
    to 1. Only for models in which `infer(corpus) @ topic_words` is the chance of each word."""
    settings: Mapping[str, int | float | str] = field(default_factory=dict)
    """What the model chose for this corpus, for the record."""

    def __len__(self) -> int:
        return len(self.topic_words)

    def top_words(self, count: int, least: float = 0) -> list[Ints]:
        return top_words(self.topic_words, count, least)

    @property
    def covered(self) -> Flags:
        """By document: whether it has a topic."""
        offsets: Ints = self.document_topics.indptr
        return np.diff(offsets) > 0


Model = Callable[[Corpus, Options], Fit]
"""The `fit` function of a model's module.

The corpus has at least `FEWEST_DOCUMENTS` documents and two words, and some documents may be
empty. The same corpus and options give the same fit, on any number of cores. A corpus that the
model cannot use raises `Unsuited`.
"""

FEWEST_DOCUMENTS = 20
TRACE = 0.003
"""A word this much lighter than a topic's best may be there by smoothing alone."""


def usual_topics(corpus: Corpus) -> int:
    """A number of topics that suits the corpus's size: 400 for the paper's 1.4 million posts."""
    return int(np.clip(round(corpus.counts.nnz**0.35 * 0.8), 2, min(400, len(corpus) // 5)))


def top_words(topics: Floats, count: int, least: float = 0) -> list[Ints]:
    """Each row's best words, best first, that weigh over `least` times its very best."""
    best = [largest(row, count) for row in topics]
    return [ids[row[ids] > least * row.max()] for row, ids in zip(topics, best, strict=True)]


def normalised(weights: Floats) -> Floats:
    """Rows scaled to sum to 1, as float32. A row of zeros becomes uniform."""
    rows = np.array(weights, np.float32, order="C")
    rows[~rows.any(axis=1)] = 1
    rows /= rows.sum(axis=1, keepdims=True, dtype=np.float64)
    return rows


def thinned(weights: Floats, least: float = 0.02) -> csr_array:
    """Dense weights by document and topic, as `Fit.document_topics` keeps them."""
    totals = weights.sum(axis=1, keepdims=True)
    shares = (weights / np.where(totals > 0, totals, 1)).astype(np.float32)
    shares[shares < np.minimum(least, shares.max(axis=1, keepdims=True))] = 0
    return csr_array(shares)
