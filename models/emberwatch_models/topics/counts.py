"""Sparse word counts by topic: what one slice hands down to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from emberwatch_models.topics.arrays import Flags, Floats, Ints


@dataclass(frozen=True)
class Counts:
    """Parallel arrays: `topics[i]` holds `words[i]`, `counts[i]` times."""

    words: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    topics: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    counts: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def __getitem__(self, chosen: Ints | Flags | slice) -> "Counts":
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            chosen = chosen.nonzero()[0]  # indices are several times faster than a mask
        return Counts(self.words[chosen], self.topics[chosen], self.counts[chosen])

    @staticmethod
    def join(parts: Sequence["Counts"]) -> "Counts":
        return Counts(
            np.concatenate([part.words for part in parts]),
            np.concatenate([part.topics for part in parts]),
            np.concatenate([part.counts for part in parts]),
        )

    def scaled(self, factors: Floats) -> "Counts":
        """Each topic's counts times its factor."""
        return Counts(self.words, self.topics, self.counts * factors.astype("f")[self.topics])

    def summed(self) -> "Counts":
        """With one entry for each (topic, word), sorted that way."""
        keys = self.topics.astype(np.int64) << 32 | self.words
        order = keys.argsort(kind="stable")
        keys = keys[order]
        first = np.ones(len(keys), np.bool_)
        first[1:] = keys[1:] != keys[:-1]
        starts = first.nonzero()[0]
        one = order[starts]
        return Counts(
            self.words[one], self.topics[one], np.add.reduceat(self.counts[order], starts)
        )

    def by_topic(self) -> Iterator[tuple[int, "Counts"]]:
        """The entries of each topic. They must be sorted by topic."""
        if len(self.topics):
            cuts = ((self.topics[1:] != self.topics[:-1]).nonzero()[0] + 1).tolist()
            for start, end in zip([0, *cuts], [*cuts, len(self.topics)], strict=True):
                yield int(self.topics[start]), self[start:end]
