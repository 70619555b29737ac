"""JSON messages: Kafka values, HTTP bodies and the lines of a file. This is the hot path."""

import codecs
import io
import re
import time as clock
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import astuple

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Deletion, Post, Record, Rejected, Skipped, post_key
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.fields import (
    Unreadable,
    label,
    language,
    link,
    reject,
    short_label,
)
from emberwatch_stream.readers.json_values import parse_json, salvaged_text
from emberwatch_stream.readers.options import DEFAULTS, ReadOptions
from emberwatch_stream.readers.shapes import KEY, Shapes, shapes_for
from emberwatch_stream.regions import region_id

_Name = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
_Number = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class _Message(msgspec.Struct, gc=False, omit_defaults=True):
    """Our own shape when all is well. Whatever does not fit is left to `Shapes`."""

    id: Annotated[str, Meta(max_length=limits.ID_CHARS)] | _Number
    text: Annotated[str, Meta(max_length=limits.TEXT_CHARS)]
    time: int | float | datetime
    source: _Name | None = ""
    author: _Name | _Number | None = ""
    region: _Name | None = ""
    lang: _Name | None = ""
    url: str | None = ""
    edited: int | None = None
    deleted: bool = False
    key: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = msgspec.field(default=None, name=KEY)


_OBJECT_LINE = re.compile(rb"\A\{.*\}[ \t\r]*\n|\n\{")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_decode_ours = msgspec.json.Decoder(_Message).decode
_encode = msgspec.json.Encoder().encode
# After this many messages in a row that are not ours, a batch stops trying the fast path.
_PATIENCE = 20
_SMALLEST_RECORD = 20
"""Bytes. No post or deletion is shorter."""


def read_messages(
    payloads: Sequence[bytes | None],
    place: Callable[[int], str],
    options: ReadOptions = DEFAULTS,
) -> list[Record]:
    """Read messages of any known shape, in order. `place` says where the nth one stood.

    A message gives at least one record, and a page of posts gives several.
    """
    shapes = shapes_for(options)
    records: list[Record] = []
    append = records.append
    largest, earliest = limits.RECORD_BYTES, limits.EARLIEST
    latest = int(clock.time()) + limits.AHEAD
    misses = _PATIENCE if options.columns else 0
    for index, payload in enumerate(payloads):
        if payload is None:  # A tombstone of a compacted topic.
            append(Skipped())
            continue
        # Calls cost as much as the work here, so the usual case of `make_post` is spelled out.
        # A property test holds the two to the same result.
        if misses < _PATIENCE and len(payload) <= largest:
            try:
                post_id, text, time, source, author, region, lang, url, edited, deleted, key = (
                    astuple(_decode_ours(payload))
                )
                if type(time) is datetime and time.tzinfo:
                    since = time - _EPOCH  # Twice as fast as `timestamp`.
                    time = since.days * 86400 + since.seconds
                elif type(time) is not int or time > latest:
                    time = shapes.times.seconds(time)
            except (ValueError, msgspec.DecodeError, RecursionError, Unreadable):
                misses += 1
            else:
                misses = 0
                post_id = post_id.strip() if type(post_id) is str else str(post_id)
                if type(author) is str:
                    author = author.strip()
                else:
                    author = "" if author is None else str(author)
                if (
                    earliest <= time <= latest
                    and (edited is None or earliest <= edited <= latest)
                    and post_id
                    and text
                    and not (deleted or text.isspace())
                    and not ("\0" in text or "\0" in post_id or "\0" in author)
                ):
                    source = short_label(source) if source else ""
                    append(
                        Post(
                            post_key(source, post_id) if key is None else key,
                            post_id,
                            text,
                            time,
                            source,
                            author,
                            region_id(region) if region else "",
                            language(lang) if lang else "",
                            link(url) if url else "",
                            edited or 0,
                        )
                    )
                    continue
        records += _read_any(payload, shapes, place, index)
    return relabel(records, options)


def read_body(body: bytes, options: ReadOptions = DEFAULTS) -> list[Record]:
    """Read an HTTP body: one JSON value, such as a post or an array of them, or JSON Lines."""
    body = body.removeprefix(codecs.BOM_UTF8).strip()
    if not body:
        return []
    parts = [body]
    try:
        if body.startswith(b"["):
            # Counted before it is split: a list of raw items is many times the body's size.
            _check_count(body.count(b",") // 20)
            parts = [bytes(raw) for raw in msgspec.json.decode(body, type=list[msgspec.Raw])]
        else:
            msgspec.json.decode(body, type=msgspec.Raw)
    except (ValueError, msgspec.DecodeError, RecursionError):
        if _OBJECT_LINE.search(body) and not (body.startswith(b"[") and body.endswith(b"]")):
            _check_count(body.count(b"\n"))
            return read_lines(body, "line ", 1, options)
    _check_count(len(parts))
    records = read_messages(parts, lambda index: f"item {index + 1}", options)
    if parts == [body]:  # It could not be split, so the items are those found within it.
        for record in records:
            if isinstance(record, Rejected):
                record.place = record.place.removeprefix("item 1, ")
    return records


def read_lines(data: bytes, prefix: str, first: int, options: ReadOptions) -> list[Record]:
    """Read JSON Lines, of which the first has the number `first`. Blank lines are no records."""
    lines = io.BytesIO(data).readlines()  # Several times faster than `split`.
    filled = [line for line in lines if not line.isspace()]
    numbers: list[int] = []

    def place(index: int) -> str:
        if not numbers:
            numbers.extend(number for number, line in enumerate(lines, first) if line.strip())
        return f"{prefix}{numbers[index]}"

    return read_messages(filled, place, options)


def to_message(record: Post | Deletion) -> bytes:
    """Write a record in our own shape, such that `read_messages` gives it back."""
    if isinstance(record, Deletion):
        return _encode({KEY: record.key, "deleted": True})
    return _encode(
        _Message(
            record.id,
            record.text,
            record.time,
            record.source,
            record.author,
            record.region,
            record.lang,
            record.url,
            record.edited or None,
            key=record.key,
        )
    )


def relabel(records: list[Record], options: ReadOptions) -> list[Record]:
    """Apply --source and --region."""
    if options.source or options.region:
        source, region = label(options.source), region_id(options.region)
        for record in records:
            if isinstance(record, Post):
                record.source = source or record.source
                record.region = record.region or region
    return records


def _read_any(
    payload: bytes, shapes: Shapes, place: Callable[[int], str], index: int
) -> list[Record]:
    try:
        records = shapes.records(parse_json(payload))
    except Unreadable as error:
        return [reject(place(index), str(error), salvaged_text(payload))]
    bad = [(n, record) for n, record in enumerate(records, 1) if isinstance(record, Rejected)]
    # Items too small to be posts, such as a list of numbers, are set aside as one.
    if len(bad) > 1 and len(bad) * _SMALLEST_RECORD > len(payload):
        first = bad[0][1]
        first.reason += f", and {len(bad) - 1:,} more items are no posts"
        records = [r for r in records if r is first or not isinstance(r, Rejected)]
        del bad[1:]
    for number, record in bad:
        record.place = place(index) + (f", item {number}" if len(records) > 1 else "")
    return records or [Skipped()]


def _check_count(records: int) -> None:
    if records > limits.RECORDS_IN_MESSAGE:
        raise UserError(
            f"the request holds over {limits.RECORDS_IN_MESSAGE:,} records: send it in parts"
        )
