"""Three workers on a real Kafka and PostgreSQL, through seeded faults, against an undisturbed run.

    python -m benchmarks.faults [--faults 200] [--seed 0]

The seed fixes the posts and the plan of faults; where in the work each one lands is up to the
machine. As a control, a third run lacks one post, and the comparison must notice.
"""

import argparse
import json
import logging
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial

from sqlalchemy import select
from standardwebhooks import WebhookVerificationError

from benchmarks.faults_injected import AT_ONCE, TAKEOVER, Faults, plan
from benchmarks.faults_workers import Worker
from emberwatch_stream.store import alerts, ledger, schema
from emberwatch_stream.store.database import Database
from tests.rigs.kafka import Kafka
from tests.rigs.postgres import Postgres
from tests.rigs.receiver import SECRET, Receiver, Reply, Request
from tests.rigs.story import encode, is_hostile, story

_END = 1_700_049_600
_CALM_DAYS = 3
_HOURS_A_ROUND = 5
_STEPS_A_ROUND = 50


@dataclass
class Report:
    faults: dict[str, int]
    analysts_hit: int
    posts: int
    topics: int
    alerts: int
    messages: int
    repeated_messages: int
    differences: list[str]
    control: list[str]
    seconds: int


class Deployment:
    """A topic, a database and a receiver, with nothing in them."""

    def __init__(self, stack: ExitStack, kafka: Kafka, postgres: Postgres) -> None:
        self.stack, self.kafka = stack, kafka
        self.topic = kafka.new_topic(6)
        self.location = postgres.new_database()
        self.database = stack.enter_context(closing(Database.open(self.location)))
        self.workers: list[Worker] = []
        self.receiver = stack.enter_context(Receiver())
        self.receiver.answer = _check_signature

    def worker(self) -> Worker:
        where = ("--kafka", self.kafka.address, "--topic", self.topic, "--db", self.location)
        settings = {"webhook": self.receiver.url, "webhook_secret": SECRET, "history_hours": 1e6}
        settings |= {"kafka_session_timeout": TAKEOVER, "lease_seconds": TAKEOVER}
        self.workers.append(Worker(*where, kafka_group=self.topic, **settings))
        return self.stack.enter_context(self.workers[-1])

    def undisturbed(self, posts: list[dict]) -> dict:
        with self.kafka.producer() as producer:
            for value in map(encode, posts):
                producer.send(self.topic, value, key=value[:40])
        return self.finish()

    def finish(self) -> dict:
        """Close the last minutes, and return all that must be the same in every run."""
        last = self.worker().start("--until-caught-up")
        if last.wait() != 0:
            raise RuntimeError(last.log())
        with self.database.read() as connection:
            return _findings(connection) | {"deliveries": self._deliveries()}

    def _deliveries(self) -> list:
        """An event sent under a second id would be listed twice."""
        payloads = {request.id: request.json for request in self.receiver.accepted}
        return sorted((p["id"], p["type"], p["severity"]) for p in payloads.values())


def _check_signature(request: Request) -> Reply:
    """On arrival, since a signature is good for only five minutes."""
    try:
        request.verified()
    except WebhookVerificationError:
        return Reply(401)
    return Reply()


def _findings(connection) -> dict:
    # A post's serial number depends on the order of arrival, and the id from its source does not.
    names = dict(connection.execute(select(schema.posts.c["id", "origin_id"])).all())

    def table(name: str) -> list:
        rows = [row._asdict() for row in connection.execute(select(schema.metadata.tables[name]))]
        for row in rows:
            if "typical" in row:
                row["typical"] = [names[post] for post in row["typical"]]
        return sorted(rows, key=repr)

    found = [alert.as_dict() for alert in alerts.find(connection)]
    assigned = connection.execute(select(schema.posts.c["origin_id", "topic"]))
    return {
        "tally": ledger.Tally.of(ledger.read(connection)).as_dict(),
        "counts": [table("counts"), table("rollups")],
        "topics": [*map(table, ("topics", "topic_slices", "topic_groups")), dict(assigned.all())],
        "alerts": [row | {"evidence": [names[post] for post in row["evidence"]]} for row in found],
    }


def disturbed(site: Deployment, postgres: Postgres, posts: list[dict], rounds: list, seed: int):
    workers = [site.worker() for _ in range(3)]
    producer = site.stack.enter_context(site.kafka.producer(reconnect_backoff_max_ms=500))
    faults = Faults(
        site.kafka, postgres, site.database, site.receiver, workers, producer, site.topic
    )

    def feed_until(time: float) -> None:
        due = [post for post in posts[len(faults.sent) :] if post["time"] < time]
        faults.send([encode(post) for post in due])
        faults.sent += due

    def inject(number: int, kind: str) -> None:
        chance = random.Random(f"{seed} {number} {kind}")
        time.sleep(chance.uniform(0, 2))
        getattr(faults, kind)(chance)

    for worker in workers:
        worker.start()
    start = _END - len(rounds) * _HOURS_A_ROUND * 3600
    feed_until(start)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for number, kinds in enumerate(rounds):
            for worker in workers:
                worker.until_ready()
            print(f"round {number + 1} of {len(rounds)}:", *kinds, file=sys.stderr)
            outcomes = pool.map(partial(inject, number), kinds)
            for step in range(1, _STEPS_A_ROUND + 1):
                feed_until(start + (number + step / _STEPS_A_ROUND) * _HOURS_A_ROUND * 3600)
                time.sleep(0.08)
            list(outcomes)

    def settled() -> bool:
        with site.database.read() as connection:
            read = ledger.Tally.of(ledger.read(connection)).read
            owed = connection.scalars(select(schema.routes.c.retry_at)).all()
        extra = faults.extra["rejected"] + faults.extra["duplicates"]
        return read >= len(posts) + extra and not any(owed)

    # The survivors must get there themselves: the run that finishes is a fresh process.
    workers[0].until(settled, "the workers to read and deliver everything")
    for worker in workers:
        if worker.until_ready().terminate() != 0:
            raise RuntimeError(f"SIGTERM was not clean:\n{worker.log()[-4000:]}")
    return site.finish(), faults.extra


def differences(expected: dict, found: dict) -> list[str]:
    return [name for name in expected if expected[name] != found[name]]


def run(kafka: Kafka, count: int, seed: int) -> Report:
    started = time.monotonic()
    rounds = plan(count, random.Random(seed))
    hours = len(rounds) * _HOURS_A_ROUND
    flare_ups = range(hours - 2, 0, -_HOURS_A_ROUND)
    posts = story(_END, _CALM_DAYS + hours // 24 + 1, flare_ups)
    with Postgres() as postgres, ExitStack() as stack:
        lost = [post for post in posts if is_hostile(post)][20]
        calm, lossy, site = (Deployment(stack, kafka, postgres) for _ in range(3))
        with ThreadPoolExecutor() as pool:
            inputs = posts, [post for post in posts if post is not lost]
            expected, control = pool.map(Deployment.undisturbed, (calm, lossy), inputs)
        try:
            found, extra = disturbed(site, postgres, posts, rounds, seed)
        except Exception:
            print(*(worker.log()[-3000:] for worker in site.workers), sep="\n", file=sys.stderr)
            raise

    for name in ("rejected", "duplicates"):
        found["tally"][name] -= extra[name]
        found["tally"]["read"] -= extra[name]
    wrong = differences(expected, found)
    opened = sorted(alert for alert, event, _ in found["deliveries"] if event == "alert.opened")
    if opened != sorted(alert["id"] for alert in found["alerts"]):
        wrong.append("alerts not delivered under one id each")
    return Report(
        faults=dict(Counter(kind for kinds in rounds for kind in kinds)),
        analysts_hit=extra["analysts hit"],
        posts=len(posts),
        topics=len(found["topics"][0]),
        alerts=len(found["alerts"]),
        messages=len(found["deliveries"]),
        repeated_messages=len(site.receiver.accepted) - len(found["deliveries"]),
        differences=wrong,
        control=differences(expected, control),
        seconds=round(time.monotonic() - started),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    logging.disable()
    with Kafka() as kafka:
        report = run(kafka, flags.faults, flags.seed)
    print(json.dumps(asdict(report), indent=2))
    return 0 if report.control and not report.differences else 1


if __name__ == "__main__":
    sys.exit(main())
