"""A text's language, told from its script alone so that it costs next to nothing."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import kernel
from emberwatch_models.lexicon import letters
from emberwatch_models.lexicon.records import LANGUAGES
from emberwatch_models.lexicon.trie import EN, RU, UNKNOWN, ZH, Codes

OPENING = 200  # characters of a text that are looked at
GLANCE = 16  # and how many of them are enough, if all are Latin

_NAMES = np.array([*LANGUAGES, "und"], object)


def languages(codes: Codes, fences: NDArray[np.int64]) -> list[str]:
    found = np.empty(len(fences) - 1, np.intp)
    _vote(codes, fences, _votes(), found)
    names: list[str] = _NAMES[found].tolist()
    return names


@cache
def _votes() -> NDArray[np.int64]:
    """By code point: a 16-bit field of votes for each language."""
    by_kind = np.zeros(7, np.int64)
    # Latin counts least, since links, handles and brands are Latin in any language.
    by_kind[letters.LATIN] = 1 << 16 * EN
    by_kind[letters.CYRILLIC] = 4 << 16 * RU
    by_kind[letters.HAN] = 10 << 16 * ZH
    by_kind[letters.FOREIGN] = 4 << 16 * UNKNOWN
    table = letters.letters()
    votes: NDArray[np.int64] = by_kind[table.kinds[table.plain[:0x10000]]]
    # A few letters of their own give away Ukrainian, Belarusian, Kazakh, Serbian and Japanese.
    votes[[ord(letter) for letter in "іїєґўәғқңөұүһјљњћђџ"]] = 100 << 16 * UNKNOWN
    votes[0x3041:0x3097] = 40 << 16 * UNKNOWN
    return votes


@kernel
def _vote(
    codes: Codes, fences: NDArray[np.int64], votes: NDArray[np.int64], found: NDArray[np.intp]
) -> None:
    for text in range(len(found)):
        first = fences[text] + 1
        length = min(fences[text + 1] - first, OPENING)
        tally = 0
        if length > 2 * GLANCE:
            for sample in range(GLANCE):
                code = codes[np.uint64(first + sample * length // GLANCE)]
                tally += votes[np.uint32(code if code < 0xFFFF else 0xFFFF)]
        if tally == 0 or tally & ~(0xFFFF << 16 * EN):
            tally = 0
            for at in range(first, first + length):
                code = codes[np.uint64(at)]
                tally += votes[np.uint32(code if code < 0xFFFF else 0xFFFF)]
        winner, most = UNKNOWN, 0
        for language in range(4):
            count = tally >> 16 * language & 0xFFFF
            if count > most:
                winner, most = language, count
        found[text] = winner
