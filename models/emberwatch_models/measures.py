"""Measures of topic quality, for the live tracker and for studies of an archive."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations


def postings(documents: Iterable[Iterable[str]], words: Iterable[str]) -> dict[str, set[int]]:
    """For each of the words, the documents that hold it."""
    found: dict[str, set[int]] = {word: set() for word in words}
    wanted = set(found)
    for index, document in enumerate(documents):
        for word in wanted.intersection(document):
            found[word].add(index)
    return found


def umass(topics: Sequence[Sequence[str]], documents: Iterable[Iterable[str]]) -> list[float]:
    """The UMass coherence of each topic's words, given best first (Mimno et al. 2011).

    It sums, over all pairs, the log of how often the lesser word comes with the better one.
    Higher is better. A word that no document holds is taken to be in one of its own.

    >>> umass([["flood", "river"]], [["flood", "river"], ["flood"], ["flood"], ["flood"]])
    [-0.6931471805599453]
    """
    held = postings(documents, (word for topic in topics for word in topic))
    return [
        math.fsum(
            math.log((len(held[better] & held[lesser]) + 1) / max(len(held[better]), 1))
            for better, lesser in combinations(topic, 2)
        )
        for topic in topics
    ]
