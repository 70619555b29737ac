"""The Faust app: its driver hands the agent one event for each fetch.

Faust's usual event for each record costs more than all the rest of the pipeline, and its usual
driver runs in a thread that cannot be stopped while it starts. The hooks in use are private, so
Faust's version is pinned and `test_private_hooks.py` checks them.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Any, cast

import faust
import mode
from faust.transport.drivers import aiokafka as stock
from faust.types import TP, ConsumerMessage, Message

from emberwatch_stream.kafka.fetch import Fetch
from emberwatch_stream.kafka.member import Member

_PACE = 0.05
"""The least time between fetches, so that a trickle does not cost a transaction a post."""


async def run_app(
    member: Member, topics: Sequence[str], handle: Callable[[Fetch], Awaitable[None]]
) -> None:
    """Pass each fetch to `handle`, while the next arrives. Ends only by an error or a cancel."""
    app = _App(member, topics)

    @app.agent(app.topic(*topics, schema=_AsFetched(), acks=False), name="posts")
    async def posts(fetches: faust.StreamT[Fetch]) -> None:
        try:
            async for fetch in fetches:
                await handle(fetch)
        except Exception as error:
            # Faust would restart the agent, and go on past the fetch that failed.
            app.fail(error)

    try:
        await app.start()
        await app.topics.on_client_only_start()
        app.flow_control.resume()
        await app._fetcher.start()
        raise await app.failure
    finally:
        await app._fetcher.stop()
        # Faust would leave running the task of a fetch that waits for room in the agent's queue.
        app.flow_control.clear()
        await app.stop()


class _Driver(stock.Consumer):
    """The `Member` does the talking to Kafka, on the app's own event loop."""

    def _new_consumer_thread(self) -> Any:
        return mode.Service()

    async def subscribe(self, topics: Iterable[str]) -> None:
        """The member has subscribed, and deals with rebalances itself."""

    def assignment(self) -> set[TP]:
        return set()

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Message]]:
        app = cast(_App, self.app)
        try:
            fetch = await app.member.fetch()
        except Exception as error:
            app.fail(error)
            await self.sleep(timeout)
            return
        if fetch:
            due = self.loop.time() + _PACE
            # A fetch spans partitions and topics, and travels under the name of the first.
            message = ConsumerMessage(
                *app.route, 0, 0.0, 0, None, None, cast(Any, fetch), None, 0, 0, app.route
            )
            message.generation_id = app.consumer_generation_id
            yield app.route, message
            await asyncio.sleep(due - self.loop.time())


class _Transport(stock.Transport):
    Consumer = _Driver


class _AsFetched(faust.Schema[None, Fetch]):
    def loads_value(self, app: Any, message: Message, **_: Any) -> Any:
        return message.value


class _App(faust.App):
    # In this mode Faust keeps no tables and leaves the consumer group to its driver.
    client_only = True
    logger = logging.getLogger("faust.app")

    class BootStrategy(faust.App.BootStrategy):  # type: ignore[misc, valid-type]
        def client_only(self) -> list[Any]:
            return [self.app.agents, self.app.topics]

    def __init__(self, member: Member, topics: Sequence[str]) -> None:
        loop = asyncio.get_running_loop()
        super().__init__("emberwatch", loop=loop, stream_buffer_maxsize=1, web_enabled=False)
        self.member = member
        self.route = TP(topics[0], 0)
        self.failure: asyncio.Future[BaseException] = loop.create_future()

    def fail(self, error: BaseException) -> None:
        if not self.failure.done():
            self.failure.set_result(error)

    def _crash(self, reason: BaseException) -> None:
        self.fail(reason)

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """The database is the only state."""
