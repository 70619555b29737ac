"""Bluesky's Jetstream events."""

from collections.abc import Iterator

from emberwatch_stream.posts import Record, Skipped
from emberwatch_stream.readers.fields import make_deletion, make_post
from emberwatch_stream.readers.platforms import Item
from emberwatch_stream.readers.times import TimeReader

_POSTS = "app.bsky.feed.post"


def recognises(item: Item) -> bool:
    return "did" in item and "kind" in item


def read(item: Item, times: TimeReader) -> Iterator[Record]:
    if item["kind"] != "commit" or item["commit"]["collection"] != _POSTS:
        yield Skipped()
        return
    commit = item["commit"]
    uri = f"at://{item['did']}/{_POSTS}/{commit['rkey']}"
    if commit["operation"] == "delete":
        yield make_deletion("bluesky", uri)
        return
    record = commit["record"]
    if not record.get("text"):
        yield Skipped()
        return
    yield make_post(
        "bluesky",
        uri,
        record["text"],
        # The client sets `createdAt`, sometimes to nonsense; `time_us` is when the relay saw it.
        times.edit_time(record.get("createdAt")) or times.post_time(item.get("time_us")),
        source="bsky.app",
        author=item["did"],
        lang=(record.get("langs") or [""])[0],
        url=f"https://bsky.app/profile/{item['did']}/post/{commit['rkey']}",
        edited=times.edit_time(item.get("time_us")) if commit["operation"] == "update" else 0,
    )
