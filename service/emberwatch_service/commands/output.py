"""Printing results for programs and for people."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from tqdm import tqdm

Row = Mapping[str, Any]

# In a post, these could move the cursor, retitle the terminal or reverse a line.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_ENCODER = msgspec.json.Encoder()


def json_lines(rows: Iterable[Row]) -> None:
    sys.stdout.flush()
    for row in rows:
        sys.stdout.buffer.write(_ENCODER.encode(row) + b"\n")
    sys.stdout.buffer.flush()


def table(rows: Iterable[Row], columns: Sequence[str], as_json: bool, empty: str = "") -> None:
    """Every field as JSON, or these columns for people."""
    if as_json:
        return json_lines(rows)
    lines = [[plain(row.get(column)) for column in columns] for row in rows]
    if not lines:
        return note(empty) if empty else None
    lines.insert(0, list(columns))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)][:-1]
    for line in lines:
        print("  ".join([*map(str.ljust, line, widths), line[-1]]).rstrip())
    return None


def summary(row: Row, as_json: bool) -> None:
    if as_json:
        return json_lines([row])
    width = max(map(len, row))
    for name, value in row.items():
        print(f"{name.replace('_', ' '):{width}}  {plain(value)}")
    return None


def note(message: str) -> None:
    print(_CONTROLS.sub(" ", message), file=sys.stderr)


def plain(value: object) -> str:
    if value is None or value == []:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.2f}"
    if isinstance(value, Mapping):
        return " ".join(f"{name}={plain(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value))
    return _CONTROLS.sub(" ", str(value))


@contextmanager
def progress(what: str, total: int | None = None, unit: str = "posts") -> Iterator[Any]:
    """A bar on stderr, once the work has taken long enough to need one."""
    # In a log, the last state is left standing, so that its line is ended.
    logged = not sys.stderr.isatty()
    options = {"delay": 10 if logged else 1, "mininterval": 10 if logged else 0.2, "leave": logged}
    with tqdm(desc=what, total=total, unit=unit, unit_scale=unit != "steps", **options) as bar:
        yield bar


def reading(files: Sequence[str]) -> Any:
    """Progress through files, in bytes. A file that is missing is named before any is read."""
    sizes = [Path(name).stat().st_size if name != "-" else 0 for name in files]
    return progress("reading", sum(sizes) if all(sizes) else None, "B")
