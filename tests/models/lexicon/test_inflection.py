import pymorphy3
import pytest

from emberwatch_models.lexicon.groups import read_groups
from emberwatch_models.lexicon.inflection import forms
from emberwatch_models.lexicon.sections import DATA


def test_shipped_names_have_every_form_that_a_morphological_dictionary_gives(lexicon):
    analyser = pymorphy3.MorphAnalyzer()
    known = set(lexicon.forms("ru"))
    missing, checked = set(), 0
    for word in read_groups((DATA / "groups").glob("*.txt"))[1]:
        if word.language != "ru" or word.role == "country" or not analyser.word_is_known(word.text):
            continue
        for parse in analyser.parse(word.text):
            proper = parse.tag.grammemes & {"Name", "Surn", "Geox"}
            if parse.normal_form == word.text and {"NOUN", "anim"} in parse.tag and not proper:
                checked += 1
                missing |= {form.word.replace("ё", "е").replace("-", " ") for form in parse.lexeme}
    assert checked > 500
    assert missing - known == set()


@pytest.mark.parametrize(
    ("word", "language", "form"),
    [
        ("вакандец", "ru", "вакандцами"),
        ("гондориец", "ru", "гондорийцев"),
        ("марсианин", "ru", "марсиан"),
        ("марсианка", "ru", "марсианок"),
        ("лесной эльф", "ru", "лесными эльфами"),
        ("wakandan", "en", "wakandans"),
        ("gypsy", "en", "gypsies"),
        ("dutchman", "en", "dutchmen"),
        ("german", "en", "germans"),
    ],
)
def test_a_new_word_is_inflected_by_its_ending(word, language, form):
    assert form in forms(word, language)


def test_a_quoted_word_is_not_inflected():
    assert forms('"турки"', "ru") == ["турки"]
