"""The pass that sees every character: an automaton that marks the few words worth a look.

It knows only how the dictionary's words begin and what disguise looks like. Each character costs
two table look-ups and no branch, and four stretches of the batch run side by side so that the
look-ups overlap.
"""

import re
from collections.abc import Iterable
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from emberwatch_models.lexicon import letters
from emberwatch_models.lexicon.letters import LAST
from emberwatch_models.lexicon.trie import Codes

DEPTH = 6  # letters of a word that must look right before it is marked

# Columns of the table: what a character is to the automaton.
_INVISIBLE, _STOP, _SPACER, _SIGN, _HASH, _DIGIT, _OTHER = range(7)
_ALPHABET = ascii_lowercase + "".join(map(chr, range(ord("а"), ord("я") + 1)))
_COLUMN = {letter: column for column, letter in enumerate(_ALPHABET, 7)}
_LATIN, _CYRILLIC, _AT, _DOLLAR = slice(7, 33), slice(33, 65), 65, 66
_OTHER_HAN, _HAN = 67, 68  # the dictionary's Chinese characters share the remaining columns
WIDTH = 128

# Rows. The prefixes of words follow these.
START, _AFTER_LONE, IN_LATIN, IN_CYRILLIC, _NUMBER, _LONE_NUMBER, _AFTER_HAN = range(7)
_PREFIXES = _AFTER_HAN + WIDTH - _HAN

# A cell holds the next row, and above it why the character is marked, if it is.
ROW, MARK_SHIFT = 0x1FFF, 13
WORD, DISGUISE, SPACED, HASHTAG = 1, 2, 3, 4

_DOUBLED = re.compile(r"(.)(?=\1)")
_NOT_A_LETTER = re.compile("[^a-zа-я]")


class Sieve(NamedTuple):
    columns: NDArray[np.uint8]  # by code point
    table: NDArray[np.uint16]  # [row * WIDTH + column]


def build_sieve(alphabetic: Iterable[str], chinese: Iterable[str]) -> Sieve:
    pairs = {form[:2] for form in chinese}
    characters = sorted({character for pair in pairs for character in pair})
    han = {character: _HAN + n % (WIDTH - _HAN) for n, character in enumerate(characters)}
    heads = {_head(form) for form in {form[: DEPTH + 3] for form in alphabetic}} - {" "}
    # A very large dictionary gets a coarser sieve, since rows are numbered in 13 bits.
    for depth in range(DEPTH, 1, -1):
        prefixes = {head[:n] for head in heads for n in range(2, min(len(head), depth))}
        if len(prefixes) < ROW - _PREFIXES - 2 * len(_ALPHABET):
            break
    table = _table([*_ALPHABET, *sorted(prefixes)], {head[:depth] for head in heads})
    for first, second in pairs:
        table[_AFTER_HAN + han[first] - _HAN, han[second]] |= WORD << MARK_SHIFT
    columns = _columns().copy()
    columns[list(map(ord, han))] = list(han.values())
    return Sieve(columns[letters.letters().plain], table.ravel())


def _head(form: str) -> str:
    """A form's first word with no letter doubled. A space ends it, unless it is long enough."""
    word = _DOUBLED.sub("", form.replace("й", "и"))
    return (_NOT_A_LETTER.split(word)[0] + " ")[:DEPTH]


@cache
def _columns() -> NDArray[np.uint8]:
    """By plain character."""
    by_kind = np.array([_STOP, _OTHER, _OTHER, _DIGIT, _OTHER_HAN, _OTHER, _INVISIBLE], np.uint8)
    columns: NDArray[np.uint8] = by_kind[letters.letters().kinds]
    signs = dict.fromkeys(" -./_~", _SPACER) | dict.fromkeys("*!|", _SIGN)
    signs |= {"#": _HASH, "@": _AT, "$": _DOLLAR, "й": _COLUMN["и"]}
    for character, column in (_COLUMN | signs).items():
        columns[ord(character)] = column
    return columns


def _table(prefixes: list[str], heads: set[str]) -> NDArray[np.uint16]:
    word, disguise = WORD << MARK_SHIFT, DISGUISE << MARK_SHIFT
    rows = {prefix: row for row, prefix in enumerate(prefixes, _PREFIXES)}
    singles = slice(_PREFIXES, _PREFIXES + len(_ALPHABET))
    second_singles = _PREFIXES + len(prefixes)  # a first letter that follows a lone letter
    table = np.full((second_singles + len(_ALPHABET), WIDTH), START, np.uint16)
    table[:, _HASH] = HASHTAG << MARK_SHIFT
    table[:, _HAN:] = np.arange(_AFTER_HAN, _PREFIXES)

    between = [START, _AFTER_LONE, *range(_AFTER_HAN, _PREFIXES)]
    table[between, _LATIN.start : _CYRILLIC.stop] = np.arange(singles.start, singles.stop)
    table[between, _AT], table[between, _DOLLAR] = rows["a"], rows["s"]
    table[between, _DIGIT], table[between, _OTHER] = _NUMBER, _NUMBER
    for column in (_SPACER, _SIGN):
        table[between, column] = between
    table[_AFTER_LONE, _LATIN.start : _CYRILLIC.stop] = np.arange(second_singles, len(table))
    table[_AFTER_LONE, _DIGIT] = _LONE_NUMBER

    for number in (_NUMBER, _LONE_NUMBER):
        table[number, _LATIN], table[number, _CYRILLIC] = (
            IN_LATIN | disguise,
            IN_CYRILLIC | disguise,
        )
        table[number, [_DIGIT, _OTHER]] = IN_LATIN
    table[_NUMBER, _SPACER] = _AFTER_LONE
    table[_LONE_NUMBER, _SPACER] = _AFTER_LONE | SPACED << MARK_SHIFT

    for inside, own, other, is_latin in (
        (IN_LATIN, _LATIN, _CYRILLIC, True),
        (IN_CYRILLIC, _CYRILLIC, _LATIN, False),
    ):
        table[inside, own] = table[inside, [_DIGIT, _OTHER]] = inside
        table[inside, other] = (IN_LATIN + IN_CYRILLIC - inside) | disguise
        hopeful = [row for prefix, row in rows.items() if prefix.isascii() == is_latin]
        table[hopeful] = table[inside]
        table[np.ix_(hopeful, [_DIGIT, _OTHER])] |= disguise
        table[np.ix_(hopeful, [_SIGN, _AT, _DOLLAR])] |= disguise

    cells = {}
    for prefix, row in rows.items():
        cells[row * WIDTH + _COLUMN[prefix[-1]]] = row  # a stretched letter
        if len(prefix) > 1:
            cells[rows[prefix[:-1]] * WIDTH + _COLUMN[prefix[-1]]] = row
    for head in heads:
        if head[-1] != " ":
            inside = IN_LATIN if head.isascii() else IN_CYRILLIC
            cells[rows[head[:-1]] * WIDTH + _COLUMN[head[-1]]] = inside | word
    table.ravel()[list(cells)] = list(cells.values())
    table[singles, _SPACER] = _AFTER_LONE
    ended = [rows[head[:-1]] for head in heads if head[-1] == " "]
    table[np.ix_(ended, [_STOP, _SPACER, *range(_OTHER_HAN, WIDTH)])] |= word

    table[second_singles:] = table[singles]
    table[second_singles:, _SPACER] = _AFTER_LONE | SPACED << MARK_SHIFT
    table[:, _INVISIBLE] = np.arange(len(table))
    return table


@njit(cache=True, nogil=True, inline="always")
def step(columns: NDArray[np.uint8], table: NDArray[np.uint16], cell: int, code: int) -> int:
    # Unsigned indices spare Numba's check for negative ones.
    column = columns[np.uint32(code if code < LAST else LAST)]
    return table[np.uint32((cell & ROW) * WIDTH + column)]  # type: ignore[no-any-return]


@njit(cache=True, nogil=True)
def sift(
    codes: Codes, columns: NDArray[np.uint8], table: NDArray[np.uint16], marks: NDArray[np.uint8]
) -> None:
    """Fills `marks` with 0, or with why the word at or just before that character needs a look."""
    size = len(codes) // 4
    codes1, codes2, codes3 = codes[size:], codes[2 * size :], codes[3 * size :]
    marks1, marks2, marks3 = marks[size:], marks[2 * size :], marks[3 * size :]
    cell0 = cell1 = cell2 = cell3 = START
    for at in range(size):
        cell0 = step(columns, table, cell0, codes[at])
        cell1 = step(columns, table, cell1, codes1[at])
        cell2 = step(columns, table, cell2, codes2[at])
        cell3 = step(columns, table, cell3, codes3[at])
        marks[at], marks1[at] = cell0 >> MARK_SHIFT, cell1 >> MARK_SHIFT
        marks2[at], marks3[at] = cell2 >> MARK_SHIFT, cell3 >> MARK_SHIFT

    # A stretch began in the middle of a text: do that text's rest again, from the true state.
    cell, at = cell0, size
    for stretch, last_cell in enumerate((cell1, cell2, cell3, START)):
        stop = (stretch + 2) * size if stretch < 3 else len(codes)
        while at < stop:
            cell = step(columns, table, cell, codes[at])
            marks[at] = cell >> MARK_SHIFT
            at += 1
            if codes[at - 1] == 0 and stretch < 3:
                cell, at = last_cell, stop
