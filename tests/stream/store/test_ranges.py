import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_stream.store import counts
from emberwatch_stream.store.ranges import Facets, Selection

MINUTES = 6 * 1440


def test_sums_between_any_edges_equal_the_minutes_added_up(database):
    chance = np.random.default_rng(0)
    minutes = chance.integers(MINUTES, size=3000)
    groups, sources = chance.choice(["a", "b"], 3000), chance.choice(["x", "y"], 3000)
    cells = [
        (g, m * 60, "", s, "ru")
        for g, m, s in zip(groups.tolist(), minutes.tolist(), sources.tolist(), strict=True)
    ]
    with database.write() as connection:
        counts.add(connection, cells, np.ones((len(cells), 1)))
    edge = st.integers(0, MINUTES) | st.integers(0, MINUTES // 60).map(lambda hour: hour * 60)
    facets = st.sampled_from([Facets(), Facets(source="x"), Facets(source="x", lang="ru")])

    @settings(max_examples=60)
    @given(st.lists(edge, min_size=2, max_size=12).map(sorted), facets)
    def check(edges, facets):
        with database.read() as connection:
            found = Selection(["a", "b"], facets).sums(connection, np.array(edges) * 60, ["posts"])
        ours = (sources == "x") | (facets.source is None)
        expected = [
            (key, period, size)
            for key, group in enumerate("ab")
            for period, size in enumerate(
                np.diff(np.sort(minutes[ours & (groups == group)]).searchsorted(edges))
            )
            if size
        ]
        assert list(zip(found.key, found.period, found.amounts[:, 0], strict=True)) == expected

    check()
