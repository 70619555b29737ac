"""The cheap stage: logistic regression on character and word n-grams.

Each n-gram counts in three views of a passage: the whole of it, the sentences near the group's
name, and the words beside the name.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.classifier.passages import HAN_WIDTH, NAME, SLUR, Passage
from emberwatch_models.classifier.runtime import Floats, Indices, open_graph

VIEWS = 3
_REACH = np.array([np.inf, 60, 10], np.float32)  # letters over which a view's weight falls by e
_SENTENCE_END = 30  # a full stop parts words as much as this many letters
_WORD = re.compile(f"[a-zа-я']+|[{NAME}{SLUR}]")
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LOW = np.uint64(0xFFFFFFFF)
_WIDTHS = np.ones(0x10000, np.float32)
_WIDTHS[0x3400:0xA000] = HAN_WIDTH
_WIDTHS[[ord(end) for end in ".!?。\n"]] = _SENTENCE_END


def ngrams(text: str) -> NDArray[np.uint64]:
    """Return the text's n-grams, sorted: a 32-bit hash above the offset of each one's middle."""
    codes = _codes(text).astype(np.uint64)
    offsets = np.arange(len(codes), dtype=np.uint64)
    han = _WIDTHS[codes] == HAN_WIDTH
    chinese = han.any()
    found = []
    hashes = codes * _MIX
    for n in range(1, 4 if chinese else 6):
        if n > 1:
            hashes = (hashes[:-1] + codes[n - 1 :]) * _MIX
        if chinese or n >= 3:
            found.append(hashes & ~_LOW | offsets[n // 2 : n // 2 + len(hashes)])
    if words := [(zlib.crc32(w[0].encode()), w.start() + 1) for w in _WORD.finditer(text)]:
        hashes, starts = np.array(words, np.uint64).T
        hashes = hashes * _MIX
        found.append(hashes & ~_LOW | starts)
        found.append((hashes[:-1] * _MIX + hashes[1:]) & ~_LOW | starts[1:])
    return np.sort(np.concatenate(found))


def _codes(text: str) -> NDArray[np.uint16]:
    # Characters past the basic plane, such as emoji, wrap around: they need only hash.
    return np.frombuffer(f" {text} ".encode("utf-32-le"), np.uint32).astype(np.uint16)


@dataclass(frozen=True)
class Vocabulary:
    """The n-grams that a linear model knows: sorted hashes and their inverse frequencies."""

    keys: NDArray[np.uint32]
    rarity: Floats

    def features(self, passage: Passage) -> tuple[Indices, Floats]:
        """Return the known n-grams, and their unit-length weights as [view, row, n-gram]."""
        found = ngrams(passage.text)
        keys = (found >> np.uint64(32)).astype(np.uint32)
        distinct = np.ones(len(keys), bool)
        distinct[1:] = keys[1:] != keys[:-1]
        firsts = np.flatnonzero(distinct)
        keys = keys[firsts]
        ids = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        known = np.flatnonzero(self.keys[ids] == keys)
        ids = ids[known]
        if not len(ids):
            return ids, np.zeros((VIEWS, len(passage.marks) + 1, 0), np.float32)
        # An n-gram counts once, where it is nearest, so repeating a text does not amplify it.
        distance = _distances(passage).take((found & _LOW).astype(np.int64), axis=1)
        distance = np.minimum.reduceat(distance, firsts, axis=1).take(known, axis=1)
        values = np.exp(distance / -_REACH[:, None, None]) * self.rarity[ids]
        lengths = np.sqrt(np.square(values).sum(axis=2, keepdims=True))
        return ids, values / (lengths + np.float32(1))


def _distances(passage: Passage) -> Floats:
    """How far each character is from each row's nearest name."""
    along = _WIDTHS[_codes(passage.text)].cumsum()
    if not passage.marks:
        return np.zeros((1, len(along)), np.float32)
    apart = np.abs(along - along[1:][passage.offsets, None])
    rows = [apart[list(own)].min(axis=0) for own in passage.marks]
    # The cap keeps the weights clear of denormal floats, which are slow.
    capped: Floats = np.minimum(np.array([*rows, apart.min(axis=0)]), np.float32(300))
    return capped


class Linear:
    """A linear model: `NAME.npz` holds its vocabulary and `NAME.onnx` its weights."""

    def __init__(self, folder: Path, name: str) -> None:
        with np.load(folder / f"{name}.npz") as stored:
            self._vocabulary = Vocabulary(stored["keys"], stored["rarity"].astype(np.float32))
        self._graph = open_graph(folder / f"{name}.onnx")

    def logits(self, passages: Sequence[Passage]) -> list[Floats]:
        return [self._logits(passage) for passage in passages]

    def _logits(self, passage: Passage) -> Floats:
        ids, values = self._vocabulary.features(passage)
        if not len(ids):
            ids, values = np.zeros(1, np.int64), np.zeros((*values.shape[:2], 1), np.float32)
        logits: Floats = self._graph.run(None, {"ngrams": ids, "values": values})[0]
        return logits
