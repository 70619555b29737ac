"""Seeded texts that mix the names of groups with the worst that Unicode allows."""

import random
from collections.abc import Iterator

NAMES = [
    *("армяне", "крымские татары", "Чехов", "жид", "русские", "бурят", "армянская диаспора"),
    *("Jews", "black", "Mexican family", "people of color", "Han", "Poles", "the French are"),
    *("黑人", "维吾尔族", "中国人", "韩国女生", "#StopAsianHate", "#армяне"),
]
MARKS = ["\u0301", "\u0306", "\u0308", "\u0338", "\u20dd", "\ufe0f", "\U000e0100", "\u1ab0"]
INVISIBLE = ["\u200b", "\u200d", "\u00ad", "\u202e", "\u2060", "\ufeff", "\u3164", "\U000e0041"]
LOOK_ALIKES = [*"aeopcxаеорсхαοіјѕ0134@$*!|", "ｊ", "𝐉", "ⓔ", "🅹", "ᴡ"]
# Case folding or normalising changes the length of these.
SWELLING = [*"İßẞŉǰΐﬃﷺ㌀½…ǅΣª™"]
ODD = [*"\0\x01\x1c\x7f\x85\ue000\ue001\uffff😀𠀀\U0010ffff", "\ud800", "\udfff", "\ud83d\ude00"]
GAPS = [*" \n\t\u00a0\u3000.,-_/#'’。«<>[]&", "\r\n", ". ", "  "]
MARKUP = ["http://", "www.", ".com", "@", "[id1|", "<a ", "<b>", "&lt;", "&#0;", "&#xd800;", "n't"]
PIECES = [NAMES, NAMES, GAPS, GAPS, MARKS, INVISIBLE, LOOK_ALIKES, SWELLING, ODD, MARKUP]


def awkward_texts(seed: int, count: int) -> Iterator[str]:
    chance = random.Random(seed)
    for _ in range(count):
        yield "".join(_piece(chance) for _ in range(chance.choice([1, 2, 3, 5, 10, 30])))


def _piece(chance: random.Random) -> str:
    piece = chance.choice(chance.choice(PIECES))
    cut = chance.randint(0, len(piece))
    match chance.randrange(16):
        case 0:
            return piece * chance.choice([2, 3, 59, 61, 401])
        case 1:
            return chance.choice(chance.choice(PIECES)).join(piece)
        case 2:
            return piece[:cut] + _piece(chance) + piece[cut:]
        case 3:
            return piece[:cut]
        case 4:
            return piece.upper()
        case 5:
            return chr(chance.randrange(chance.choice([0x600, 0x10000, 0x110000])))
        case 6 | 7 | 8:
            return f" {piece} "
    return piece
