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
    _add(found, [word for word in words if word.shipped], contexts, language)
    for rule in contexts.rules.values():
        for spelled in spellings(rule.words, language):
            for form in spelled:
                if form in found and found[form].group:
                    found[form] = found[form]._replace(rule=rule)
    # Users know their own streams, so their words are not doubted as homonyms.
    _add(found, [word for word in words if not word.shipped], contexts, language)
    return found


def _add(found: dict[str, Entry], words: list[Word], contexts: Contexts, language: str) -> None:
    spelled = spellings((word.text for word in words), language)
    for word, its_forms in zip(words, spelled, strict=True):
        if word.role == "off":
            found.update(dict.fromkeys(its_forms, Entry("")))
            continue
        adjective = word.role.endswith("adjective")
        entry = Entry(word.group, word.role.startswith("slur"), not adjective, adjective)
        both = Entry(word.group, entry.slur, True, True, contexts.rules[NOUN_OR_ADJECTIVE])
        for form in its_forms[:1] if adjective and language == "en" else its_forms:
            old = found.get(form, entry)
            has_other_role = old.group == word.group and (old.noun if adjective else old.adjective)
            found[form] = both if has_other_role else entry

    for word, (form, *_) in zip(words, spelled, strict=True):
        if form[-1] == "人" and found.get(form[:-1], Entry("")).adjective and word.role != "off":
            found[form] = found[form]._replace(rule=contexts.rules[COUNTRY_AND_PEOPLE])
