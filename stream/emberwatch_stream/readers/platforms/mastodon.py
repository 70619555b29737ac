"""Mastodon statuses, bare or in streaming events.

A status is known by its `uri` on every server, but a delete event gives only the number that
the listening server gave it. For the server's own statuses that number ends the `uri`, so
keys are made from it. For statuses from other servers, the latest numbers are remembered.
"""

import html
import json
import re
from collections import OrderedDict
from collections.abc import Iterator
from urllib.parse import urlsplit

from emberwatch_stream.posts import Deletion, Record, Skipped, post_key
from emberwatch_stream.readers.fields import make_deletion, make_post, name
from emberwatch_stream.readers.platforms import Item
from emberwatch_stream.readers.times import TimeReader

# Milliseconds and 16 hashed bits: as good as unique across servers.
_SNOWFLAKE = re.compile(r"/statuses/(\d{17,19})(?:/activity)?$")
_LINE_BREAK = re.compile(r"<br\s*/?>|</li>", re.IGNORECASE)
_PARAGRAPH_END = re.compile(r"</(?:p|blockquote|pre|h\d)>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")
_REMEMBERED = 100_000
_keys_by_number: OrderedDict[str, int] = OrderedDict()


def recognises(item: Item) -> bool:
    if "event" in item:
        return "payload" in item or isinstance(item.get("stream"), list)
    return "uri" in item and "content" in item


def read(item: Item, times: TimeReader) -> Iterator[Record]:
    if "event" not in item:
        yield _status(item, times)
    elif item["event"] in ("update", "status.update"):
        payload = item["payload"]
        yield _status(json.loads(payload) if isinstance(payload, str) else payload, times)
    elif item["event"] == "delete":
        key = _keys_by_number.get(name(item["payload"]))
        yield make_deletion("mastodon", item["payload"]) if key is None else Deletion(key)
    else:
        yield Skipped()


def _status(status: Item, times: TimeReader) -> Record:
    shown = status.get("reblog") or status
    markup = _PARAGRAPH_END.sub("\n\n", _LINE_BREAK.sub("\n", shown["content"]))
    parts = (shown.get("spoiler_text"), html.unescape(_TAG.sub("", markup)).strip())
    text = "\n\n".join(filter(None, parts))
    if not text:
        return Skipped()
    uri, account = status["uri"], status.get("account") or {}
    post = make_post(
        "mastodon",
        uri,
        text,
        times.post_time(status.get("created_at")),
        source=urlsplit(uri).hostname or "mastodon",
        author=account.get("url") or account.get("acct") or account.get("id"),
        lang=shown.get("language"),
        url=shown.get("url") or uri,
        edited=times.edit_time(status.get("edited_at")),
    )
    if own_number := _SNOWFLAKE.search(uri):
        post.key = post_key("mastodon", own_number[1])
    _keys_by_number[name(status.get("id"))] = post.key
    if len(_keys_by_number) > _REMEMBERED:
        _keys_by_number.popitem(last=False)
    return post
