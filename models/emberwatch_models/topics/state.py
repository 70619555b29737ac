"""Everything that a tracker knows, and its stored form: a version, then MessagePack."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_64_digest

from emberwatch_models.errors import UserError
from emberwatch_models.topics.boilerplate import Boilerplate
from emberwatch_models.topics.corpus import Vocabulary
from emberwatch_models.topics.inheritance import Inheritance
from emberwatch_models.topics.ledger import Ledger
from emberwatch_models.topics.mixture import Mixture

_MAGIC = b"EWTOPICS"
_VERSION = 1


@dataclass
class State:
    seed: int
    ledger: Ledger
    # Exactly one of these two is set.
    mixture: Mixture | None = None
    inheritance: Inheritance | None = None
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    boilerplate: Boilerplate = field(default_factory=Boilerplate)
    now: int = 0  # in slices
    aged_at: int = 0
    unaged_posts: int = 0


def encode(state: State) -> bytes:
    body = msgspec.msgpack.encode(state, enc_hook=_pack)
    return _MAGIC + bytes([_VERSION]) + xxh3_64_digest(body) + body


def decode(stored: bytes) -> State:
    magic, version, digest, body = stored[:8], stored[8:9], stored[9:17], stored[17:]
    if magic == _MAGIC and version > bytes([_VERSION]):
        raise UserError(
            f"the saved topics have format {version[0]}, from a newer Emberwatch: upgrade this one"
        )
    # The kernels trust their indices, so damage must be caught here.
    if magic != _MAGIC or digest != xxh3_64_digest(body):
        raise UserError("the saved topics are damaged: rebuild them with `emberwatch reanalyse`")
    return msgspec.msgpack.decode(body, type=State, dec_hook=_unpack)


def _pack(array: Any) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _unpack(_: type, packed: Any) -> Any:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape).copy()
