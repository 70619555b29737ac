import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_models.text import tokeniser, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Жители сёл вышли на площадь, и это было вчера", "житель село выйти площадь"),
        ("Пашинян Пашиняна Пашиняном БПЛА", "пашинян пашинян пашинян бпла"),
        ("The children weren't repairing the city's bridges", "child repair city bridge"),
        ("Kurds, Uyghurs and Somalis in the media", "kurd uyghur somali media"),
        ("我们在新疆的学校学习", "新疆 学校 学习"),
        ("新疆iPhone12发布 в Москве", "新疆 iphone12 发布 москва"),
        ("#PrayForBoston #МостЧерезВолгу", "pray boston мост волга"),
        ("«Мосты», (bridges)… Awww... WWW.", "мост bridge awww"),
        ("\U00017f5dмосты", "\U00017f5dмосты"),
        ("2024 15:30 100% 🔥 x", ""),
    ],
)
def test_content_words_come_as_lemmas_in_order(text, expected):
    assert words(text) == expected.split()


@pytest.mark.parametrize(
    "text",
    [
        "RT @some_one: bridge https://t.co/Ab3?x=flood",
        "**[bridge](https://example.org/flood/2024)**",
        "bridge t.me/flood www.flood.net flood.com",
        "bridge anna.petrova@example.org u/anna @anna@social.example",
        "[id123|Анна], bridge",
        "@小明:bridge[允悲]http://t.cn/abc",
        '<a href="/flood" target="_blank"><font color=#e42217>bridge</font></a>',
        "&quot;bridge&quot; &amp; <br>",
    ],
)
def test_links_handles_and_markup_are_left_out(text):
    assert words(text) == ["bridge"]


def test_how_a_word_is_encoded_makes_no_difference():
    plain = "Новый район ёлки bridge"
    assert words(unicodedata.normalize("NFD", plain)) == words(plain)
    assert words("Но\u0301вый рай\u00adон елки ｂｒｉｄｇｅ") == words(plain)


@pytest.mark.parametrize("unit", ["a", "a.", "a-", "@", "[id1|", "я", "&", "n'", "<a"])
@pytest.mark.timeout(60)
def test_a_huge_unbroken_text_is_read_to_its_end(unit):
    assert words(unit * 200_000 + "!bridge!мост")[-1:] == ["мост"]


def test_a_character_reference_of_any_length_is_passed_over():
    assert words(f"bridge&#{'9' * 5000};!мост") == ["bridge", "мост"]


def test_a_run_of_accents_is_never_normalised_whole(monkeypatch):
    normalize, lengths = unicodedata.normalize, []

    def measured(form, text):
        lengths.append(len(text))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", measured)
    assert words("brid" + "\u0301\u0316" * 5000 + "ge") == ["bridge"]
    assert max(lengths) < 1000


@given(st.text(), st.text())
@settings(derandomize=True, deadline=None, max_examples=300)
def test_texts_can_be_read_in_parts(first, second):
    found = words(f"{first} {second}")
    assert found == words(first) + words(second)
    assert all(len(word) > 1 and word.isalnum() for word in found if word.isascii())


def test_the_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(tokeniser, "_CACHED_CHUNKS", 50)
    names = [f"name{n}" for n in range(500)]
    assert words(" ".join(names)) == names
    assert len(tokeniser._chunks) <= 50


def test_a_language_loads_only_when_it_is_met():
    code = (
        "import sys; from emberwatch_models.text import words; words('мосты');"
        "print(*(name in sys.modules for name in ('pymorphy3', 'simplemma', 'rjieba')))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False False\n"
