"""The parts in which a file is read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Post, Record
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.messages import read_lines, relabel
from emberwatch_stream.readers.options import ReadOptions

CHUNK_BYTES = 2 * limits.MIB
CHUNK_RECORDS = 40_000


@dataclass(frozen=True)
class Lines:
    """Whole lines of JSON, not yet parsed."""

    data: bytes
    place: str
    first: int
    options: ReadOptions

    def records(self) -> list[Record]:
        return read_lines(self.data, self.place, self.first, self.options)

    def split(self, ways: int) -> Iterator["Lines"]:
        start, first = 0, self.first
        while start < len(self.data):
            end = self.data.find(b"\n", start + len(self.data) // ways) + 1 or len(self.data)
            yield replace(self, data=self.data[start:end], first=first)
            start, first = end, first + self.data.count(b"\n", start, end)


@dataclass(frozen=True)
class Parsed:
    """Records of a format that has to be parsed in order."""

    ready: list[Record]

    def records(self) -> list[Record]:
        return self.ready

    def split(self, ways: int) -> Iterator["Parsed"]:
        size = len(self.ready) // ways + 1
        return (Parsed(self.ready[at : at + size]) for at in range(0, len(self.ready), size))


Chunk = Lines | Parsed
"""About 2 MB of a file. It can be split, and sent to other processes that call `records()`."""


def batched(records: Iterator[Record], options: ReadOptions) -> Iterator[Chunk]:
    batch: list[Record] = []
    size = 0
    try:
        for record in records:
            batch.append(record)
            size += len(record.text) if isinstance(record, Post) else 0
            if size > CHUNK_BYTES // 2 or len(batch) >= CHUNK_RECORDS:
                yield Parsed(relabel(batch, options))
                batch, size = [], 0
    except UserError:
        if batch:  # What came before the damage is still good.
            yield Parsed(relabel(batch, options))
        raise
    if batch:
        yield Parsed(relabel(batch, options))
