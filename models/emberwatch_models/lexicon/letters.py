"""Tables that undo disguised spelling, one code point at a time, so that spans stay true."""

import unicodedata
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.lexicon.sections import DATA, read_sections

# Kinds of character. The first four fit in two bits, which the sieve relies on.
GAP, LATIN, CYRILLIC, DIGIT, HAN, FOREIGN, INVISIBLE = range(7)

LAST = 0x1FFFF  # later code points all count as this one
ALPHABETS = 0x530  # only characters below this can stand for another letter
READINGS = 8
SYMBOL = ord("~")  # what emoji and rare punctuation fold to

_DECORATED = (
    (0x0000, 0x052F),
    (0x1D00, 0x1FFF),
    (0x2000, 0x209F),
    (0x2460, 0x24EA),
    (0x3000, 0x3000),
    (0xFF00, 0xFF65),
    (0x1D400, 0x1D7FF),
    (0x1F130, 0x1F149),
)
_FOREIGN = ((0x0530, 0x1CFF), (0x3041, 0x30FA), (0x3131, 0x318E), (0xAC00, 0xD7A3))
_INVISIBLE = ((0x0300, 0x036F), (0x1AB0, 0x1AFF), (0x20D0, 0x20FF), (0xFE00, 0xFE0F))
_BLANK_LETTERS = (0x115F, 0x1160, 0x180E, 0x3164, 0xFEFF, 0xFFA0)
_ENCLOSED_ALPHABETS = (0x1F150, 0x1F170)


class Letters(NamedTuple):
    """`plain` is indexed by code point; the others by the plain character that it gives."""

    plain: NDArray[np.uint16]  # lower case, unadorned, simplified; 0 if invisible
    kinds: NDArray[np.uint8]
    readings: NDArray[np.uint16]  # [language, character]: letters it may stand for, 0-ended


@cache
def letters() -> Letters:
    plain = np.full(LAST + 1, SYMBOL, np.uint16)
    kinds = np.full(0x10000, GAP, np.uint8)
    for kind, ranges in ((FOREIGN, _FOREIGN), (HAN, ((0x3400, 0x9FFF),))):
        for first, last in ranges:
            plain[first : last + 1] = np.arange(first, last + 1)
            kinds[first : last + 1] = kind
    for first, last in _DECORATED:
        plain[first : last + 1] = [_undecorated(chr(code)) for code in range(first, last + 1)]
    for first in _ENCLOSED_ALPHABETS:
        plain[first : first + 26] = np.arange(ord("a"), ord("z") + 1)
    for first, last in _INVISIBLE:
        plain[first : last + 1] = 0
    plain[list(_BLANK_LETTERS)] = 0

    kinds[:0x530] = [FOREIGN if chr(code).isalpha() else GAP for code in range(0x530)]
    kinds[ord("a") : ord("z") + 1] = LATIN
    kinds[ord("а") : ord("я") + 1] = CYRILLIC
    kinds[ord("0") : ord("9") + 1] = DIGIT
    kinds[0] = INVISIBLE

    readings = np.zeros((3, ALPHABETS, READINGS), np.uint16)
    readings[:, :, 0] = np.arange(ALPHABETS)
    for section in read_sections(DATA / "letters.txt"):
        for line in section.lines:
            for pair in line.value.split():
                written, meant = ord(pair[0]), [ord(letter) for letter in pair[1:]]
                if section.title == "same":
                    plain[written] = meant[0]
                else:
                    readings[("ru", "en").index(section.title), written, 1 : len(pair)] = meant
    return Letters(plain, kinds, readings)


def _undecorated(character: str) -> int:
    if character in "йЙ":  # a letter of its own: «войны» are not «воины»
        return ord("й")
    if character in "\n\r":
        return ord("\n")
    if character.isspace():
        return ord(" ")
    category = unicodedata.category(character)
    if category in ("Cf", "Mn", "Me"):
        return 0
    base = ord(unicodedata.normalize("NFKD", character)[0].lower()[0])
    return base if 0 < base < 0x530 else SYMBOL


def code_points(text: str) -> NDArray[np.uint32]:
    return np.array([text]).view(np.uint32)[: len(text)]


def fold(text: str) -> str:
    """The text as the scan sees it."""
    plain = letters().plain[np.minimum(code_points(text), LAST)]
    return str(plain[plain != 0].tobytes(), "utf-16-le")


def spelled_every_way(words: list[str]) -> list[str]:
    """Chinese words in simplified and traditional characters, and any mix of the two."""
    variants = _traditional()
    return [
        "".join(spelling)
        for word in words
        for spelling in product(*(character + variants.get(character, "") for character in word))
    ]


@cache
def _traditional() -> dict[str, str]:
    plain = letters().plain
    variants: dict[str, str] = {}
    for code in np.flatnonzero(plain[0x3400:0xA000] != np.arange(0x3400, 0xA000)) + 0x3400:
        variants[chr(plain[code])] = variants.get(chr(plain[code]), "") + chr(code)
    return variants
