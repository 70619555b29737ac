"""The pass that sees every character: an automaton that marks the few words worth a look.

It knows only how the dictionary's words begin and what disguise looks like. Each character costs
two table look-ups and no branch, and several stretches of the batch run side by side so that
the look-ups overlap.
"""

import re
import sys
from collections.abc import Iterable
from functools import cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import as_int, inner, kernel
from emberwatch_models.lexicon import letters
from emberwatch_models.lexicon.letters import LAST
from emberwatch_models.lexicon.trie import Codes

# How many letters of a word must look right before it is marked. Russian words differ sooner,
# and have too many endings to list.
LATIN_DEPTH, CYRILLIC_DEPTH = 11, 6
_STRETCHES = 8

# Columns of the table: what a character is to the automaton.
_INVISIBLE, _STOP, _SPACER, _SIGN, _HASH, _FENCE = range(6)
_ALPHABET = ascii_lowercase + "".join(map(chr, range(ord("а"), ord("я") + 1)))
_COLUMN = {letter: column for column, letter in enumerate(_ALPHABET, 6)}
_COLUMN[" "] = _SPACER
_LATIN, _CYRILLIC, _AT, _DOLLAR = slice(6, 32), slice(32, 64), 64, 65
_OTHER_HAN, _HAN = 66, 67  # the dictionary's Chinese characters share the remaining columns
WIDTH = 128

# Rows. The prefixes of words follow these.
START, _AFTER_LONE, IN_LATIN, IN_CYRILLIC, _AFTER_HAN = range(5)
_PREFIXES = _AFTER_HAN + WIDTH - _HAN

# A cell holds the next row, and above it why the character is marked, if it is.
ROW, MARK_SHIFT = 0x1FFF, 13
WORD, MIXED_SCRIPTS, SPACED, HASHTAG = 1, 2, 3, 4
_END = 5  # plus WORD

# Characters that the sieve need not tell apart. A digit in a Russian word then mixes scripts.
_ALIKE = str.maketrans("й01345679іјѕ", "иoieasgtgijs")
_DOUBLED = re.compile(r"(.)(?=\1)")
_FIRST_WORD = re.compile("^([a-zа-я]+)(?: ([a-zа-я]))?", re.MULTILINE)


class Sieve(NamedTuple):
    columns: NDArray[np.uint8]  # by code point
    table: NDArray[np.uint16]  # [row * WIDTH + column]


def build_sieve(alphabetic: Iterable[str], chinese: Iterable[str]) -> Sieve:
    pairs = {form[:2] for form in chinese}
    characters = sorted({character for pair in pairs for character in pair})
    han = {character: _HAN + n % (WIDTH - _HAN) for n, character in enumerate(characters)}
    heads = _heads(alphabetic)
    # A very large dictionary gets a coarser sieve, since rows are numbered in 13 bits.
    for depth in range(LATIN_DEPTH, 1, -1):
        prefixes = {head[:n] for head in heads for n in range(2, min(len(head), depth))}
        if len(prefixes) < ROW - _PREFIXES - 2 * len(_ALPHABET):
            break
    table = _table([*_ALPHABET, *sorted(prefixes)], {head[:depth] for head in heads})
    for pair in pairs:
        table[_AFTER_HAN + han[pair[0]] - _HAN, han[pair[1]]] |= WORD << MARK_SHIFT
    columns = _columns().copy()
    columns[list(map(ord, han))] = list(han.values())
    columns = np.pad(columns[letters.letters().plain], (0, sys.maxunicode - LAST), "edge")
    columns[0] = _FENCE
    return Sieve(columns, table.ravel())


def sift(codes: Codes, sieve: Sieve) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where the NULs that fence the texts are, and a row (text, place, mark) for each mark."""
    marks = np.zeros(len(codes) // 8 + 1, np.uint64)
    _mark(codes, sieve, np.full(_STRETCHES, START), marks.view(np.uint8))
    room = np.count_nonzero(marks.view(np.uint8)) + 1
    fences, marked = np.empty(room, np.int64), np.empty((room, 3), np.int64)
    texts, count = _gather(marks, np.empty(len(marks), np.int64), fences, marked)
    return fences[:texts], marked[:count]


def _heads(forms: Iterable[str]) -> set[str]:
    """How each form begins, with no letter doubled. A space ends the first word.

    In a name of several words the next letter follows it, since "people" alone is too common.
    """
    starts = {form if form < "а" else form[: CYRILLIC_DEPTH + 3] for form in forms}
    # A 1 may be an l as well as an i. "Li people" is left alone, or every "I" would be marked.
    starts |= {form.replace("l", "1") for form in starts if "l" in form and " " not in form[:3]}
    squeezed = _DOUBLED.sub("", " \n".join([*starts, ""]).translate(_ALIKE))
    return {
        f"{word} {second if len(word) > 1 else ''}"[: LATIN_DEPTH if word < "а" else CYRILLIC_DEPTH]
        for word, second in _FIRST_WORD.findall(squeezed)
    }


@cache
def _columns() -> NDArray[np.uint8]:
    """By plain character."""
    other = _COLUMN["q"]  # any letter that begins few words would do
    by_kind = np.array([_STOP, other, other, other, _OTHER_HAN, other, _INVISIBLE], np.uint8)
    columns: NDArray[np.uint8] = by_kind[letters.letters().kinds]
    signs = dict.fromkeys(" -./_~", _SPACER) | dict.fromkeys("*!|", _SIGN)
    signs |= {"#": _HASH, "@": _AT, "$": _DOLLAR}
    signs |= {chr(code): _COLUMN[chr(alike)] for code, alike in _ALIKE.items()}
    for character, column in (_COLUMN | signs).items():
        columns[ord(character)] = column
    return columns


def _table(prefixes: list[str], heads: set[str]) -> NDArray[np.uint16]:
    word, mixed = WORD << MARK_SHIFT, MIXED_SCRIPTS << MARK_SHIFT
    rows = {prefix: row for row, prefix in enumerate(prefixes, _PREFIXES)}
    singles = slice(_PREFIXES, _PREFIXES + len(_ALPHABET))
    second_singles = _PREFIXES + len(prefixes)  # a first letter that follows a lone letter
    table = np.full((second_singles + len(_ALPHABET), WIDTH), START, np.uint16)
    table[:, _HASH] = HASHTAG << MARK_SHIFT
    table[:, _HAN:] = np.arange(_AFTER_HAN, _PREFIXES)

    between = [START, _AFTER_LONE, *range(_AFTER_HAN, _PREFIXES)]
    table[between, _LATIN.start : _CYRILLIC.stop] = np.arange(singles.start, singles.stop)
    table[between, _AT], table[between, _DOLLAR] = rows["a"], rows["s"]
    for column in (_SPACER, _SIGN):
        table[between, column] = between
    table[_AFTER_LONE, _LATIN.start : _CYRILLIC.stop] = np.arange(second_singles, len(table))

    for inside, own, other, is_latin in (
        (IN_LATIN, _LATIN, _CYRILLIC, True),
        (IN_CYRILLIC, _CYRILLIC, _LATIN, False),
    ):
        table[inside, own] = inside
        table[inside, other] = (IN_LATIN + IN_CYRILLIC - inside) | mixed
        hopeful = [row for prefix, row in rows.items() if prefix.isascii() == is_latin]
        table[hopeful] = table[inside]
        table[np.ix_(hopeful, [_SIGN, _AT, _DOLLAR])] |= word  # may stand for a letter

    table[[row for prefix, row in rows.items() if prefix[-1] == " "]] = table[START]
    cells = {}
    for prefix, row in rows.items():
        cells[row * WIDTH + _COLUMN[prefix[-1]]] = row  # a stretched letter
        if len(prefix) > 1:
            cells[rows[prefix[:-1]] * WIDTH + _COLUMN[prefix[-1]]] = row
    for head in heads:
        if head[-2] == " ":
            cell = _PREFIXES + _ALPHABET.index(head[-1])
            cells[rows[head[:-1]] * WIDTH + _COLUMN[head[-1]]] = cell | word
        elif head[-1] != " ":
            inside = IN_LATIN if head.isascii() else IN_CYRILLIC
            cells[rows[head[:-1]] * WIDTH + _COLUMN[head[-1]]] = inside | word
    table.ravel()[list(cells)] = list(cells.values())
    table[singles, _SPACER] = _AFTER_LONE
    ended = [rows[head[:-1]] for head in heads if head[-1] == " "]
    table[np.ix_(ended, [_STOP, _SPACER, *range(_OTHER_HAN, WIDTH)])] |= word

    table[second_singles:] = table[singles]
    table[second_singles:, _SPACER] = _AFTER_LONE | SPACED << MARK_SHIFT
    # A text's end is marked too, together with any word that it ends.
    table[:, _FENCE] = table[:, _STOP] + (_END << MARK_SHIFT)
    table[:, _INVISIBLE] = np.arange(len(table))
    return table


@inner
def _step(sieve: Sieve, cell: int, code: int) -> int:
    # An unsigned index spares Numba's check for a negative one.
    return as_int(sieve.table[np.uint32((cell & ROW) * WIDTH + sieve.columns[code])])


@kernel
def _mark(codes: Codes, sieve: Sieve, cells: NDArray[np.int64], marks: NDArray[np.uint8]) -> None:
    """Fills `marks` with 0, or with why the word at or just before that character needs a look.

    `cells` holds where the automaton stands in each stretch.
    """
    size = len(codes) // _STRETCHES
    for at in range(size):
        for stretch in range(_STRETCHES):
            place = np.uint64(stretch * size + at)
            cells[stretch] = cell = _step(sieve, cells[stretch], codes[place])
            marks[place] = cell >> MARK_SHIFT

    # A stretch began in the middle of a text: do that text's rest again, from the true state.
    cell, at = cells[0], size
    for stretch in range(1, _STRETCHES + 1):
        stop = (stretch + 1) * size if stretch < _STRETCHES else len(codes)
        while at < stop:
            cell = _step(sieve, cell, codes[at])
            marks[at] = cell >> MARK_SHIFT
            at += 1
            if codes[at - 1] == 0 and stretch < _STRETCHES:
                cell, at = cells[stretch], stop


@kernel
def _gather(
    marks: NDArray[np.uint64],
    busy: NDArray[np.int64],
    fences: NDArray[np.int64],
    marked: NDArray[np.int64],
) -> tuple[int, int]:
    """Reads the marks eight at a time. Counters move in place of branches, which would miss."""
    words = 0
    for word in range(len(marks)):
        busy[np.uint64(words)] = word
        words += marks[word] != 0
    texts = count = 0
    for word in busy[:words]:
        eight = as_int(marks[word])
        while eight:
            # Multiplying by the lowest marked byte's own power of 256 brings its number to the top.
            lowest = (eight | eight >> 1 | eight >> 2) & 0x0101010101010101
            byte = (lowest & -lowest) * 0x0001020304050607 >> 56 & 7
            mark = eight >> 8 * byte & 7
            eight ^= mark << 8 * byte
            fences[texts] = place = word * 8 + byte
            ends = mark >= _END
            mark -= _END * ends
            marked[count, 0], marked[count, 1], marked[count, 2] = texts - 1, place, mark
            texts += ends
            count += mark != 0
    return texts, count


@inner
def may_begin_a_word(codes: Codes, sieve: Sieve, start: int, stop: int) -> bool:
    """For hashtags, where words run together and any letter may begin or end one."""
    cell = as_int(START)
    for at in range(start, stop):
        cell = _step(sieve, cell, codes[at])
        if cell in (IN_LATIN, IN_CYRILLIC):
            return False
        if cell > ROW or (at > start + 1 and sieve.table[cell * WIDTH + _SPACER] > _AFTER_LONE):
            return True
    return False
