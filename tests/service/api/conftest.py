import pytest

from emberwatch_stream.store.database import Database
from tests.rigs.api import Client, flare_up
from tests.rigs.world import World


@pytest.fixture
def api(database):
    """On an empty database of each kind."""
    return Client(World(database))


@pytest.fixture
def local(tmp_path):
    """On SQLite alone, for what does not depend on the database."""
    database = Database.open(str(tmp_path / "emberwatch.db"))
    yield Client(World(database))
    database.close()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def story(request, tmp_path_factory):
    """After a flare-up, a year ago by the clock. Shared, so tests leave it as it is."""
    location = str(tmp_path_factory.mktemp("story") / "emberwatch.db")
    if request.param == "postgresql":
        location = request.getfixturevalue("postgres").new_database()
    world = World(Database.open(location))
    flare_up(world)
    world.now += 365 * 86400
    yield Client(world)
    world.database.close()
