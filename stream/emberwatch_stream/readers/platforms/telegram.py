"""Messages of Telegram Desktop's `result.json`."""

import logging
from collections.abc import Iterator
from datetime import UTC
from functools import cache

from emberwatch_stream.posts import Record, Skipped
from emberwatch_stream.readers.fields import make_post, name
from emberwatch_stream.readers.platforms import Item
from emberwatch_stream.readers.times import POSTS_WITH_NO_ZONE, TimeReader

log = logging.getLogger(__name__)

_PERSONAL = ("personal_chat", "bot_chat", "saved_messages")
_LINKABLE = ("public_channel", "private_channel", "public_supergroup", "private_supergroup")


@cache
def _warn_of_local_time() -> None:
    log.warning(POSTS_WITH_NO_ZONE, "an old Telegram export", UTC)


def recognises(item: Item) -> bool:
    return "date_unixtime" in item or (
        item.get("type") in ("message", "service") and "date" in item and "id" in item
    )


def read(item: Item, times: TimeReader, chat: Item | None = None) -> Iterator[Record]:
    text = item.get("text", "")
    if isinstance(text, list):
        text = "".join([part if isinstance(part, str) else part["text"] for part in text])
    if not text and "poll" in item:
        text = item["poll"]["question"]
    if item.get("type", "message") != "message" or not text:
        yield Skipped()
        return
    if "date_unixtime" not in item and times.required and times.zone is UTC:
        _warn_of_local_time()
    chat = chat or {}
    # Message ids repeat across chats. Sent on its own, a channel's post names it as the sender.
    chat_id = chat.get("id") or chat.get("name") or str(item.get("from_id")).removeprefix("channel")
    post_id = f"{name(chat_id)}/{name(item['id'])}"
    # A personal chat is named after a person.
    title = None if chat.get("type") in _PERSONAL else chat.get("name")
    yield make_post(
        "telegram",
        post_id,
        text,
        times.post_time(item.get("date_unixtime") or item.get("date")),
        source=title or "telegram",
        author=item.get("from_id") or item.get("from"),
        url=f"https://t.me/c/{post_id}" if chat.get("type") in _LINKABLE else "",
        edited=times.edit_time(item.get("edited_unixtime") or item.get("edited")),
    )
