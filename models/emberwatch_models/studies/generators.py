"""Generator-word topics, as Relap.io described them: no number of topics, and no training.

A telling word generates a topic, made of the words likely in a text that holds it. Topics that
mostly overlap merge. Generating again from a topic's words leads to broader topics, and leads a
word too narrow for any topic up to one.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from emberwatch_models.studies.corpus import Corpus, histogram
from emberwatch_models.studies.model import Fit, Options, Unsuited, normalised
from emberwatch_models.studies.weighting import drop_faint, tfidf, with_unit_rows
from emberwatch_models.topics.arrays import Flags, Floats, Ints, largest, owners_of

_MOST_GENERATORS = 1000
_FEWEST_TEXTS = 4
_KEYWORD = 0.7
"""A text's keywords have at least this share of its best TF-IDF."""
_CUT = 0.1
"""A topic's words are at least this likely, relative to the likeliest after its generator."""
BARS = (7, 5, 4, 3)
"""The Poisson log-likelihood ratio that tells a generator's company from chance. The bar is lowered
while too few texts get a topic, as with a few thousand very short ones."""
_AIM = 0.7
_TOPIC_WORDS = 60
_COMPARED_WORDS = 5
_FEWEST_WORDS = 3
_MOST_USES = 20
_AGREEMENT = 0.3
_BROADER = 0.05
_BLOCK = 50
_BATCH = 20_000


class _Company(NamedTuple):
    """The words seen with a generator: in how many texts, and how far beyond chance."""

    generator: int
    words: Ints
    texts: Floats
    surprise: Floats


@dataclass
class _Topic:
    words: dict[int, float]
    """How many texts hold each word together with a generator."""
    generators: list[int]


def fit(corpus: Corpus, options: Options) -> Fit:
    return at_bars(corpus, options, BARS)


def at_bars(corpus: Corpus, options: Options, bars: Sequence[int]) -> Fit:
    """The topics at the first bar that gives enough texts one, or else at the last."""
    held, telling = corpus.counts.sign(), _telling(corpus)
    generators = _generators(corpus, telling)
    by_word = held[:, generators].T.tocsr()
    companies: list[_Company] = []
    for start in range(0, len(generators), _BLOCK):
        block = slice(start, start + _BLOCK)
        together = (by_word[block] @ held).toarray()
        for generator, row in zip(generators[block], together, strict=True):
            companies.append(_company(corpus, int(generator), row, telling))
        options.progress(0.7 * start / len(generators))

    found = None
    for bar in bars:
        topics = _without_overused(_merged([_generate(corpus, each, bar) for each in companies]))
        words = _matrix([topic.words for topic in topics], len(corpus.words))
        direct = _assign(corpus, topics, words)
        kept = (histogram(direct.indices, len(topics)) >= _FEWEST_TEXTS).nonzero()[0]
        if not len(kept):
            continue
        words, direct = words[kept], with_unit_rows(direct[:, kept], power=1)
        # By word, then topic: how many of the word's texts are about the topic.
        leads = (held.T @ direct).tocsr()
        found = Fit(
            normalised(words.toarray()),
            direct + _grown(corpus, held, direct, leads, telling),
            parents=_parents(words, leads, direct.sum(axis=0)),
            settings={"topics": len(kept), "generators": len(generators), "bar": bar},
        )
        if found.covered.sum() >= _AIM * len(corpus):
            break
    if found is None:
        raise Unsuited("generators found no words that keep company: try --model artm")
    return found


def _telling(corpus: Corpus) -> Flags:
    """All but the commonest words, 300 at most. A group's name is telling however common."""
    telling = np.ones(len(corpus.words), np.bool_)
    telling[largest(corpus.holders, min(300, len(corpus.words) // 200))] = False
    telling[corpus.seeds] = True
    return telling


def _generators(corpus: Corpus, telling: Flags) -> Ints:
    """The words with the most TF-IDF over the texts whose keyword they are."""
    weights = tfidf(corpus.counts, telling.astype(np.float32))
    drop_faint(weights, _KEYWORD)
    scores = weights.sum(axis=0) * (corpus.holders >= _FEWEST_TEXTS)
    return largest(scores, min(_MOST_GENERATORS, int(np.count_nonzero(scores))))


def _company(corpus: Corpus, generator: int, together: Floats, telling: Flags) -> _Company:
    words = ((together >= 2) & telling).nonzero()[0]
    words = words[words != generator]
    seen = together[words]
    # Chance is by words and not by texts, or all the words of long texts would keep company.
    expected = corpus.holders[words] * (together.sum() - together[generator]) / corpus.counts.nnz
    surprise = seen * np.log(seen / expected) - seen + expected
    kept = (seen > 2 * expected) & (surprise >= BARS[-1])
    return _Company(generator, words[kept], seen[kept], surprise[kept])


def _generate(corpus: Corpus, company: _Company, bar: float) -> _Topic:
    texts = company.texts * (company.surprise >= bar)
    best = largest(texts, _TOPIC_WORDS - 1)
    best = best[texts[best] > _CUT * texts.max(initial=0)]
    words = {company.generator: float(corpus.holders[company.generator])}
    words.update(zip(company.words[best].tolist(), texts[best].tolist(), strict=True))
    return _Topic(words, [company.generator])


def _merged(topics: list[_Topic]) -> list[_Topic]:
    """Shortest first, a topic joins a longer one that generated over half of its best words."""
    topics = sorted(topics, key=lambda topic: len(topic.words))
    generated = [list(topic.words) for topic in topics]
    holders = defaultdict(list)
    for number, words in enumerate(generated):
        for word in words:
            holders[word].append(number)
    left = []
    for number, (topic, words) in enumerate(zip(topics, generated, strict=True)):
        best = words[:_COMPARED_WORDS]
        shared = Counter(other for word in best for other in holders[word] if other > number)
        other, count = max(shared.items(), key=lambda pair: pair[::-1], default=(0, 0))
        if 2 * count > len(best):
            for word, texts in topic.words.items():
                topics[other].words[word] = max(topics[other].words.get(word, 0), texts)
            topics[other].generators += topic.generators
        else:
            left.append(topic)
    return left


def _without_overused(topics: list[_Topic]) -> list[_Topic]:
    """A word of many topics tells none apart, and stays only where it is a generator."""
    uses = Counter(word for topic in topics for word in topic.words)
    for topic in topics:
        topic.words = {
            word: texts
            for word, texts in topic.words.items()
            if uses[word] <= _MOST_USES or word in topic.generators
        }
    return [topic for topic in topics if len(topic.words) >= _FEWEST_WORDS]


def _assign(corpus: Corpus, topics: list[_Topic], words: csr_array) -> csr_array:
    """A text is about a topic if it holds a generator of it, or two of its other words."""
    if not topics:
        return csr_array((len(corpus), 0), dtype=np.float32)
    votes = words.sign() + _matrix([dict.fromkeys(t.generators, 1) for t in topics], words.shape[1])
    # The evidence of a word is the share of its texts that it has in common with the generator.
    evidence = words.copy()
    evidence.data = np.sqrt(words.data / corpus.holders[words.indices]).astype(np.float32)
    parts = []
    for start in range(0, len(corpus), _BATCH):
        counts = corpus.counts[start : start + _BATCH]
        scores = (counts @ evidence.T).multiply(counts.sign() @ votes.T >= 2).tocsr()
        parts.append(_leading(scores.power(2)))
    return vstack(parts, format="csr")


def _grown(
    corpus: Corpus, held: csr_array, direct: csr_array, leads: csr_array, telling: Flags
) -> csr_array:
    """Topics for the texts that have none, from words whose other texts agree on one."""
    words, sure = owners_of(leads.indptr), leads.copy()
    sure.data /= corpus.holders[words]
    sure.data *= (sure.data >= _AGREEMENT) & (leads.data > 1) & telling[words]
    left = held.multiply((np.diff(direct.indptr) == 0)[:, None]).tocsr()
    return _leading(left @ sure)


def _parents(words: csr_array, leads: csr_array, sizes: Floats) -> dict[int, int]:
    """Each topic's words, generating again, lead to others. Its parent is the likeliest of those
    that have more texts, if it is likely enough."""
    reached = (with_unit_rows(words, power=1) @ with_unit_rows(leads, power=1)).toarray()
    reached *= (sizes > sizes[:, None]) & (reached > 2 * sizes / sizes.sum())
    return {topic: int(row.argmax()) for topic, row in enumerate(reached) if row.max() >= _BROADER}


def _leading(scores: csr_array) -> csr_array:
    """Each row's shares among the topics that come near its best."""
    drop_faint(scores, 0.3)
    return with_unit_rows(scores, power=1)


def _matrix(rows: list[dict[int, float]], width: int) -> csr_array:
    values = np.array([value for row in rows for value in row.values()], np.float32)
    columns = np.array([column for row in rows for column in row], np.int32)
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((values, columns, offsets), shape=(len(rows), width)).sorted_indices()
