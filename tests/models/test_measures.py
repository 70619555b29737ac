from math import log

import pytest

from emberwatch_models.measures import umass

DOCUMENTS = [["flood", "river", "flood"], ["flood", "river", "dam"], ["flood"], ["goal", "match"]]


def test_umass_conditions_each_pair_on_the_better_word():
    forward, backward = umass([["flood", "river", "dam"], ["dam", "river", "flood"]], DOCUMENTS)
    assert forward == pytest.approx(log(3 / 3) + log(2 / 3) + log(2 / 2))
    assert backward == pytest.approx(log(2 / 1) + log(2 / 1) + log(3 / 2))


def test_umass_ranks_words_that_go_together_above_words_that_do_not():
    together, apart = umass([["flood", "river"], ["flood", "goal"]], iter(DOCUMENTS))
    assert together > apart


def test_umass_takes_words_that_no_document_holds():
    assert umass([["flood", "unheard"], ["unheard", "flood"], []], DOCUMENTS) == [log(1 / 3), 0, 0]
