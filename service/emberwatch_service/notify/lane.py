"""One route's way through the outbox: the only place that decides whether to try again."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from emberwatch_models.lexicon import Group
from emberwatch_service.notify.bodies import REFRESH
from emberwatch_service.notify.endpoint import Endpoint, Outcome
from emberwatch_service.notify.notice import Notice
from emberwatch_service.notify.routes import Route
from emberwatch_service.notify.signing import keyed
from emberwatch_stream.regions import region_id
from emberwatch_stream.store import alerts, outbox
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.outbox import Message, Subscription

log = logging.getLogger(__name__)

_LONGEST_BACKOFF = 60
"""In units of the first delay."""
_REFUSALS = (400, 413, 415, 422)
_CRASHES = 60
"""Tries after which HTTP 500 may be this message's fault, not the receiver's."""
_GONE = 410


class Lane:
    """Sends in order, and never gives up on a receiver.

    A refusal alone does not tell a bad message from a bad setting: a wrong secret or chat id is
    answered with 400 too. So a message is given up only when the receiver takes a later one and
    still refuses it.
    """

    def __init__(
        self,
        database: Database,
        route: Route,
        console_url: str,
        groups: Mapping[str, Group],
        clock: Callable[[], float],
        retry_delay: float,
    ) -> None:
        self.route = route
        self.woken = threading.Event()
        self.subscription = Subscription(
            receiver=keyed(database, f"{route.url.get_secret_value()} {route.chat_id}").hex()[:16],
            groups=route.groups,
            regions=tuple(map(region_id, route.regions)),
            min_severity=route.min_severity,
            resolutions=route.resolutions or route.kind == "alertmanager",
            silent_stream=route.silent_stream,
        )
        self._database = database
        self._endpoint = Endpoint(route, database)
        self._console_url = console_url
        self._groups = groups
        self._clock = clock
        self._retry_delay = retry_delay
        self._turn = threading.Lock()
        self._refused_at_head: int | None = None
        self._refreshed_at = 0.0

    def deliver(self, may_send: Callable[[], bool]) -> float | None:
        """Send what is due. Return the seconds until another try, or None if nothing is owed."""
        with self._turn:
            with self._database.read() as connection:
                row, head = outbox.get(connection, self.route.name), outbox.head(connection)
                if row is None or row.disabled:
                    return None
                # A refused message must not make a fresh one sit out its delay.
                news = self._refused_at_head not in (None, head)
                if row.retry_at and not news and (wait := row.retry_at - self._clock()) > 0:
                    return float(wait)
                owed = outbox.waiting(connection, self.subscription, row.position)
            self._refused_at_head = None
            attempts = row.attempts
            refused: list[Message] = []
            failure = None
            for message in owed:
                if not may_send():
                    return 0.0
                outcome = self._send(message)
                if outcome.error is None:
                    self._settle(message, refused)
                    refused, failure, attempts = [], None, 0
                    continue
                failure = outcome
                crashed = outcome.status == 500 and attempts >= _CRASHES
                if outcome.status not in _REFUSALS and not crashed:
                    return self._back_off(outcome, attempts)
                refused.append(message)
            if failure:
                self._refused_at_head = head
                return self._back_off(failure, attempts)
            if head > (owed[-1].seq if owed else row.position):
                with self._database.write() as connection:
                    outbox.advance(connection, self.route.name, head)
            if self.route.kind == "alertmanager":
                return self._refresh(head, attempts)
            return None

    def _send(self, message: Message) -> Outcome:
        with self._database.read() as connection:
            quotes = alerts.quotes(connection, message.alert)
        language, links_only = self.route.language, self.route.links_only
        notice = Notice(message, quotes, self._groups, self._console_url, language, links_only)
        outcome = self._endpoint.send(notice)
        if outcome.status in _REFUSALS and quotes:
            # A size limit or a content filter objects to the posts, not to the alert.
            return self._endpoint.send(replace(notice, quotes=(), links_only=True))
        return outcome

    def _settle(self, accepted: Message, refused: list[Message]) -> None:
        """Record a success. The receiver may just have been mended, so try the refused again."""
        log.info(
            "route %s was told: alert %s %s", self.route.name, accepted.alert.id, accepted.event
        )
        values = self._healthy() | {"delivered_at": self._clock()}
        failed = 0
        for message in refused:
            if error := self._send(message).error:
                failed += 1
                values["last_error"] = f"gave up on alert {message.alert.id}: {error}"
                log.error("route %s %s", self.route.name, values["last_error"])
        delivered = 1 + len(refused) - failed
        with self._database.write() as connection:
            outbox.advance(connection, self.route.name, accepted.seq, delivered, failed, **values)

    def _back_off(self, outcome: Outcome, attempts: int) -> float | None:
        name, gone = self.route.name, outcome.status == _GONE
        wait = max(
            outcome.pause, self._retry_delay * min(2.0 ** min(attempts, 9), _LONGEST_BACKOFF)
        )
        with self._database.write() as connection:
            outbox.save(
                connection,
                name,
                attempts=attempts + 1,
                retry_at=None if gone else self._clock() + wait,
                last_error=outcome.error,
                disabled=gone,
            )
        if gone:
            log.error("route %s is disabled until its URL changes: %s", name, outcome.error)
            return None
        log.warning("route %s: %s; next try in %.0f s", name, outcome.error, wait)
        return wait

    def _refresh(self, position: int, attempts: int) -> float | None:
        """Alertmanager ends an alert that is not repeated, and forgets them all on a restart."""
        now = self._clock()
        if now - self._refreshed_at < REFRESH:
            return None
        with self._database.read() as connection:
            firing = outbox.firing(connection, self.subscription, position, now)
        for message in firing:
            outcome = self._send(msgspec.structs.replace(message, previous=None))
            if outcome.error:
                return self._back_off(outcome, attempts)
        self._refreshed_at = now
        if attempts:
            with self._database.write() as connection:
                outbox.save(connection, self.route.name, **self._healthy())
        return None

    @staticmethod
    def _healthy() -> dict[str, Any]:
        return {"attempts": 0, "retry_at": None}
