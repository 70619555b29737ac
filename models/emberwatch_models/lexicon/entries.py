"""Turns the words of the group files into the forms that the scan looks for."""

from collections.abc import Iterable
from typing import NamedTuple

from emberwatch_models.lexicon.contexts import Contexts, Rule
from emberwatch_models.lexicon.groups import Word
from emberwatch_models.lexicon.inflection import forms
from emberwatch_models.lexicon.letters import fold

# The rule for a form that is both a noun and an adjective, unless another rule names it.
NOUN_OR_ADJECTIVE = "noun or adjective"
# The rule for a Chinese country followed by 人.
COUNTRY_AND_PEOPLE = "country and people"


class Entry(NamedTuple):
    """What a form means. With no group, it only hides the shorter forms inside it."""

    group: str
    slur: bool = False
    noun: bool = False
    adjective: bool = False  # names the group when a word for people follows
    rule: Rule | None = None


def spellings(words: Iterable[str], language: str) -> list[list[str]]:
    """For each word, all its forms as the scan sees them."""
    written = "\n".join("|".join(forms(word.replace("ё", "е"), language)) for word in words)
    return [line.split("|") for line in fold(written).replace("-", " ").splitlines()]


def entries(words: list[Word], contexts: Contexts, language: str) -> dict[str, Entry]:
    """Form -> meaning, for one language. A later word overrides an earlier one."""
    found: dict[str, Entry] = {}
    for spelled in spellings(contexts.lists["not a people"], language):
        found.update(dict.fromkeys(spelled, Entry("")))

    words = [word for word in words if word.language == language and word.role != "country"]
    for word, spelled in zip(words, spellings((w.text for w in words), language), strict=True):
        if word.role == "off":
            found.update(dict.fromkeys(spelled, Entry("")))
            continue
        adjective = word.role.endswith("adjective")
        entry = Entry(word.group, word.role.startswith("slur"), not adjective, adjective)
        both = entry._replace(noun=True, adjective=True, rule=contexts.rules[NOUN_OR_ADJECTIVE])
        for form in spelled[:1] if adjective and language == "en" else spelled:
            old = found.get(form)
            other_role = (
                old and old.group == word.group and (old.noun if adjective else old.adjective)
            )
            found[form] = both if other_role else entry

    if language == "zh":
        for form, entry in found.items():
            if form[-1] == "人" and found.get(form[:-1], entry).adjective:
                found[form] = entry._replace(rule=contexts.rules[COUNTRY_AND_PEOPLE])

    for rule in contexts.rules.values():
        for spelled in spellings(rule.words, language):
            for form in spelled:
                if form in found and found[form].group:
                    found[form] = found[form]._replace(rule=rule)
    return found
