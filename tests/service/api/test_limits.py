import asyncio
import gzip
import threading

import httpx

from emberwatch_service.api.limits import MIB, OTHER_BYTES, POSTS_BYTES
from emberwatch_stream.store.search import Search


def call(local, scenario):
    async def main():
        transport = httpx.ASGITransport(local.app)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            return await scenario(client)

    return asyncio.run(main())


def test_a_large_body_is_refused_however_it_is_packed(local):
    body = b" " * (POSTS_BYTES + 1)
    zipped = {"content": gzip.compress(body, 1), "headers": {"content-encoding": "gzip"}}
    assert local.post("posts", content=body).status_code == 413
    assert local.post("posts", **zipped).status_code == 413
    assert local.post("score", content=body[: OTHER_BYTES + 1]).status_code == 413
    assert local.post("posts", content=b"x", headers={"content-encoding": "br"}).status_code == 415


def test_an_endless_chunked_body_is_not_read_past_the_limit(local):
    sent = []

    async def endless():
        while True:
            sent.append(MIB)
            yield b" " * MIB

    response = call(local, lambda client: client.post("/api/v1/posts", content=endless()))
    assert (response.status_code, sum(sent)) == (413, POSTS_BYTES + MIB)


def test_too_many_exports_are_refused_while_the_rest_goes_on(local, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(Search, "page", lambda *_: release.wait(60) and ([], None))

    async def scenario(client):
        exports = [asyncio.create_task(client.get("/api/v1/posts?format=csv")) for _ in range(5)]
        refused = await next(asyncio.as_completed(exports))
        other = await client.get("/api/v1/status")
        release.set()
        statuses = sorted(response.status_code for response in await asyncio.gather(*exports))
        return refused, other, statuses, await client.get("/api/v1/posts?format=csv")

    refused, other, statuses, later = call(local, scenario)
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert statuses == [200] * 4 + [429]
    assert other.status_code == later.status_code == 200
