from sqlalchemy import inspect, update

from emberwatch_stream.store import schema, topics
from emberwatch_stream.store.topics import FittedSlice, SliceTopic


def test_a_topic_is_labelled_by_its_name_or_else_its_first_words(database):
    words = [(word, 0.1) for word in ("рынок", "цены", "очередь", "утро", "склад")]
    parts = {n: SliceTopic(words[:size], posts=3) for n, size in enumerate([5, 1, 0, 5], 1)}
    with database.write() as connection:
        topics.write(connection, [FittedSlice(3600, 12, parts)])
        connection.execute(update(schema.topics).where(schema.topics.c.id == 4).values(name="Fair"))
        labels = connection.exec_driver_sql("SELECT label FROM grafana_topics ORDER BY id")
        assert labels.scalars().all() == ["рынок цены очередь утро", "рынок", "topic", "Fair"]


def test_no_view_leads_to_a_post_a_person_or_a_secret(database):
    inspector = inspect(database.engine)
    views = inspector.get_view_names()
    shown = {column["name"] for view in views for column in inspector.get_columns(view)}
    private = {"text", "url", "author", "origin_id", "typical", "case", "acknowledged_by"}
    assert views and not shown & (private | {"author_key", "digest", "fingerprint"})
