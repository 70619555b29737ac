import pytest

from emberwatch_models.lexicon import Lexicon


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon.load()


@pytest.fixture
def named(lexicon):
    """Text -> {group: the words that its spans cover}."""

    def named(text, lexicon=lexicon):
        mentions = lexicon.scan([text]).mentions.get(0, ())
        return {m.group: [text[start:end] for start, end in m.spans] for m in mentions}

    return named
