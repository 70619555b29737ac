"""The HTTP application: guards first, and then the endpoints."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Depends, FastAPI
from fastapi_offline import FastAPIOffline
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from emberwatch_service.api import (
    access,
    alerts,
    audit,
    corrections,
    erasures,
    errors,
    groups,
    intake,
    operations,
    posts,
    topics,
    trends,
)
from emberwatch_service.api.context import Context
from emberwatch_service.api.learner import Learner
from emberwatch_service.api.limits import Limits

_ENDPOINTS = (
    intake,
    trends,
    groups,
    topics,
    posts,
    alerts,
    corrections,
    erasures,
    audit,
    operations,
)


def create_app(context: Context) -> FastAPI:
    refused = {"model": errors.Problem, "description": "What is wrong, and what to do"}
    app = FastAPIOffline(
        title="Emberwatch",
        summary="Early warning of inter-ethnic conflict in social media",
        version=operations.VERSION,
        lifespan=_serving,
        redoc_url=None,
        static_url="/docs/assets",
        # Swagger UI would otherwise send the schema's address to its makers' validator.
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        responses={"4XX": refused, 503: refused},
    )
    app.state.context = context
    app.state.learner = Learner(context.pipeline, context.clock)
    errors.install(app)

    api = APIRouter(prefix="/api/v1", dependencies=[Depends(access.caller)])
    for module in _ENDPOINTS:
        api.include_router(module.router)
    app.include_router(api)
    app.include_router(operations.probes)

    # The last one added sees a request first.
    app.add_middleware(Limits)
    app.add_middleware(access.Guard, context)
    app.add_middleware(_Private)
    return app


@asynccontextmanager
async def _serving(_: FastAPI) -> AsyncIterator[None]:
    # The models are loaded and stay. Each full collection would spend 100 ms of a request on them.
    gc.freeze()
    yield
    gc.unfreeze()


class _Private:
    """Replies hold strangers' words, which a browser must not run, nor keep past an erasure."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["x-content-type-options"] = "nosniff"
                headers["x-frame-options"] = "DENY"
                if scope["path"].startswith("/api"):
                    headers["cache-control"] = "no-store"
            await send(message)

        await self._app(scope, receive, marked)
