"""`study.json`: everything that it takes to repeat a study, and to tell that it came out alike."""

from __future__ import annotations

import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from emberwatch_models.errors import UserError
from emberwatch_stream.study.plan import Files, Plan

if TYPE_CHECKING:
    from emberwatch_stream.study.result import Study

FORMAT = 1


class _Versioned(msgspec.Struct):
    """What every format has, so that a later one is refused by its number."""

    format: int


class Record(msgspec.Struct):
    format: int
    emberwatch: str
    settings: Plan
    files: Files | None
    """Paths are from the record's own folder. None is a database, whose URL may hold a password."""
    dictionary: str
    classifier: str
    posts_digest: str
    chosen: dict[str, int | float | str]
    summary: dict[str, int]

    def differences(self, study: Study) -> list[str]:
        """What is not as it was, and may make the results differ."""
        now = of(study)
        names = ("emberwatch", "dictionary", "classifier", "posts_digest")
        changed = [name for name in names if getattr(self, name) != getattr(now, name)]
        return [name.removesuffix("_digest") for name in changed]


def of(study: Study) -> Record:
    return Record(
        format=FORMAT,
        emberwatch=version("emberwatch"),
        settings=study.plan,
        files=study.source if isinstance(study.source, Files) else None,
        dictionary=study.judge.lexicon.version,
        classifier=", ".join(study.archive.judged_by) or study.judge.classifier.version,
        posts_digest=study.archive.digest,
        chosen={
            "every": study.archive.timeline.every,
            "documents": len(study.archive.corpus),
            "vocabulary": len(study.archive.corpus.words),
            **(study.fit.settings if study.fit else {}),
        },
        summary=study.summary(),
    )


def encode(study: Study, folder: Path) -> bytes:
    record = of(study)
    if files := record.files:
        here = folder.resolve()
        paths = [p if p == "-" else os.path.relpath(os.path.realpath(p), here) for p in files.paths]
        record.files = replace(files, paths=tuple(map(printable, paths)))
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def load(path: str | Path) -> Record:
    """From `study.json`, or from the folder that holds it."""
    file = Path(path) / "study.json" if Path(path).is_dir() else Path(path)
    try:
        text = file.read_text("utf-8-sig")
        if msgspec.json.decode(text, type=_Versioned).format > FORMAT:
            raise UserError(f"{file} was written by a later release: upgrade emberwatch")
        record = msgspec.json.decode(text, type=Record)
    except (ValueError, msgspec.DecodeError) as error:
        raise UserError(f"{file} is not a study's record: {error}") from None
    if files := record.files:
        paths = tuple(p if p == "-" else str(file.parent / p) for p in files.paths)
        record.files = replace(files, paths=paths)
    return record


def printable(path: str) -> str:
    """A file's name need not be valid UTF-8, and JSON and HTML must be."""
    return path.encode(errors="replace").decode()
