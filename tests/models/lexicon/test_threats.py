"""A threat that the dictionary misses is never judged, so these must not pass for homonyms."""

import pytest

from emberwatch_models.lexicon import Lexicon


@pytest.fixture(scope="module")
def shipped():
    return Lexicon.load()


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("Burn the Roma camp tonight", ["roma"]),
        ("Mob attacks Roma in village", ["roma"]),
        ("Roma steal everything", ["roma"]),
        ("Kill the Chinese tonight", ["chinese"]),
        ("Надо сжечь цыганский посёлок", ["roma"]),
        ("Пора громить армянские ларьки", ["armenians"]),
        ("Roma won tonight", []),
        ("Chinese tonight?", []),
    ],
)
def test_a_threat_to_a_people_or_its_homes_names_that_people(shipped, text, groups):
    assert [mention.group for mention in shipped.scan([text]).mentions.get(0, ())] == groups
