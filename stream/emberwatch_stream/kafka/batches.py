"""Kafka's record batches, unpacked within a limit and read in steps.

aiokafka inflates a batch whatever its size, and builds an object for every record and header,
so a few kilobytes could take gigabytes. The layout is version 2 of Kafka's message format.
"""

import struct
from collections.abc import Iterator
from mmap import mmap

import cramjam
import numpy as np
from numpy.typing import NDArray

from emberwatch_models.kernels import inner, kernel

MAX_UNPACKED = 32 << 20
"""Producers send about 1 MB at most, unless they are told otherwise."""

_STEP_BYTES = 4 << 20
"""A large batch is handed on in steps of about this size."""
_HEADER = struct.Struct(">q13xhi30xi")
"""The first offset, the attributes, the last offset less the first, and the number of records."""
_LENGTH = struct.Struct(">8xi")
_CODEC_BITS = 7
_SNAPPY = 2
_STREAM_CODECS = {1: cramjam.gzip, 3: cramjam.lz4, 4: cramjam.zstd}
_JAVA_SNAPPY = b"\x82SNAPPY\0"
_NO_ROOM = ("failed to write whole buffer", "is smaller than required")


class UnreadableBatch(Exception):
    """The message is the reason shown to the user."""


def split(log: bytes) -> Iterator[bytes]:
    """The whole batches of a fetch, which may end in part of one."""
    start = 0
    while start + _LENGTH.size <= len(log):
        end = start + _LENGTH.size + _LENGTH.unpack_from(log, start)[0]
        if end > len(log):
            return
        yield log[start:end]
        start = end


class OpenBatch:
    def __init__(self, batch: bytes, room: mmap) -> None:
        """`room` has `MAX_UNPACKED` bytes, and is free again once this returns."""
        self.left: int
        self._first, attributes, self._last, self.left = _HEADER.unpack_from(batch)
        self._data, self._position = batch, _HEADER.size
        if codec := attributes & _CODEC_BITS:
            try:
                size = _inflate(codec, memoryview(batch)[_HEADER.size :], room)
            except (cramjam.DecompressionError, KeyError) as error:
                if not any(words in str(error) for words in _NO_ROOM):
                    raise UnreadableBatch("damaged: the batch cannot be unpacked") from None
                raise UnreadableBatch(
                    f"too large: the batch of {self.left:,} unpacks to over {MAX_UNPACKED >> 20} "
                    "MiB; lower the producer's batch size, and send its records again"
                ) from None
            self._data, self._position = room[:size], 0
        self.size = len(self._data)

    def take(self, start: int, limit: int) -> tuple[list[int], list[bytes | None]]:
        """The offsets and values of the next records, of those from offset `start` on."""
        data, found = self._data, np.empty((3, limit), np.int64)
        try:
            count, self._position, self.left = _walk(
                data, self._position, self.left, self._first, self._last, start, found
            )
        except IndexError:
            raise UnreadableBatch("damaged: the batch's records do not fit in it") from None
        offsets, starts, ends = found[:, :count].tolist()
        return offsets, [data[a:b] if a <= b else None for a, b in zip(starts, ends, strict=True)]


def _inflate(codec: int, packed: memoryview, room: mmap) -> int:
    if codec != _SNAPPY:
        return int(_STREAM_CODECS[codec].decompress_into(packed, room))
    if packed[:8] != _JAVA_SNAPPY:
        return cramjam.snappy.decompress_raw_into(packed, room)
    # Java's clients write a header of 16 bytes, and then blocks that each follow their length.
    start, size = 16, 0
    while start < len(packed):
        end = start + 4 + int.from_bytes(packed[start : start + 4])
        size += cramjam.snappy.decompress_raw_into(packed[start + 4 : end], memoryview(room)[size:])
        start = end
    return size


@kernel
def _walk(
    data: bytes,
    position: int,
    left: int,
    first: int,
    last: int,
    start: int,
    found: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Fill `found` with offsets, and where values begin and end. A null ends before it begins."""
    count = size = 0
    while left > 0 and count < found.shape[1] and size < _STEP_BYTES:
        length, body = _varint(data, position)
        _, at = _varint(data, body + 1)  # The timestamp, after a byte of attributes.
        offset, at = _varint(data, at)
        key_length, at = _varint(data, at)
        value_length, at = _varint(data, at + max(key_length, 0))
        fits = 0 < length <= len(data) - body and max(value_length, 0) <= body + length - at
        if not (fits and 0 <= offset <= last):
            raise IndexError
        position, left = body + length, left - 1
        if first + offset >= start:
            found[0, count] = first + offset
            found[1, count], found[2, count] = at, at + value_length
            count, size = count + 1, size + length
    return count, position, left


@inner
def _varint(data: bytes, at: int) -> tuple[int, int]:
    """A zigzag number of seven bits a byte, and where it ends."""
    value = 0
    for shift in range(0, 64, 7):
        if not 0 <= at < len(data):
            break
        value |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            return (value >> 1) ^ -(value & 1), at
    raise IndexError
