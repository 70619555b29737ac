"""Bounds on what a request may take: a turn to run, and a body of known size."""

import asyncio
import gzip
import io
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from emberwatch_service.api.errors import refusal

MIB = 2**20
POSTS_BYTES = 16 * MIB
OTHER_BYTES = 2 * MIB
_UPLOAD_SECONDS = 60
_WAIT_SECONDS = 30


class Lane:
    """Requests of one kind: so many run, so many wait, and the rest are refused at once."""

    def __init__(self, what: str, running: int, waiting: int) -> None:
        self._what = what
        self._turns = asyncio.Semaphore(running)
        self._room = running + waiting

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        busy = HTTPException(429, f"too many {self._what} at once: try again in a moment")
        if not self._room:
            raise busy
        self._room -= 1
        try:
            try:
                async with asyncio.timeout(_WAIT_SECONDS):
                    await self._turns.acquire()
            except TimeoutError:
                raise busy from None
            try:
                yield
            finally:
                self._turns.release()
        finally:
            self._room += 1


class Limits:
    """Lanes keep a flood of one kind from starving the others, and the health checks."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._uploads = Lane("requests with posts", running=2, waiting=64)
        self._exports = Lane("exports", running=2, waiting=2)
        self._queries = Lane("requests", running=6, waiting=128)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/api"):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        lane, size = self._queries, OTHER_BYTES
        if request.method == "POST" and scope["path"] == "/api/v1/posts":
            lane, size = self._uploads, POSTS_BYTES
        elif request.query_params.get("format") == "csv":
            lane = self._exports
        try:
            _check_size(int(request.headers.get("content-length", 0)), size)
            async with lane.turn():
                body = [await _body(request, size)]

                async def replay() -> Message:
                    return {"type": "http.request", "body": body.pop()} if body else await receive()

                await self._app(scope, replay, send)
        except HTTPException as error:
            headers = {"retry_after": "1"} if error.status_code == 429 else {}
            await refusal(error.status_code, error.detail, **headers)(scope, receive, send)
        except ClientDisconnect:
            pass
        return None


async def _body(request: Request, size: int) -> bytes:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "send the body as it is, or with `Content-Encoding: gzip`")
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for chunk in request.stream():
                body += chunk
                _check_size(len(body), size)
    except TimeoutError:
        raise HTTPException(408, f"the body took over {_UPLOAD_SECONDS} s to arrive") from None
    return await asyncio.to_thread(_unzip, body, size) if encoding == "gzip" else bytes(body)


def _unzip(packed: bytearray, size: int) -> bytes:
    try:
        with gzip.open(io.BytesIO(packed)) as file:
            body = file.read(size + 1)
    except (OSError, EOFError, zlib.error):
        raise HTTPException(400, "the body is not whole gzip data") from None
    _check_size(len(body), size)
    return body


def _check_size(length: int, size: int) -> None:
    if length > size:
        raise HTTPException(413, f"the body is over {size // MIB} MiB: send it in parts")
