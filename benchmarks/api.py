"""Time every endpoint on a year of data: python -m benchmarks.api PLACE [--scale 0.01 1 10]

PLACE is a folder for SQLite files, or the URL of a PostgreSQL server. A database for each scale
is made there, unless an earlier run made it, and a few of its posts are corrected or erased.
Requests go one at a time over loopback HTTP, each for another group, topic or post.
"""

import argparse
import json
import random
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import httpx
import numpy as np
import uvicorn
from sqlalchemy import Engine, event
from starlette.routing import compile_path

from benchmarks.api_data import END, LASTING, year
from emberwatch_service.api.app import create_app
from emberwatch_service.api.context import Context
from emberwatch_service.metrics import Metrics
from emberwatch_stream.judge import Judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store.database import Database


class Call(NamedTuple):
    """`$name` in the path or the body is filled in by `Subjects`."""

    method: str
    path: str
    body: Any = None
    size: str = ""

    @property
    def url(self) -> str:
        return self.path if self.path[0] == "/" else f"/api/v1/{self.path}"

    def __str__(self) -> str:
        return f"{self.method} {self.path} {self.size}"


MOSCOW, KOLKATA = "timezone=Europe/Moscow", "timezone=Asia/Kolkata"
WEEK = f"since={END - 7 * 86400}"
TEXT = "Татары и башкиры вместе открыли в городе новый культурный центр"
READS = f"""
    /metrics /healthz /readyz status groups routes rejects actions reviews reviews?limit=200
    adjusters
    trends trends?every=1h trends?every=1mo trends?every=1y trends?{MOSCOW} trends?region=region-0
    trends?group=$group trends?group=$group&format=csv trends?group=$group&every=5m
    trends?group=$group&every=1h trends?group=$group&{MOSCOW} trends?group=$group&{KOLKATA}
    trends?group=$group&every=1mo&timezone=America/New_York trends?group=$group&source=source-0
    trends?group=$group&every=5m&region=region-0 trends?group=$group&region=region-0&lang=ru
    groups/rising groups/rising?span=30d groups/rising?region=region-0
    groups/$group/breakdown?by=region groups/$group/breakdown?by=source
    groups/$group/breakdown?by=source&{WEEK} groups/$group/breakdown?by=lang
    groups/$group/breakdown?by=topic groups/$group/together groups/$group/together?{WEEK}
    topics topics?{WEEK} topics?group=$group topics/$topic topics/$topic/history
    topics/$topic/history?every=1h
    posts posts?limit=200 posts/$post posts?group=$group&attitude=hostile
    posts?group=$group&source=source-400 posts?topic=$topic posts?label=violence
    posts?group=$group&also=tatars posts?q=нигде posts?group=$group&q=нигде
    alerts alerts?limit=200 alerts?group=$group alerts?status=open alerts/$alert
"""


def posts(size: int) -> Call:
    """One in a hundred names a group, and so does the first."""
    texts = (f"{'Завтра обещают дождь' if n % 100 else TEXT} {n}" for n in range(size))
    body = [{"id": f"$new-{n}", "text": text, "time": END - 60} for n, text in enumerate(texts)]
    return Call("POST", "posts", body, f"({size:,})")


CALLS = [
    *(Call("GET", path) for path in READS.split()),
    Call("POST", "score", {"text": TEXT}),
    Call("POST", "score", {"text": f"{TEXT}. " * 150}, "(10,000 characters)"),
    *map(posts, (1, 100, 10_000)),
    Call("POST", "alerts/$alert/acknowledge"),
    Call("POST", "alerts/$alert/verdict", {"verdict": True}),
    Call("POST", "alerts/$alert/silence"),
    Call("DELETE", "alerts/$alert/silence"),
    Call("PATCH", "topics/$topic", {"name": "A name"}),
    Call("PUT", "reviews/$review", {"decision": "dismissed"}),
    Call("PUT", "posts/$correction", {"attitude": "neutral"}),
    Call("DELETE", "posts/$corrected"),
    Call("DELETE", "adjusters/1"),
    Call("DELETE", "rejects/$reject"),
    Call("DELETE", "posts/$post"),
    Call("DELETE", "posts/$quoted", size="(an alert's evidence)"),
    Call("POST", "erasures", {"author_of": "$post"}, "(an author)"),
]


class Subjects:
    """What calls are about. Finding that out, or setting it up, is not timed."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._chance = random.Random()
        self.turn = 0

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def _read(self, path: str) -> Any:
        return self._client.get(f"/api/v1/{path}").raise_for_status().json()

    @cached_property
    def _groups(self) -> list[str]:
        rows = self._read("groups/rising?span=30d&limit=200")["items"]
        return [row["group"] for row in sorted(rows, key=lambda row: -row["mentions"])]

    # The largest groups and the topics that last all year are the worst cases.
    @property
    def group(self) -> str:
        return self._groups[self.turn % 20]

    @property
    def topic(self) -> int:
        return self.turn % LASTING + 1

    @property
    def alert(self) -> str:
        return self._chance.choice(self._read("alerts")["items"])["id"]

    @property
    def quoted(self) -> int:
        return self._chance.choice(
            [p for a in self._read("alerts")["items"] for p in a["evidence"]]
        )

    @property
    def reject(self) -> int:
        self._client.post("/api/v1/posts", json={"text": self.new, "time": "never"})
        return self._read("rejects")["items"][0]["id"]

    @property
    def post(self) -> int:
        while True:
            number = self._chance.randrange(1, self._read("status")["matched"] // 2)
            if self._read(f"posts/{number}")["text"]:
                return number

    @property
    def correction(self) -> str:
        post = self._read(f"posts/{self.post}")
        return f"{post['id']}/corrections/{post['mentions'][0]['group']}"

    @property
    def corrected(self) -> str:
        # Correcting a made-up post judges its text, which names Tatars whatever was stored.
        path = self.correction
        judged = f"{path.rpartition('/')[0]}/tatars"
        for each in (path, judged):
            self._client.put(f"/api/v1/posts/{each}", json={"violence": True}).raise_for_status()
        return judged

    @property
    def review(self) -> str:
        return self.corrected.replace("/corrections", "")

    @property
    def new(self) -> str:
        return uuid.uuid4().hex


def untimed(schema: dict[str, Any]) -> list[str]:
    """The operations of an OpenAPI schema that no call reaches."""
    pairs = dict.fromkeys(("correction", "corrected"), "1/corrections/a") | {"review": "1/a"}
    made = [(c.method, Template(c.url.partition("?")[0]).safe_substitute(pairs)) for c in CALLS]
    return [
        f"{method} {path}"
        for path, methods in schema["paths"].items()
        for method in map(str.upper, methods)
        if not any(method == used and compile_path(path)[0].match(url) for used, url in made)
    ]


class Work:
    """CPU seconds of this process and of its PostgreSQL backends, if those are on this machine."""

    def __init__(self, engine: Engine) -> None:
        self._backends: set[int] = set()
        if engine.dialect.name == "postgresql":
            event.listen(engine, "checkout", lambda c, *_: self._backends.add(c.info.backend_pid))

    def __call__(self) -> float:
        seconds = time.process_time()
        for pid in list(self._backends):
            with suppress(OSError):
                seconds += int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
        return seconds


@contextmanager
def serving(database: Database, judge: Judge) -> Iterator[httpx.Client]:
    metrics = Metrics(database, judge.lexicon.groups, lambda: END)
    app = create_app(Context(Pipeline(database, judge), None, True, list, metrics.render))
    # Learning runs beside requests, and would be counted as their CPU time.
    app.state.learner.nudge = lambda: None
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def measure(database: Database, judge: Judge, calls: list[Call], repeats: int) -> Iterator[str]:
    """For each call, the median and 95th percentile of wall time, and the median of CPU time."""
    work = Work(database.engine)
    with serving(database, judge) as client:
        if missed := untimed(client.get("/openapi.json").json()):
            raise SystemExit(f"no call times {', '.join(missed)}")
        subjects, headers = Subjects(client), {"content-type": "application/json"}
        for call in calls:
            spent = []
            url, body = Template(call.url), Template(json.dumps(call.body) if call.body else "")
            for subjects.turn in range(repeats + 1):
                names = {n: subjects[n] for n in (*url.get_identifiers(), *body.get_identifiers())}
                request = client.build_request(
                    call.method,
                    url.substitute(names),
                    content=body.substitute(names),
                    headers=headers,
                )
                cpu, wall = work(), time.perf_counter()
                client.send(request).raise_for_status()
                spent.append((time.perf_counter() - wall, work() - cpu))
            # The first call of each kind compiles its SQL.
            walls, cpus = np.array(spent[1:]).T * 1000
            figures = (*np.percentile(walls, [50, 95]), np.median(cpus))
            yield "".join(f"{figure:6.0f}" for figure in figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("place")
    parser.add_argument("--scale", nargs="+", type=float, default=[0.01, 1])
    parser.add_argument("--only", nargs="+", default=[""], help="calls that hold any of these")
    parser.add_argument("--repeats", type=int, default=20)
    flags = parser.parse_args()
    calls = [call for call in CALLS if any(part in str(call) for part in flags.only)]
    judge, columns = Judge(), []
    for scale in flags.scale:
        with closing(year(flags.place, scale)) as database:
            columns.append(list(measure(database, judge, calls, flags.repeats)))
    print(f"{'scale':66}", *(f"{scale:18g}" for scale in flags.scale), sep=" |")
    print(f"{'milliseconds':66}", *["   p50   p95   CPU"] * len(columns), sep=" |")
    for call, *figures in zip(calls, *columns, strict=True):
        print(f"{call!s:66}", *figures, sep=" |")


if __name__ == "__main__":
    main()
