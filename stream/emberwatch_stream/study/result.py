"""A finished study, and the folder that it is written to."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from emberwatch_models.errors import UserError
from emberwatch_models.studies.model import Fit
from emberwatch_stream.judge import Judge
from emberwatch_stream.spreadsheets import BOM, csv_lines
from emberwatch_stream.study import record, report
from emberwatch_stream.study.archive import Archive
from emberwatch_stream.study.groups import GroupPortrait
from emberwatch_stream.study.plan import Files, Plan, Stored
from emberwatch_stream.study.tables import TABLES
from emberwatch_stream.study.topics import TopicPortrait

REPORT, RECORD = "report.html", "study.json"
_NAMES = (REPORT, *(f"{name}.csv" for name in TABLES), RECORD)


@dataclass(frozen=True, repr=False)
class Study:
    source: Files | Stored
    plan: Plan
    judge: Judge
    archive: Archive
    fit: Fit | None
    """None when the posts are too few for topics."""
    groups: Sequence[GroupPortrait]
    topics: Sequence[TopicPortrait]

    def __repr__(self) -> str:
        return f"Study({', '.join(f'{name}={n}' for name, n in self.summary().items())})"

    def summary(self) -> dict[str, int]:
        subjects = [topic.relevance.subject for topic in self.topics]
        return {
            "posts": self.archive.total,
            "matched": self.archive.naming,
            "duplicates": self.archive.tally.get("duplicates", 0),
            "rejected": self.archive.tally.get("rejected", 0),
            "groups": sum(group.direct > 0 for group in self.groups),
            "topics": len(subjects),
            "ethnic_topics": subjects.count("ethnic"),
            "international_topics": subjects.count("international"),
        }

    def table(self, name: str) -> list[dict[str, Any]]:
        """The rows of one of the CSV files, by its name without ".csv"."""
        if name not in TABLES:
            raise UserError(f"{name!r} is not a table: choose from {', '.join(TABLES)}")
        columns, *rows = TABLES[name](self)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def write(self, folder: str | PathLike[str]) -> Path:
        """Write the report, the tables and the record, and return the report's path."""
        folder = prepare_folder(folder)
        # An earlier study in the folder stays whole until this one is.
        with tempfile.TemporaryDirectory(prefix=".study-", dir=folder) as scratch:
            draft = Path(scratch)
            (draft / REPORT).write_text(report.render(self), "utf-8")
            (draft / RECORD).write_bytes(record.encode(self, folder))
            for name, table in TABLES.items():
                rows = table(self)
                with (draft / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                    file.write(BOM)
                    while lines := csv_lines(islice(rows, 10_000)):
                        file.write(lines)
            for name in _NAMES:
                (draft / name).replace(folder / name)
        return folder / REPORT


def prepare_folder(folder: str | PathLike[str]) -> Path:
    """Makes the folder. A study may replace an earlier study, but no other file."""
    path = Path(folder)
    taken = [name for name in _NAMES if (path / name).exists()]
    try:
        if taken:
            record.load(path)
    except (UserError, OSError):
        raise UserError(f"{path / taken[0]} would be overwritten: choose another folder") from None
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise UserError(f"cannot write to the folder {path}: {error.strerror}") from None
    return path
