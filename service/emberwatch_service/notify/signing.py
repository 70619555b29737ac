"""Signatures by the Standard Webhooks specification."""

import base64
import hmac

from sqlalchemy import select

from emberwatch_service.notify.routes import SECRET_PREFIX, Route, signing_key
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.schema import ledger


def signing_secret(route: Route, database: Database) -> str:
    """The route's own secret, or else one that is fixed by the database and the route's name."""
    if route.secret:
        return route.secret.get_secret_value()
    return SECRET_PREFIX + base64.b64encode(keyed(database, f"secret of {route.name}")).decode()


def keyed(database: Database, text: str) -> bytes:
    with database.read() as connection:
        key = connection.execute(select(ledger.c.author_key)).scalar_one()
    return hmac.digest(key, f"webhooks\0{text}".encode(), "sha256")


def signed_headers(secret: str, message_id: str, now: float, body: bytes) -> dict[str, str]:
    digest = hmac.digest(signing_key(secret), f"{message_id}.{int(now)}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now)),
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
