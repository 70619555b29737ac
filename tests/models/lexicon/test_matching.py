import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_models.lexicon import Mention, Scan
from emberwatch_models.lexicon.records import LANGUAGES

MARKED = re.compile(r"\{(.+?)\|([a-z-]+)\}")
CASES = [
    line
    for line in Path(__file__).with_name("mentions.txt").read_text("utf-8").splitlines()
    if line and not line.startswith("# ")
]
TEXTS = [MARKED.sub(r"\1", case) for case in CASES]
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.mark.parametrize("case", CASES)
def test_finds_the_marked_words_and_nothing_else(named, case):
    expected = {}
    for word, group in MARKED.findall(case):
        expected.setdefault(group, []).append(word)
    assert named(MARKED.sub(r"\1", case)) == expected


def test_a_group_has_one_mention_with_every_span_and_a_slur_flag(lexicon):
    scan = lexicon.scan(["", "😀 украинцы, хохлы и татары"])
    assert scan.mentions == {
        1: (
            Mention("ukrainians", ((2, 10), (12, 17)), slur=True),
            Mention("tatars", ((20, 26),), slur=False),
        )
    }


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Привет, как дела?", "ru"),
        ("Смотри https://example.com/a/b", "ru"),
        ("See you tomorrow at the station, as we agreed", "en"),
        ("RT @amigo_del_pueblo: floods cut the main road http://t.co/QueEsEso #ultimahora", "en"),
        ("Wir sehen uns morgen am Bahnhof, wie besprochen", "und"),
        ("Ertaga bekatda ko'rishamiz, kelishganimizdek", "und"),
        ("RT @the_world_news: nos vemos mañana en la estación #breakingnews", "und"),
        ("uvidimsya zavtra na vokzale", "und"),
        ("https://example.com/what/is/this", "und"),
        ("iPhone今天发布", "zh"),
        ("Привіт, як справи?", "und"),
        ("今日はいい天気ですね", "und"),
        ("مرحبا بالعالم", "und"),
        ("😀 123", "und"),
        ("", "und"),
    ],
)
def test_tells_the_language(lexicon, text, language):
    assert lexicon.scan([text]).languages == [language]


def test_a_post_in_another_language_keeps_its_mentions(lexicon):
    scan = lexicon.scan(["Wir sehen uns morgen, sagten die beiden Armenians"])
    assert scan == Scan(["und"], {0: (Mention("armenians", ((40, 49),), slur=False),)})


def test_an_empty_batch_is_an_empty_scan(lexicon):
    assert lexicon.scan([]) == Scan([], {})


def test_a_name_never_spans_two_texts(lexicon):
    texts = ["Mexican", "people", "黑", "人", "ар", "мяне", "ж и", "д", "@", "jews"]
    assert list(lexicon.scan(texts).mentions) == [9]


@pytest.mark.parametrize("junk", ["\0", "\ud800", "\U0010ffff", "\ufeff ", "\r\n"])
def test_odd_characters_do_not_move_spans(named, junk):
    assert named(f"{junk}армяне{junk}") == {"armenians": ["армяне"]}


@pytest.mark.parametrize(
    "piece",
    ["а", "a ", "х*", "\u200b", "#", "#a", "@", "黑", "1a", "aа", "ж.", "a\u200b", "black "],
)
def test_a_huge_repetitive_post_is_read_to_its_end(named, piece):
    assert named("ар" + piece * (100_000 // len(piece)) + "\nэто армяне") == {
        "armenians": ["армяне"]
    }


def test_a_post_of_nothing_but_mentions_keeps_them_all(named):
    assert len(named("#АрмянеАрмянеАрмяне русские, " * 3000)["armenians"]) == 9000


@seeded
@given(st.lists(st.sampled_from(TEXTS) | st.text(max_size=30), max_size=12))
def test_a_text_gets_the_same_answer_in_any_batch(lexicon, texts):
    together = lexicon.scan(texts)
    for index, text in enumerate(texts):
        alone = lexicon.scan([text])
        assert together.languages[index] == alone.languages[0]
        assert together.mentions.get(index) == alone.mentions.get(0)


@seeded
@given(
    st.lists(st.sampled_from([*"жидjews黑人 #@*.-_0\u200b\0", "хач", "black ", "men"]), max_size=40)
)
def test_spans_lie_in_the_text_and_never_overlap(lexicon, pieces):
    text = "".join(pieces)
    spans = sorted(s for m in lexicon.scan([text]).mentions.get(0, ()) for s in m.spans)
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    assert edges == sorted(edges)
    assert all(start < end for start, end in spans)


DISGUISES = {
    "upper": str.upper,
    "spaced": " ".join,
    "dotted": ".".join,
    "zero width": "\u200b".join,
    "stretched": lambda word: word[:2] + word[2] * 4 + word[3:],
    "hashtag": "#".__add__,
    "look-alikes": lambda word: word.translate(str.maketrans("аеорсхaeopcx", "aeopcxаеорсх")),
    "digits": lambda word: word.translate(str.maketrans("оoзeчi", "003341")),
    "full width": lambda word: word.translate({code: code + 0xFEE0 for code in range(97, 123)}),
}


@pytest.mark.parametrize("disguise", DISGUISES.values(), ids=DISGUISES)
@pytest.mark.parametrize("language", ["ru", "en"])
def test_every_plain_name_is_seen_through_each_disguise(lexicon, language, disguise):
    names = {g: n.lower() for g, n in lexicon.ethnonyms(language).items() if n.isalpha()}
    found = {name: lexicon.lookup(disguise(name)) for name in names.values()}
    assert found == {name: group for group, name in names.items()}


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_sieve_lets_every_form_through(lexicon, language):
    follower = {"ru": " люди", "en": " people", "zh": "男人"}[language]
    lost = [
        f
        for f in lexicon.forms(language)
        if not lexicon.lookup(f) and not lexicon.lookup(f + follower)
    ]
    assert lost == []


def test_threads_can_share_one_lexicon(lexicon):
    with ThreadPoolExecutor(4) as pool:
        scans = list(pool.map(lexicon.scan, [TEXTS * 5] * 8))
    assert scans == [lexicon.scan(TEXTS * 5)] * 8
