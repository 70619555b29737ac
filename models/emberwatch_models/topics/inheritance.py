"""OLDA, OBTM and Online-BTOT: a fixed number of topics, with priors inherited from past slices.

OLDA is from AlSumait, Barbará and Domeniconi 2008; the biterm model from Yan et al. 2013; and
Online-BTOT, with the settings used here, from Lin, Zhao and Liu 2017.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

import numpy as np

from emberwatch_models.topics import gibbs
from emberwatch_models.topics.arrays import Floats, Ints, on_all_cores
from emberwatch_models.topics.corpus import Corpus, Vocabulary
from emberwatch_models.topics.counts import Counts
from emberwatch_models.topics.fit import PROFILE_PRIOR, Fit

_BETA = 0.005
# Alpha is 50 / K, but no more than at the paper's K: a larger one drowns a short post's words.
_MOST_ALPHA = 1.0
_SWEEPS = 100
_DECAY = 0.6
_WINDOW = 4
_REACH = 14  # the window of 15 words in the biterm model's reference code
# A large slice is cut into a fixed number of shards, which sweep apart and then pool their
# counts (Newman et al. 2009). So the result does not depend on the cores.
_SHARD_UNITS = 500_000
_MOST_SHARDS = 16
# The Beta densities are kept this broad, or a topic shrinks onto one instant of the slice.
_LEAST_VARIANCE = 0.02


@dataclass
class Inheritance:
    name: Literal["olda", "obtm", "btot"]
    topics: int
    # The window, newest slice first. Topic k of slice j is `j * topics + k`. Counts are already
    # weighted by how late in its slice the topic was strong.
    counts: Counts = field(default_factory=Counts)
    units: Floats = field(default_factory=lambda: np.zeros(0))

    def fit(
        self, corpus: Corpus, vocabulary: Vocabulary, now: int, random: np.random.Generator
    ) -> Fit:
        """Samples a slice under the inherited priors, and moves the window on."""
        topics = self.topics
        weights = (_DECAY ** np.arange(1, _WINDOW + 1)).repeat(topics)
        past = self.counts.scaled(weights)
        past = Counts(past.words, past.topics % topics, past.counts)
        past_units = (self.units * weights[: len(self.units)]).reshape(-1, topics).sum(axis=0)

        used = np.bincount(corpus.tokens, minlength=len(vocabulary.words)) > 0
        words, local = used.nonzero()[0].astype(np.int32), used.cumsum(dtype=np.int32) - 1
        word_prior = np.full((len(words), topics), _BETA)
        shared = past[used[past.words]]
        np.add.at(word_prior, (local[shared.words], shared.topics), shared.counts)
        past_sizes = np.bincount(past.topics, past.counts, topics)
        used[past.words] = True
        totals = gibbs.Totals(
            word_prior.copy(),
            past_sizes + _BETA * np.count_nonzero(used),
            min(50 / topics, _MOST_ALPHA)
            + (np.zeros(topics) if self.name == "olda" else past_units),
        )
        reach = 0 if self.name == "olda" else _REACH
        text = gibbs.text_of(
            corpus.token_offsets, local[corpus.tokens], _within(corpus.times), reach
        )
        winners, moments = self._sample(text, totals, random)

        found = np.rint(totals.words - word_prior).astype(np.float32)
        rows, columns = found.nonzero()
        present = Counts(words[rows], columns.astype(np.int32), found[rows, columns])
        # The integral of 2t under the topic's density: 1 if it is flat, up to 2 if it is rising.
        lateness = 2 * _mean_time(moments) if self.name == "btot" else np.ones(topics)
        older = self.counts[self.counts.topics < (_WINDOW - 1) * topics]
        older = Counts(older.words, older.topics + topics, older.counts)
        self.counts = Counts.join([present.scaled(lateness), older])
        self.units = np.concatenate([moments[0] * lateness, self.units])[: _WINDOW * topics]

        steadying = PROFILE_PRIOR * present.counts.sum() / len(corpus)
        blend = Counts.join([present, past.scaled(steadying / np.maximum(past_sizes, steadying))])
        has_posts = np.bincount(winners, minlength=topics) > 0
        ended = self.units.reshape(-1, topics).sum(axis=0) == 0
        return Fit(
            winners, blend[has_posts[blend.topics]].summed(), [], ended.nonzero()[0].tolist()
        )

    def age(self, slices: int, now: int) -> list[int]:
        """Nothing fades with time alone: the window holds the last slices that had posts."""
        return []

    def _sample(
        self, text: gibbs.Text, totals: gibbs.Totals, random: np.random.Generator
    ) -> tuple[Ints, Floats]:
        units = int(text.unit_offsets[-1])
        shards = min(1 + units // _SHARD_UNITS, _MOST_SHARDS)
        cuts = text.unit_offsets.searchsorted(np.linspace(0, units, shards + 1)).tolist()
        jobs = [(*span, random.integers(2**63, size=1)) for span in pairwise(cuts)]
        topic_of = np.full(units, -1, np.int16)
        winners = np.empty(len(text.times), np.int64)
        density: Floats = np.zeros((3, self.topics))

        def run(job: tuple[int, int, Ints]) -> gibbs.Totals:
            start, stop, state = job
            own = totals if shards == 1 else gibbs.Totals(*(part.copy() for part in totals))
            gibbs.sweep(
                text, start, stop, topic_of, own, density, state, np.empty((4, self.topics))
            )
            return own

        def count() -> Floats:
            moments = np.zeros((3, self.topics))
            gibbs.tally(text, topic_of, moments, winners, np.zeros(self.topics))
            return moments

        for done in range(1, _SWEEPS + 1):
            if shards == 1:
                run(jobs[0])
            else:
                results = on_all_cores(run, jobs)
                for whole, parts in zip(totals, zip(*results, strict=True), strict=True):
                    whole += sum(part - whole for part in parts)
            if self.name == "btot" and done % 10 == 0 and np.ptp(text.times) > 0:
                density = beta_density(count())
        return winners, count()


def _within(times: Floats) -> Floats:
    """Times as fractions of the slice, clear of 0 and 1, where a Beta density may be infinite."""
    span = np.ptp(times)
    return 0.01 + 0.98 * (times - times.min()) / span if span > 0 else np.full(len(times), 0.5)


def _mean_time(moments: Floats) -> Floats:
    # One unit of a flat density stands in for the data that a small topic lacks.
    mean: Floats = (moments[1] + 1 / 2) / (moments[0] + 1)
    return mean


def beta_density(moments: Floats) -> Floats:
    """Each topic's Beta density by the method of moments, in the form that `gibbs.sweep` takes."""
    mean = _mean_time(moments)
    variance = np.maximum((moments[2] + 1 / 3) / (moments[0] + 1) - mean**2, _LEAST_VARIANCE)
    precision = np.maximum(mean * (1 - mean) / variance - 1, 1)
    a, b = mean * precision, (1 - mean) * precision
    norm = [math.lgamma(x + y) - math.lgamma(x) - math.lgamma(y) for x, y in zip(a, b, strict=True)]
    return np.array([a - 1, b - 1, norm])
