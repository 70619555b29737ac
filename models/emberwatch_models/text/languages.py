"""Lemmas and segments for each language. A language's dictionary loads on its first word."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_RUSSIAN_FUNCTION_WORDS = frozenset({"PREP", "CONJ", "PRCL", "NPRO", "INTJ", "NUMR", "Apro"})
# Forms that the English dictionary reads as another word, or does not reduce.
_ENGLISH_LEMMAS = {"media": "media", "aids": "aids", "united": "united", "poles": "pole"}


@lru_cache(maxsize=200_000)
def lemma(word: str) -> str:
    """The dictionary form of a lower-case word, or "" for a stop word."""
    if word in _stop_words():
        return ""
    if "а" <= word[-1] <= "ё":
        word = _russian_lemma(word)
    elif word.isascii() and word.isalpha():
        word = _english_lemma(word)
    return "" if word in _stop_words() else word


def chinese_words(run: str) -> list[str]:
    """The segments of a run of Han characters. One character alone says too little to keep."""
    import rjieba

    stop = _stop_words()
    return [word for word in rjieba.cut(run) if len(word) > 1 and word not in stop]


def _russian_lemma(word: str) -> str:
    best = _russian().parse(word)[0]
    if best.tag.grammemes & _RUSSIAN_FUNCTION_WORDS:
        return ""
    return str(best.normal_form).replace("ё", "е")


def _english_lemma(word: str) -> str:
    # Short words are mostly abbreviations, which a dictionary would read as something else.
    if len(word) <= 3:
        return word
    found = _ENGLISH_LEMMAS.get(word) or str(_english().lemmatize(word, "en")).lower()
    # The dictionary lacks the plurals of many peoples: Kurds, Turks, Uyghurs.
    if found == word and word[-1] == "s" and word[-2] in "bdgklmnprt" and len(word) > 4:
        return word[:-1]
    return found if found.isalpha() else word


@cache
def _russian() -> Any:
    import pymorphy3

    return pymorphy3.MorphAnalyzer()


@cache
def _english() -> Any:
    import simplemma

    return simplemma.Lemmatizer(cache_max_size=0)


@cache
def _stop_words() -> frozenset[str]:
    lists = (files(__package__) / "stopwords").iterdir()
    lines = (line for path in lists for line in path.read_text("utf-8").splitlines())
    return frozenset(word for line in lines for word in line.partition("#")[0].split())
