"""Lays out a word cloud: each word goes to the first free place on a spiral from the centre."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT = 460, 240
_SMALLEST, _LARGEST = 12, 46

# A sunflower's seeds cover the box evenly, nearest first.
_STEPS = np.arange(2500)
_REACH, _ANGLE = 0.68 * np.sqrt(_STEPS / len(_STEPS)), _STEPS * 2.399963
_XS, _YS = WIDTH * (0.5 + _REACH * np.cos(_ANGLE)), HEIGHT * (0.5 + _REACH * np.sin(_ANGLE))


class Placed(NamedTuple):
    word: str
    x: int
    y: int
    size: int
    width: int
    """The browser fits the word to this, so that no font can make two words overlap."""


def lay_out(words: Sequence[tuple[str, float]]) -> list[Placed]:
    """Of words with their weights, best first. A word that finds no room is left out."""
    placed: list[Placed] = []
    least = 0.95 * words[-1][1]
    spread = words[0][1] - least
    for word, weight in words:
        ems = sum(map(_ems, word))
        size = _SMALLEST + (_LARGEST - _SMALLEST) * ((weight - least) / spread) ** 0.55
        size = min(size, 0.8 * WIDTH / ems)
        width = ems * size
        free = (abs(_XS - WIDTH / 2) < (WIDTH - width) / 2) & (
            abs(_YS - HEIGHT / 2) < HEIGHT / 2 - 0.6 * size
        )
        for other in placed:
            beside = abs(_XS - other.x) > (width + other.width) / 2 + 8
            free &= beside | (abs(_YS - other.y) > 0.56 * (size + other.size))
        if free.any():
            at = free.argmax()
            placed.append(Placed(word, round(_XS[at]), round(_YS[at]), round(size), round(width)))
    return placed


def _ems(letter: str) -> float:
    if letter >= "\u2e80":
        return 1
    return 0.84 if letter in "mwжмшщыюф" else 0.34 if letter in "fijlrt" else 0.6
