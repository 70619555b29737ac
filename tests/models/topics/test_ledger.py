import pytest
from scipy.spatial.distance import jensenshannon

from emberwatch_models.topics import Event
from emberwatch_models.topics.ledger import Ledger, distance


def window(start):
    return {f"w{n}": 0.1 for n in range(start, start + 10)}


def test_distance_is_jensen_shannon():
    found = distance({"a": 0.7, "b": 0.2, "c": 0.1}, {"b": 0.5, "c": 0.1, "d": 0.4})
    assert found == pytest.approx(jensenshannon([0.7, 0.2, 0.1, 0], [0, 0.5, 0.1, 0.4], base=2))


def test_a_topic_that_drifts_a_word_at_a_time_becomes_another_in_the_end():
    ledger = Ledger(next_id=1)
    events = [ledger.observe([(0, window(step), 20)]) for step in range(10)]
    assert events[1:8] == [[]] * 7
    assert events[8] == [Event("end", 1, 2), Event("birth", 2, 1)]


def test_a_topic_that_merges_into_a_candidate_keeps_its_id():
    ledger = Ledger(next_id=1)
    ledger.observe([(0, window(0), 20)])
    assert ledger.merge(0, 5) == []
    assert ledger.observe([(5, window(1), 20)]) == []
    assert ledger.end([0, 5]) == [Event("end", 1)]
