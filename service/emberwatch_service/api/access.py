"""Who may call. With no token anywhere, that is this machine's user, but not other sites' pages."""

import ipaddress
from contextlib import suppress
from hmac import compare_digest
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import Depends, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from emberwatch_service.api.context import Context
from emberwatch_service.api.errors import UNAVAILABLE, database_failed, refusal
from emberwatch_stream.store import actions, tokens


class Caller(BaseModel):
    name: str
    can_act: bool
    signed_in: bool = True


class Guard:
    """Turns strangers away before their request is read."""

    def __init__(self, app: ASGIApp, context: Context) -> None:
        self._app = app
        self._context = context
        self._console = urlsplit(context.console_url or "")
        self._last_named: dict[bytes, Caller] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            with suppress(*UNAVAILABLE):
                await run_in_threadpool(self._named, False)
        if scope["type"] == "http" and scope["path"].startswith(("/api", "/metrics")):
            try:
                caller = await self._identify(Headers(scope=scope), scope["path"] == "/metrics")
            except UNAVAILABLE as error:
                caller = database_failed(error)
            if isinstance(caller, Response):
                return await caller(scope, receive, send)
            scope["caller"] = caller
        return await self._app(scope, receive, send)

    async def _identify(self, headers: Headers, scrape: bool) -> Caller | Response:
        context = self._context
        scheme, _, token = headers.get("authorization", "").partition(" ")
        # Headers are decoded as Latin-1, and a token that a person chose may be any text.
        token = token.encode("latin-1").decode(errors="replace").strip()
        given = tokens.digest(token if scheme.lower() == "bearer" else "")
        if context.token and compare_digest(given, tokens.digest(context.token)):
            return Caller(name=actions.OWNER, can_act=True)
        named = await run_in_threadpool(self._named, scrape)
        if given in named:
            return named[given]
        if named or context.token or not context.loopback:
            detail = "that token is not valid" if token else "send `Authorization: Bearer TOKEN`"
            return refusal(401, detail, www_authenticate="Bearer")
        return self._foreign(headers) or Caller(name=actions.LOCAL, can_act=True, signed_in=False)

    def _named(self, scrape: bool) -> dict[bytes, Caller]:
        """A scrape must be able to say that the database is down, so it trusts the last reading."""
        try:
            with self._context.database.read() as connection:
                rows = tokens.every(connection)
        except UNAVAILABLE:
            if scrape and self._last_named is not None:
                return self._last_named
            raise
        named = {row.digest: Caller(name=row.name, can_act=row.can_act) for row in rows}
        self._last_named = named
        return named

    def _foreign(self, headers: Headers) -> Response | None:
        """A page can make its own name resolve to loopback, or post a form to us."""
        host, console = headers.get("host", "").lower(), self._console.netloc.lower()
        if not (_is_loopback(host) or (console and host == console)):
            return refusal(403, f"set EMBERWATCH_TOKEN to be reached by the name {host!r}")
        origin = headers.get("origin", f"http://{host}").lower().partition("://")[2]
        site = headers.get("sec-fetch-site", "none")
        if origin not in (host, console or host) or site not in ("none", "same-origin"):
            return refusal(403, "another site's page may not call this API")
        return None


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


_BEARER = HTTPBearer(
    auto_error=False, description="`EMBERWATCH_TOKEN`, or one from `emberwatch tokens --add`."
)


async def caller(request: Request, _documented: Annotated[object, Depends(_BEARER)]) -> Caller:
    found: Caller = request.scope["caller"]
    return found


Reader = Annotated[Caller, Depends(caller)]


async def _actor(who: Reader) -> str:
    if not who.can_act:
        raise HTTPException(403, "this token only reads: `emberwatch tokens --add NAME --act`")
    return who.name


Actor = Annotated[str, Depends(_actor)]
"""The name of a caller who may act."""
