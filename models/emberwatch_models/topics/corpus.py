"""One slice's posts as arrays of word ids, over a vocabulary that learns and forgets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress, count, filterfalse

import numpy as np
from xxhash import xxh3_64_intdigest

from emberwatch_models.kernels import kernel
from emberwatch_models.topics.arrays import Flags, Floats, Ints, among_largest, offsets_of

# A long post is known by its opening words, weighted by how often the whole post uses them.
_BAG_WORDS = 60
_HALF_LIFE = 720  # slices: a month of hours
_RECENT_POSTS = 3000
_BACKGROUND_WORDS = 20_000
_BACKGROUND_TOTAL = 1_000_000
# Until much has been read, every word is taken to be rarer than it has looked.
_UNREAD = 3000


@dataclass(frozen=True)
class Corpus:
    """The distinct posts of a slice: reposts count once."""

    distinct: Ints  # per document: its post here, or -1 if it has no words
    reposted: Flags  # per post: it was in a recent slice too
    times: Floats
    token_offsets: Ints  # every word of each post, in order
    tokens: Ints
    offsets: Ints  # each post's bag: its different words, and how often it uses them
    words: Ints
    repeats: Floats

    def __len__(self) -> int:
        return len(self.offsets) - 1


@dataclass
class Vocabulary:
    """Word ids, and how many recent posts used each word."""

    words: list[str] = field(default_factory=list)
    uses: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    total: float = 0.0  # includes the uses of forgotten words
    recent: dict[int, None] = field(default_factory=dict)  # hashes of posts, oldest first

    def __post_init__(self) -> None:
        self._ids = dict(zip(self.words, count()))

    def read(self, posts: Sequence[tuple[str, ...]], times: Sequence[float]) -> Corpus:
        """Encodes a slice, taking in its new words."""
        places: dict[tuple[str, ...], int] = {(): -1}
        distinct = np.array([places.setdefault(post, len(places) - 1) for post in posts], np.int64)
        del places[()]
        first_times = np.zeros(len(places) + 1)
        np.put(first_times, distinct[::-1], times[::-1])

        new = list(filterfalse(self._ids.__contains__, dict.fromkeys(chain.from_iterable(places))))
        self._ids.update(zip(new, count(len(self.words))))
        self.words += new
        tokens = np.fromiter(map(self._ids.__getitem__, chain.from_iterable(places)), np.int32)
        token_offsets = offsets_of(np.fromiter(map(len, places), np.int64))

        offsets = np.zeros_like(token_offsets)
        bags, repeats = np.empty_like(tokens), np.empty(len(tokens), np.float32)
        self.uses = np.concatenate([self.uses, np.zeros(len(new), np.float32)])
        seen_at = np.full(len(self.words), -1, np.int32)
        _fill_bags(token_offsets, tokens, offsets, bags, repeats, seen_at, self.uses)
        size = int(offsets[-1])
        self.total += size
        return Corpus(
            distinct,
            self._recognise(places),
            first_times[:-1],
            token_offsets,
            tokens,
            offsets,
            bags[:size],
            repeats[:size],
        )

    def _recognise(self, posts: Iterable[tuple[str, ...]]) -> Flags:
        hashes = [xxh3_64_intdigest(" ".join(post).encode()) for post in posts]
        known = np.fromiter(map(self.recent.__contains__, hashes), np.bool_)
        self.recent.update(dict.fromkeys(hashes[-_RECENT_POSTS:]))
        if len(self.recent) > 1.5 * _RECENT_POSTS:
            self.recent = dict.fromkeys(list(self.recent)[-_RECENT_POSTS:])
        return known

    def rarity(self, words: Ints) -> Floats:
        """One over the chance of each word in a post of no particular topic."""
        return (self.total + _UNREAD) / np.maximum(self.uses[words], 1)

    def forget(self, slices: int, needed: Flags) -> Ints:
        """Ages the counts, and drops the rare words that are not needed. Returns the new ids."""
        decay = min(0.5 ** (slices / _HALF_LIFE), _BACKGROUND_TOTAL / max(self.total, 1))
        self.uses = self.uses * np.float32(decay)
        self.total *= decay
        kept = needed | among_largest(self.uses, _BACKGROUND_WORDS) & (self.uses >= 0.5)
        if not kept.all():
            self.words = list(compress(self.words, kept.tolist()))
            self.uses = self.uses[kept]
            self.__post_init__()
        return np.cumsum(kept, dtype=np.int32) - 1


@kernel
def _fill_bags(
    token_offsets: Ints,
    tokens: Ints,
    offsets: Ints,
    bags: Ints,
    repeats: Floats,
    seen_at: Ints,
    uses: Floats,
) -> None:
    end = 0
    for post in range(len(offsets) - 1):
        start = end
        for token in range(token_offsets[post], token_offsets[post + 1]):
            word = tokens[token]
            if seen_at[word] >= start:
                repeats[seen_at[word]] += 1
            elif end - start < _BAG_WORDS:
                seen_at[word] = end
                bags[end] = word
                repeats[end] = 1
                uses[word] += 1
                end += 1
        offsets[post + 1] = end
