"""A text's language, told at next to no cost: by its script, and English by its letter triples."""

from functools import cache
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import inner, kernel
from emberwatch_models.lexicon import letters
from emberwatch_models.lexicon.records import LANGUAGES
from emberwatch_models.lexicon.sections import DATA
from emberwatch_models.lexicon.trie import EN, RU, UNKNOWN, ZH, Codes

OPENING = 200  # characters of a text that are looked at
GLANCE = 16  # and how many of them are enough to tell the script, if all are Latin

# For each three signs in a row, what they add to the log-odds of English, in `UNIT`s.
# `training.english` fits it.
TRIPLES = DATA / "english.npy"
UNIT = 1 / 32
# Signs take five bits. 0 is a gap, and 1 to 26 are the letters.
_ACCENTED, _APOSTROPHE, _NO_WORD = 27, 28, 32
_LAST_SIGN = 0x2020
# Log-odds: English needs the first, and reading stops at either of the others.
_LIKELY, _CERTAIN, _HOPELESS = (round(odds / UNIT) for odds in (0.5, 4, -10))

_NAMES = np.array([*LANGUAGES, "und"], object)


def languages(codes: Codes, fences: NDArray[np.int64]) -> list[str]:
    found = np.empty(len(fences) - 1, np.intp)
    _tell(codes, fences, _votes(), signs(), _triples(), found)
    names: list[str] = _NAMES[found].tolist()
    return names


@cache
def signs() -> NDArray[np.uint8]:
    """By code point: what a character is in a triple."""
    found = np.zeros(_LAST_SIGN + 1, np.uint8)
    found[0xC0:0x2B0] = found[0x300:0x370] = found[0x1E00:0x1F00] = _ACCENTED
    for sign, letter in enumerate(ascii_lowercase, 1):
        found[[ord(letter), ord(letter.upper())]] = sign
    found[[*map(ord, "'`‘’ʻʼ")]] = _APOSTROPHE
    # What follows, up to the next space, is a handle, a link, a tag or a code.
    found[[*map(ord, "@/#&0123456789")]] = _NO_WORD
    return found


@cache
def _triples() -> NDArray[np.int8]:
    triples: NDArray[np.int8] = np.load(TRIPLES)
    return triples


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
def _tell(
    codes: Codes,
    fences: NDArray[np.int64],
    votes: NDArray[np.int64],
    signs: NDArray[np.uint8],
    triples: NDArray[np.int8],
    found: NDArray[np.intp],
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
        if winner == EN and not _is_english(codes, first, first + length + 1, signs, triples):
            winner = UNKNOWN
        found[text] = winner


@inner
def _is_english(
    codes: Codes, start: int, stop: int, signs: NDArray[np.uint8], triples: NDArray[np.int8]
) -> bool:
    odds = triple = muted = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        code = codes[at]
        sign = signs[np.uint32(code if code < _LAST_SIGN else _LAST_SIGN)]
        muted = (muted | (sign == _NO_WORD)) & (code > 32)
        triple = (triple << 5 | sign * (1 - muted)) & 0x7FFF
        odds += triples[np.uint32(triple)]
        if not _HOPELESS < odds < _CERTAIN:
            break
    return odds >= _LIKELY
