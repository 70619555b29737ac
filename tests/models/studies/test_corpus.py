import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.studies.corpus import Corpus
from emberwatch_models.studies.vocabulary import worth_modelling

documents = st.lists(st.lists(st.sampled_from("abcdef"), max_size=6), min_size=1, max_size=8)


@given(documents, st.data())
def test_taking_documents_and_words_keeps_the_reading_order(texts, data):
    corpus = Corpus.of(texts, related={"a": ("tatars", "people")})
    order = data.draw(st.permutations(range(len(texts))))
    fewer = corpus.take(np.array(order)).with_words(np.array([w < "d" for w in corpus.words], bool))
    assert list(fewer) == [[word for word in texts[d] if word < "d"] for d in order]
    assert [fewer.words[word] for word in fewer.seeds] == ["a"] * ("a" in corpus.words)
    assert fewer.counts.sum() == len(fewer.tokens)


def test_a_word_of_one_post_is_dropped_and_a_rare_name_is_kept():
    texts = [["rain"]] * 6000 + [["tatar", "cloud"], ["tatar", "cloud"], ["secret"] * 9]
    corpus = Corpus.of(texts, related={"tatar": ("tatars", "people")})
    assert corpus.with_words(worth_modelling(corpus)).words == ["rain", "tatar"]
