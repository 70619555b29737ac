"""Turns files, Kafka messages and HTTP bodies into records.

Names load on first use, because `--help` needs the flags and none of the parsers.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from emberwatch_stream.readers.options import ReadOptions, add_read_flags

if TYPE_CHECKING:
    from emberwatch_stream.readers.chunks import Chunk
    from emberwatch_stream.readers.files import read_chunks, read_file
    from emberwatch_stream.readers.messages import read_body, read_messages, to_message
    from emberwatch_stream.readers.tables import read_rows

__all__ = [
    "Chunk",
    "ReadOptions",
    "add_read_flags",
    "read_body",
    "read_chunks",
    "read_file",
    "read_messages",
    "read_rows",
    "to_message",
]

_HOMES = {
    "Chunk": "chunks",
    "read_chunks": "files",
    "read_file": "files",
    "read_body": "messages",
    "read_messages": "messages",
    "to_message": "messages",
    "read_rows": "tables",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
