"""CSV that a spreadsheet opens as it was meant, and in which no text becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable

BOM = "\ufeff"
"""Without it at the start of a file, Excel takes UTF-8 for the local code page."""

# A cell begins with the text, and where Excel's separator is ";", after each of those too.
_FORMULA = re.compile(r"""(?:^|[;\t\r\n])(?=[ "]*[-=+@＝＋－＠])""")


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows(map(_cell, row) for row in rows)
    return lines.getvalue()


def _cell(value: object) -> object:
    return _FORMULA.sub(r"\g<0>'", value) if isinstance(value, str) else value
