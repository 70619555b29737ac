"""The child process of `sheets`: writes a file's rows to stdout, under a cap on memory.

Each frame is a length and a MessagePack value: (sheet, number of the first row, rows), or a
string that says what is wrong with the file.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

Batch = tuple[str, int, list[Any]]

_BATCH_ROWS = 500
_MONITORING_SHEET = "сообщения"


class _Refusal(Exception):
    pass


def workbook_batches(path: str, wanted: str) -> Iterator[Batch]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with Path(path).open("rb") as file:  # By content: the name may have no suffix.
        book = CalamineWorkbook.from_filelike(file)
    choice = wanted.strip().casefold() or _MONITORING_SHEET
    names = [name for name in book.sheet_names if name.strip().casefold() == choice]
    if wanted and not names:
        listed = ", ".join(map(repr, book.sheet_names))
        raise _Refusal(f"has no sheet {wanted!r}, which --sheet names; its sheets are {listed}")
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    for name in names or visible:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.start is None:
            continue
        rows, number = sheet.iter_rows(), 1
        while batch := list(islice(rows, _BATCH_ROWS)):
            for row in batch:
                if timedelta in map(type, row):  # A time of day in a format like [h]:mm.
                    row[:] = [str(cell) if isinstance(cell, timedelta) else cell for cell in row]
            yield name, number, batch
            number += len(batch)


def parquet_batches(path: str) -> Iterator[Batch]:
    # Arrow's own allocators and OpenBLAS's threads reserve far more memory than they use.
    os.environ.update(ARROW_DEFAULT_MEMORY_POOL="system", OPENBLAS_NUM_THREADS="1")
    import pyarrow as pa
    from pyarrow import parquet

    def values(column: Any) -> Any:
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.timestamp("s", column.type.tz), safe=False)
            if column.type.tz:
                column = column.cast(pa.int64())
        if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
            return [cell and cell.decode(errors="replace") for cell in column.to_pylist()]
        return column.to_pylist()

    file = parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False)
    names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    yield "", 0, [names]
    number = 1
    for batch in file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
        yield "", number, list(zip(*map(values, batch.columns), strict=True))
        number += batch.num_rows


def main(kind: str, path: str, sheet: str, memory: str, seconds: str) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such limits.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory), int(memory)))
        resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds)))

    def send(message: Batch | str) -> None:
        frame = msgspec.msgpack.encode(message, enc_hook=str)
        sys.stdout.buffer.writelines((len(frame).to_bytes(8), frame))

    try:
        for batch in workbook_batches(path, sheet) if kind == "workbook" else parquet_batches(path):
            send(batch)
    except _Refusal as refusal:
        send(str(refusal))
    except BaseException as error:  # A panic in Rust is not an Exception.
        if isinstance(error, MemoryError) or "limit exceeded" in str(error):
            raise
        advice = "; if it is a ZIP archive, unpack it" if kind == "workbook" else ""
        send(f"is truncated, damaged or not a {kind} ({str(error)[:200]}){advice}")


if __name__ == "__main__":
    main(*sys.argv[1:])
