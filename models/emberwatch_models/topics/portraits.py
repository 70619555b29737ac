"""Describes a slice's topics: their leading words, and the posts most typical of them."""

from dataclasses import dataclass

import numpy as np

from emberwatch_models.topics.arrays import Floats, Ints, largest, offsets_of
from emberwatch_models.topics.corpus import Corpus, Vocabulary
from emberwatch_models.topics.fit import Fit

_WORDS = 15
_TYPICAL = 5
_CONSIDERED = 30


@dataclass(frozen=True)
class Portrait:
    key: int
    words: dict[str, float]  # best first
    posts: Ints
    typical: list[int]


def portray(fit: Fit, corpus: Corpus, vocabulary: Vocabulary) -> tuple[list[Portrait], Floats]:
    """A portrait of each topic, and for each post its cosine with its topic's leading words."""
    closeness = np.zeros(len(corpus))
    by_key = fit.keys.argsort(kind="stable")
    sorted_keys = fit.keys[by_key]
    spread = np.zeros(len(vocabulary.words), np.float32)
    portraits = []
    for key, profile in fit.profiles.by_topic():
        # A word that just one post has used must not stay on show if that post is erased.
        profile = profile[vocabulary.uses[profile.words] > 1]
        if not len(profile.words):
            continue
        # Frequent in the topic, and not frequent everywhere.
        lift = profile.counts / profile.counts.sum() * vocabulary.rarity(profile.words)
        salience = profile.counts * np.log1p(lift)
        best = largest(salience, _WORDS)
        leading, weights = profile.words[best], salience[best] / salience[best].sum()

        posts = by_key[sorted_keys.searchsorted(key) : sorted_keys.searchsorted(key, "right")]
        starts = corpus.offsets[posts]
        lengths = corpus.offsets[posts + 1] - starts
        offsets = offsets_of(lengths)
        words = corpus.words[np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)]
        spread[leading] = weights / np.sqrt(np.square(weights).sum())
        cosines = np.add.reduceat(spread[words], offsets[:-1]) / np.sqrt(lengths)
        spread[leading] = 0
        closeness[posts] = cosines

        names = [vocabulary.words[word] for word in leading.tolist()]
        typical = _unlike(posts[largest(cosines, _CONSIDERED)], corpus)
        portraits.append(
            Portrait(key, dict(zip(names, weights.tolist(), strict=True)), posts, typical)
        )
    return portraits, np.minimum(closeness, 1)


def _unlike(ranked: Ints, corpus: Corpus) -> list[int]:
    """The first few posts, passing over near copies of those already taken."""
    taken: dict[int, set[int]] = {}
    for post in ranked.tolist():
        bag = set(corpus.words[corpus.offsets[post] : corpus.offsets[post + 1]].tolist())
        if all(len(bag & other) < 0.7 * len(bag | other) for other in taken.values()):
            taken[post] = bag
            if len(taken) == _TYPICAL:
                break
    return list(taken)
