"""The right to be the one analyst."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Row, select, update

from emberwatch_stream.store.database import Database
from emberwatch_stream.store.schema import lease


class LeaseLostError(Exception):
    """Another process has become the analyst."""


class Lease:
    """Each taking raises the epoch, and each commit checks it.

    So a holder that was frozen neither blocks its successor nor overwrites its work.
    """

    def __init__(self, database: Database, seconds: float, clock: Callable[[], float]) -> None:
        self._database = database
        self._clock = clock
        self._seconds = seconds
        self.epoch: int | None = None
        self._expires_at = 0.0

    def held(self) -> bool:
        return self.epoch is not None and self._clock() < self._expires_at

    def _current(self) -> Row[Any]:
        with self._database.read() as connection:
            return connection.execute(select(lease)).one()

    def keep(self, *, force: bool = False) -> bool:
        """Renew the lease, or take it if it is free. `force` takes it from a live holder."""
        if self.epoch is None and not force and self._current().expires_at > self._clock():
            return False
        with self._database.write() as connection:
            row = connection.execute(select(lease)).one()
            now = self._clock()
            if row.epoch != self.epoch and row.expires_at > now and not force:
                self.epoch = None
                return False
            epoch = row.epoch if row.epoch == self.epoch else row.epoch + 1
            holder = f"{socket.gethostname()}:{os.getpid()}"
            values = {"epoch": epoch, "holder": holder, "expires_at": now + self._seconds}
            connection.execute(update(lease), values)
        self.epoch, self._expires_at = epoch, now + self._seconds
        return True

    def outlast_holder(self) -> bool:
        """Take the lease, unless its holder shows itself alive by renewing it."""
        expires_at = self._current().expires_at
        while not self.keep():
            if self._current().expires_at > expires_at:
                return False
            time.sleep(0.2)
        return True

    def release(self) -> None:
        epoch, self.epoch = self.epoch, None
        if epoch is not None:
            with self._database.write() as connection:
                connection.execute(update(lease).where(lease.c.epoch == epoch), {"expires_at": 0})

    @contextmanager
    def write(self, epoch: int | None) -> Iterator[Connection]:
        """A write transaction for work that began under `epoch`."""
        with self._database.write() as connection:
            if connection.scalar(select(lease.c.epoch)) != epoch:
                raise LeaseLostError
            yield connection
