"""Files of JSON: a value on each line, or one document."""

import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Record, Rejected
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.chunks import CHUNK_BYTES, CHUNK_RECORDS, Chunk, Lines, Parsed
from emberwatch_stream.readers.columns import listed
from emberwatch_stream.readers.documents import Document
from emberwatch_stream.readers.fields import Unreadable
from emberwatch_stream.readers.inputs import Input
from emberwatch_stream.readers.json_values import NOT_UTF8, parse_json
from emberwatch_stream.readers.layout import time_position
from emberwatch_stream.readers.options import ReadOptions
from emberwatch_stream.readers.platforms import mastodon
from emberwatch_stream.readers.shapes import shapes_for
from emberwatch_stream.readers.tables import settle_times

_OBJECT_LINE = re.compile(r"^\{.*\}[ \t]*$", re.MULTILINE)
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[\]{"]')
_SAMPLE = 100
_LOOK_AHEAD_CHARS = 4 * limits.MIB


def is_json_lines(source: Input, start: str) -> bool:
    if source.suffix in (".csv", ".tsv") and not start.startswith("{"):
        return False
    # Where the head cuts a long line, that line may end in a brace by chance.
    whole = start if len(source.head) < limits.MIB else start.rpartition("\n")[0]
    objects = len(list(islice(_OBJECT_LINE.finditer(whole), 2)))
    if start.startswith("[") or start.partition("\n")[0].rstrip().endswith(("{", "[")):
        # In an array with an object on each line, every line but the last ends in a comma.
        return objects == 2
    if "\n" not in start and '}{"' in start:
        return False
    return objects > 0 or source.suffix in (".jsonl", ".ndjson")


def is_document(source: Input, start: str) -> bool:
    return bool(_JSON_START.match(start)) or source.suffix in (".json", ".jsonl", ".ndjson")


def line_chunks(source: Input, encoding: str, options: ReadOptions) -> Iterator[Chunk]:
    read: Callable[[int], bytes] = source.stream.read
    old_mac = b"\r" in source.head and b"\n" not in source.head
    if old_mac or encoding not in ("utf-8", "utf-8-sig"):
        text = source.text(encoding, newline=None)

        def read(size: int) -> bytes:
            return text.read(size).encode(errors="surrogateescape")

    first, in_order = 1, None
    for block, lines in _blocks(read):
        if not block.isspace():
            if in_order is None:
                options = _settled(source.name, _values(block), options)
                # A Mastodon deletion is resolved from the statuses that its process has seen.
                sample = (v for v in islice(_values(block), _SAMPLE) if isinstance(v, dict))
                in_order = any(map(mastodon.recognises, sample))
            chunk = Lines(block, f"{source.name} line ", first, options)
            yield Parsed(chunk.records()) if in_order else chunk
        first += lines


def document_records(source: Input, encoding: str, options: ReadOptions) -> Iterator[Record]:
    document = Document(source.name, source.text(encoding))
    pieces = document.pieces()
    seen: deque[object] = deque()

    def look_ahead() -> Iterator[object]:
        for piece in pieces:
            seen.append(piece)
            yield piece
            if document.position > _LOOK_AHEAD_CHARS:
                return

    shapes = shapes_for(_settled(source.name, look_ahead(), options))
    number = last_good = 0
    for piece in chain((seen.popleft() for _ in range(len(seen))), pieces):
        for record in shapes.records(piece):
            number += 1
            if isinstance(record, Rejected):
                record.place = f"{source.name} record {number}"
                if number - last_good > limits.RECORDS_IN_MESSAGE:
                    raise UserError(
                        f"{record.place}: {record.reason}, and the {limits.RECORDS_IN_MESSAGE:,} "
                        "before it cannot be read either; check that this is a file of posts"
                    )
            else:
                last_good = number
            yield record


def _blocks(read: Callable[[int], bytes]) -> Iterator[tuple[bytes, int]]:
    """Yield whole lines, and how many. An overlong line is cut just past the limit."""
    tail = b""
    while block := read(CHUNK_BYTES):
        if len(tail) > limits.RECORD_BYTES:
            end = block.find(b"\n")
            if end < 0:
                continue
            block = block[end:]
        end = block.rfind(b"\n") + 1
        if end:
            yield from _counted(b"".join((tail, memoryview(block)[:end])))
            tail = block[end:]
        else:
            tail += block
    if tail:
        yield tail, 1


def _counted(block: bytes) -> Iterator[tuple[bytes, int]]:
    """Count a block's lines, and halve it if they would make a million records at once."""
    if block.isspace():
        yield block, block.count(b"\n")
        return
    lines = len(block) - len(block.replace(b"\n", b""))  # Several times faster than `count`.
    if lines <= CHUNK_RECORDS:
        yield block, lines
        return
    half = len(block) // 2
    middle = block.find(b"\n", half, -1) + 1 or block.rfind(b"\n", 0, half) + 1
    yield from _counted(block[:middle])
    yield from _counted(block[middle:])


def _values(block: bytes) -> Iterator[object]:
    for line in io.BytesIO(block):
        try:
            if not line.isspace():
                yield parse_json(line)
        except Unreadable as fault:
            yield fault


def _settled(name: str, values: Iterable[object], options: ReadOptions) -> ReadOptions:
    """Check the first records as a table's header is checked, and settle their dates."""
    shapes = shapes_for(options)
    columns = shapes.columns
    items = chain.from_iterable(map(shapes.items, values))
    sample = list(islice(items, _SAMPLE))
    foreign = sum(isinstance(item, Unreadable) and str(item) == NOT_UTF8 for item, _ in sample)
    if foreign > 1 and foreign * 2 > len(sample):
        raise UserError(f"{name} is {NOT_UTF8}")
    objects = ((item, reader) for item, reader in chain(sample, items) if isinstance(item, dict))
    complaint = ""
    for item, reader in islice(objects, 10 * _SAMPLE):
        if reader and not options.columns:
            return options
        header = tuple(item)
        if lack := columns.lack(header):
            # Our own records, with a field missing, are each rejected in their turn.
            ours = "deleted" in item or all(key in columns.names for key in header)
            if options.columns or not ours:
                complaint = complaint or f"{name} {lack}. Its keys are {listed(header)}"
            continue
        if (position := time_position(columns.find(header))) is None:
            return options
        key = header[position]
        times = chain([item[key]], (other.get(key) for other, _ in objects))
        return replace(options, day_first=settle_times(name, key, times, options).day_first)
    if complaint:
        raise UserError(complaint)
    return options
