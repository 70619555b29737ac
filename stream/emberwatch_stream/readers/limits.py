"""Limits on input, each well above what users bring. docs/formats.md lists them."""

MIB = 2**20

TEXT_CHARS = 200_000
RECORD_BYTES = 8 * MIB
"""A line, a row or a message. It may be a page of several hundred posts."""
RECORDS_IN_MESSAGE = 200_000
ENVELOPES = 8
"""Lists and wrappers around a post, one inside another."""

ID_CHARS = 256
NAME_CHARS = 200
"""A source or an author. With a region it must fit a PostgreSQL index entry of 2,704 bytes."""
URL_CHARS = 2048

EARLIEST = 788_918_400
"""1995-01-01. Earlier times are placeholders or in the wrong unit."""
AHEAD = 24 * 3600
"""How far past the clock a post may be dated: more than any mistaken time zone."""
LATEST = 253_402_214_400
"""9999-12-31, which every time zone can still spell."""

HEADER_ROWS = 50
COLUMNS = 16_384
UNPACK_RATIO = 300
UNPACK_GRACE = 100 * MIB
SHEET_MEMORY = 400 * MIB
SHEET_MEMORY_RATIO = 60
"""A workbook or Parquet file gets `SHEET_MEMORY`, plus this many times its size."""
SHEET_SECONDS = 20
SHEET_BYTES_A_SECOND = 100_000
"""It gets `SHEET_SECONDS` of CPU, plus one for each so many bytes."""


def is_bomb(unpacked: int, packed: int) -> bool:
    """Has a compressed file grown more than real posts ever do?"""
    return unpacked > UNPACK_GRACE + UNPACK_RATIO * packed
