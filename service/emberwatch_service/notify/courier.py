"""Takes what the analyst put in the outbox to every route, each in a thread of its own."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from sqlalchemy.exc import SQLAlchemyError

from emberwatch_models.errors import UserError
from emberwatch_models.lexicon import Group
from emberwatch_service.notify.lane import Lane
from emberwatch_service.notify.routes import Route
from emberwatch_stream.store import outbox
from emberwatch_stream.store.database import Database

log = logging.getLogger(__name__)

_POLL = 5.0
_GRACE = 5.0


class Courier:
    """Delivery is at least once: a crash between a request and its record repeats the message."""

    def __init__(
        self,
        database: Database,
        routes: Sequence[Route],
        console_url: str,
        groups: Mapping[str, Group],
        clock: Callable[[], float] = time.time,
        retry_delay: float = 1.0,
    ) -> None:
        _check(routes, groups)
        self._database = database
        self._waiting: set[str] = set()
        """Routes that have said that the database is away."""
        self._lanes = [Lane(database, r, console_url, groups, clock, retry_delay) for r in routes]

    def register(self) -> None:
        """Give each new route its place. Call it before the analyst can announce anything."""
        subscriptions = {lane.route.name: lane.subscription for lane in self._lanes}
        with self._database.write() as connection:
            outbox.register(connection, subscriptions)

    def wake(self) -> None:
        for lane in self._lanes:
            lane.woken.set()

    def run(self, stop: threading.Event, may_send: Callable[[], bool]) -> None:
        """Deliver until `stop` is set, whenever `may_send` says that it is this process's turn."""

        def allowed() -> bool:
            return not stop.is_set() and may_send()

        def follow(lane: Lane) -> None:
            while True:
                lane.woken.clear()
                if stop.is_set():
                    return
                wait = self._deliver(lane, allowed)
                lane.woken.wait(_POLL if wait is None else min(wait, _POLL))

        threads = self._start(follow)
        stop.wait()
        self.wake()
        _join(threads, time.monotonic() + _GRACE)

    def drain(self, timeout: float, may_send: Callable[[], bool] = lambda: True) -> bool:
        """Deliver what is owed, with or without `run`. Return whether nothing is left."""
        deadline = time.monotonic() + timeout

        def empty(lane: Lane) -> None:
            while (
                wait := self._deliver(lane, lambda: time.monotonic() < deadline and may_send())
            ) is not None:
                if time.monotonic() + wait >= deadline:
                    return
                time.sleep(wait)

        _join(self._start(empty), deadline)
        with self._database.read() as connection:
            return not any(state.pending for state in outbox.states(connection))

    def _deliver(self, lane: Lane, may_send: Callable[[], bool]) -> float | None:
        name = lane.route.name
        try:
            if not may_send():
                return None
            wait = lane.deliver(may_send)
        except SQLAlchemyError as error:
            # The route's place is safe in the database.
            if name not in self._waiting:
                log.warning(
                    "route %s waits for the database: %s", name, getattr(error, "orig", error)
                )
            self._waiting.add(name)
            return _POLL
        except Exception:
            log.exception("route %s could not be served, and will be tried again", name)
            return _POLL
        self._waiting.discard(name)
        return wait

    def _start(self, work: Callable[[Lane], None]) -> list[threading.Thread]:
        # Daemons, so that a receiver that never answers cannot keep the process alive.
        threads = [
            threading.Thread(target=work, args=[lane], name=f"route {lane.route.name}", daemon=True)
            for lane in self._lanes
        ]
        for thread in threads:
            thread.start()
        return threads


def _join(threads: list[threading.Thread], deadline: float) -> None:
    for thread in threads:
        thread.join(max(0.0, deadline - time.monotonic()))


def _check(routes: Sequence[Route], groups: Mapping[str, Group]) -> None:
    for name, count in Counter(route.name for route in routes).items():
        if count > 1:
            raise UserError(f"{count} routes are named {name!r}: give each its own name")
    for route in routes:
        for group in route.groups:
            if group not in groups:
                near = get_close_matches(group.lower(), groups, 1)
                hint = f"did you mean {near[0]!r}?" if near else "`emberwatch groups` lists the ids"
                raise UserError(f"route {route.name!r} names no known group, {group!r}: {hint}")
