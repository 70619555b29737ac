"""Opening SQLite or PostgreSQL, and the transactions that everything else runs in."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import msgspec
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from emberwatch_models.errors import UserError

MIGRATIONS = Path(__file__).with_name("migrations")
_WRITE_LOCK = 0x456D626572
_WRITE_WAIT = 60
_SCRUB_WAIT_MS = 500
# The server ends a writer that is frozen with the lock in hand, so that the others go on.
_FROZEN_WRITER = "SET LOCAL idle_in_transaction_session_timeout = '20s'"
_JSON: dict[str, Any] = {
    "json_serializer": lambda value: msgspec.json.encode(value).decode(),
    "json_deserializer": msgspec.json.decode,
}


class Database:
    """A database at the newest schema.

    Writers take turns, so each sees all that the others have committed. The slow work on a
    batch is done before its turn begins.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.is_sqlite = engine.dialect.name == "sqlite"
        self.errors: tuple[type[Exception], ...] = (DBAPIError, engine.dialect.loaded_dbapi.Error)
        """What it raises when it is away or full. SQLAlchemy does not wrap all of the driver's."""
        self._turn = threading.Lock()

    @classmethod
    def open(cls, location: str, *, create: bool = True) -> Self:
        """Open a file path or an SQLAlchemy URL, and migrate what it holds."""
        url = _parse(location)
        if url.get_backend_name() == "sqlite":
            database = cls(_sqlite(url, create))
        else:
            database = cls(_postgresql(url))
        try:
            database._migrate()
        except DBAPIError as error:
            database.close()
            raise UserError(f"cannot open the database {database.name}: {error.orig}") from error
        return database

    @property
    def name(self) -> str:
        """Where the database is, with no password."""
        url = self.engine.url
        return str(url.database) if self.is_sqlite else str(url.set(query={}))

    def trouble(self, error: Exception) -> str:
        """One of `errors`, in words for the operator."""
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        return f"the database {self.name} is failing, and is retried: {cause}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection for queries, which waits for no writer."""
        with self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that holds the write lock, and commits unless the block raises."""
        with self._turn, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
                connection.exec_driver_sql(f"{_FROZEN_WRITER}; {lock}")
            yield connection

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which still holds texts that were just erased.

        Writers wait meanwhile, so it gives way to a long reader such as a backup. The analyst
        scrubs again every minute.
        """
        if self.is_sqlite:
            with self._turn, self.engine.connect() as connection:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_SCRUB_WAIT_MS}")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_WRITE_WAIT * 1000}")

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        known = sorted(path.name[:4] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.read() as connection:
            tables = inspect(connection).get_table_names()
            stored = None
            if "emberwatch_version" in tables:
                stored = connection.exec_driver_sql("SELECT * FROM emberwatch_version").scalar()
        if stored == known[-1]:
            return
        if stored is not None and stored not in known:
            raise UserError(f"{self.name} was written by a newer Emberwatch: upgrade this one")
        # Alembic is slow to import, and only a new or an old database needs it.
        from alembic import command, config

        settings = config.Config()
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with self.write() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def _parse(location: str) -> URL:
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError) as error:
        raise UserError("--db is neither a file path nor a valid SQLAlchemy URL") from error
    if url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise UserError(f"--db names {url.get_backend_name()}: use SQLite or PostgreSQL")
    return url


def _sqlite(url: URL, create: bool) -> Engine:
    if url.database in (None, "", ".", ":memory:"):
        raise UserError("--db needs a file: the database is the only state")
    path = Path(str(url.database))
    if not path.exists():
        if not create:
            raise UserError(f"there is no database at {path}: check --db, or `ingest` some posts")
        if not path.parent.is_dir():
            raise UserError(f"cannot create {path}: the folder {path.parent} does not exist")
        path.touch(mode=0o600)
    engine = create_engine(
        url,
        connect_args={"timeout": _WRITE_WAIT, "isolation_level": None},
        max_overflow=64,
        hide_parameters=True,
        **_JSON,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;"
            "PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 8000;"
            "PRAGMA journal_size_limit = 67108864;"
        )

    return engine


def _postgresql(url: URL) -> Engine:
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
        pool_pre_ping=True,
        hide_parameters=True,
        **_JSON,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        # Compiling a query takes longer than any of ours runs.
        connection.execute("SET jit = off")
        connection.commit()

    return engine
