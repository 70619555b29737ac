"""What the API needs from the service around it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store.database import Database


@dataclass(frozen=True)
class Context:
    pipeline: Pipeline
    token: str | None = field(repr=False)
    loopback: bool
    problems: Callable[[], list[str]]
    """Why the service is not ready; empty when it is."""
    metrics: Callable[[], bytes]
    console_url: str | None = None
    made_up: bool = False
    clock: Callable[[], float] = time.time

    @property
    def database(self) -> Database:
        return self.pipeline.database

    @property
    def lexicon(self) -> Lexicon:
        return self.pipeline.judge.lexicon


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Service = Annotated[Context, Depends(_context)]
