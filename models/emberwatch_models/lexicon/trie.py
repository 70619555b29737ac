"""All forms in one trie, and a walk through it that sees through disguised spelling."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from emberwatch_models.lexicon.letters import (
    ALPHABETS,
    CYRILLIC,
    GAP,
    HAN,
    LAST,
    LATIN,
    READINGS,
    code_points,
)

RU, EN, ZH, UNKNOWN = range(4)
STEPS = 400  # a walk gives up after this many, which keeps the scan linear

Codes = NDArray[np.uint32]
Ints = NDArray[np.int32]


class Trie(NamedTuple):
    """An open-addressing table of edges. A node's number is the slot of the edge into it."""

    edges: NDArray[np.int64]  # parent << 16 | letter; 0 if the slot is free
    values: Ints  # -1 if no form ends at this node


def build_trie(roots: Sequence[Mapping[str, int]]) -> Trie:
    """Node `n` is the root of the forms in `roots[n]`."""
    # Forms of a word share most of their letters, but a user's file may have no such luck.
    size = 1 << 17
    while True:
        trie = Trie(np.zeros(size, np.int64), np.full(size, -1, np.int32))
        trie.edges[: len(roots)] = -1
        for root, values in enumerate(roots):
            spelled = code_points("".join(f"{form}\n" for form in values))
            if not _insert(*trie, root, spelled, np.array(list(values.values()), np.int32)):
                break
        else:
            return trie
        size *= 2


@njit(cache=True, nogil=True)
def _slot(edges: NDArray[np.int64], edge: int) -> int:
    mask = len(edges) - 1
    slot = (edge * 0x2545F4914F6CDD1D >> 36) & mask
    while edges[slot] != 0 and edges[slot] != edge:
        slot = (slot + 1) & mask
    return slot


@njit(cache=True, nogil=True)
def _insert(edges: NDArray[np.int64], values: Ints, root: int, forms: Codes, given: Ints) -> bool:
    room = len(edges) // 2
    for edge in edges:
        room -= edge != 0
    node, count = root, 0
    for letter in forms:
        if letter == 10:
            values[node] = given[count]
            node, count = root, count + 1
            continue
        edge = node << 16 | letter
        node = _slot(edges, edge)
        room -= edges[node] == 0
        if room < 0:
            return False
        edges[node] = edge
    return True


@njit(cache=True, nogil=True)
def visible(codes: Codes, plain: NDArray[np.uint16], at: int, step: int) -> tuple[int, int]:
    """The first visible character from `at` on, and its place. NULs fence every text."""
    while True:
        code = codes[at]
        letter = plain[code if code < LAST else LAST]
        if letter != 0:
            return letter, at
        at += step


@njit(cache=True, nogil=True)
def _is_spacer(letter: int) -> bool:
    return letter in (32, 42, 45, 46, 47, 95, 124, 126)  # a space, * - . / _ | or an emoji


@njit(cache=True, nogil=True)
def _lone_letter_after(
    codes: Codes, plain: NDArray[np.uint16], kinds: NDArray[np.uint8], at: int, stop: int
) -> int:
    """Where the next letter of s p a c e d writing is, or 0."""
    after = at
    while after < stop and after < at + 3:
        letter, after = visible(codes, plain, after, 1)
        if not _is_spacer(letter):
            if after == at or after >= stop or kinds[letter] == GAP:
                return 0
            if kinds[letter] == HAN or kinds[visible(codes, plain, after + 1, 1)[0]] == GAP:
                return after
            return 0
        after += 1
    return 0


@njit(cache=True, nogil=True)
def walk(
    codes: Codes,
    plain: NDArray[np.uint16],
    kinds: NDArray[np.uint8],
    readings: NDArray[np.uint16],
    capital: NDArray[np.bool_],
    edges: NDArray[np.int64],
    values: Ints,
    stack: NDArray[np.int64],
    root: int,
    start: int,
    stop: int,
    hashtag: bool,
) -> tuple[int, int]:
    """The value and the end of the longest form at `start`, or (-1, start)."""
    language = root % 3
    own_script = CYRILLIC if language == RU else LATIN if language == EN else HAN
    spaced = _lone_letter_after(codes, plain, kinds, start + 1, stop) != 0
    if spaced and language == ZH and codes[start + 1] == 32:
        # Chinese uses a space as a comma, so only a character that stands alone is spaced.
        spaced = kinds[visible(codes, plain, start - 1, -1)[0]] != HAN
    best, best_end = -1, start
    # One way to read the text so far; `native` counts the letters that stand for themselves.
    node, at, last, length, repeats, native = root, start, 0, 0, 0, 0
    depth = 0
    for _ in range(STEPS):
        letter, place = visible(codes, plain, at, 1)
        kind = kinds[letter]
        further = 0
        if spaced and length > 0:
            further = _lone_letter_after(codes, plain, kinds, at, stop)

        if values[node] >= 0 and at > best_end:
            ends = kind in (GAP, HAN) or language == ZH
            if further and language != ZH:  # one more lone letter may be a word: «и», "a"
                ends = _lone_letter_after(codes, plain, kinds, further + 1, stop) == 0
            if hashtag and not ends:
                hump = codes[place] < ALPHABETS and capital[codes[place]]
                hump = hump and codes[at - 1] < ALPHABETS and not capital[codes[at - 1]]
                ends = hump or letter < 58 or (length >= 6 and last in (115, 0x44B, 0x435))
            written = codes[at - 1]
            # One doubled letter makes another word of a short one ("woop"), and a country of
            # a Russian plural («Словакии»).
            doubled = repeats == 1 and (length < 5 or codes[at - 2] == written == 0x438)
            if ends and native and not doubled and written not in (33, 42, 124):  # ! * |
                best, best_end = values[node], at

        if further:
            letter, place = visible(codes, plain, further, 1)
            kind = kinds[letter]
        if place < stop:
            if native and (letter in (32, 45, 95) or (hashtag and kind != GAP)):
                child = _slot(edges, node << 16 | 32)
                if (edges[child] != 0 or last == 32) and depth < len(stack):
                    row = stack[depth]
                    row[0], row[1] = node if last == 32 else child, place + (kind == GAP)
                    row[2], row[3], row[4], row[5] = 32, length, repeats, native
                    depth += last != 32 or kind == GAP
            for choice in range(READINGS if letter < ALPHABETS else 1):
                meant = readings[language, letter, choice] if letter < ALPHABETS else letter
                if meant <= 32 or depth == len(stack) or (letter == 42 and length == 0):
                    break
                child = _slot(edges, node << 16 | meant)
                row = stack[depth]
                if edges[child] != 0:
                    row[0], row[3], row[4] = child, length + 1, repeats
                elif meant == last and kind != GAP and language != ZH and not spaced:
                    row[0], row[3], row[4] = node, length, repeats + 1
                    while codes[place + 1] == codes[place] == codes[place - 1]:
                        place += 1
                        row[4] += 1
                else:
                    continue
                row[1], row[2], row[5] = place + 1, meant, native + (kind == own_script)
                depth += 1

        if depth == 0:
            break
        depth -= 1
        row = stack[depth]
        node, at, last, length, repeats, native = row[0], row[1], row[2], row[3], row[4], row[5]
    return best, best_end
