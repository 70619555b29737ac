"""An archive's posts as arrays, which every topic model reads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from emberwatch_models.topics.arrays import Flags, Ints, offsets_of

Kind = Literal["people", "adjective", "country"]


@dataclass(frozen=True)
class Corpus:
    """Documents over one vocabulary. Models must not write to its arrays."""

    words: Sequence[str]
    offsets: Ints
    tokens: Ints
    """Word ids, as int32. Document d is `tokens[offsets[d]:offsets[d + 1]]`, in reading order."""
    times: Ints
    """Unix seconds, or 0 for a document with no date. Documents are in no particular order."""
    windows: Ints
    """Each document's period of the report, from 0, or -1 with no date. A period may be empty."""
    groups: Sequence[str]
    mentions: csr_array
    """The ethnonym modality. By document, then group: how often the dictionary found it named."""
    ethnic: Mapping[int, tuple[str, Kind]] = field(default_factory=dict)
    """The words of the wider dictionary, by id: each one's group, and how it names it."""
    chosen_seeds: tuple[int, ...] = ()

    @classmethod
    def of(
        cls,
        documents: Sequence[Sequence[str]],
        *,
        times: Sequence[int] | None = None,
        windows: Sequence[int] | None = None,
        groups: Sequence[Sequence[str]] | None = None,
        related: Mapping[str, tuple[str, Kind]] | None = None,
        seeds: Iterable[str] = (),
    ) -> "Corpus":
        """From lists of words, keeping them all. `related` is `Lexicon.related_words()`."""
        words, offsets, tokens = encode(documents)
        named, starts, found = encode([()] * len(documents) if groups is None else groups)
        return cls(
            words,
            offsets,
            tokens,
            np.array([0] * len(documents) if times is None else times, np.int64),
            np.array([-1] * len(documents) if windows is None else windows, np.int32),
            named,
            count(starts, found, len(named)),
        ).marked(related or {}, seeds)

    def marked(self, related: Mapping[str, tuple[str, Kind]], seeds: Iterable[str]) -> "Corpus":
        """The same documents, knowing the wider dictionary and the user's seed words."""
        wanted = set(seeds)
        return replace(
            self,
            ethnic={i: related[word] for i, word in enumerate(self.words) if word in related},
            chosen_seeds=tuple(i for i, word in enumerate(self.words) if word in wanted),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[str]]:
        """Each document's words."""
        for start, end in pairwise(self.offsets.tolist()):
            yield [self.words[word] for word in self.tokens[start:end].tolist()]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def worded(self) -> Ints:
        """The documents that have a word."""
        return self.lengths.nonzero()[0]

    @cached_property
    def counts(self) -> csr_array:
        """By document, then word: float32 counts, with sorted int32 indices."""
        return count(self.offsets, self.tokens, len(self.words))

    @cached_property
    def holders(self) -> Ints:
        """For each word, how many documents hold it."""
        return histogram(self.counts.indices, len(self.words))

    @property
    def window_count(self) -> int:
        return int(self.windows.max(initial=-1)) + 1

    @property
    def seeds(self) -> Ints:
        """The words that a model should lean toward: the user's, or else the names of peoples."""
        peoples = [word for word, (_, kind) in self.ethnic.items() if kind == "people"]
        return np.array(self.chosen_seeds or peoples, np.int32)

    def take(self, documents: Ints) -> "Corpus":
        """These documents, in this order, over the same vocabulary."""
        runs = csr_array((self.tokens, self.tokens, _narrow(self.offsets)), self._shape)[documents]
        return replace(
            self,
            offsets=runs.indptr.astype(np.int64),
            tokens=runs.data,
            times=self.times[documents],
            windows=self.windows[documents],
            mentions=self.mentions[documents],
        )

    def with_tokens(self, kept: Flags) -> "Corpus":
        """The same documents and vocabulary, with only the flagged tokens."""
        before = np.zeros(len(kept) + 1, np.int32)
        kept.cumsum(dtype=np.int32, out=before[1:])
        offsets = before[self.offsets].astype(np.int64)
        return replace(self, offsets=offsets, tokens=self.tokens[kept])

    def with_words(self, kept: Flags) -> "Corpus":
        """The same documents over a smaller vocabulary."""
        ids = kept.cumsum(dtype=np.int32) - np.int32(1)
        fewer = self.with_tokens(kept[self.tokens])
        return replace(
            fewer,
            words=[self.words[word] for word in kept.nonzero()[0].tolist()],
            tokens=ids[fewer.tokens],
            ethnic={int(ids[word]): role for word, role in self.ethnic.items() if kept[word]},
            chosen_seeds=tuple(int(ids[word]) for word in self.chosen_seeds if kept[word]),
        )

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self), len(self.words)


def encode(documents: Sequence[Sequence[str]]) -> tuple[list[str], Ints, Ints]:
    """The different words in order of first use, each document's offset, and the word ids."""
    words = list(dict.fromkeys(chain.from_iterable(documents)))
    ids = {word: number for number, word in enumerate(words)}
    offsets = offsets_of(np.fromiter(map(len, documents), np.int64, len(documents)))
    flat = map(ids.__getitem__, chain.from_iterable(documents))
    return words, offsets, np.fromiter(flat, np.int32, int(offsets[-1]))


def count(offsets: Ints, items: Ints, width: int) -> csr_array:
    """How often each run holds each item."""
    parts = (np.ones(len(items), np.float32), items.copy(), _narrow(offsets))
    counts = csr_array(parts, shape=(len(offsets) - 1, width))
    counts.sum_duplicates()
    return counts


def histogram(items: Ints, width: int) -> Ints:
    """`numpy.bincount` in parts, since it would first copy all of a huge array to 64 bits."""
    totals = np.zeros(width, np.int64)
    for start in range(0, len(items), 1 << 22):
        totals += np.bincount(items[start : start + (1 << 22)], minlength=width)
    return totals


def _narrow(offsets: Ints) -> Ints:
    # With 64-bit offsets SciPy would widen every index too.
    return offsets.astype(np.int32)
