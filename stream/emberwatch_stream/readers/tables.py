"""Tables in any container: finds the header, and settles how the times are written."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.columns import Columns, fold, listed
from emberwatch_stream.readers.delimited import Row, delimited_rows, text_encoding
from emberwatch_stream.readers.fields import Unreadable, has_surrogates
from emberwatch_stream.readers.inputs import Input, open_input
from emberwatch_stream.readers.layout import time_position, time_reader
from emberwatch_stream.readers.options import DEFAULTS, ReadOptions
from emberwatch_stream.readers.sheets import has_sheets, sheet_rows
from emberwatch_stream.readers.times import (
    NO_ZONE,
    POSTS_WITH_NO_ZONE,
    AmbiguousDate,
    TimeReader,
    date_order,
    lacks_zone,
)

log = logging.getLogger(__name__)

_LOOK_AHEAD_BYTES = 64 * limits.MIB


@dataclass
class Table:
    place: str
    """Followed by a row's number, says where that row is."""
    header: Sequence[object]
    found: Mapping[str, int]
    times: TimeReader
    rows: Iterator[Row]
    """Those below the header that are not empty, each at least as wide as the header."""


def read_rows(
    path: str | Path,
    names: Mapping[str, Sequence[str]],
    required: Sequence[str],
    options: ReadOptions = DEFAULTS,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Read a table of something other than posts, as (place, {field: value}) for each row.

    `names` gives each field's other spellings. Fields that the table lacks are left out.
    Strings are stripped, and a field called "time" comes as Unix seconds. Any row that cannot
    be read is a `UserError`.
    """
    with open_input(path) as source:
        for table in find_tables(source, Columns.of(names, required, options), options, NO_ZONE):
            for number, cells in table.rows:
                try:
                    if isinstance(cells, Unreadable):
                        raise cells
                    row = {field: _stripped(cells[at]) for field, at in table.found.items()}
                    if "time" in row:
                        row["time"] = table.times.seconds(row["time"])
                except Unreadable as error:
                    raise UserError(f"{table.place}{number}: {error}") from None
                yield f"{table.place}{number}", row


def find_tables(
    source: Input, columns: Columns, options: ReadOptions, no_zone: str = POSTS_WITH_NO_ZONE
) -> Iterator[Table]:
    """Yield the file's table, or that of each sheet which has one. Read each before the next."""
    complaints: list[tuple[int, str]] = []
    any_found = False
    for name, unit, rows, encoding in _grids(source, columns, options):
        top = list(islice(rows, limits.HEADER_ROWS))
        candidates = [
            (position, cells)
            for position, (_, cells) in enumerate(top)
            if not isinstance(cells, Unreadable) and not _is_empty(cells)
        ]
        if not candidates:
            if top and isinstance(fault := top[0][1], Unreadable):
                complaints.append((0, f"{name} has no header: {fault}"))
            continue
        position, header = max(candidates, key=lambda row: _rank(columns, row[1]))
        found = columns.find(header)
        if lack := columns.lack(header):
            if str(header[0]).lower().startswith(("<!doctype html", "<html")):
                raise UserError(f"{name} is a web page. In Telegram Desktop, export as JSON")
            complaints.append((len(found), f"{name} {lack}. Its columns are {listed(header)}"))
            continue
        any_found = True
        body = _body(chain(top[position + 1 :], rows), header, found, encoding)
        times = time_reader("", options)
        if (column := time_position(found)) is not None:
            seen: list[Row] = []
            values = _look_ahead(body, column, seen)
            times = settle_times(name, header[column], values, options, no_zone)
            body = chain(seen, body)
        yield Table(f"{name} {unit} ", header, found, times, body)
    if complaints and not any_found:
        raise UserError(max(complaints, key=itemgetter(0))[1])


def settle_times(
    name: str,
    column: object,
    values: Iterable[object],
    options: ReadOptions,
    no_zone: str = POSTS_WITH_NO_ZONE,
) -> TimeReader:
    """Decide from a column's first values how it is read, and tell the user of an assumed zone."""
    times = time_reader(column, options)
    values = iter(values)
    first = list(islice(values, 5))
    if options.need_time and not options.timezone and any(map(lacks_zone, first)):
        log.warning(no_zone, name, times.zone)
    if options.day_first is not None:
        return times
    try:
        day_first = date_order(chain(first, values))
    except AmbiguousDate as doubt:
        if times.day_first is None and options.need_time:
            raise UserError(f"{name}: {doubt}") from None
        return times
    return times if day_first is None else replace(times, day_first=day_first)


def _grids(
    source: Input, columns: Columns, options: ReadOptions
) -> Iterator[tuple[str, str, Iterator[Row], str]]:
    """Yield each grid of cells: its name, its word for a row, its rows and their encoding."""
    if not has_sheets(source):
        encoding = text_encoding(source, options.encoding)
        yield source.name, "line", delimited_rows(source, encoding, columns), encoding
        return
    with closing(sheet_rows(source, options.sheet)) as rows:
        for sheet, group in groupby(rows, itemgetter(0)):
            name = f"{source.name} sheet {sheet!r}" if sheet else source.name
            yield name, "row", (row[1:] for row in group if not _is_empty(row[2])), ""


def _rank(columns: Columns, cells: Sequence[object]) -> tuple[bool, int, int]:
    """The header is the row with the most known names or, failing that, with the most words."""
    known = len(columns.find(cells))
    complete = bool(known) and not columns.lack(cells)
    if complete:
        return True, known, 0
    # One known name may be a post's value, such as a source called "chat".
    words = sum(isinstance(cell, str) and cell[:1].isalpha() for cell in cells)
    return False, known if known > 1 else 0, words


def _body(
    rows: Iterable[Row], header: Sequence[object], found: Mapping[str, int], encoding: str
) -> Iterator[Row]:
    width = len(header)
    used = list(found.values())
    # Files that were joined end to end repeat their header.
    probe = used[-1]
    names = [fold(cell) for cell in header]
    for number, cells in rows:
        if isinstance(cells, Unreadable):
            yield number, cells
            continue
        if _is_empty(cells):
            continue
        if len(cells) < width:
            cells = [*cells, *[None] * (width - len(cells))]
        elif len(cells) > width and not _is_empty(cells[width:]):
            reason = (
                f"{len(cells)} cells under {width} columns: a text with a delimiter needs quotes"
            )
            yield number, Unreadable(reason)
            continue
        if cells[probe] == header[probe] and width > 1 and list(map(fold, cells)) == names:
            continue
        if encoding and has_surrogates("".join([str(cells[at]) for at in used])):
            shown = encoding.upper().removesuffix("-SIG")
            yield number, Unreadable(f"not {shown}: for another encoding, pass --encoding")
            continue
        yield number, cells


def _look_ahead(rows: Iterator[Row], column: int, seen: list[Row]) -> Iterator[object]:
    """A column's first values. The rows that are taken for them are kept in `seen`."""
    size = 0
    for row in rows:
        seen.append(row)
        size += 200
        if not isinstance(cells := row[1], Unreadable):
            yield cells[column]
            size += sum(map(sys.getsizeof, cells))
        if size > _LOOK_AHEAD_BYTES:
            return


def _is_empty(cells: Sequence[object]) -> bool:
    for cell in cells:
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def _stripped(cell: object) -> object:
    return cell.strip() if isinstance(cell, str) else cell
