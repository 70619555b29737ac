from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from emberwatch_stream.store import bulk
from emberwatch_stream.store.schema import adjusters

texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]))
numbers = st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False)
rows = st.tuples(st.integers(-(2**63), 2**63 - 1), texts, numbers, st.lists(texts), st.binary())


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(rows, unique_by=lambda row: row[0], max_size=5))
def test_any_value_comes_back_as_it_went_in(database, written):
    with database.write() as connection:
        connection.execute(delete(adjusters))
        bulk.insert(connection, adjusters, [(*r[:3], bulk.as_json(r[3]), r[4]) for r in written])
        wanted = bulk.among(connection, adjusters.c.classifier, [row[1] for row in written])
        assert sorted(map(tuple, connection.execute(select(adjusters).where(wanted)))) == sorted(
            written
        )
