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
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import msgspec

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.inputs import Input

_KINDS = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "Parquet file"}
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
        size = path.stat().st_size
        memory = limits.SHEET_MEMORY + limits.SHEET_MEMORY_RATIO * size
        too_large = UserError(
            f"{source.name} is too large when unpacked: this {kind} may take "
            f"{memory // limits.MIB} MiB of memory; save its table as CSV"
        )
        with (
            suppress(zipfile.BadZipFile, ValueError, NotImplementedError),
            zipfile.ZipFile(path) as archive,
        ):
            if limits.is_bomb(sum(member.file_size for member in archive.infolist()), size):
                raise too_large
        parser = Path(__file__).with_name("sheet_parser.py")
        command = [sys.executable, "-P", str(parser), kind, str(path), sheet, str(memory)]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as child:
            assert child.stdout is not None
            try:
                sent = 0
                while length := int.from_bytes(child.stdout.read(8)):
                    sent += length
                    frame = child.stdout.read(length)
                    if len(frame) < length or limits.is_bomb(sent, size):
                        break
                    message = _decode(frame)
                    if isinstance(message, str):
                        raise UserError(f"{source.name} {message}")
                    name, first, rows = message
                    for number, row in enumerate(rows, first):
                        yield name, number, row
                if length or child.wait():
                    raise too_large
                source.finish()
            finally:
                child.kill()
