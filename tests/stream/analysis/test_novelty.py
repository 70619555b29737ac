import pytest

from emberwatch_stream.analysis import novelty
from emberwatch_stream.analysis.series import Series
from emberwatch_stream.store import posts, schema
from tests.rigs.world import HOUR, START, World, burst, everyday

NOW = START + 6 * HOUR
STORY, OTHER = "Евреи [hostile] ярмарка торговля ларёк", "Буряты [hostile] футбол стадион билет"


@pytest.mark.parametrize(
    ("before", "each_hour", "now", "stream", "risen"),
    [
        pytest.param(STORY, 30, 36, 1, False, id="told all along"),
        pytest.param(STORY, 30, 90, 1, True, id="three times as often"),
        pytest.param(STORY, 30, 90, 3, False, id="three times as often, as is everything"),
        pytest.param(STORY, 1, 30, 1, True, id="rare before"),
        pytest.param(OTHER, 30, 30, 1, True, id="new among other hostility"),
    ],
)
def test_a_story_has_risen_only_if_its_words_were_rarer_before(
    database, before, each_hour, now, stream, risen
):
    world = World(database)
    world.store(*everyday(START, NOW, 12), *everyday(NOW, NOW + HOUR, 12 // stream))
    world.store(*burst(before, START, 6 * each_hour, 6 * HOUR), *burst(STORY, NOW, now, HOUR))
    column = schema.posts.c
    with database.read() as connection:
        found = posts.load(connection, column.time >= NOW, column.text.contains("ярмарка"))
        series = Series("hostile", "1")
        assert novelty.has_risen(connection, series, found, NOW, NOW + HOUR) == risen
