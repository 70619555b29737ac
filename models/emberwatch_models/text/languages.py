"""Lemmas and segments for each language. A language's dictionary loads on its first word."""

import re
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_RUSSIAN_FUNCTION_WORDS = frozenset({"PREP", "CONJ", "PRCL", "NPRO", "INTJ", "NUMR", "Apro"})
_NOUN_ENDING = re.compile("(?:ами|ах|ом|ой|[ауы])$")
# Forms that the English dictionary reads as another word, or does not reduce.
_ENGLISH_LEMMAS = {word: word for word in ("aids", "athens", "media", "united", "wales")} | {
    f"{word}s": word
    for word in (
        "azeri",
        "hazara",
        "hutu",
        "israeli",
        "pole",
        "rohingya",
        "somali",
        "tutsi",
        "yazidi",
    )
}


@lru_cache(maxsize=100_000)
def lemma(word: str) -> str:
    """The dictionary form of a lower-case word, or "" for a stop word."""
    if word in _stop_words():
        return ""
    # The Russian analyser fails on letters that Unicode gives no name, all past the basic plane.
    if "а" <= word[-1] <= "ё" and max(word) <= "\uffff":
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
    found: str
    _, tag, found, _, _ = _russian().parse(word)[0]
    if tag.grammemes & _RUSSIAN_FUNCTION_WORDS:
        return ""
    # Outside its dictionary the analyser guesses, and differently for each case of a new name.
    if not _russian().word_is_known(word):
        if len(word) <= 4:
            found = word  # an abbreviation: БПЛА
        elif tag.POS == "NOUN" and not word.endswith("ов"):
            found = _NOUN_ENDING.sub("", word)
    return found.replace("ё", "е")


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

    return pymorphy3.MorphAnalyzer(result_type=None)


@cache
def _english() -> Any:
    from simplemma import Lemmatizer
    from simplemma.strategies import DefaultStrategy

    return Lemmatizer(cache_max_size=0, lemmatization_strategy=DefaultStrategy(low_memory=True))


@cache
def _stop_words() -> frozenset[str]:
    lists = (files(__package__) / "stopwords").iterdir()
    lines = (line for path in lists for line in path.read_text("utf-8").splitlines())
    return frozenset(word for line in lines for word in line.partition("#")[0].split())
