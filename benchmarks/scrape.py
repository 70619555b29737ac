"""How long /metrics takes on a year of data: `python -m benchmarks.scrape DB`.

DB is a new SQLite file or an empty PostgreSQL database, and a second run reuses it. Only the
tables that a scrape reads are filled. Five million mentions each get a minute's row of their
own, which is the most rows that they can make.
"""

import statistics
import sys
import time
from contextlib import closing

from sqlalchemy import insert, text

from emberwatch_models.lexicon import Lexicon
from emberwatch_service.metrics import Metrics
from emberwatch_stream.alerts import Alert
from emberwatch_stream.store import alerts, counts, outbox, partitions, schema
from emberwatch_stream.store.database import Database

NOW = 1_800_000_000
MINUTES = 365 * 1440
MENTIONS = 5_000_000
SCRAPES = 200
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :rows) "


def fill(database: Database, groups: list[str]) -> None:
    each = MENTIONS // len(groups)
    minutes = text(
        f"{NUMBERS} INSERT INTO rollups (grain, facet, group_id, value, time, posts, hostile) "
        f"SELECT 60, '', :group, '', {NOW} - (:rows - 1 - i) * :gap, 1, i % 2 FROM n"
    )
    slices = text(
        f"{NUMBERS} INSERT INTO topic_slices SELECT i / 720 * 30 + i % 30, {NOW} - i / 30 * 3600, "
        "20, 5, 5, 0.03, '[]', '[]' FROM n"
    )
    topics = text(
        f"{NUMBERS} INSERT INTO topics SELECT i, 0, 0, NULL, 480, '[]', NULL, false, NULL FROM n"
    )
    with database.write() as connection:
        connection.execute(minutes, {"group": "*", "rows": MINUTES, "gap": 60})
        for group in groups:
            connection.execute(minutes, {"group": group, "rows": each, "gap": MINUTES // each * 60})
        connection.execute(slices, {"rows": 8760 * 30})
        connection.execute(topics, {"rows": 365 * 30})
        queue = [{"post": n, "group_id": "a", "time": n, "violence": 1} for n in range(20_000)]
        connection.execute(insert(schema.reviews), queue)
        for number in range(12):
            partitions.advance(connection, "posts", number, [NOW] * 3, NOW, end_offset=9)
        outbox.register(connection, {name: outbox.Subscription(receiver="") for name in "abc"})
        for number in range(1000):
            alert = Alert(
                id=str(number),
                kind="hostility",
                group_id=groups[number % len(groups)],
                started_at=NOW,
                fired_at=NOW,
                resolved_at=NOW if number < 990 else None,
                observed=30,
                expected=1,
                paged=True,
            )
            alerts.save(connection, alert)
            alerts.announce(connection, alert, "opened", NOW)
        for name in "abc":
            outbox.advance(connection, name, 990)
        cells = [(group, NOW - 60 * n, "", "", "") for group in groups for n in range(60)]
        counts.add(connection, cells, [[3, 1]] * len(cells))
        if not database.is_sqlite:
            connection.exec_driver_sql("ANALYZE")


def measure(label: str, metrics: Metrics) -> None:
    page = metrics.render()
    assert b"emberwatch_database_up 1" in page
    wall, began = [], time.process_time()
    for _ in range(SCRAPES):
        start = time.perf_counter()
        metrics.render()
        wall.append(1000 * (time.perf_counter() - start))
    cpu = 1000 * (time.process_time() - began) / SCRAPES
    median, p95 = statistics.median(wall), statistics.quantiles(wall, n=20)[-1]
    print(f"{label}: median {median:.0f} ms, p95 {p95:.0f} ms, own CPU {cpu:.0f} ms", flush=True)


def main(location: str) -> None:
    groups = Lexicon.load().groups
    with closing(Database.open(location)) as database:
        with database.read() as connection:
            empty = not outbox.head(connection)
        if empty:
            fill(database, sorted(groups))
        measure("an ordinary hour", Metrics(database, groups, lambda: NOW - 86400))
        measure("every group in every minute", Metrics(database, groups, lambda: NOW))


if __name__ == "__main__":
    main(sys.argv[1])
