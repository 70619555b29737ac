"""Opens a file or stdin as a stream of bytes, unpacked."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.fields import storable

Progress = Callable[[int], None]
"""Is told how many more bytes of the file, as stored, have been read."""

_PACKED_SUFFIXES = (".gz", ".zst", ".zstd", ".bz2", ".xz")
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@dataclass
class Input:
    name: str
    suffix: str
    """In lower case, and that of the packed file: ".csv" for "posts.CSV.gz"."""
    head: bytes
    """The first mebibyte, which `stream` also begins with."""
    stream: IO[bytes]
    path: Path | None
    """Set if the content can also be read from there: it is neither packed nor a pipe."""
    content: "Content"

    def marked_encoding(self) -> str:
        """The encoding that a byte order mark declares, or ""."""
        return next((name for mark, name in _BYTE_ORDER_MARKS if self.head.startswith(mark)), "")

    def text(self, encoding: str, newline: str | None = "") -> IO[str]:
        """Bytes that do not decode become lone surrogates, so they spoil only their record."""
        return io.TextIOWrapper(self.stream, encoding, "surrogateescape", newline)


class _Pulled(io.RawIOBase):
    """A stream that gives `head`, and then whatever `pull` returns."""

    def __init__(self, head: bytes, pull: Callable[[int], bytes]) -> None:
        self._head = io.BytesIO(head)
        self._pull = pull

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._pull(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Content:
    """What a file holds, unpacked and within the limit."""

    def __init__(self, name: str, file: IO[bytes], progress: Progress | None) -> None:
        self._name = name
        self._file = file
        self._progress = progress
        self.stored = self._unpacked = 0
        magic = self._read_stored(10)
        self._raw = io.BufferedReader(_Pulled(magic, self._read_stored))
        self.stream, self._damaged = _unpacked(magic, self._raw)
        self.is_packed = self.stream is not self._raw

    def read(self, size: int) -> bytes:
        name = self._name
        try:
            data: bytes = self.stream.read(size)
        except EOFError:
            raise UserError(f"{name} is truncated: the archive ends early; copy it again") from None
        except self._damaged as error:
            raise UserError(f"{name} is damaged and cannot be read: {error}") from None
        # To bzip2 and xz, a later part that begins with damage looks like the end.
        if not data and self.is_packed and self._raw.read(4096).strip(b"\0"):
            raise UserError(f"{name} is damaged part-way through; copy it again")
        self._unpacked += len(data)
        # A bomb of tiny records does its harm by their number, long before it does by its size.
        if self._unpacked > 10 * self.stored and _is_scraps(data):
            self._unpacked += 100 * len(data)
        if limits.is_bomb(self._unpacked, self.stored):
            raise UserError(
                f"{name} unpacks to over {limits.UNPACK_RATIO} times its size, which posts never "
                "do; if you trust it, unpack it first"
            )
        return data

    def _read_stored(self, size: int) -> bytes:
        data = self._file.read(size)
        self.count(len(data))
        return data

    def count(self, size: int) -> None:
        """Report that this many more bytes of the file, as stored, have been read."""
        self.stored += size
        if self._progress and size:
            self._progress(size)


@contextmanager
def open_input(path: str | Path, progress: Progress | None = None) -> Iterator[Input]:
    """Open `path`, or stdin for "-". Compression is told by content, not by name."""
    piped = str(path) == "-"
    name = "stdin" if piped else storable(str(path))
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if piped else stack.enter_context(Path(path).open("rb"))
            content = Content(name, file, progress)
        except OSError as error:
            raise UserError(f"cannot read {name}: {error.strerror}") from None
        stack.enter_context(content.stream)
        direct = None if piped or content.is_packed or not file.seekable() else Path(path)
        head = content.read(limits.MIB)
        plain = Path(name.lower())
        suffix = plain.with_suffix("").suffix if plain.suffix in _PACKED_SUFFIXES else plain.suffix
        stream = io.BufferedReader(_Pulled(head, content.read), 2**16)
        try:
            yield Input(name, suffix, head, stream, direct, content)
        except UnicodeError as error:
            raise UserError(f"{name} cannot be decoded ({error}): check --encoding") from None


def _is_scraps(data: bytes) -> bool:
    """Does a line, an array or an object begin every few bytes?"""
    return max(map(data.count, b"\n\r[{")) * 8 > len(data)


def _unpacked(magic: bytes, stream: IO[bytes]) -> tuple[Any, tuple[type[Exception], ...]]:
    """The content of `stream`, and the errors by which it reports damage."""
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=stream), (OSError, zlib.error)
    if magic.startswith(b"BZh") and magic[4:] == b"1AY&SY":
        return bz2.BZ2File(stream), (OSError,)
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(stream), (OSError, lzma.LZMAError)
    # The second mark is a skippable frame, with which pzstd begins.
    if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        # Reddit's dumps are packed with a window of 2 GiB.
        window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
        return zstd.ZstdFile(stream, options=window), (OSError, zstd.ZstdError)
    return stream, (OSError,)
