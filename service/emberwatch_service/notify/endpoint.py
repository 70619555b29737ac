"""One request to a receiver, and what its answer means."""

import logging
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx
import msgspec

from emberwatch_service.notify.bodies import body
from emberwatch_service.notify.notice import Notice
from emberwatch_service.notify.routes import Route
from emberwatch_service.notify.signing import signed_headers, signing_secret
from emberwatch_stream.store.database import Database

_TIMEOUT = httpx.Timeout(20, connect=5)
_LONGEST_PAUSE = 3600.0
_METHODS = {"telegram": "/sendMessage", "alertmanager": "/api/v2/alerts"}


@dataclass(frozen=True)
class Outcome:
    status: int | None
    error: str | None = None
    """None if the message was accepted. Holds no part of the URL."""
    pause: float = 0.0
    """Seconds that the receiver asked to be left alone for."""


class _Complaint(msgspec.Struct):
    """The fields in which Telegram, Discord and Mattermost explain a refusal."""

    description: str = ""
    message: str = ""
    retry_after: float = 0.0
    parameters: dict[str, float] = {}


class Endpoint:
    def __init__(self, route: Route, database: Database) -> None:
        # These log the address of every request.
        for library in ("httpx", "httpcore"):
            logging.getLogger(library).setLevel(logging.WARNING)
        self._route = route
        self._secret = signing_secret(route, database) if route.kind == "generic" else None
        self._tls = httpx.create_ssl_context()

    def send(self, notice: Notice) -> Outcome:
        # The receiver compares these times with its own clock, so they are the real ones.
        now = time.time()
        content = msgspec.json.encode(body(self._route, notice, now))
        headers = {"content-type": "application/json", "user-agent": "Emberwatch"}
        if self._secret:
            headers |= signed_headers(self._secret, notice.message.id, now, content)
        try:
            with (
                httpx.Client(verify=self._tls, timeout=_TIMEOUT, follow_redirects=False) as client,
                client.stream("POST", self._url(), content=content, headers=headers) as response,
            ):
                if response.is_success:
                    return Outcome(response.status_code)
                return self._failure(response, now)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return Outcome(None, f"{type(error).__name__}: {self._redact(str(error))}")

    def _url(self) -> httpx.URL:
        url = httpx.URL(self._route.url.get_secret_value())
        if method := _METHODS.get(self._route.kind):
            return url.copy_with(path=url.path.rstrip("/").removesuffix(method) + method)
        if self._route.kind == "discord":
            # Without it, Discord reports success for a message that it did not save.
            return url.copy_set_param("wait", "true")
        return url

    def _failure(self, response: httpx.Response, now: float) -> Outcome:
        status = response.status_code
        answer = next(response.iter_bytes(4096), b"")
        complaint = _Complaint()
        with suppress(msgspec.DecodeError, UnicodeError):
            complaint = msgspec.json.decode(answer, type=_Complaint)
        error = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
        reason = complaint.description or complaint.message
        if re.fullmatch(rb"[a-z_]+", answer):  # As Slack answers.
            reason = answer.decode()
        # An unknown receiver may echo the request, posts and all.
        if reason and self._route.kind != "generic":
            error += f": {self._redact(reason)}"
        if 300 <= status < 400:
            error += " (redirects are not followed: give the final URL)"
        pause = max(
            _seconds(response.headers.get("retry-after", ""), now),
            complaint.retry_after,
            complaint.parameters.get("retry_after", 0.0),
        )
        return Outcome(status, error, min(pause, _LONGEST_PAUSE))

    def _redact(self, text: str) -> str:
        parts = re.split(r"[/:@?&=#]", self._route.url.get_secret_value())[1:]
        for part in sorted(parts, key=len, reverse=True):
            if len(part) > 3:
                text = text.replace(part, "…")
        return "".join(filter(str.isprintable, text))[:200]


def _seconds(retry_after: str, now: float) -> float:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return parsedate_to_datetime(retry_after).timestamp() - now
    except ValueError:
        return 0.0
