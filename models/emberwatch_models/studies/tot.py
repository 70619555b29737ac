"""Topics over Time (Wang and McCallum 2006), on the live tracker's Gibbs sampler.

Each topic has a Beta density over the archive's span, which draws the words of a time to it.
"""

import numpy as np

from emberwatch_models.studies.corpus import Corpus, count
from emberwatch_models.studies.model import Fit, Options, Unsuited, normalised, usual_topics
from emberwatch_models.studies.weighting import with_unit_rows
from emberwatch_models.topics import gibbs
from emberwatch_models.topics.arrays import Floats
from emberwatch_models.topics.inheritance import beta_density

_ALPHA, _BETA = 0.1, 0.01
_SWEEPS, _FEWEST_SWEEPS = 200, 40
_MOST_DRAWS = 400_000_000
# Every word repeats its post's time, which would outvote a long post's words: count it this often.
_TIMES_A_POST = 8


def fit(corpus: Corpus, options: Options) -> Fit:
    dated = corpus.times != 0
    stamps = corpus.times[dated & (corpus.lengths > 0)]
    if len(np.unique(stamps)) < 2:
        raise Unsuited("tot needs posts with different dates or times: try --model lda")
    topics = options.topics or usual_topics(corpus)
    sweeps = int(np.clip(_MOST_DRAWS // len(corpus.tokens), _FEWEST_SWEEPS, _SWEEPS))
    balance = min(_TIMES_A_POST * len(corpus) / len(corpus.tokens), 1.0)

    # The undated go last, to be sampled by their words alone.
    order, split = np.lexsort((corpus.times, ~dated)), int(dated.sum())
    ordered = corpus.take(order)
    # A Beta density may be infinite at 0 and 1. Neighbours that round alike share its cost.
    times = np.interp(ordered.times, [stamps.min(), stamps.max()], [0.01, 0.99]).round(3)
    text = gibbs.text_of(ordered.offsets, ordered.tokens, times, 0)
    totals = gibbs.Totals(
        np.full((len(corpus.words), topics), _BETA),
        np.full(topics, _BETA * len(corpus.words)),
        np.full(topics, _ALPHA),
    )
    topic_of = np.full(len(corpus.tokens), -1, np.int16)
    state = np.random.default_rng(options.seed).integers(2**63, size=1)
    flat, work = np.zeros((3, topics)), np.empty((4, topics))
    density: Floats = flat
    for done in range(1, sweeps + 1):
        gibbs.sweep(text, 0, split, topic_of, totals, density, state, work)
        gibbs.sweep(text, split, len(corpus), topic_of, totals, flat, state, work)
        # Topics form by their words first, or they would only cut the span into pieces.
        if done % 5 == 0 and done >= sweeps // 4:
            moments = np.zeros((3, topics))
            gibbs.tally(text, topic_of, moments, np.empty(split, np.int64), np.zeros(topics))
            density = balance * beta_density(moments)
        options.progress(done / sweeps)

    uses = count(ordered.offsets, topic_of.astype(np.int32), topics)[order.argsort()]
    return Fit(
        normalised(totals.words.T),
        with_unit_rows(uses, power=1),
        settings={"topics": topics, "sweeps": sweeps, "time_weight": round(balance, 3)},
    )
