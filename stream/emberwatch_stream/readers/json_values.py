"""Parses one JSON value as collectors write it, or says why it cannot be parsed."""

import json
import re

import msgspec

from emberwatch_stream.readers import limits
from emberwatch_stream.readers.fields import TOO_LARGE, Unreadable

NOT_UTF8 = "not UTF-8, as messages must be; a file in another encoding needs --encoding"
TOO_DEEP = "too deep: the JSON is nested by hundreds of levels"

_OUTER_TEXT = re.compile(
    r'[^{]*\{[^{]*?"(?:text|full_text|body|content)"\s*:\s*"'
    r'((?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)'
)
_decode_any = msgspec.json.Decoder().decode


def parse_json(payload: bytes) -> object:
    """Parse one message, or raise `Unreadable`."""
    if len(payload) > limits.RECORD_BYTES:
        raise Unreadable(TOO_LARGE)
    try:
        try:
            return _decode_any(payload)
        except (ValueError, msgspec.DecodeError):
            # Collectors write NaN, raw tabs and halves of emoji, which only `json` accepts.
            text = payload.decode("utf-8-sig", "surrogatepass")
            return json.loads(text.rstrip().removesuffix(","), strict=False)
    except UnicodeDecodeError:
        raise Unreadable(NOT_UTF8) from None
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except ValueError as error:
        raise Unreadable(not_json(error)) from None


def not_json(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not JSON: {error.msg.removesuffix(' at').removesuffix(' starting').lower()}"
    return "too large: a number has thousands of digits"


def salvaged_text(payload: bytes) -> str:
    """How the text of broken JSON begins. The rest is not shown, since it may name the author."""
    match = _OUTER_TEXT.match(payload[:4000].decode(errors="replace"))
    return json.loads(f'"{match[1]}"', strict=False) if match else ""
