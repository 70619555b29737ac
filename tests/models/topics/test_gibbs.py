"""The papers' sampler and inheritance, against results worked out another way."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln
from scipy.stats import beta

from emberwatch_models.topics import Tracker, gibbs
from emberwatch_models.topics.inheritance import beta_density
from tests.rigs.stories import Writer

# Uneven priors, as inheritance makes them.
WORD_PRIOR = np.array([[0.9, 0.2], [0.3, 0.4], [0.2, 1.1]])
TOPIC_PRIOR = np.array([0.6, 1.3])
TIMES = np.array([0.2, 0.7])
FLAT, SLOPED = [(1, 1), (1, 1)], [(2, 4), (3, 1.5)]


def log_evidence(counts, prior):
    """Of one ordered sample from a Dirichlet-multinomial."""
    spread = gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum())
    return spread + (gammaln(prior + counts) - gammaln(prior)).sum()


def exact_posterior(units, per_post, shapes):
    chances = {}
    for topics in product(range(2), repeat=len(units)):
        words, mixes, score = np.zeros((3, 2)), np.zeros((2, 2)), 0.0
        for (post, unit), topic in zip(units, topics, strict=True):
            np.add.at(words[:, topic], list(unit), 1)
            mixes[post if per_post else 0, topic] += 1
            score += beta.logpdf(TIMES[post], *shapes[topic])
        score += sum(log_evidence(words[:, k], WORD_PRIOR[:, k]) for k in range(2))
        chances[topics] = np.exp(score + sum(log_evidence(mix, TOPIC_PRIOR) for mix in mixes))
    return {topics: chance / sum(chances.values()) for topics, chance in chances.items()}


WORDS = [(0, [0]), (0, [1]), (0, [0]), (1, [2]), (1, [1])]
BITERMS = [(0, [0, 1]), (0, [0, 0]), (0, [1, 0]), (1, [2, 1])]


@pytest.mark.parametrize(
    ("reach", "units", "shapes"),
    [(0, WORDS, FLAT), (2, BITERMS, FLAT), (2, BITERMS, SLOPED)],
    ids=["lda", "btm", "btot"],
)
def test_the_sampler_draws_from_the_exact_posterior(reach, units, shapes):
    text = gibbs.text_of(np.array([0, 3, 5]), np.array([0, 1, 0, 2, 1], np.int32), TIMES, reach)
    totals = gibbs.Totals(WORD_PRIOR.copy(), WORD_PRIOR.sum(axis=0), TOPIC_PRIOR.copy())
    a, b = np.array(shapes, float).T
    density = np.array([a - 1, b - 1, gammaln(a + b) - gammaln(a) - gammaln(b)])
    topic_of, random, work = np.full(len(units), -1, np.int16), np.array([7]), np.empty((4, 2))
    draws, sweeps = Counter(), 40_000
    for _ in range(sweeps):
        gibbs.sweep(text, 0, 2, topic_of, totals, density, random, work)
        draws[tuple(topic_of.tolist())] += 1
    exact = exact_posterior(units, reach == 0, shapes)
    assert sum(abs(draws[topics] / sweeps - exact[topics]) for topics in exact) / 2 < 0.015


def test_a_long_post_has_biterms_in_proportion_to_its_length():
    text = gibbs.text_of(np.array([0, 1, 5, 1005]), np.zeros(1005, np.int32), np.ones(3), 14)
    assert np.diff(text.unit_offsets).tolist() == [1, 6, 14 * 1000 - 105]


def test_a_beta_density_is_recovered_by_its_moments():
    times = np.random.default_rng(0).beta(4, 2, 50_000)
    moments = np.array([[len(times)], [times.sum()], [np.square(times).sum()]])
    assert beta_density(moments)[:, 0] == pytest.approx([3, 1, np.log(20)], rel=0.03)


@pytest.mark.parametrize(("model", "ratio"), [("obtm", 1), ("btot", 3)])
def test_only_btot_inherits_more_of_a_topic_that_rose_late(model, ratio):
    writer, tracker = Writer(), Tracker(model, topics=2)
    tracker.update([writer.post("a" if time < 100 else "b", time) for time in range(200)])
    state = tracker._state
    counts = state.inheritance.counts
    letters = np.array([word[0] for word in state.vocabulary.words])[counts.words]
    late, early = (counts.counts[letters == letter].sum() for letter in "ba")
    assert late / early == pytest.approx(ratio, rel=0.1)
