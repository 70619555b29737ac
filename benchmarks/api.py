"""Time every endpoint on a year of data: python -m benchmarks.api DB [--only TEXT]

DB is made by `benchmarks.api_data`, and a few of its posts are corrected or erased. Requests go
one at a time over loopback HTTP, each for another group, topic or post.
"""

import argparse
import json
import random
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import uvicorn
from sqlalchemy import Engine, event

from benchmarks.api_data import END, LASTING
from emberwatch_service.api.app import create_app
from emberwatch_service.api.context import Context
from emberwatch_service.metrics import Metrics
from emberwatch_stream.judge import Judge
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store.database import Database

MOSCOW, KOLKATA = "timezone=Europe/Moscow", "timezone=Asia/Kolkata"
WEEK = f"since={END - 7 * 86400}"
TEXT = "Татары и башкиры вместе открыли в городе новый культурный центр"
READS = f"""
    /metrics /readyz status groups routes rejects actions reviews adjusters
    trends trends?every=1h trends?every=1mo trends?every=1y trends?{MOSCOW} trends?region=region-0
    trends?group=GROUP trends?group=GROUP&format=csv trends?group=GROUP&every=5m
    trends?group=GROUP&every=1h trends?group=GROUP&{MOSCOW} trends?group=GROUP&{KOLKATA}
    trends?group=GROUP&every=1mo&timezone=America/New_York trends?group=GROUP&source=source-0
    trends?group=GROUP&every=5m&region=region-0 trends?group=GROUP&region=region-0&lang=ru
    groups/rising groups/rising?span=30d groups/rising?region=region-0
    groups/GROUP/breakdown?by=region groups/GROUP/breakdown?by=source
    groups/GROUP/breakdown?by=source&{WEEK} groups/GROUP/breakdown?by=lang
    groups/GROUP/breakdown?by=topic groups/GROUP/together groups/GROUP/together?{WEEK}
    topics topics?{WEEK} topics?group=GROUP topics/TOPIC topics/TOPIC/history
    topics/TOPIC/history?every=1h
    posts posts/POST posts?group=GROUP&attitude=hostile posts?group=GROUP&source=source-400
    posts?topic=TOPIC posts?label=violence posts?group=GROUP&also=tatars posts?q=нигде
    posts?group=GROUP&q=нигде alerts alerts?group=GROUP alerts?status=open alerts/ALERT
"""
CALLS: list[tuple[str, str, Any]] = [("GET", path, None) for path in READS.split()]
CALLS += [
    ("POST", "score", {"text": TEXT}),
    ("POST", "posts", [{"id": f"POST-{n}", "text": TEXT, "time": END - 60} for n in range(10)]),
    ("POST", "alerts/ALERT/acknowledge", None),
    ("PATCH", "topics/TOPIC", {"name": "A name"}),
    ("PUT", "posts/POST/corrections/NAMED", {"attitude": "neutral"}),
    ("DELETE", "posts/POST", None),
    ("POST", "erasures", {"author_of": "POST"}),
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
def serving(database: Database) -> Iterator[httpx.Client]:
    judge = Judge()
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db")
    parser.add_argument("--only", nargs="+", default=[""], help="calls that hold any of these")
    parser.add_argument("--repeats", type=int, default=20)
    flags = parser.parse_args()
    database = Database.open(flags.db, create=False)
    work, chance = Work(database.engine), random.Random()
    with serving(database) as client:

        def read(path: str) -> Any:
            return client.get(f"/api/v1/{path}").raise_for_status().json()

        groups = read("groups/rising?span=30d&limit=200")["items"]
        groups = [row["group"] for row in sorted(groups, key=lambda row: -row["mentions"])]
        alerts, posts = read("alerts")["items"], read("status")["matched"]
        print(f"{'':66}{'wall, ms':>14}{'CPU, ms':>14}\n{'':66}" + f"{'p50':>7}{'p95':>7}" * 2)
        for method, path, body in CALLS:
            if not any(part in f"{method} {path}" for part in flags.only):
                continue
            spent = []
            for turn in range(flags.repeats + 1):
                post = {"text": None}
                while post["text"] is None and "POST" in f"{path} {body}":
                    post = read(f"posts/{chance.randrange(1, posts // 2)}")
                names = {
                    # The largest groups and the topics that last all year are the worst cases.
                    "GROUP": groups[turn % 20],
                    "TOPIC": turn % (2 * LASTING) + 1,
                    "ALERT": alerts[turn % len(alerts)]["id"],
                    "POST": post.get("id"),
                    "NAMED": post.get("mentions", [{}])[0].get("group"),
                }
                url, content = path, json.dumps(body) if body else ""
                for name, value in names.items():
                    url, content = url.replace(name, str(value)), content.replace(name, str(value))
                url = url if url[0] == "/" else f"/api/v1/{url}"
                headers = {"content-type": "application/json"}
                cpu, wall = work(), time.perf_counter()
                client.request(method, url, content=content, headers=headers).raise_for_status()
                spent.append((time.perf_counter() - wall, work() - cpu))
            # The first call of each kind compiles its SQL.
            figures = np.percentile(np.array(spent[1:]) * 1000, [50, 95], axis=0).T.ravel()
            print(f"{method + ' ' + path:66}" + "".join(f"{x:7.0f}" for x in figures), flush=True)


if __name__ == "__main__":
    main()
