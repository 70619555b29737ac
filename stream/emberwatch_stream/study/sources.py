"""Reads files, or a period of the database, into an archive."""

from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from sqlalchemy import Connection, func, select

from emberwatch_models.classifier import Verdict
from emberwatch_models.lexicon import Lexicon
from emberwatch_models.topics.arrays import on_all_cores
from emberwatch_stream.judge import Judge
from emberwatch_stream.posts import Deletion, Post, Record, Rejected
from emberwatch_stream.readers import Chunk, read_chunks
from emberwatch_stream.regions import region_id
from emberwatch_stream.store import posts as stored_posts
from emberwatch_stream.store import schema, trends
from emberwatch_stream.store.database import Database
from emberwatch_stream.store.ranges import Facets, Selection
from emberwatch_stream.study.archive import Archive
from emberwatch_stream.study.collector import Collector, Part, Said
from emberwatch_stream.study.plan import Files, Plan, Progress, Stored
from emberwatch_stream.verdicts import as_stored, rolled_up

_CHUNKS_AT_ONCE = 8
_STORED_AT_ONCE = 5000


def read_files(
    files: Files, plan: Plan, judge: Judge, spool: IO[bytes], progress: Progress
) -> Archive:
    size = sum(Path(path).stat().st_size for path in files.paths if path != "-")
    done: Counter[str] = Counter()
    options = replace(files.options, need_time=False)
    regions = {source: region_id(region) for source, region in files.regions.items()}
    chunks = (
        chunk
        for path in files.paths
        for chunk in read_chunks(path, options, lambda read: done.update(bytes=read))
    )
    collector = Collector(judge.lexicon, plan, spool)

    def judged(chunk: Chunk) -> tuple[Part, list[Record]]:
        posts, others = [], []
        for record in chunk.records():
            if type(record) is Post and _within(record.time, plan):
                record.region = record.region or regions.get(record.source, "")
                posts.append(record)
            else:
                others.append(record)
        verdicts = judge([post.text for post in posts])[1] if posts else {}
        said = {index: _said(verdict, judge.lexicon) for index, verdict in verdicts.items()}
        return Part.of(posts, said), others

    while some := list(islice(chunks, _CHUNKS_AT_ONCE)):
        for part, others in on_all_cores(judged, some):
            collector.add(part)
            for record in others:
                if isinstance(record, Rejected):
                    collector.reject(record)
                elif isinstance(record, Deletion):
                    collector.deleted.append(record.key)
                else:
                    collector.tally["outside" if isinstance(record, Post) else "skipped"] += 1
        progress("reading", min(done["bytes"] / size, 1) if size else 0)
    return collector.finish()


def read_database(
    stored: Stored, plan: Plan, judge: Judge, spool: IO[bytes], progress: Progress
) -> Archive:
    """Verdicts are the stored ones, with moderators' corrections. A text that has expired or was
    erased still counts toward its groups, and has no topic."""
    # The counts that give the denominators go by the minute.
    start, end = plan.since // 60 * 60, plan.until // 60 * 60
    column, collector = schema.posts.c, Collector(judge.lexicon, plan, spool)
    within, last, done = (column.time >= start, column.time < end), 0, 0
    versions: set[str] = set()
    with closing(Database.open(stored.location, create=False)) as database, database.read() as db:
        size = db.scalar(select(func.count()).select_from(schema.posts).where(*within)) or 0
        while rows := stored_posts.load(db, column.id > last, *within, limit=_STORED_AT_ONCE):
            last, done = rows[-1].id, done + len(rows)
            rows = [row for row in rows if row.mentions]
            versions.update(row.judged_by for row in rows)
            posts = [
                Post(row.key, row.origin_id or "", row.text or "", row.time, region=row.region)
                for row in rows
            ]
            said = {index: Said(row.labels, row.mentions) for index, row in enumerate(rows)}
            collector.add(Part.of(posts, said))
            collector.tally["textless"] += sum(row.text is None for row in rows)
            progress("reading", min(done / size, 1))
        archive = replace(collector.finish(), judged_by=sorted(versions))
        return _with_totals(archive, db, trends.extent(db, start, end))


def _with_totals(archive: Archive, db: Connection, extent: tuple[int, int] | None) -> Archive:
    if not extent:
        return archive
    whole, anywhere = np.array(extent), Facets()
    total = int(trends.sums(db, schema.EVERYONE, whole, ["posts"], anywhere).sum())
    if not len(archive.timeline):
        return replace(archive, total=total)
    edges = archive.timeline.edges.clip(*extent)
    by_region = Selection([schema.EVERYONE], by="region", values=archive.regions)
    sums, regions = by_region.sums(db, whole, ["posts"]), np.zeros(len(archive.regions), np.int64)
    regions[sums.key] = sums.amounts[:, 0]
    periods = trends.sums(db, schema.EVERYONE, edges, ["posts"], anywhere)[:, 0]
    return replace(archive, total=total, period_totals=periods, region_totals=regions)


def _within(time: int, plan: Plan) -> bool:
    """A post with no date lies in no chosen period."""
    return not plan.bounded or max(plan.since, 1) <= time < plan.until


def _said(verdict: Verdict, lexicon: Lexicon) -> Said:
    labels, named = as_stored(verdict)
    return Said(labels, rolled_up(named, lexicon))
