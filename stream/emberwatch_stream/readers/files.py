"""Reads a file of posts, in whatever format it turns out to be."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Post, Record, Rejected
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.columns import Columns, listed
from emberwatch_stream.readers.delimited import bounded_line, text_encoding
from emberwatch_stream.readers.documents import Document
from emberwatch_stream.readers.fields import Unreadable, make_post, reject
from emberwatch_stream.readers.inputs import Input, Progress, open_input
from emberwatch_stream.readers.layout import Layout, time_position
from emberwatch_stream.readers.messages import NOT_UTF8, parse_json, read_lines, relabel
from emberwatch_stream.readers.options import DEFAULTS, ReadOptions
from emberwatch_stream.readers.platforms import mastodon
from emberwatch_stream.readers.shapes import shapes_for
from emberwatch_stream.readers.sheets import has_sheets
from emberwatch_stream.readers.tables import find_tables, settle_times

_CHUNK_BYTES = 2 * limits.MIB
_CHUNK_RECORDS = 20_000
_OBJECT_LINE = re.compile(r"^\{.*\}[ \t\r]*$", re.MULTILINE)
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[\]{"\d]')


@dataclass(frozen=True)
class Lines:
    """Whole lines of JSON, not yet parsed."""

    data: bytes
    place: str
    first: int
    options: ReadOptions

    def records(self) -> list[Record]:
        return read_lines(self.data, self.place, self.first, self.options)


@dataclass(frozen=True)
class Parsed:
    """Records of a format that has to be parsed in order."""

    ready: list[Record]

    def records(self) -> list[Record]:
        return self.ready


Chunk = Lines | Parsed
"""About 2 MB of a file. It can be sent to another process, which calls `records()`."""


def read_file(
    path: str | Path, options: ReadOptions = DEFAULTS, progress: Progress | None = None
) -> Iterator[list[Record]]:
    """Yield a file's records in batches, in order. "-" is stdin.

    A bad record comes as `Rejected`; a fault of the whole file raises `UserError`.
    """
    for chunk in read_chunks(path, options, progress):
        if records := chunk.records():
            yield records


def read_chunks(
    path: str | Path, options: ReadOptions = DEFAULTS, progress: Progress | None = None
) -> Iterator[Chunk]:
    """Like `read_file`, but leaves as much of the parsing as it can to `Chunk.records`."""
    columns = Columns.of_posts(options)
    with open_input(path, progress) as source:
        # JSON is UTF-8 by its standard, so its encoding is never guessed.
        encoding = source.marked_encoding() or options.encoding or "utf-8"
        start = source.head.decode(encoding, "replace").strip()
        if has_sheets(source):
            yield from _batched(_table_records(source, columns, options), options)
        elif _is_json_lines(start, source.suffix):
            yield from _json_lines(source, encoding, options)
        elif _JSON_START.match(start) or (source.suffix == ".json" and start):
            yield from _batched(_document_records(source, encoding, options), options)
        elif "\0\0" in start[:4096]:
            raise UserError(
                f"{source.name} is not text, JSON, CSV, a workbook or Parquet; "
                "for text in an unusual encoding, pass --encoding"
            )
        elif source.suffix == ".txt" and not options.need_time and not _has_header(start, columns):
            yield from _batched(_plain_lines(source, options), options)
        else:
            yield from _batched(_table_records(source, columns, options), options)


def _is_json_lines(start: str, suffix: str) -> bool:
    if suffix in (".csv", ".tsv") and not start.startswith("{"):
        return False
    # In an array with an object on each line, every line but the last ends in a comma.
    objects = len(list(islice(_OBJECT_LINE.finditer(start), 2)))
    if start.startswith("[") or start.partition("\n")[0].rstrip().endswith(("{", "[")):
        return objects == 2
    return objects > 0 or suffix in (".jsonl", ".ndjson")


def _json_lines(source: Input, encoding: str, options: ReadOptions) -> Iterator[Chunk]:
    read: Callable[[int], bytes] = source.stream.read
    old_mac = b"\r" in source.head and b"\n" not in source.head
    if old_mac or encoding not in ("utf-8", "utf-8-sig"):
        text = source.text(encoding, newline=None)

        def read(size: int) -> bytes:
            return text.read(size).encode(errors="surrogateescape")

    first, in_order = 1, None
    for block in _whole_lines(read):
        if not block.isspace():
            if in_order is None:
                sample = _parsed_lines(source.name, block)
                options = _settled(source.name, sample, options)
                # A Mastodon deletion is resolved from the statuses that its process has seen.
                in_order = any(isinstance(v, dict) and mastodon.recognises(v) for v in sample())
            chunk = Lines(block, f"{source.name} line ", first, options)
            yield Parsed(chunk.records()) if in_order else chunk
        first += block.count(b"\n")


def _whole_lines(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Yield blocks that end at a line's end. An overlong line is cut just past the limit."""
    tail = b""
    while block := read(_CHUNK_BYTES):
        if len(tail) > limits.RECORD_BYTES:
            end = block.find(b"\n")
            if end < 0:
                continue
            block = block[end:]
        end = block.rfind(b"\n") + 1
        if end:
            yield from _few_lines(b"".join((tail, memoryview(block)[:end])))
            tail = block[end:]
        else:
            tail += block
    if tail:
        yield tail


def _few_lines(block: bytes) -> Iterator[bytes]:
    """Halve a block of tiny lines, which would make a million records at once."""
    if block.count(b"\n") <= _CHUNK_RECORDS * 2 or block.isspace():
        yield block
        return
    middle = block.find(b"\n", len(block) // 2, -1) + 1 or block.rfind(b"\n", 0, -1) + 1
    yield from _few_lines(block[:middle])
    yield from _few_lines(block[middle:])


def _parsed_lines(name: str, block: bytes) -> Callable[[], Iterator[object]]:
    """The values of a file's first lines, parsed only as far as they are asked for."""
    lines = [line for line in block.split(b"\n") if line.strip()]
    foreign = sum(line.decode(errors="ignore").encode() != line for line in lines[:100])
    if foreign > 1 and foreign * 2 > len(lines[:100]):
        raise UserError(f"{name} is {NOT_UTF8}")

    def values(count: int | None = 20) -> Iterator[object]:
        for line in lines[:count]:
            try:
                yield parse_json(line)
            except Unreadable:
                continue

    return values


def _settled(
    name: str, sample: Callable[..., Iterable[object]], options: ReadOptions
) -> ReadOptions:
    """Check the first JSON records as a table's header is checked, and settle their dates."""
    shapes = shapes_for(options)
    columns = shapes.columns
    items = (
        (item, reader)
        for value in sample(None)
        for item, reader in shapes.items(value)
        if isinstance(item, dict)
    )
    complaint = ""
    for item, reader in islice(items, 1000):
        header = tuple(item)
        lack = "" if reader and not options.columns else columns.lack(header)
        if lack and "deleted" not in item:
            # Our own records, with a field missing, are each rejected in their turn.
            if options.columns or not {"id", "text", "time"}.issuperset(columns.find(header)):
                complaint = complaint or f"{name} {lack}. Its keys are {listed(header)}"
            continue
        position = time_position(columns.find(header))
        if reader or position is None:
            return options
        key = header[position]
        values = chain([item[key]], (other.get(key) for other, _ in items))
        return replace(options, day_first=settle_times(name, key, values, options).day_first)
    if complaint:
        raise UserError(complaint)
    return options


def _document_records(source: Input, encoding: str, options: ReadOptions) -> Iterator[Record]:
    if encoding == "utf-8" and source.head.decode(errors="replace").count("\ufffd") > 20:
        try:
            source.head[:-4].decode()
        except UnicodeDecodeError as error:
            if error.reason != "unexpected end of data":
                raise UserError(f"{source.name} is {NOT_UTF8}") from None
    pieces = Document(source.name, source.text(encoding)).pieces()
    first = list(islice(pieces, 1))
    shapes = shapes_for(_settled(source.name, lambda _: first, options))
    number = 0
    for piece in chain(iter(first), pieces):
        first.clear()
        for record in shapes.records(piece):
            number += 1
            if isinstance(record, Rejected):
                record.place = f"{source.name} record {number}"
            yield record


def _table_records(source: Input, columns: Columns, options: ReadOptions) -> Iterator[Record]:
    for table in find_tables(source, columns, options):
        layout = Layout(table.header, table.found, table.times, cells=True)
        text = table.found.get("text")
        for number, cells in table.rows:
            if isinstance(cells, Unreadable):
                yield reject(f"{table.place}{number}", str(cells))
                continue
            try:
                yield layout.record(cells)
            except Unreadable as error:
                yield reject(f"{table.place}{number}", str(error), text is not None and cells[text])


def _has_header(start: str, columns: Columns) -> bool:
    cells = [cell.strip('"') for cell in re.split(r"[,;\t|]", start.partition("\n")[0][:4096])]
    return bool(columns.named) or not columns.lack(cells)


def _plain_lines(source: Input, options: ReadOptions) -> Iterator[Record]:
    stream = source.text(text_encoding(source, options.encoding), newline=None)
    for number, line in enumerate(iter(lambda: bounded_line(stream), ""), 1):
        try:
            if line.strip():
                yield make_post(source.name, number, line.removesuffix("\n"), 0)
        except Unreadable as error:
            yield reject(f"{source.name} line {number}", str(error), line)


def _batched(records: Iterator[Record], options: ReadOptions) -> Iterator[Chunk]:
    batch: list[Record] = []
    size = 0
    try:
        for record in records:
            batch.append(record)
            size += len(record.text) if isinstance(record, Post) else 0
            if size > _CHUNK_BYTES // 2 or len(batch) >= _CHUNK_RECORDS:
                yield Parsed(relabel(batch, options))
                batch, size = [], 0
    except UserError:
        if batch:  # What came before the damage is still good.
            yield Parsed(relabel(batch, options))
        raise
    if batch:
        yield Parsed(relabel(batch, options))
