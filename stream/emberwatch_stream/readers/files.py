"""Reads a file of posts, in whatever format it turns out to be."""

import re
from collections.abc import Iterator
from pathlib import Path

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Record
from emberwatch_stream.readers.chunks import Chunk, batched
from emberwatch_stream.readers.columns import Columns
from emberwatch_stream.readers.delimited import bounded_line, text_encoding
from emberwatch_stream.readers.fields import Unreadable, make_post, reject
from emberwatch_stream.readers.inputs import Input, Progress, open_input
from emberwatch_stream.readers.json_files import (
    document_records,
    is_document,
    is_json_lines,
    line_chunks,
)
from emberwatch_stream.readers.layout import Layout
from emberwatch_stream.readers.options import DEFAULTS, ReadOptions
from emberwatch_stream.readers.sheets import has_sheets
from emberwatch_stream.readers.tables import find_tables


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
        start = source.head.decode(encoding, "replace").replace("\r", "\n").strip()
        if has_sheets(source):
            yield from batched(_table_records(source, columns, options), options)
        elif is_json_lines(source, start):
            yield from line_chunks(source, encoding, options)
        elif "\0" in start[:32] or "\0" in start.partition("\n")[0]:
            raise UserError(
                f"{source.name} is not text, JSON, CSV, a workbook or Parquet; "
                "for text in an unusual encoding, pass --encoding"
            )
        elif is_document(source, start):
            yield from batched(document_records(source, encoding, options), options)
        elif source.suffix == ".txt" and not options.need_time and not _has_header(start, columns):
            yield from batched(_plain_lines(source, options), options)
        else:
            yield from batched(_table_records(source, columns, options), options)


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
                # In a line that lacks a cell, the author may have slid under the text's column.
                aligned = has_sheets(source) or cells[-1] is not None
                excerpt = cells[text] if aligned and text is not None else ""
                yield reject(f"{table.place}{number}", str(error), excerpt)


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
