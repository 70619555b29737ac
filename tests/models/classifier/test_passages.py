import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.classifier.passages import NAME, SLUR, clean, cut
from emberwatch_models.lexicon import Mention

# Pieces that the cleaning treats specially, which could swallow a placeholder.
AWKWARD = ["<a ", ">", "http://x", "@", "[id1|", "&", ";", " people", "人", "\n", " ", "ab", "я"]
AWKWARD += [NAME, SLUR, "\ud800", "\u200b", "\u0301", "ﷺ", "." * 500]


@st.composite
def posts(draw):
    text = "".join(draw(st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=40)))
    span = st.integers(0, len(text) - 1).flatmap(
        lambda start: st.tuples(st.just(start), st.integers(start + 1, min(len(text), start + 9)))
    )
    named = draw(st.lists(st.tuples(st.lists(span, min_size=1), st.booleans()), max_size=5))
    return text, [Mention(str(i), tuple(spans), slur) for i, (spans, slur) in enumerate(named)]


@given(posts())
def test_every_mention_has_a_placeholder_and_every_placeholder_a_mention(post):
    text, mentions = post
    passages = cut(text, mentions)
    assert {i for passage in passages for i in passage.mentions} == set(range(len(mentions)))
    for passage in passages:
        assert {mark for own in passage.marks for mark in own} == set(range(len(passage.offsets)))


def test_a_neutral_name_is_hidden_and_a_slur_keeps_its_word():
    mentions = [Mention("a", ((0, 4),), False), Mention("b", ((9, 13),), True)]
    (passage,) = cut("Aaaa and BcBc", mentions)
    assert passage.text == f"{NAME} and {SLUR} bcbc"


def test_the_text_read_is_bounded_however_often_a_group_is_named():
    def read(times):
        spans = tuple((i * 100, i * 100 + 5) for i in range(times))
        last = Mention("b", ((times * 100, times * 100 + 5),), False)
        passages = cut("abcd " * (20 * times + 1), [Mention("a", spans, False), last])
        assert 1 in passages[-1].mentions
        return sum(len(passage.text) for passage in passages)

    assert read(20_000) < 1.1 * read(2_000)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("УБИРАЙТЕСЬ", "убирайтесь"),
        ("у\u200bбиpaйтесь", "убирайтесь"),
        ("ｇｅｔ　ｏｕｔ", "get out"),
        ("<b>get</b> out https://example.org/a @someone", "get out"),
        ("滾出這個國家", "滚出这个国家"),
    ],
)
def test_disguise_and_markup_are_folded_away(written, meant):
    assert clean(written) == meant
