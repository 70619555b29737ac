import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import select, update

from emberwatch_models.classifier import verdicts
from emberwatch_models.errors import UserError
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.schema import ledger, mentions, metadata, posts


def test_migrations_build_the_declared_schema(database):
    with database.read() as connection:
        options = {"version_table": "emberwatch_version"}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []


def test_every_output_of_the_classifier_has_a_column():
    assert set(verdicts.GROUP_OUTPUTS) <= set(mentions.c.keys())
    assert set(verdicts.POST_OUTPUTS) <= set(posts.c.keys())


def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(ZeroDivisionError), database.write() as connection:
        connection.execute(update(ledger).values(matched=5))
        raise ZeroDivisionError
    with database.read() as connection:
        assert connection.scalar(select(ledger.c.matched)) == 0


def test_a_database_from_a_newer_release_is_refused(database, location):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE emberwatch_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer Emberwatch"):
        Database.open(location)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    path = tmp_path / "posts.jsonl"
    path.write_text('{"text": "hello"}\n' * 50)
    with pytest.raises(UserError, match=r"posts\.jsonl.*not a database"):
        Database.open(str(path))
    assert path.read_text() == '{"text": "hello"}\n' * 50


def test_reading_commands_do_not_create_a_mistyped_database(tmp_path):
    with pytest.raises(UserError, match="there is no database"):
        Database.open(str(tmp_path / "typo.db"), create=False)
    assert not list(tmp_path.iterdir())


def test_a_password_stays_out_of_errors(postgres):
    url = postgres.url("missing").replace("postgres@", "postgres:hunter2@")
    with pytest.raises(UserError, match="missing") as error:
        Database.open(url)
    assert "hunter2" not in str(error.value)
