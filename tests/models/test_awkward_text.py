"""Whatever reads a post's text keeps its promises on any text.

`FUZZ_SEEDS=200` makes a longer run. With `NUMBA_BOUNDSCHECK=1` and a `NUMBA_CACHE_DIR` of its own,
a kernel that reads outside an array fails too.
"""

import os
import sys

import pytest

from emberwatch_models.classifier.passages import cut
from emberwatch_models.text import words
from emberwatch_models.topics import Document, Tracker
from tests.rigs.awkward_text import awkward_texts

PEOPLE = (" люди", " people", "男人")


@pytest.fixture(scope="module", params=range(int(os.getenv("FUZZ_SEEDS", "1"))))
def texts(request):
    return list(awkward_texts(request.param, 2000))


def test_a_batch_is_scanned_as_its_texts_are_alone(lexicon, texts):
    together = lexicon.scan(texts)
    assert len(together.mentions) > len(texts) / 4
    for index, text in enumerate(texts):
        alone = lexicon.scan([text])
        assert together.languages[index] == alone.languages[0], ascii(text)
        assert together.mentions.get(index) == alone.mentions.get(0), ascii(text)


def test_spans_keep_apart_and_each_holds_its_groups_name(lexicon, texts):
    for index, mentions in lexicon.scan(texts).mentions.items():
        text = texts[index]
        spans = sorted(span for mention in mentions for span in mention.spans)
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert edges == sorted(edges), ascii(text)
        for mention in mentions:
            for name in {text[start:end] for start, end in mention.spans}:
                readings = (f"{sign}{name}{noun}" for sign in ("", "#") for noun in ("", *PEOPLE))
                assert name == name.strip(), ascii(text)
                assert mention.group in map(lexicon.lookup, readings), ascii((name, text))


def test_passages_have_one_placeholder_for_each_span(lexicon, texts):
    for index, mentions in lexicon.scan(texts).mentions.items():
        passages = cut(texts[index], mentions)
        assert {i for one in passages for i in one.mentions} == set(range(len(mentions)))
        for passage in passages:
            marks = sorted(mark for own in passage.marks for mark in own)
            assert marks == list(range(len(passage.offsets))), ascii(texts[index])


def test_a_batch_is_judged_as_its_texts_are_alone(lexicon, shipped, texts):
    found = lexicon.scan(texts[:150]).mentions
    named, mentions = [texts[index] for index in found], list(found.values())
    together = shipped.judge(named, mentions)
    for text, own, verdict in zip(named, mentions, together, strict=True):
        assert shipped.judge([text], [own]) == [verdict], ascii(text)
        assert 0 <= verdict.conflict <= 1
        assert all(0 <= judgement.hostile <= 1 for judgement in verdict.judgements)


def test_words_are_short_and_can_be_stored(texts):
    for text in texts:
        assert all(word.isalnum() and len(word) < 50 for word in words(text)), ascii(text)
    tracker = Tracker()
    assert tracker.update([Document(text, source="a") for text in texts]).topics
    assert Tracker.restore(tracker.dump()).dump() == tracker.dump()


def test_every_code_point_may_stand_beside_a_name(lexicon):
    texts = [f"{chr(code)} армяне {chr(code)}" for code in range(0, sys.maxunicode + 1, 7)]
    spans = {mentions[0].spans for mentions in lexicon.scan(texts).mentions.values()}
    assert spans == {((2, 8),)}
