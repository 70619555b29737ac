import pytest
from hypothesis import settings

from emberwatch_stream.store.database import Database
from tests.rigs.kafka import kafka  # noqa: F401
from tests.rigs.postgres import Postgres

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """What `--db` takes, for an empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "emberwatch.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(location):
    opened = Database.open(location)
    yield opened
    opened.close()
