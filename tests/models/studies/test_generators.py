from dataclasses import replace

import numpy as np
import pytest

from emberwatch_models.studies import generators
from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.model import Options, Unsuited
from tests.rigs.planted import THEMES, planted, theme_of


def stories(count, texts=12):
    return [[f"story{n}-{word}" for word in "abcd"] for n in range(count) for _ in range(texts)]


def topic_of(fit, corpus, word):
    return int(fit.topic_words[:, corpus.words.index(word)].argmax())


@pytest.mark.parametrize("count", [7, 40])
def test_there_are_as_many_topics_as_stories_whatever_is_asked(count):
    fit = generators.fit(Corpus.of(stories(count)), Options(topics=3))
    assert len(fit) == count
    assert (fit.document_topics.sum(axis=0) == 12).all()


def test_the_generators_of_one_theme_merge():
    corpus = planted(800)
    fit = generators.fit(corpus, Options())
    assert sorted(theme_of(corpus.words[top[0]]) for top in fit.top_words(1)) == sorted(THEMES)


def test_a_narrow_topic_sits_under_the_broad_one_that_its_texts_touch():
    broad, narrow = ["computer", "screen", "keyboard", "mouse"], ["ssd", "nvme", "sata", "flash"]
    texts = [broad] * 60 + [narrow] * 40 + [[*broad, word] for word in narrow] * 5 + stories(130)
    # Filler takes the place of the commonest words, which are left out.
    corpus = Corpus.of([[*text, "said", "today"] for text in texts])
    fit = generators.fit(corpus, Options())
    assert fit.parents == {topic_of(fit, corpus, "ssd"): topic_of(fit, corpus, "computer")}


def test_a_word_too_rare_for_any_topic_leads_its_text_up_to_one():
    texts = stories(10, 40)
    texts[:2] = [[*texts[0], "rare"]] * 2
    corpus = Corpus.of([*texts, ["rare"], ["stray"]])
    fit = generators.fit(corpus, Options())
    assert not fit.topic_words[:, corpus.words.index("rare")].any()
    weights = fit.document_topics.toarray()
    assert weights[-2, topic_of(fit, corpus, "story0-a")] == 1
    assert not weights[-1].any()


def test_words_that_meet_by_chance_make_no_topic():
    corpus = planted(800)
    shuffled = replace(corpus, tokens=np.random.default_rng(0).permutation(corpus.tokens))
    with pytest.raises(Unsuited, match="keep company"):
        generators.at_bars(shuffled, Options(), generators.BARS[:1])


def test_the_bar_is_lowered_only_when_too_few_texts_get_a_topic():
    assert generators.fit(Corpus.of(stories(20)), Options()).settings["bar"] == generators.BARS[0]
    assert generators.fit(Corpus.of(stories(9, 4)), Options()).settings["bar"] < generators.BARS[0]
