"""Cuts a JSON document of any size into pieces that each look like a small document.

`{"name": "Chat", "messages": [a gigabyte]}` becomes many `{"name": "Chat", "messages": [some]}`.
So each shape is read by one piece of code, whether it comes in a file or in a message.
The `json` module does the parsing; this one only steps through arrays, through objects too
large to parse at once, and over the records that cannot be parsed.
"""

import json
import re
from collections.abc import Iterator
from typing import IO

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import limits
from emberwatch_stream.readers.fields import TOO_LARGE, Unreadable, has_surrogates
from emberwatch_stream.readers.json_values import NOT_UTF8, TOO_DEEP, not_json
from emberwatch_stream.readers.shapes import ENVELOPE_KEYS

_PIECE_CHARS = limits.MIB // 8
_WINDOW_CHARS = 4 * limits.MIB
"""An object that is larger is stepped through. The longest text fits, even escaped."""
_DEEPEST = 1_000_000
_BETWEEN_VALUES = re.compile(r"[\s,:\ufeff]*")
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_STRUCTURE = re.compile(r'["\[\]{},]')
_parse = json.JSONDecoder(strict=False).raw_decode


class Document:
    """A window that slides over JSON text."""

    def __init__(self, name: str, stream: IO[str]) -> None:
        self._name = name
        self._stream = stream
        self._text = ""
        self._at = 0
        self._passed = 0
        self._ended = False
        self._damaged = False

    @property
    def position(self) -> int:
        return self._passed + self._at

    def pieces(self) -> Iterator[object]:
        """Yield the pieces of each top-level value. An `Unreadable` stands for a bad record."""
        while self._next_char():
            yield from self._value(0)

    def _value(self, depth: int) -> Iterator[object]:
        opener = self._next_char()
        if opener == "[" and depth <= limits.ENVELOPES:
            yield from self._array(depth + 1)
        elif not isinstance(value := self._whole(), Unreadable):
            yield value
        elif opener == "{" and depth <= limits.ENVELOPES:
            yield from self._object(depth + 1, value)
        else:
            self._skip()
            yield value

    def _array(self, depth: int) -> Iterator[object]:
        self._at += 1
        batch: list[object] = []
        began = self.position
        while self._inside("]"):
            for piece in self._value(depth):
                batch.append(piece)
                if self.position - began > _PIECE_CHARS:
                    yield batch
                    batch, began = [], self.position
        yield batch

    def _object(self, depth: int, fault: Unreadable) -> Iterator[object]:
        """Step through an envelope. Any other object is one bad record."""
        self._at += 1
        context: dict[str, object] = {}
        is_envelope = has_text = False
        while self._inside("}"):
            key = self._scalar()
            opener = self._next_char()
            has_text = has_text or key == "text"
            if key in ENVELOPE_KEYS and opener in ("[", "{"):
                is_envelope = True
                for piece in self._value(depth):
                    yield piece if isinstance(piece, Unreadable) else context | {str(key): piece}
            elif opener != "}":
                value = self._scalar()
                if key in ("id", "name", "type"):
                    context[str(key)] = value
        if has_text or not is_envelope:
            yield fault

    def _scalar(self) -> object:
        """Take the next value if it is a string or a number, and step over it otherwise."""
        if self._next_char() not in ("[", "{"):
            value = self._whole()
            if not isinstance(value, Unreadable):
                return value
        self._skip()
        return None

    def _whole(self) -> object:
        """Parse the next value at once, or stay in place and return why that cannot be done."""
        for ahead in (2**16, _WINDOW_CHARS):
            self._fill(ahead)
            try:
                value, end = _parse(self._text, self._at)
            except RecursionError:
                return Unreadable(TOO_DEEP)
            except json.JSONDecodeError as error:
                cut = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if self._ended or not cut:
                    return Unreadable(not_json(error))
            except ValueError as error:
                return Unreadable(not_json(error))
            else:
                if self._damaged and has_surrogates(self._text[self._at : end]):
                    return Unreadable(NOT_UTF8)
                self._at = end
                return value
        return Unreadable(TOO_LARGE)

    def _skip(self) -> None:
        """Step over a value by its brackets and quotes, keeping none of it."""
        depth, began = 0, self.position
        while True:
            match = _STRUCTURE.search(self._text, self._at)
            if match is None:
                self._at = len(self._text)
                if self._fill(1):
                    continue
                if depth:
                    raise self._truncated()
                return
            if depth == 0 and self._passed + match.start() > began:
                self._at = match.start()  # The end of a bare word.
                return
            char, self._at = match[0], match.end()
            if char == '"':
                self._skip_string()
            elif char in "[{":
                depth += 1
                if depth > _DEEPEST:
                    raise UserError(f"{self._name} is too deep: its JSON has {_DEEPEST:,} levels")
            elif char != ",":
                depth -= 1
            if depth <= 0:
                return

    def _skip_string(self) -> None:
        while True:
            self._at = _end(_STRING_BODY, self._text, self._at)
            if self._text[self._at : self._at + 1] == '"':
                self._at += 1
                return
            if not self._fill(2):
                raise self._truncated()

    def _inside(self, closer: str) -> bool:
        char = self._next_char()
        if not char:
            raise self._truncated()
        self._at += char == closer
        return char != closer

    def _next_char(self) -> str:
        while True:
            self._at = _end(_BETWEEN_VALUES, self._text, self._at)
            if self._at < len(self._text) or not self._fill(1):
                return self._text[self._at : self._at + 1]

    def _fill(self, ahead: int) -> bool:
        """Have `ahead` characters in the window, if the file has that many left."""
        left = len(self._text) - self._at
        if left < ahead and not self._ended:
            wanted = max(ahead - left, 2**18)
            more = self._stream.read(wanted)
            self._ended = len(more) < wanted
            self._damaged = self._damaged or has_surrogates(more)
            self._passed += self._at
            self._text, self._at = self._text[self._at :] + more, 0
        return len(self._text) - self._at >= ahead

    def _truncated(self) -> UserError:
        return UserError(
            f"{self._name} is truncated or has an unclosed quote: its JSON ends in the middle of "
            "a value; export or copy it again"
        )


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
