"""The running service: the API, the Kafka consumer, the analyst and the courier, in one process."""

import asyncio
import ipaddress
import logging
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from emberwatch_models.errors import UserError
from emberwatch_service import console, memory
from emberwatch_service.api.app import create_app
from emberwatch_service.api.context import Context
from emberwatch_service.metrics import Metrics
from emberwatch_service.notify.courier import Courier
from emberwatch_service.settings import Settings
from emberwatch_stream.analyst import Analyst
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import checkpoints, partitions

log = logging.getLogger(__name__)

_LAST_DELIVERIES = 20.0


def listen(settings: Settings) -> socket.socket:
    """Take the port before anything slow is loaded, so that a clash is reported at once."""
    where = f"{settings.host}:{settings.port}"
    try:
        family, *_, address = socket.getaddrinfo(
            settings.host or None, settings.port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE
        )[0]
        if not ipaddress.ip_address(address[0]).is_loopback and not settings.token:
            raise UserError(f"{settings.host} is not loopback, so set EMBERWATCH_TOKEN first")
        return socket.create_server(address, family=family)
    except OSError as error:
        raise UserError(f"cannot listen on {where}: {error.strerror}; try another --port") from None


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The service handles signals itself, to stop its parts in order."""
        yield


class Service:
    def __init__(
        self, settings: Settings, pipeline: Pipeline, listener: socket.socket, made_up: bool = False
    ) -> None:
        self._settings = settings
        self._listener = listener
        self._database = database = pipeline.database
        lexicon = pipeline.judge.lexicon
        host, port = listener.getsockname()[:2]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        console_url = (settings.console_url or self.url).rstrip("/")

        self._courier = Courier(database, settings.all_routes(), console_url, lexicon.groups)
        self._analyst = Analyst(database, lexicon, settings.rules(), on_alert=self._courier.wake)
        self._consumer = None
        if settings.kafka and settings.role != "analyst":
            from emberwatch_stream.kafka.consumer import Consumer

            self._consumer = Consumer(settings.kafka_options(), pipeline)
        self._metrics = Metrics(database, lexicon.groups)
        context = Context(
            pipeline=pipeline,
            token=settings.token.get_secret_value() if settings.token else None,
            loopback=ipaddress.ip_address(host).is_loopback,
            problems=self._problems,
            metrics=self._render_metrics,
            console_url=settings.console_url,
            made_up=made_up,
        )
        options = {"log_config": None, "access_log": False, "timeout_graceful_shutdown": 5}
        app = create_app(context)
        console.mount(app)
        self._server = _Server(uvicorn.Config(app, **options))  # type: ignore[arg-type]

    def run(self, until_caught_up: bool = False) -> None:
        """Serve until SIGTERM or Ctrl-C, or until all that there is has been analysed."""
        analyses = self._settings.role != "worker"
        with self._analysing(analyses):
            caught_up = asyncio.run(self._serve(until_caught_up))
        if caught_up and analyses:
            self._finish()

    async def _serve(self, until_caught_up: bool) -> bool:
        stop = asyncio.Event()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        server = asyncio.create_task(self._server.serve([self._listener]))
        server.add_done_callback(lambda _: stop.set())
        tidying = asyncio.create_task(memory.keep_small())
        log.info("serving the console at %s", self.url)
        try:
            if self._consumer:
                await self._consumer.run(stop, until_caught_up)
            elif not until_caught_up:
                await stop.wait()
            return not stop.is_set()
        finally:
            tidying.cancel()
            self._server.should_exit = True
            await server
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, signal.default_int_handler)

    @contextmanager
    def _analysing(self, wanted: bool) -> Iterator[None]:
        stop = threading.Event()
        threads = []
        if wanted:
            self._courier.register()
            threads = [
                threading.Thread(target=self._analyst.run, args=(stop,)),
                threading.Thread(target=self._courier.run, args=(stop, self._analyst.lease.held)),
            ]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def _finish(self) -> None:
        """Close the last minutes, and deliver their alerts."""
        if not self._analyst.lease.outlast_holder():
            log.info("another process is the analyst, and is left to finish")
            return
        with self._analyst.leased():
            with self._database.read() as connection:
                lateness = self._settings.lateness_seconds
                frontier = partitions.frontier(connection, time.time(), lateness, final=True)
                reached = checkpoints.cursor(connection, checkpoints.SPIKES)
            self._analyst.catch_up(frontier or reached)
            if not self._courier.drain(_LAST_DELIVERIES, self._analyst.lease.held):
                log.warning("some alerts are not delivered yet, and will be sent by the next run")

    def _problems(self) -> list[str]:
        consumer = self._consumer.problem if self._consumer else None
        causes = dict.fromkeys([consumer, *self._analyst.problems.values()])
        return [cause for cause in causes if cause]

    def _render_metrics(self) -> bytes:
        self._metrics.set_ready(not self._problems())
        return self._metrics.render()
