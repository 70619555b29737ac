"""Reads a file, or some bytes as a file, into one list of records."""

from pathlib import Path

from emberwatch_stream.readers import ReadOptions, read_file

SAMPLES = Path(__file__).parent.parent / "stream" / "readers" / "samples"
WORKBOOKS = SAMPLES.with_name("workbooks")
TEN = 1709287200
"""2024-03-01T10:00:00Z, when most samples were posted."""


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [record for batch in read_file(path, ReadOptions(**options)) for record in batch]


def outline(records):
    """A post as its text, and any other record as the name of its type."""
    return [getattr(record, "text", type(record).__name__) for record in records]
