"""Every refusal is `{"detail": "what is wrong, and what to do"}`."""

import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy import exc

from emberwatch_models.errors import UserError

log = logging.getLogger(__name__)

UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
_LONGEST = 600


class Problem(BaseModel):
    detail: str


def refusal(status: int, detail: str, **headers: str) -> JSONResponse:
    # The detail may quote the request, which can be long, and need not be valid Unicode.
    detail = detail[:_LONGEST].encode(errors="replace").decode()
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"detail": detail}, status, named)


def cause(error: Exception) -> object:
    """The driver's own words, without the statement that met the fault."""
    return getattr(error, "orig", error)


def database_failed(error: Exception) -> JSONResponse:
    log.error("the database failed: %s", cause(error))
    return refusal(503, "the database does not answer: try again, and see the log", retry_after="5")


def install(app: FastAPI) -> None:
    @app.exception_handler(UserError)
    async def refuse(_: Request, error: UserError) -> JSONResponse:
        return refusal(422, str(error))

    @app.exception_handler(RequestValidationError)
    async def explain(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = [
            f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: "
            + ("there is no such field" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()[:10]
        ]
        if isinstance(error.body, bytes):
            faults = ["send the body as JSON, with `Content-Type: application/json`"]
        return refusal(422, "; ".join(faults))

    for kind in UNAVAILABLE:
        app.add_exception_handler(kind, lambda _, error: database_failed(error))
