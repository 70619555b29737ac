"""All forms in one trie, and a walk through it that sees through disguised spelling."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import inner, kernel
from emberwatch_models.lexicon.letters import (
    ALPHABETS,
    CYRILLIC,
    GAP,
    HAN,
    LAST,
    LATIN,
    READINGS,
    Letters,
    code_points,
)

RU, EN, ZH, UNKNOWN = range(4)
STEPS = 400  # a walk gives up after this many, which keeps the scan linear
WIDEST_GAP = 3  # between spaced letters

SPACE = ord(" ")
JOINTS = tuple(map(ord, " -_"))  # between the words of a name
_SPACERS = tuple(map(ord, " -_*./|~"))  # between letters; any emoji counts as ~
_NEVER_LAST = tuple(map(ord, "!*|"))  # at a word's end they are punctuation, not letters
_PLURAL_ENDINGS = tuple(map(ord, "sые"))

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


@inner
def _slot(edges: NDArray[np.int64], edge: int) -> int:
    mask = len(edges) - 1
    slot = (edge * 0x2545F4914F6CDD1D >> 36) & mask
    while edges[slot] != 0 and edges[slot] != edge:
        slot = (slot + 1) & mask
    return slot


@kernel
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


@inner
def visible(codes: Codes, plain: NDArray[np.uint16], at: int) -> tuple[int, int]:
    """The first visible character from `at` on, and its place. NULs fence every text."""
    while True:
        code = codes[at]
        letter = plain[code if code < LAST else LAST]
        if letter != 0:
            return letter, at
        at += 1


@inner
def _lone_letter_after(
    codes: Codes, plain: NDArray[np.uint16], kinds: NDArray[np.uint8], at: int, stop: int
) -> int:
    """Where the next letter of s p a c e d writing is, or 0."""
    after = at
    while after < stop and after <= at + WIDEST_GAP:
        letter, after = visible(codes, plain, after)
        if letter not in _SPACERS:
            if after == at or after >= stop or kinds[letter] == GAP:
                return 0
            if kinds[letter] == HAN or kinds[visible(codes, plain, after + 1)[0]] == GAP:
                return after
            return 0
        after += 1
    return 0


@inner
def is_hump(codes: Codes, at: int) -> bool:
    """Whether a capital follows a small letter here, as words are joined in a #HashTag."""
    code: int = codes[at]
    before: int = codes[at - 1]
    return (64 < code < 91 or 0x40F < code < 0x430) and (
        96 < before < 123 or 0x42F < before < 0x452
    )


@inner
def _ends_in_hashtag(codes: Codes, letters: Letters, at: int, length: int, last: int) -> bool:
    if is_hump(codes, at - 1):  # the last letter belongs to the next word: #CanadianSun
        return False
    if is_hump(codes, at) or codes[at] < 58:
        return True
    # With nothing to mark the joint, trust only a long plural with a word's worth after it.
    for after in range(at, at + 3):
        if letters.kinds[letters.plain[min(codes[after], LAST)]] == GAP:
            return False
    return length > 5 + (last < 128) and last in _PLURAL_ENDINGS


@inner
def walk(
    codes: Codes,
    letters: Letters,
    trie: Trie,
    stack: NDArray[np.int64],
    root: int,
    start: int,
    stop: int,
    hashtag: bool,
) -> tuple[int, int]:
    """The value and the end of the longest form at `start`, or (-1, start)."""
    plain, kinds, readings = letters
    edges, values = trie
    language = root % 3
    own_script = CYRILLIC if language == RU else LATIN if language == EN else HAN
    spaced = _lone_letter_after(codes, plain, kinds, start + 1, stop)
    # Chinese uses a space as a comma, so only a character that stands alone is spaced.
    if codes[start + 1] == SPACE and kinds[plain[min(codes[start - 1], LAST)]] == own_script == HAN:
        spaced = 0
    best, best_end = -1, start
    # One way to read the text so far; `native` counts the letters that stand for themselves.
    # The other ways wait on the stack.
    stack[0, 0], stack[0, 1] = root, start
    stack[0, 2] = stack[0, 3] = stack[0, 4] = stack[0, 5] = 0
    depth = 1
    for _ in range(STEPS):
        if depth == 0:
            break
        depth -= 1
        node, at, last = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        length, repeats, native = stack[depth, 3], stack[depth, 4], stack[depth, 5]
        letter, place = visible(codes, plain, at)
        kind = kinds[letter]
        further = _lone_letter_after(codes, plain, kinds, at, stop) if spaced and length else 0

        if values[node] >= 0 and at > best_end and native:
            ends = kind in (GAP, HAN) or language == ZH
            if further and language != ZH:
                # Spaced writing ends at a different gap, or at one last letter: «и», "a".
                ends = codes[at] != codes[start + 1] or further - at != spaced - start - 1
                ends = ends or _lone_letter_after(codes, plain, kinds, further + 1, stop) == 0
            elif hashtag and not ends:
                ends = _ends_in_hashtag(codes, letters, at, length, last)
            # One doubled letter makes another word of a short one ("woop"), and a country of
            # a Russian plural («Словакии»).
            doubled = repeats == 1 and (length < 5 or codes[at - 2] == codes[at - 1] == ord("и"))
            if ends and not doubled and codes[at - 1] not in _NEVER_LAST:
                best, best_end = values[node], at

        if further:
            letter, place = visible(codes, plain, further)
            kind = kinds[letter]
        if place < stop and depth + READINGS + 2 < len(stack):
            joint = letter in JOINTS
            if native and (joint or (hashtag and kind != GAP and last != SPACE)):
                child = node if last == SPACE else _slot(edges, node << 16 | SPACE)
                if edges[child] != 0:
                    _push(stack, depth, child, place + joint, SPACE, length, repeats, native)
                    depth += 1
            seen = native + (kind == own_script)
            for choice in range(READINGS if letter < ALPHABETS else 1):
                meant = readings[language, letter, choice] if letter < ALPHABETS else letter
                if meant <= SPACE or (letter == ord("*") and length == 0):
                    break
                child = _slot(edges, node << 16 | meant)
                if edges[child] != 0:
                    _push(stack, depth, child, place + 1, meant, length + 1, repeats, seen)
                    depth += 1
                if meant == last and native and kind != GAP and language != ZH and not spaced:
                    end = place + 1
                    while codes[end] == codes[place] == codes[place - 1]:
                        end += 1
                    _push(stack, depth, node, end, meant, length, repeats + end - place, seen)
                    depth += 1
    return best, best_end


@inner
def _push(
    stack: NDArray[np.int64],
    depth: int,
    node: int,
    at: int,
    last: int,
    length: int,
    repeats: int,
    native: int,
) -> None:
    stack[depth, 0], stack[depth, 1], stack[depth, 2] = node, at, last
    stack[depth, 3], stack[depth, 4], stack[depth, 5] = length, repeats, native
