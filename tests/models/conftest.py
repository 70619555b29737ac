import pytest

from emberwatch_models.classifier import Classifier
from emberwatch_models.lexicon import Lexicon


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon.load()


@pytest.fixture(scope="session")
def shipped():
    return Classifier.load()


@pytest.fixture(scope="session")
def judge(lexicon, shipped):
    """Score texts as the service does, with the shipped model or another."""

    def score(*texts, model=shipped):
        found = lexicon.scan(texts).mentions
        return model.judge(texts, [found.get(i, ()) for i in range(len(texts))])

    return score
