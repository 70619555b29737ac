"""A database with a made-up year, for `benchmarks.api`.

Five days are drawn at random and written straight to the tables, with counts that agree with the
posts. SQL then repeats them through the year. A run that is cut short goes on where it stopped.
"""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import psycopg
from psycopg.errors import DuplicateDatabase
from sqlalchemy import Connection, Table, func, inspect, make_url, select, text

from emberwatch_models.feedback import Adjuster, Trial
from emberwatch_models.lexicon import Lexicon
from emberwatch_stream.alerts import Alert, Case
from emberwatch_stream.store import actions, adjusters, alerts, bulk, ledger, outbox, schema, topics
from emberwatch_stream.store.counts import DAY, HOUR, MINUTE, ROLLUPS
from emberwatch_stream.store.database import Database

START = 1_735_689_600  # 1 January 2025
DAYS = 365
END = START + DAYS * DAY
MENTIONS = 5_000_000
"""At a scale of 1. Posts, alerts, rejects and authors all grow with the scale."""
_AUTHORS = 100_000
LASTING = 10
"""Topics that live all year, and take half of the posts. Twenty more begin every five days."""
_STEP = 5 * DAY
_SOURCES = 500
_MEASURES = ("posts", "hostile", "positive", "conflict")
_SYLLABLES = [a + b for a in "бвгдзклмнпрст" for b in "аеиоу"]
_WORDS = [f"{a}{b}{c}н" for a in _SYLLABLES[:12] for b in _SYLLABLES for c in _SYLLABLES[:4]]
FACETS = {
    "source": np.array([f"source-{n}" for n in range(_SOURCES)], dtype=object),
    "region": np.array([f"region-{n % 80}" for n in range(_SOURCES)], dtype=object),
    "lang": np.array((["ru"] * 8 + ["en", "zh"]) * (_SOURCES // 10), dtype=object),
}


def zipf(chance: np.random.Generator, kinds: int, size: int) -> Any:
    weights = 1 / np.arange(1, kinds + 1)
    return chance.choice(kinds, size, p=weights / weights.sum())


def summed(keys: Sequence[Any], amounts: Any) -> tuple[list[Any], Any]:
    low = [int(key.min()) for key in keys]
    shape = [int(key.max()) - least + 1 for key, least in zip(keys, low, strict=True)]
    codes = np.ravel_multi_index([key - least for key, least in zip(keys, low, strict=True)], shape)
    codes, where = np.unique(codes, return_inverse=True)
    found = [key + least for key, least in zip(np.unravel_index(codes, shape), low, strict=True)]
    return found, [np.bincount(where, column).astype(np.int64) for column in amounts]


def write(connection: Connection, table: Table, **columns: Any) -> None:
    order = np.argsort(columns["time"], kind="stable")
    lists = [c[order].tolist() if np.ndim(c) else [c] * len(order) for c in columns.values()]
    bulk.insert(connection, table, list(zip(*lists, strict=True)), tuple(columns))


class Days:
    def __init__(self, lexicon: Lexicon, scale: float) -> None:
        self.scale = scale
        self.names = np.array([*sorted(lexicon.groups), schema.EVERYONE], dtype=object)
        place = {name: index for index, name in enumerate(self.names)}
        self.ranked = np.random.default_rng(0).permutation(len(lexicon.groups))
        self.families = [
            [place[kin] for kin in (name, *lexicon.ancestors(name))] for name in self.names[:-1]
        ]

    def add(self, connection: Connection, start: int) -> None:
        chance = np.random.default_rng(1)
        wanted = math.ceil(self.scale * MENTIONS * _STEP / (DAYS * DAY))
        drawn = iter(self.ranked[zipf(chance, len(self.ranked), 2 * wanted)].tolist())
        rows: list[tuple[int, int, bool]] = []
        size = 0
        while len(rows) < wanted:
            named = [next(drawn) for _ in range(1 + (size % 4 == 0))]
            family = {kin for group in named for kin in self.families[group]}
            rows += [(size, group, group in named) for group in sorted(family)]
            size += 1
        post, group, outright = np.array(rows).T
        time = np.sort(chance.integers(start, start + _STEP, size))
        source, mood = zipf(chance, _SOURCES, size), chance.random(size)
        hostile, positive, conflict = mood < 0.15, mood > 0.9, chance.random(size) < 0.1
        brief = LASTING + 1 + zipf(chance, 20, size)
        topic = np.where(chance.random(size) < 0.5, 1 + zipf(chance, LASTING, size), brief)
        ids = 1 + np.arange(size)
        words = np.array(_WORDS, dtype=object)[zipf(chance, len(_WORDS), size * 24)]
        texts = [f"Татары {' '.join(line)}" for line in words.reshape(size, -1).tolist()]
        authors = chance.integers(math.ceil(self.scale * _AUTHORS), size=size)
        write(
            connection,
            schema.posts,
            **{"id": ids, "key": chance.integers(2**62, size=size), "time": time, "edited": 0},
            **{"stored_at": time, "origin_id": ids.astype(str), "erased": False, "judged_by": ""},
            **{"text": np.array(texts, dtype=object), "author": authors},
            **{"conflict": conflict * 0.9, "topic": topic, "fit": mood},
            **{facet: values[source] for facet, values in FACETS.items()},
        )
        attitude = np.where(hostile, "hostile", np.where(positive, "positive", "neutral"))
        spans = np.array([None, "[[0,6]]"], dtype=object)[outright]
        pairs = {"post": ids[post], "group_id": self.names[group], "time": time[post]}
        write(
            connection,
            schema.mentions,
            **pairs | {"attitude": attitude[post], "slur": False, "spans": spans},
            **{"hostile": hostile[post] * 0.9, "positive": positive[post] * 0.9},
        )
        calls = (mood[post] < 0.003) & (outright == 1)
        write(connection, schema.reviews, violence=0.9, **{n: c[calls] for n, c in pairs.items()})
        amounts = np.array([np.ones(size), hostile, positive, conflict])
        self._count(connection, time, source, post, group, amounts)
        self._topics(connection, time, topic, ids, post, group, amounts[[0, 1, 3]])
        for index in chance.integers(size - 5, size=math.ceil(25 * self.scale)).tolist():
            at, target = int(time[index]), self.names[group[post == index][0]]
            case = Case(groups=[target], words=_WORDS[:8], evidence=ids[index:][:5].tolist())
            when = {"started_at": at, "fired_at": at + 300, "resolved_at": at + 3 * HOUR}
            figures = {"observed": 40, "expected": 2.0, "paged": True, "case": case}
            alert = Alert(id=f"a{ids[index]}", kind="hostility", group_id=target, **when, **figures)
            alerts.save(connection, alert)
        rejected = [
            (int(i), start, "line 1", "no time", t[:80])
            for i, t in zip(ids, texts[::-1][: math.ceil(100 * self.scale)], strict=False)
        ]
        bulk.insert(connection, schema.rejects, rejected)
        ledger.write(connection, last_post=size)

    def _count(
        self, connection: Connection, time: Any, source: Any, post: Any, group: Any, amounts: Any
    ) -> None:
        """Each post that names a group stands among 99 from its source that name none."""
        everyone = np.full(len(time), len(self.names) - 1)
        totals = np.zeros_like(amounts)
        totals[0] = 100
        cell = [np.append(group, everyone), np.append(time[post], time) // MINUTE]
        cell.append(np.append(source[post], source))
        (group, minute, source), sums = summed(cell, np.hstack((amounts[:, post], totals)))
        write(
            connection,
            schema.counts,
            **{"group_id": self.names[group], "time": minute * MINUTE},
            **{facet: values[source] for facet, values in FACETS.items()},
            **dict(zip(_MEASURES, sums, strict=True)),
        )
        for grain, facet in ROLLUPS:
            values, codes = np.unique(
                FACETS[facet] if facet else [""] * _SOURCES, return_inverse=True
            )
            keys = [group, codes[source], minute * MINUTE // grain]
            (named, value, period), rolled = summed(keys, sums)
            write(
                connection,
                schema.rollups,
                **{"grain": grain, "facet": facet, "group_id": self.names[named]},
                **{"value": values[value], "time": period * grain},
                **dict(zip(_MEASURES, rolled, strict=True)),
            )

    def _topics(
        self,
        connection: Connection,
        time: Any,
        topic: Any,
        ids: Any,
        post: Any,
        group: Any,
        amounts: Any,
    ) -> None:
        hour = time // HOUR
        (named, when, story), sums = summed([group, hour[post], topic[post]], amounts[:2, post])
        place = {"group_id": self.names[named], "time": when * HOUR, "topic": story}
        write(connection, schema.topic_groups, **place, posts=sums[0], hostile=sums[1])
        (story, when), (size, hostile, conflict, total) = summed([topic, hour], [*amounts, ids])
        strength = size / np.bincount(hour - hour[0])[when - hour[0]]
        words = msgspec.json.encode([(word, 0.05) for word in _WORDS[:60:4]]).decode()
        typical = np.array([f"[{post}]" for post in (total // size).tolist()], dtype=object)
        write(
            connection,
            schema.topic_slices,
            **{"topic": story, "time": when * HOUR, "posts": size, "hostile": hostile},
            **{"conflict": conflict, "strength": strength, "words": words, "typical": typical},
        )


def repeat(connection: Connection, table: Table, scale: float) -> None:
    """Copy a table's five days to each later five, with new ids."""
    size = ledger.read(connection).last_post
    times = ("time", "stored_at", "started_at", "fired_at", "resolved_at")
    moved = {name: f"{name} + n * {_STEP}" for name in times}
    moved |= {name: f"{name} + n * {size}" for name in ("id", "post", "key")}
    moved |= {"topic": f"topic + CASE WHEN topic > {LASTING} THEN n * 20 ELSE 0 END"}
    moved |= {"origin_id": "origin_id || '-' || n", "excerpt": "excerpt || n"}
    moved |= {"author": f"(author + n * 7919) % {math.ceil(scale * _AUTHORS)}"}
    moved |= {"id": "id || '-' || n"} if table is schema.alerts else {}
    columns = ", ".join(moved.get(name, f'"{name}"') for name in table.c.keys())  # noqa: SIM118
    copies = ", ".join(f"({n})" for n in range(1, DAYS * DAY // _STEP))
    insert = f"WITH copies(n) AS (VALUES {copies}) INSERT INTO {table.name} SELECT {columns} FROM"

    def run(statement: str) -> None:
        connection.execute(text(statement))

    run(f"CREATE TEMPORARY TABLE days AS SELECT * FROM {table.name}")
    for index in table.indexes:
        index.drop(connection)
    if connection.dialect.name == "sqlite":
        by_key = table in (schema.counts, schema.rollups, schema.topic_groups)
        run(f"{insert} days CROSS JOIN copies" if by_key else f"{insert} copies CROSS JOIN days")
    else:
        # PostgreSQL keeps rows where they were written, so as in life, one group's are scattered.
        key = inspect(connection).get_pk_constraint(table.name)
        run(f"ALTER TABLE {table.name} DROP CONSTRAINT {key['name']}")
        run(f"{insert} copies, LATERAL (SELECT * FROM days WHERE n > 0 OFFSET 0) AS days")
    run("DROP TABLE days")


def reindex(connection: Connection, table: Table) -> None:
    """Put back what `repeat` dropped in order to write quickly."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql(
            "SET LOCAL maintenance_work_mem = '2GB';"
            "SET LOCAL max_parallel_maintenance_workers = 0;"
            f"ALTER TABLE {table.name} ADD PRIMARY KEY ({', '.join(table.primary_key.c.keys())})"
        )
    for index in table.indexes:
        index.create(connection)


def finish(connection: Connection) -> None:
    topics.summarise(connection, range(LASTING + 20 * DAYS * DAY // _STEP + 1))
    last = connection.scalar(select(func.max(schema.posts.c.id))) or 0
    ledger.write(connection, last_post=last, matched=last, unmatched=99 * last)
    for alert in reversed(alerts.find(connection)):
        alerts.announce(connection, alert, "opened", alert.fired_at)
        actions.record(connection, alert.fired_at, actions.LOCAL, "acknowledge", alert.id)
    outbox.register(connection, {"team": outbox.Subscription(receiver="")})
    adjusters.publish(connection, "retired", Adjuster({}), asdict(Trial(0, 0)), END)
    if connection.dialect.name == "postgresql":
        # As autovacuum would have, over a year.
        connection.commit()
        connection.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql("VACUUM ANALYZE")


def fill(database: Database, scale: float) -> None:
    names = "posts mentions counts rollups topic_slices topic_groups reviews alerts rejects"
    tables = [schema.metadata.tables[name] for name in names.split()]
    steps: list[Callable[[Connection], None]] = [
        lambda connection: Days(Lexicon.load(), scale).add(connection, START)
    ]
    for table in tables:
        steps += [partial(repeat, table=table, scale=scale), partial(reindex, table=table)]
    steps.append(finish)
    with database.engine.connect() as connection:
        if database.is_sqlite:
            for pragma in ("journal_mode = DELETE", "synchronous = OFF", "secure_delete = OFF"):
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            connection.exec_driver_sql("PRAGMA cache_size = -500000")
        for done in range(ledger.read(connection).batch, len(steps)):
            if database.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            steps[done](connection)
            ledger.write(connection, batch=done + 1)
            connection.commit()
            print(f"step {done + 1} of {len(steps)}", file=sys.stderr)


def year(place: str, scale: float) -> Database:
    """The filled database of this scale, in a folder or on a PostgreSQL server."""
    name = f"year_{scale:g}".replace(".", "_")
    if "://" in place:
        with psycopg.connect(place, autocommit=True) as server, suppress(DuplicateDatabase):
            server.execute(f"CREATE DATABASE {name}")
        location = make_url(place).set(database=name).render_as_string(hide_password=False)
    else:
        Path(place).mkdir(parents=True, exist_ok=True)
        location = str(Path(place, f"{name}.db"))
    with closing(Database.open(location)) as database:
        fill(database, scale)
    # Filling trades away durability, so the timed connections are new ones.
    return Database.open(location)
