import numpy as np
from numba import njit
from emberwatch_models.lexicon.letters import CYRILLIC, GAP, HAN, LAST, LATIN, letters


class Sieve:
    def __init__(self, forms):
        pass

    def sift(self, codes, fences):
        languages = np.empty(len(fences) - 1, np.uint8)
        out = np.empty(len(codes), np.int64)
        return languages, out[
            : _sift(codes, fences, letters().plain, letters().kinds, languages, out)
        ]


@njit(cache=True, nogil=True)
def _sift(codes, fences, plain, kinds, languages, out):
    n = 0
    for text in range(len(languages)):
        before = GAP
        ru = en = zh = 0
        for at in range(fences[text] + 1, fences[text + 1]):
            letter = plain[min(codes[at], LAST)]
            if letter == 0:
                continue
            kind = kinds[letter]
            if kind == HAN or letter == 35 or (kind != GAP and (before == GAP or before == HAN)):
                out[n] = at
                n += 1
            before = kind
            ru += 3 * (kind == CYRILLIC)
            en += kind == LATIN
            zh += 6 * (kind == HAN)
        languages[text] = (
            3 if ru + en + zh == 0 else 0 if ru >= max(en, zh) else 1 if en > zh else 2
        )
    return n
