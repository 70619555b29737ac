"""Rows of CSV and TSV, however they were saved."""

import csv
import io
import logging
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.columns import Columns
from emberwatch_stream.readers.fields import TOO_LARGE, Unreadable
from emberwatch_stream.readers.inputs import Input

log = logging.getLogger(__name__)

Row = tuple[int, Sequence[object] | Unreadable]
"""The number that an editor shows beside a row, and its cells."""

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
# What Windows and Excel save Russian, Chinese and English in.
_LEGACY_ENCODINGS = ["cp1251", "gb18030", "cp1252", "koi8_r", "cp866"]
# On chardet's scale, one line of a post scores about 0.1, and its wrong guesses near 0.
_SURE_ENOUGH = 0.04

csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))


def text_encoding(source: Input, given: str) -> str:
    """The encoding that the file or the user declares, or else the one that fits."""
    if declared := source.marked_encoding() or given:
        return declared
    lines = [line for line in source.head.splitlines() if not line.isascii()]
    if len(source.head) == limits.MIB:
        lines = lines[:-1]  # It may end in half a letter.
    foreign = [line for line in lines if line.decode(errors="ignore").encode() != line]
    # A damaged row must not turn the whole of a UTF-8 file into something else.
    if len(foreign) * 2 <= len(lines):
        return "utf-8"
    import chardet

    sample = b"\n".join(foreign)[:50_000]
    guess = chardet.detect(sample, include_encodings=_LEGACY_ENCODINGS)
    if guess["encoding"] is None or guess["confidence"] < _SURE_ENOUGH:
        raise UserError(
            f"{source.name} is not UTF-8 text, and its encoding is unclear: "
            "pass --encoding, such as cp1251 or gb18030"
        )
    log.warning(
        "%s is not UTF-8 and is read as %s (see --encoding)", source.name, guess["encoding"]
    )
    return guess["encoding"]


def delimited_rows(source: Input, encoding: str, columns: Columns) -> Iterator[Row]:
    """Split by the delimiter under which the file has the best header."""
    sample = source.head[: 2**17].decode(encoding, "replace")

    def fit(delimiter: str) -> tuple[int, int, list[str]]:
        """How many names the best row has, how many rows are as wide, and that row."""
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
        rows = list(islice(reader, limits.HEADER_ROWS))
        header = max(rows, key=lambda row: (len(columns.find(row)), len(row) > 1), default=[])
        alike = sum(len(row) == len(header) > 1 for row in rows)
        return len(columns.find(header)), alike, header

    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    delimiter = max(_DELIMITERS, key=lambda candidate: fits[candidate][:2])
    header = fits[delimiter][2]
    width = len(header)
    if width == 1:
        delimiter = _NO_DELIMITER
    padded = width > 1 and all(cell.startswith(" ") for cell in header[1:] if cell)
    return _rows(source.name, _Lines(source.text(encoding)), delimiter, padded, width)


class _Lines:
    """Feeds `csv` its lines, and keeps those of the current row in case it is malformed."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._again: deque[str] = deque()
        self._size = 0
        self.row: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._again.popleft() if self._again else bounded_line(self._stream)
        if not line:
            raise StopIteration
        self._size = self._size + len(line) if self.row else len(line)
        self.row.append(line)
        if self._size > limits.RECORD_BYTES or len(self.row) > limits.TEXT_CHARS:
            raise csv.Error(TOO_LARGE)
        return line

    def back_to_second(self) -> None:
        self._again.extendleft(reversed(self.row[1:]))


def bounded_line(stream: IO[str]) -> str:
    """The next line. Of one that is over the limit, only enough is kept to show that."""
    line = rest = stream.readline(limits.RECORD_BYTES + 1)
    if len(line) > limits.RECORD_BYTES:
        while rest and rest[-1] not in "\r\n":
            rest = stream.readline(limits.MIB)
    return line


def _rows(name: str, lines: _Lines, delimiter: str, padded: bool, width: int) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    number, reread = 1, 0
    while True:
        try:
            cells = next(reader, None)
        except csv.Error:
            # A stray quote would swallow the rows below it. Only its own line pays for it.
            lines.back_to_second()
            reread += len(lines.row) - 1
            if reread > 2_000_000 + 10 * number:
                raise UserError(
                    f"{name} line {number}: quotes do not pair up; save the file as CSV again"
                ) from None
            del lines.row[1:]
            yield number, _misquoted(lines.row[0], delimiter, width)
        else:
            if cells is None:
                return
            if len(cells) > limits.COLUMNS:
                yield number, Unreadable(f"too large: the row has over {limits.COLUMNS:,} cells")
            elif cells:
                yield number, cells
        number += len(lines.row)
        lines.row.clear()


def _misquoted(line: str, delimiter: str, width: int) -> list[str] | Unreadable:
    if len(line) > limits.RECORD_BYTES:
        return Unreadable(TOO_LARGE)
    # Programs that never quote write texts that begin with a quotation.
    cells = line.rstrip("\r\n").split(delimiter)
    if len(cells) != width and line.count('"') % 2 == 0:
        cells = next(csv.reader([line], delimiter=delimiter))
    return cells if len(cells) == width else Unreadable("a quote is opened and not closed")
