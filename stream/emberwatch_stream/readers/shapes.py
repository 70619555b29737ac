"""Finds the posts in a parsed JSON value of any shape."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from emberwatch_stream.posts import Deletion, Post, Record, Skipped
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.columns import Columns
from emberwatch_stream.readers.fields import Unreadable, reject
from emberwatch_stream.readers.layout import Layout, time_position, time_reader
from emberwatch_stream.readers.options import ReadOptions
from emberwatch_stream.readers.platforms import Item, bluesky, mastodon, reddit, telegram, vk, x
from emberwatch_stream.readers.times import TimeReader

ENVELOPE_KEYS = frozenset(
    {"chats", "left_chats", "list", "messages"}  # Telegram
    | {"response", "items", "updates"}  # VK
    | {"data", "statuses", "tweet", "children"}  # X, Reddit
    | {"posts", "tweets", "comments", "records", "results"}
)
KEY = "post_key"
"""Where `to_message` puts a record's key, which may come from a scope that it does not show."""

Reader = Callable[[Item, TimeReader], Iterable[Record]]
_PLATFORMS = (telegram, bluesky, reddit, mastodon, x, vk)
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


class Shapes:
    """Reads JSON values under one set of options. Rejections come without a place."""

    def __init__(self, options: ReadOptions) -> None:
        self.options = options
        self.columns = Columns.of_posts(options)
        self.times = time_reader("", options)
        self._paths = [name for _, name in options.columns if "." in name]
        self._layout = lru_cache(maxsize=256)(self._find_layout)

    def records(self, value: object) -> list[Record]:
        records: list[Record] = []
        size = 0
        for item, reader in self.items(value):
            # Retweets can all point to one long text, so a page may outgrow its own bytes.
            size += len(records[-1].text) if records and isinstance(records[-1], Post) else 0
            if size > limits.RECORD_BYTES:
                return [reject("", "too large: its texts add up to more than a record may hold")]
            if len(records) >= limits.RECORDS_IN_MESSAGE:
                return [reject("", f"too large: over {limits.RECORDS_IN_MESSAGE:,} records in one")]
            if isinstance(item, Unreadable):
                records.append(reject("", str(item)))
                continue
            try:
                records.extend(reader(item, self.times) if reader else (self._flat(item),))
            except Unreadable as error:
                own_id = item.get("id") if isinstance(item, dict) else None
                records.append(reject("", str(error), _text_of(item), own_id))
            except _MISSHAPEN as error:
                fault = f"no {error}" if type(error) is KeyError else "a field of the wrong type"
                records.append(reject("", f"the record has {fault}", _text_of(item)))
        return records

    def items(
        self, value: object, reader: Reader | None = None, depth: int = 0
    ) -> Iterator[tuple[Item | Unreadable, Reader | None]]:
        """Unwrap `value` into single items, each with its platform's reader if it has one."""
        if depth > limits.ENVELOPES:
            yield Unreadable("too deep: no post within the first levels of nesting"), None
        elif isinstance(value, list):
            for element in value:
                yield from self.items(element, reader, depth + 1)
        elif isinstance(value, Unreadable):
            yield value, None
        elif not isinstance(value, dict):
            yield Unreadable("not a JSON object"), None
        elif self._is_flat(value):
            yield self._flattened(value), None
        elif own_reader := reader or _platform_reader(value):
            yield value, own_reader
        elif x.is_page(value):
            try:
                tweets = partial(x.read, includes=x.included(value))
            except _MISSHAPEN:
                tweets = partial(x.read)
            yield from self.items(value.get("data", []), tweets, depth + 1)
        elif keys := self._envelopes(value):
            for key in keys:
                inner = _chat_reader(value) if key == "messages" else None
                yield from self.items(value[key], inner, depth + 1)
        else:
            yield self._flattened(value), None

    def _is_flat(self, item: Item) -> bool:
        """Our own shape, or the one that the user described, comes before any platform's."""
        if self.options.columns:
            return not self.columns.lack(tuple(self._flattened(item)))
        return "time" in item and "text" in item

    def _envelopes(self, item: Item) -> list[str]:
        keys = [key for key in item if key in ENVELOPE_KEYS and isinstance(item[key], list | dict)]
        # A post may have a `data` of its own.
        if keys and "messages" not in keys and "text" in self.columns.find(tuple(item)):
            return [] if _text_of(item) or self.options.columns else keys
        return keys

    def _flattened(self, item: Item) -> Item:
        """Bring up the nested values that the user named, such as `user.id`."""
        for path in self._paths:
            value: Any = item
            for key in path.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                item = item | {path: value}
        return item

    def _flat(self, item: Item) -> Post | Deletion | Skipped:
        key = item.get(KEY)
        if not (type(key) is int and 0 <= key < 2**63):
            key = None
        elif item.get("deleted") is True:
            return Deletion(key)
        header = tuple(item)
        # The cache must not keep a sender's megabytes of keys.
        small = len(header) < 200 and sum(map(len, header)) < 4000
        record = (self._layout if small else self._find_layout)(header).record((*item.values(),))
        if key is not None:
            record.key = key
        return record

    def _find_layout(self, header: Sequence[str]) -> Layout:
        found = self.columns.find(header)
        position = time_position(found)
        times = time_reader("" if position is None else header[position], self.options)
        return Layout(header, found, times, cells=False)


@lru_cache(maxsize=8)
def shapes_for(options: ReadOptions) -> Shapes:
    return Shapes(options)


def _platform_reader(item: Item) -> Reader | None:
    for platform in _PLATFORMS:
        if platform.recognises(item):
            reader: Reader = platform.read
            return reader
    return None


def _chat_reader(chat: Item) -> Reader | None:
    first = chat["messages"][0] if isinstance(chat["messages"], list) and chat["messages"] else {}
    exported = "type" in chat and "id" in chat
    if exported or (isinstance(first, dict) and telegram.recognises(first)):
        return partial(telegram.read, chat=chat)
    return None


def _text_of(item: Item) -> str:
    texts = (item.get(key) for key in ("text", "full_text", "body", "message", "content", "title"))
    return next((text for text in texts if isinstance(text, str)), "")
