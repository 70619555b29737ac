import pytest

from emberwatch_stream.kafka import consumer
from emberwatch_stream.store import partitions
from emberwatch_stream.store.database import Database


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(consumer, "_SURVEY_EVERY", 0.2)
    monkeypatch.setattr(consumer, "_RETRY_AFTER", 0.2)
    monkeypatch.setattr(partitions, "SETTLE", 0.5)


@pytest.fixture
def sqlite(tmp_path):
    database = Database.open(str(tmp_path / "emberwatch.db"))
    yield database
    database.close()
