"""Every form of a dictionary word.

Names of peoples decline by a few patterns, and half of the slurs are in no morphological
dictionary, so the ending decides. The patterns are generous on purpose: people write both
«грузин» and «грузинов», «татары» and «татарины».
"""

import re
from itertools import product

_VOWELS = "аеиоуыэюя"
_HUSHING = "жчшщ"
_TAKES_I = "гкхжчшщ"
_ADJECTIVE = re.compile(r"(ый|[кгхжчшщн]ий|[кнтлв]ой)$")
_FEMININE_ADJECTIVE = re.compile(r"..[кнтлв]ая$")


def forms(word: str, language: str) -> list[str]:
    """The lower-case word first, then its other forms. A word in quotes has no others."""
    if word[0] == '"':
        return [word.strip('"')]
    if language == "zh":
        return [word]
    if language == "en":
        return [word, english_plural(word)]
    parts = re.split("[ -]", word)
    if len(parts) == 1:
        return _russian(word)
    return [" ".join(choice) for choice in product(*map(_russian, parts))]


def english_plural(word: str) -> str:
    if word.endswith(("ese", "sh", "nch", "tch", "s", "people")):
        return word
    if re.search(r"(wo|sh|ch|s|china|\b)man$", word):
        return word[:-2] + "en"
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + "s"


def _russian(word: str) -> list[str]:
    if len(word) < 3:
        return [word]
    stem, endings = _pattern(word)
    if stem[-1] in _TAKES_I:
        endings = endings.replace("ы", "и")
    return [word, *(stem + ending.strip("-") for ending in endings.split()), *_irregular(word)]


def _pattern(word: str) -> tuple[str, str]:
    last = word[-1]
    if _ADJECTIVE.search(word):
        return word[:-2], "ого ому ым ом ая ой ую ое ые ых ыми" + (
            " его ему ем ей ее" if word[-3] in _HUSHING else ""
        )
    if _FEMININE_ADJECTIVE.search(word):
        return word[:-2], "ой ую"
    if word.endswith("ец"):
        joint = "й" if word[-3] in _VOWELS else "ь" if word[-3] == "л" else ""
        return f"{word[:-2]}{joint}ц", "а у ем ом е ы и ев ов ам ами ах"
    if word.endswith(("анин", "янин")) and len(word) > 6:
        return word[:-2], "ина ину ином ине ины инов е ы - ов ам ами ах"
    if word.endswith("енок"):
        return word[:-4], "енка енку енком енке ята ят ятам ятами ятах"
    if word.endswith("онок"):
        return word[:-4], "онка онку онком онке ата ат атам атами атах"
    if word.endswith("ия"):
        return word[:-1], "и ю ей й ям ями ях"
    if word.endswith(("ье", "ие")):
        return word[:-1], "я ю ем и"
    if word.endswith(("ство", "ло")):
        return word[:-1], "а у ом е ам ами ах" + (" -" if word[-2] == "в" else "")
    if last == "а":
        return word[:-1], "ы е у ой ою ам ами ах" + (" ей ею" if word[-2] in "жчшщц" else "")
    if last == "я":
        return word[:-1], "и е ю ей ею"
    if last in "йь":
        return word[:-1], "я ю ем е и ям ями ях " + ("ев" if last == "й" else "ей ью")
    if last in _VOWELS:
        return word, ""
    return word, "а у ом е ы ам ами ах " + (
        "ей ем" if last in _HUSHING else "ов ев ем" if last == "ц" else "ов"
    )


def _irregular(word: str) -> list[str]:
    """Forms in which the stem itself changes."""
    if word.endswith("ка") and word[-3] not in _VOWELS:
        if word[-3] in "йь":
            return [word[:-3] + "ек"]
        return [word[:-2] + ("ек" if word[-3] in _HUSHING else "ок")]
    if word.endswith(("арин", "хол", "док", "чок")):
        stem = word[:-2] + ("" if word[-1] == "н" else word[-1])
        plural = "и" if stem[-1] == "к" else "ы"
        endings = ["а", "у", "ом", "е", plural, "ов", "ам", "ами", "ах"]
        return [stem + ending for ending in endings] + [stem] * word.endswith("арин")
    if word.endswith("а") and (word[-2] not in _VOWELS and word[-3] in _VOWELS):
        return [word[:-1]] if len(word) > 5 else []
    return []
