"""Fits the table that tells English from other Latin-script text: python -m training.english

It is a logistic regression on made-up posts, whose words are drawn from the `wordfreq` lists.
"""

import random
from itertools import accumulate

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from wordfreq import get_frequency_dict

from emberwatch_models.lexicon.languages import TRIPLES, UNIT, signs
from emberwatch_models.lexicon.letters import code_points

_OTHERS = "ca cs da de es fi fil fr hu id it lt lv nb nl pl pt ro ru sh sv tr vi"
_POSTS = 10_000  # in each other language, and as many in English as in them all
_MOST_WORDS = 10
_ANYWHERE = ("rt", "via", "http", "https", "www")
# Russian is also written in Latin letters.
_ROMANISED = str.maketrans(
    dict(zip("абвгдезийклмнопрстуфыэё", "abvgdeziyklmnoprstufyee", strict=True))
    | {"ж": "zh", "х": "h", "ц": "c", "ч": "ch", "ш": "sh", "щ": "sch", "ю": "yu", "я": "ya"}
    | {"ь": "", "ъ": ""}
)
_SIZE = 1 << 15


def _posts(language: str, count: int, chance: random.Random) -> list[list[str]]:
    shares = get_frequency_dict(language, "small")
    words = [word.translate(_ROMANISED) for word in shares]
    # Posts have more names and rare words than the books and subtitles behind the lists.
    weights = [*accumulate(share**0.85 for share in shares.values())]
    return [
        chance.choices(words, cum_weights=weights, k=chance.randint(1, _MOST_WORDS))
        + chance.choices(_ANYWHERE, k=chance.randrange(2))
        for _ in range(count)
    ]


def _counts(posts: list[list[str]]) -> csr_array:
    """How often each post has each triple whose middle sign lies in a word."""
    codes = code_points("\n".join(["", *map(" ".join, posts), ""]))
    read = signs().take(codes, mode="clip").astype(np.int32) & 31
    inside = np.flatnonzero(read)
    triples = read[inside - 1] << 10 | read[inside] << 5 | read[inside + 1]
    owners = np.cumsum(codes == ord("\n"))[inside] - 1
    return csr_array((np.ones(len(inside)), (owners, triples)), shape=(len(posts), _SIZE))


def _parts() -> csr_array:
    """A triple's weight is its own, plus those of its two pairs and its middle sign.

    So a triple that no list has, as in a language with no list, is still judged.
    """
    triples = np.flatnonzero(np.arange(_SIZE) >> 5 & 31)
    parts = [triples, _SIZE + (triples >> 5), _SIZE + 1024 + (triples & 1023)]
    parts.append(_SIZE + 2048 + (triples >> 5 & 31))
    places = (np.tile(triples, len(parts)), np.concatenate(parts))
    return csr_array((np.ones(len(places[0])), places))


def main() -> None:
    chance = random.Random(0)
    others = [post for language in _OTHERS.split() for post in _posts(language, _POSTS, chance)]
    posts, parts = _posts("en", len(others), chance) + others, _parts()
    model = LogisticRegression(C=0.1, fit_intercept=False, max_iter=500)
    model.fit(_counts(posts) @ parts, np.arange(len(posts)) < len(others))
    np.save(TRIPLES, np.clip(np.rint(parts @ model.coef_[0] / UNIT), -127, 127).astype(np.int8))


if __name__ == "__main__":
    main()
