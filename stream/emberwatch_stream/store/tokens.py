"""Named API tokens. Only a digest is stored: a token is 256 random bits, so it needs no salt."""

import re
import secrets
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select

from emberwatch_models.errors import UserError
from emberwatch_stream.store.actions import RESERVED
from emberwatch_stream.store.schema import tokens


def digest(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()


def add(connection: Connection, name: str, can_act: bool, now: float) -> str:
    """Make a token, which cannot be read back."""
    if not re.fullmatch(r"\w[\w .@-]{0,63}", name):
        raise UserError("a token's name is up to 64 letters, digits, spaces and any of . @ - _")
    if name.casefold() in RESERVED or any(row.name == name for row in every(connection)):
        raise UserError(f"the name {name!r} is taken: choose another")
    token = f"ew_{secrets.token_urlsafe(32)}"
    row = {"name": name, "digest": digest(token), "can_act": can_act, "made_at": int(now)}
    connection.execute(insert(tokens), row)
    return token


def revoke(connection: Connection, name: str) -> None:
    if all(row.name != name for row in every(connection)):
        raise UserError(f"there is no token named {name!r}: `emberwatch tokens` lists them")
    connection.execute(delete(tokens).where(tokens.c.name == name))


def every(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(select(tokens).order_by(tokens.c.name)).all()
