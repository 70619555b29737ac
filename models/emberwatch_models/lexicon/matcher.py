"""Checks each place that the sieve let through, and keeps the forms found there."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from emberwatch_models.lexicon.letters import ALPHABETS, CYRILLIC, GAP, HAN, INVISIBLE, LAST, LATIN
from emberwatch_models.lexicon.sieve import (
    HASHTAG,
    IN_CYRILLIC,
    IN_LATIN,
    ROW,
    SPACED,
    START,
    WORD,
    step,
)
from emberwatch_models.lexicon.trie import RU, ZH, Codes, Ints, visible, walk

# What the matcher must know of an entry, as bits.
STANDS_ALONE, ADJECTIVE, NAMES_A_GROUP = 1, 2, 4
# Values in the tries of words that may follow an adjective, whose roots come after RU, EN, ZH.
PERSON, BRIDGE = 0, 1

LONGEST_LINK = 200
LONGEST_HASHTAG = 60


@njit(cache=True, nogil=True)
def _in_an_address(codes: Codes, first: int, start: int, end: int) -> bool:
    """Whether codes[start:end] is part of a link, an e-mail address or a handle."""
    if codes[start - 1] == 124 and 48 <= codes[start - 2] <= 57:  # VK's [id1|Name]
        return True
    if codes[start] < 128:
        at = end
        while at < end + 30 and (
            codes[at] in (45, 95) or 47 < codes[at] < 58 or 96 < codes[at] < 123
        ):
            at += 1
        if codes[at] == 64 and 96 < codes[at + 1] < 123:
            return True
        if codes[at] == 46:
            ending = 0
            while 96 < codes[at + 1] < 123 and ending < 1 << 32:
                at += 1
                ending = ending << 8 | codes[at]
            # com org net info ru cn
            if ending in (0x636F6D, 0x6F7267, 0x6E6574, 0x696E666F, 0x7275, 0x636E):
                return True
    slash = False
    at = start - 1
    while at >= first and at > start - LONGEST_LINK:
        code = codes[at]
        if code <= 32 or code in (34, 41, 44, 93, 160) or code >= 0x2000:
            break
        if code == 64 or (code == 47 and codes[at - 1] == 47 and codes[at - 2] == 58):
            return codes[start] < 0x2000 or code == 64 or codes[start - 1] in (47, 61)
        if code == 46 and slash and 96 < codes[at + 1] < 123 and 96 < codes[at - 1] < 123:
            return True
        slash = slash or code == 47
        at -= 1
    return False


@njit(cache=True, nogil=True)
def _word_start(
    codes: Codes, plain: NDArray[np.uint16], kinds: NDArray[np.uint8], at: int, floor: int
) -> int:
    """Where the last word before `at` begins, or 0 if none does from `floor` on."""
    start = 0
    while at >= floor:
        at -= 1
        letter = plain[min(codes[at], LAST)]
        kind = kinds[letter]
        if kind == HAN:
            return start or at
        if kind == GAP and start:
            return (
                at
                if letter in (36, 64) and kinds[plain[min(codes[at - 1], LAST)]] == GAP
                else start
            )
        if kind not in (GAP, INVISIBLE):
            start = at
    return 0


@njit(cache=True, nogil=True)
def match(
    codes: Codes,
    fences: NDArray[np.int64],
    marks: NDArray[np.uint8],
    marked: NDArray[np.int64],
    columns: NDArray[np.uint8],
    table: NDArray[np.uint16],
    plain: NDArray[np.uint16],
    kinds: NDArray[np.uint8],
    readings: NDArray[np.uint16],
    capital: NDArray[np.bool_],
    edges: NDArray[np.int64],
    values: Ints,
    traits: NDArray[np.uint8],
    stack: NDArray[np.int64],
    hits: NDArray[np.int64],
) -> int:
    """Fills `hits` with (text, start, end, entry, whether a word for people follows).

    Returns how many there are, even if `hits` has no room for them all. Text `n` lies between
    `fences[n]` and `fences[n + 1]`. Matches are leftmost, longest and do not overlap.
    """
    count, text, done = 0, 0, 0  # nothing that starts before `done` is left to try
    for place in marked:
        while fences[text + 1] < place:
            text += 1
        first, stop, mark = fences[text] + 1, fences[text + 1], marks[place]
        done = max(done, first)
        hashtag = mark == HASHTAG
        if hashtag:
            begin = last = place + 1
            while last < stop and last < place + LONGEST_HASHTAG:
                letter = plain[min(codes[last], LAST)]
                if kinds[letter] == HAN or (kinds[letter] == GAP and letter != 95):
                    break
                last += 1
        else:
            begin = _word_start(codes, plain, kinds, place, done)
            if mark == SPACED:
                begin = max(_word_start(codes, plain, kinds, begin, done), 0) or begin
            last = begin + 1
            if begin < done:
                done = max(done, place - 8)  # so that no later mark looks back this far
                continue

        for start in range(begin, last):
            if start < done:
                continue
            if hashtag:
                # Words run together here, so any letter may begin one: ask the sieve about each.
                cell = seen = START
                for at in range(start, min(start + 4, stop)):
                    cell = step(columns, table, cell, codes[at])
                    seen |= cell
                if start > begin and seen <= ROW and cell in (IN_LATIN, IN_CYRILLIC):
                    continue
            kind = kinds[plain[min(codes[start], LAST)]]
            entry, end, language = -1, start, ZH
            for root in range(ZH if kind == HAN else RU, ZH + 1 if kind == HAN else ZH):
                if (mark == WORD or hashtag) and kind == (LATIN if root == RU else CYRILLIC):
                    continue
                found, reach = walk(
                    codes, plain, kinds, readings, capital, edges, values, stack,
                    root, start, stop, hashtag,
                )  # fmt: skip
                if reach > end:
                    entry, end, language = found, reach, root
            if entry < 0:
                # A word that starts cleanly may be marked again, as a disguise.
                done = done if mark == WORD or hashtag else start + 1
                continue
            if hashtag and kinds[visible(codes, plain, start - 1, -1)[0]] != GAP:
                hump = codes[start] < ALPHABETS and capital[codes[start]]
                hump = hump and codes[start - 1] < ALPHABETS and not capital[codes[start - 1]]
                if not hump and end - start < (5 if end == last else 7):
                    continue
            done = end

            follower, at = BRIDGE if traits[entry] & ADJECTIVE else -1, end
            for _ in range(4):
                if follower != BRIDGE:
                    break
                while at < stop and visible(codes, plain, at, 1)[0] in (32, 45, 95):
                    at += 1
                follower, at = walk(
                    codes, plain, kinds, readings, capital, edges, values, stack,
                    language + 3, at, stop, hashtag,
                )  # fmt: skip
            if follower != PERSON and not traits[entry] & STANDS_ALONE:
                continue
            if not traits[entry] & NAMES_A_GROUP or _in_an_address(codes, first, start, end):
                continue
            if count < len(hits):
                hit = hits[count]
                hit[0], hit[1], hit[2] = text, start - first, end - first
                hit[3], hit[4] = entry, follower == PERSON
            count += 1
    return count
