"""Rows of workbooks and Parquet files.

A few kilobytes of either can ask a parser for terabytes: one cell in a sheet's far corner, or
one long string that every row points to. So the parser runs in a child process, `sheet_parser`,
whose memory is capped in proportion to the file.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.inputs import Input

_KINDS = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "Parquet file"}
_ROW_BYTES = 50
"""What a row counts for beyond its cells: millions of empty ones do their harm by their number."""
_decode = msgspec.msgpack.Decoder(tuple[str, int, list[list[object]]] | str).decode


def has_sheets(source: Input) -> bool:
    return source.head[:4] in _KINDS


def sheet_rows(source: Input, sheet: str) -> Generator[tuple[str, int, list[object]], None, None]:
    """Yield each row with its sheet's name and its number, sheet after sheet."""
    kind = _KINDS[source.head[:4]]
    with tempfile.TemporaryDirectory() as folder:
        # Both formats keep their index at the end, so a pipe or an archive needs a copy.
        path = source.path or Path(folder, "table")
        if source.path is None:
            with path.open("wb") as copy:
                shutil.copyfileobj(source.stream, copy)
        # Limits go by the size as stored, or packing a padded file would raise them.
        size = path.stat().st_size if source.path else source.content.stored
        memory = limits.SHEET_MEMORY + limits.SHEET_MEMORY_RATIO * size
        seconds = limits.SHEET_SECONDS + size // limits.SHEET_BYTES_A_SECOND
        too_large = UserError(
            f"{source.name} is damaged, or too large when unpacked: this {kind} may take "
            f"{memory // limits.MIB} MiB of memory and {seconds} seconds; save its table as CSV"
        )
        if limits.is_bomb(_declared_size(path), size):
            raise too_large
        sent = 0
        with _parser(kind, path, sheet, memory, seconds) as child:
            assert child.stdout is not None
            while length := int.from_bytes(child.stdout.read(8)):
                sent += length
                if limits.is_bomb(sent, size) or len(frame := child.stdout.read(length)) < length:
                    raise too_large
                message = _decode(frame)
                if isinstance(message, str):
                    raise UserError(f"{source.name} {message}")
                name, first, rows = message
                sent += _ROW_BYTES * len(rows)
                for number, row in enumerate(rows, first):
                    yield name, number, row
            if child.wait():
                raise too_large
        source.content.count(size - source.content.stored)


def _declared_size(path: Path) -> int:
    """What a ZIP archive says that it holds. If it cannot say, the parser names the fault."""
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
        return 0


@contextmanager
def _parser(*arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    script = Path(__file__).with_name("sheet_parser.py")
    command = [sys.executable, "-P", str(script), *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        try:
            yield child
        finally:
            child.kill()
