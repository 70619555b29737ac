"""A webhook receiver on loopback.

with Receiver() as receiver:
    ...                       # send to receiver.url, signed with SECRET
    [request] = receiver.wait(1)
    assert request.verified()["group"] == "tatars"
"""

import base64
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

from tests.rigs.programs import free_port, wait_for

SECRET = "whsec_" + base64.b64encode(b"a key that only tests sign with.").decode()


@dataclass
class Reply:
    status: int = 200
    body: str = "ok"
    headers: dict | None = None


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes
    time: float
    status: int | None = None

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def id(self):
        return self.headers["webhook-id"]

    def verified(self, secret=SECRET):
        """The payload, if the reference library accepts its signature."""
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    """Set `answer` to a function from a Request to a Reply to make it misbehave."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/hooks/s3cr3t-path"
        self.requests = []
        self.answer = lambda request: Reply()
        self._server = None

    @property
    def accepted(self):
        return [request for request in self.requests if 200 <= (request.status or 0) < 300]

    def wait(self, count, seconds=120):
        """The accepted requests, once there are at least `count`."""
        wait_for(lambda: len(self.accepted) >= count, f"{count} webhooks", seconds)
        return self.accepted

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.path, headers, body, time.time())
                receiver.requests.append(request)
                reply = receiver.answer(request)
                request.status = reply.status
                self.send_response(reply.status)
                for name, value in (reply.headers or {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body.encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        """Refuse connections until `start` is called again."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
