"""Online EM for PLSA with additive regularisers (Vorontsov and Potapenko 2015).

ARTM, ISLDA and plain PLSA differ only in the `Regularisers` that they pass.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from emberwatch_models.studies import em_kernels as kernels
from emberwatch_models.studies import founding
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Fit, Options, normalised, thinned
from emberwatch_models.topics.arrays import Floats, Ints, on_all_cores

# Work is cut into these fixed parts, and not by the number of cores, so that sums never differ.
_DOCUMENTS_A_JOB = 500
_WORDS_A_JOB = 8000
_COLLECTORS = 4
_LARGEST_BATCH = 10_000
_NONE = np.zeros(0, np.int64)

DOCUMENT_PASSES = 10
"""The most rounds in which one document's topic weights are found."""
USUAL_BETA = 0.02
"""Smoothing for each word of a topic."""


def usual_alpha(topics: int) -> float:
    """Smoothing for each topic of a document: two words' worth in all, at most."""
    return min(0.1, 2 / topics)


@dataclass(frozen=True)
class Modality:
    """How one kind of token is regularised. Amounts are in tokens of the whole corpus."""

    kinds: Ints
    """For each token, its row of `added`."""
    added: Floats
    """By kind, then topic: added to the token's count. Above zero smooths, below zero sparses."""
    apart: Floats
    """By topic: the weight of decorrelation among those that have one."""

    @classmethod
    def plain(cls, tokens: int, topics: int, added: float = 0) -> "Modality":
        return cls(np.zeros(tokens, np.int32), np.full((1, topics), added), np.zeros(topics))


@dataclass(frozen=True)
class Regularisers:
    words: Modality
    prior: Floats
    """By topic: added to its count in each document. List sparsed topics last, for speed."""
    groups: Modality | None = None
    group_weight: float = 0.0
    """How many words one mention of a group is worth."""
    reserved: int = 0
    """This many of the last topics are only for documents that name a group or hold a key."""
    keys: Ints = field(default_factory=lambda: _NONE)

    @classmethod
    def none(cls, corpus: Corpus, topics: int) -> "Regularisers":
        return cls(Modality.plain(len(corpus.words), topics), np.zeros(topics))

    @classmethod
    def smoothing(cls, corpus: Corpus, topics: int) -> "Regularisers":
        """As LDA's priors do."""
        words = Modality.plain(len(corpus.words), topics, USUAL_BETA)
        return cls(words, np.full(topics, usual_alpha(topics)))


@dataclass(frozen=True)
class Schedule:
    batch: int
    passes: int
    delay: float = 2.0
    forgetting: float = 0.6
    """Update t, from 0, has the weight (delay + t) ** -forgetting."""

    @classmethod
    def suiting(cls, corpus: Corpus) -> "Schedule":
        """About 120 updates: one pass over millions of posts, and more over a few thousand."""
        batches = max(min(len(corpus) // 500, 10), math.ceil(len(corpus) / _LARGEST_BATCH))
        passes = int(np.clip(round(120 / batches), 1, 25))
        return cls(math.ceil(len(corpus) / batches), passes, forgetting=0.6 if batches > 1 else 0.1)


def train(
    corpus: Corpus,
    options: Options,
    topics: int,
    regularisers: Regularisers | None = None,
    *,
    founders: list[Ints] | None = None,
    favoured: Ints | None = None,
) -> Fit:
    """With no regularisers this is PLSA.

    A topic starts from a cluster of its `founders`, or of any documents. Rare `favoured` documents
    are visited more often, at a lower weight, since online EM would forget them between visits.
    """
    rules = regularisers or Regularisers.none(corpus, topics)
    plan = Schedule.suiting(corpus)
    chance = np.random.default_rng(options.seed)
    pools = founders or [corpus.worded] * topics
    sums = _first_guess(corpus, rules, pools, chance)
    phi = np.zeros_like(sums)

    batches = list(_batches(len(corpus), _NONE if favoured is None else favoured, plan, chance))
    rates = (plan.delay + np.arange(len(batches) + 1)) ** -plan.forgetting
    _maximise(sums, phi, rules, 1 - rates[0])
    for update, (documents, worth) in enumerate(batches):
        batch = _tokens(corpus, rules, documents)
        theta, ratios = expect(batch, phi, rules)
        ratios *= (rates[update] * worth).astype(np.float32).repeat(np.diff(batch.indptr))
        add = partial(kernels.collect, batch.indptr, batch.indices, ratios, phi, theta)
        parts = _COLLECTORS if len(documents) > _DOCUMENTS_A_JOB else 1
        on_all_cores(lambda part: add(part, parts, sums), range(parts))  # noqa: B023
        _maximise(sums, phi, rules, 1 - rates[update + 1])
        options.progress((update + 1) / len(batches) * plan.passes / (plan.passes + 1))

    def weights(of: Corpus) -> Iterator[Floats]:
        for start in range(0, len(of), _LARGEST_BATCH):
            documents = np.arange(start, min(start + _LARGEST_BATCH, len(of)))
            yield expect(_tokens(of, rules, documents), phi, rules)[0]

    kept, worded = [], corpus.lengths > 0
    for start, theta in zip(range(0, len(corpus), _LARGEST_BATCH), weights(corpus), strict=True):
        theta[~worded[start : start + len(theta)]] = 0
        kept.append(thinned(theta))
        options.progress((plan.passes + (start + len(theta)) / len(corpus)) / (plan.passes + 1))
    words = phi[: len(corpus.words)]
    return Fit(
        normalised(np.where(words > kernels.FLOOR, words, 0).T),
        vstack(kept, format="csr"),
        infer=lambda unseen: np.concatenate(list(weights(unseen))),
        settings={"topics": topics, "batch": plan.batch, "passes": plan.passes},
    )


def _tokens(corpus: Corpus, rules: Regularisers, documents: Ints) -> csr_array:
    """These documents' counts. The groups' columns follow the words'."""
    parts = [corpus.counts[documents]]
    if rules.groups:
        parts.append(corpus.mentions[documents].sign() * np.float32(rules.group_weight))
    both = hstack(parts, format="csr", dtype=np.float32)
    both.indices, both.indptr = both.indices.astype(np.int32), both.indptr.astype(np.int32)
    return both


def _batches(
    size: int, favoured: Ints, plan: Schedule, chance: np.random.Generator
) -> Iterator[tuple[Ints, Floats]]:
    """Each update's documents, and for how many of the corpus each one stands."""
    count = math.ceil(size / plan.batch)
    usual = np.array_split(chance.permutation(np.setdiff1d(np.arange(size), favoured)), count)
    turns = max(min(count, math.ceil(4 * len(favoured) / plan.batch)), 1)
    rare = np.array_split(chance.permutation(favoured), turns)
    for update in range(count * plan.passes):
        parts = (np.sort(usual[update % count]), np.sort(rare[update % turns]))
        yield np.concatenate(parts), np.repeat([count, turns], [*map(len, parts)])


def _first_guess(
    corpus: Corpus, rules: Regularisers, pools: list[Ints], chance: np.random.Generator
) -> Floats:
    """Counts on the corpus's scale: each topic's founders', and a little of every word."""
    uses = corpus.counts.sum(axis=0)
    if rules.groups:
        uses = np.concatenate([uses, corpus.mentions.sign().sum(axis=0) * rules.group_weight])
    clusters = founding.found(corpus, pools, chance)
    sums = chance.uniform(0.1, 0.3, (len(uses), len(pools))).astype(np.float32)
    sums *= (uses / len(pools)).astype(np.float32)[:, None]
    scale = 0.8 * len(corpus) / sum(map(len, clusters))
    for topic, documents in enumerate(clusters):
        sums[:, topic] += _tokens(corpus, rules, documents).sum(axis=0) * scale
    return sums


def expect(batch: csr_array, phi: Floats, rules: Regularisers) -> tuple[Floats, Floats]:
    """Each document's topic weights, and each entry's count over its predicted chance."""
    prior = rules.prior.astype(np.float32)
    theta, ratios = np.empty((batch.shape[0], len(prior)), np.float32), np.empty_like(batch.data)
    opening = np.arange(batch.shape[1]) >= len(rules.words.kinds)
    opening[rules.keys] = True
    widths = len(prior) - rules.reserved * (batch @ opening.astype(np.float32) == 0)

    def work(start: int) -> None:
        end = start + _DOCUMENTS_A_JOB
        entries = (batch.indptr[start : end + 1], batch.indices, batch.data)
        own = (widths[start:end], theta[start:end])
        kernels.expect(*entries, phi, prior, DOCUMENT_PASSES, *own, ratios, prior.copy())

    on_all_cores(work, range(0, len(theta), _DOCUMENTS_A_JOB))
    return theta, ratios


def _maximise(sums: Floats, phi: Floats, rules: Regularisers, keep: float) -> None:
    words = len(rules.words.kinds)
    _maximise_modality(sums[:words], phi[:words], rules.words, keep)
    if rules.groups:
        _maximise_modality(sums[words:], phi[words:], rules.groups, keep)


def _maximise_modality(sums: Floats, phi: Floats, modality: Modality, keep: float) -> None:
    blocks = [slice(start, start + _WORDS_A_JOB) for start in range(0, len(phi), _WORDS_A_JOB)]
    kinds = modality.kinds.astype(np.int32)
    rules = (modality.added.astype(np.float32), modality.apart.astype(np.float32), np.float32(keep))

    def regularised(block: slice) -> Floats:
        totals = np.zeros(phi.shape[1], np.float32)
        kernels.regularise(sums[block], phi[block], kinds[block], *rules, totals)
        return totals

    totals = np.sum(on_all_cores(regularised, blocks), axis=0, dtype=np.float64)
    scales = (1 / np.maximum(totals, 1e-20)).astype(np.float32)
    on_all_cores(lambda block: kernels.rescale(phi[block], scales), blocks)
