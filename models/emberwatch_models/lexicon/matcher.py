"""Checks each place that the sieve marked, and keeps the forms found there."""

import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import as_int, inner, kernel
from emberwatch_models.lexicon.addresses import in_an_address
from emberwatch_models.lexicon.letters import CYRILLIC, GAP, HAN, INVISIBLE, LAST, Letters
from emberwatch_models.lexicon.sieve import (
    HASHTAG,
    MIXED_SCRIPTS,
    SPACED,
    WORD,
    Sieve,
    may_begin_a_word,
)
from emberwatch_models.lexicon.trie import (
    EN,
    JOINTS,
    RU,
    WIDEST_GAP,
    ZH,
    Codes,
    Trie,
    is_hump,
    visible,
    walk,
)

# What the matcher must know of an entry, as bits. SURE: a noun that usually means the people.
NOUN, ADJECTIVE, BEFORE_PARTICLES, SURE = 1, 2, 4, 8
# Values in the tries of words that may follow an adjective, whose roots come after RU, EN, ZH.
PERSON, BRIDGE, PARTICLE, THING = range(4)

LONGEST_BRIDGE = 3  # words between an adjective and its noun
LONGEST_HASHTAG = 60
SHORTEST_IN_HASHTAG = 6  # a shorter word turns up inside others by chance: #mundanes


@kernel
def match(
    codes: Codes,
    fences: NDArray[np.int64],
    marked: NDArray[np.int64],
    sieve: Sieve,
    letters: Letters,
    trie: Trie,
    traits: NDArray[np.uint8],
    stack: NDArray[np.int64],
    empty_hashtags: NDArray[np.int64],
    hits: NDArray[np.int64],
) -> int:
    """Fills `hits` with (text, start, end, entry, whether a word for people follows).

    Returns how many there are, even if `hits` has no room for them all. Text `n` lies between
    `fences[n]` and `fences[n + 1]`. Matches are leftmost, longest and do not overlap.
    """
    plain, kinds = letters.plain, letters.kinds
    count = memory = 0
    done = 0  # nothing that starts before `done` is left to try
    for row in range(len(marked)):
        text, place, mark = marked[row, 0], marked[row, 1], marked[row, 2]
        first, stop = fences[text] + 1, fences[text + 1]
        done = max(done, first)
        hashtag = mark == HASHTAG
        if hashtag:
            begin = place + 1
            last, digest = _hashtag_end(codes, plain, kinds, begin)
            # Hashtags exist to be repeated, and searching inside one is slow.
            memory = digest >> 40 & (len(empty_hashtags) - 1)
            if empty_hashtags[memory] == digest:
                continue
            empty_hashtags[memory] = digest if done <= begin else 0
        else:
            begin = _word_start(codes, plain, kinds, place + (mark == MIXED_SCRIPTS), done)
            if mark == SPACED:
                begin = _word_start(codes, plain, kinds, begin, done) or begin
            last = begin + 1
            if begin < done:
                done = max(done, place - 8)  # so that no later mark looks back this far
                continue

        for start in range(max(begin, done), last):
            if start < done:
                continue
            glued = start > begin and codes[start - 1] != ord("_") and not is_hump(codes, start)
            if glued and last - start < SHORTEST_IN_HASHTAG - (codes[start] > 127):
                continue
            if hashtag and not may_begin_a_word(codes, sieve, start, last):
                continue
            kind = kinds[plain[min(codes[start], LAST)]]
            seen = last - 1 if hashtag else place
            entry, end, language = -1, start, as_int(ZH)
            for root in range(ZH if kind == HAN else RU, ZH + 1 if kind == HAN else ZH):
                if root == RU and (codes[start] | codes[seen - 1] | codes[seen]) < 128:
                    continue
                if root == EN and kind == CYRILLIC and mark == WORD:
                    continue
                limit = last if hashtag else stop
                found, reach = walk(codes, letters, trie, stack, root, start, limit, hashtag)
                if reach > end:
                    entry, end, language = found, reach, root
            if entry < 0:
                # A word that starts cleanly may be marked again, for mixing scripts.
                done = done if mark == WORD or hashtag else start + 1
                continue
            if hashtag:
                empty_hashtags[memory] = 0
            if glued and end < last and end - start <= SHORTEST_IN_HASHTAG:
                continue
            done = end

            trait, follower = traits[entry], THING
            if trait & ADJECTIVE:
                follower = _follower(
                    codes, letters, trie, traits, stack, language, end, stop, hashtag
                )
            alone = trait & NOUN and not (trait & BEFORE_PARTICLES and follower == THING)
            if follower != PERSON and not alone:
                continue
            if in_an_address(codes, first, start, end):
                continue
            if count < len(hits):
                hits[count, 0], hits[count, 1], hits[count, 2] = text, start - first, end - first
                hits[count, 3], hits[count, 4] = entry, follower == PERSON
            count += 1
    return count


@inner
def _follower(
    codes: Codes,
    letters: Letters,
    trie: Trie,
    traits: NDArray[np.uint8],
    stack: NDArray[np.int64],
    language: int,
    at: int,
    stop: int,
    hashtag: bool,
) -> int:
    """What an adjective that ends at `at` describes: a PERSON, a THING or nothing (PARTICLE)."""
    for distance in range(LONGEST_BRIDGE + 1):
        letter, at = visible(codes, letters.plain, at)
        while letter in JOINTS:
            letter, at = visible(codes, letters.plain, at + 1)
        if letters.kinds[letter] == GAP:
            return PARTICLE
        follower, end = walk(codes, letters, trie, stack, language + 3, at, stop, hashtag)
        # Another group's name, perhaps: "American Jews". In Chinese that says where they live.
        if follower < 0 and language != ZH:
            entry, end = walk(codes, letters, trie, stack, language, at, stop, hashtag)
            trait = traits[entry] if entry >= 0 else 0
            follower = PERSON if trait & SURE else BRIDGE if trait & ADJECTIVE else THING
        follower = THING if follower < 0 else follower
        if follower != BRIDGE:
            return PARTICLE if follower == THING and distance else follower
        at = end
    return PARTICLE


@inner
def _word_start(
    codes: Codes, plain: NDArray[np.uint16], kinds: NDArray[np.uint8], at: int, floor: int
) -> int:
    """Where the last word before `at` begins, or 0 if none does from `floor` on."""
    start = gaps = 0
    while at >= floor and gaps <= WIDEST_GAP:
        at -= 1
        letter = plain[min(codes[at], LAST)]
        kind = kinds[letter]
        if kind == HAN:
            return start or at
        if kind == GAP and start:
            stands_in = letter == ord("$") or letter == ord("@")
            return at if stands_in and kinds[plain[min(codes[at - 1], LAST)]] == GAP else start
        gaps += kind == GAP
        if kind != GAP and kind != INVISIBLE:
            start = at
    return 0


@inner
def _hashtag_end(
    codes: Codes, plain: NDArray[np.uint16], kinds: NDArray[np.uint8], begin: int
) -> tuple[int, int]:
    """Where the hashtag ends, and a hash of it."""
    digest = 1
    for at in range(begin, begin + LONGEST_HASHTAG):
        code = codes[np.uint64(at)]
        kind = kinds[plain[np.uint32(min(code, LAST))]]
        if kind == HAN or (kind == GAP and code != ord("_")):
            return at, digest
        digest = (digest ^ digest >> 29 ^ code) * 0x2545F4914F6CDD1D
    return begin + LONGEST_HASHTAG, digest
