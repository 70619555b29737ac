"""Commands that run one model by itself: `groups`, `score`, `topics` and `spikes`.

Each imports only its own model, to start quickly.
"""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from emberwatch_service.commands import output
from emberwatch_service.settings import Settings
from emberwatch_stream import periods
from emberwatch_stream.posts import Post, Record, Rejected
from emberwatch_stream.readers import ReadOptions, read_file

if TYPE_CHECKING:
    from emberwatch_models.topics import Tracker
    from emberwatch_stream.judge import Judge


def groups(flags: Namespace, settings: Settings) -> None:
    from emberwatch_models.lexicon import Lexicon

    lexicon = Lexicon.load(settings.dictionary)
    rows: list[dict[str, Any]]
    if flags.words:
        words = [word.encode(errors="replace").decode() for word in flags.words]
        rows = [{"word": word, "group": lexicon.lookup(word)} for word in words]
        return output.table(rows, ("word", "group"), flags.json)
    rows = [
        {"word": group.names.get("en", name), "group": name, "parents": list(group.parents)}
        | dict(group.names)
        for name, group in sorted(lexicon.groups.items())
    ]
    return output.table(rows, ("group", "parents", "en", "ru", "zh"), flags.json)


def score(flags: Namespace, settings: Settings) -> None:
    judge = settings.judge()
    for records in _read(flags):
        rows = _scored(records, judge)
        if flags.json:
            output.json_lines(rows)
        else:
            sys.stdout.writelines(f"{output.plain(r['id'])}\t{_in_words(r)}\n" for r in rows)


def _in_words(row: dict[str, Any]) -> str:
    if "error" in row:
        return output.plain(row["error"])
    named = [f"{m['group']}: {m['attitude']} (hostile {m['hostile']:.2f})" for m in row["mentions"]]
    return f"conflict {row['conflict']:.2f}\t{', '.join(named)}" if named else "names no group"


def _scored(records: Sequence[Record], judge: "Judge") -> Iterator[dict[str, Any]]:
    posts = [record for record in records if isinstance(record, Post)]
    languages, verdicts = judge([post.text for post in posts])
    positions = iter(range(len(posts)))
    for record in records:
        if isinstance(record, Post):
            index = next(positions)
            row = {"id": record.id, "lang": record.lang or languages[index]}
            yield row | judge.describe(verdicts.get(index))
        elif isinstance(record, Rejected):
            yield {"id": record.id, "error": f"{record.place}: {record.reason}"}


def topics(flags: Namespace, settings: Settings) -> None:
    from emberwatch_models.topics import Tracker

    tracker = Tracker(flags.model, flags.topics, flags.seed)
    records = [r for batch in _read(flags) for r in batch if isinstance(r, Post | Rejected)]
    posts = {index: post for index, post in enumerate(records) if isinstance(post, Post)}
    rows = dict(_tracked(posts, tracker, flags.slices))
    for index, record in enumerate(records):
        if isinstance(record, Rejected):
            error = f"{record.place}: {record.reason}"
            rows[index] = {"id": record.id, "topic": None, "error": error}
            output.note(f"set aside: {error}")
    if flags.json:
        return output.json_lines(rows[index] for index in range(len(records)))
    sizes = Counter(row["topic"] for row in rows.values() if "words" in row)
    latest = {row["topic"]: row["words"] for row in rows.values() if "words" in row}
    largest = [{"topic": id_, "posts": n, "words": latest[id_]} for id_, n in sizes.most_common()]
    return output.table(largest, ("topic", "posts", "words"), False, "No topics were found.")


def _tracked(
    posts: Mapping[int, Post], tracker: "Tracker", slices: int
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each post's key and row, slice by slice: in time order if all posts have a time."""
    from emberwatch_models.topics import Document

    order = list(posts)
    if all(post.time for post in posts.values()):
        order.sort(key=lambda index: posts[index].time)
    slices = min(slices, len(order))
    with output.progress("fitting", len(order)) as bar:
        for number in range(slices):
            part = order[len(order) * number // slices : len(order) * (number + 1) // slices]
            documents = [Document(posts[i].text, posts[i].time, posts[i].source) for i in part]
            fitted = tracker.update(documents)
            words = {topic.id: [word for word, _ in topic.words[:10]] for topic in fitted.topics}
            for index, topic in zip(part, fitted.assigned, strict=True):
                row = {"id": posts[index].id, "topic": topic, "slice": number}
                yield index, row if topic is None else row | {"words": words[topic]}
            bar.update(len(part))


def spikes(flags: Namespace, settings: Settings) -> None:
    from emberwatch_stream.count_files import find_spikes

    every = periods.seconds(flags.every) if flags.every else None
    options = ReadOptions.from_flags(flags)
    rows = (
        {
            "series": spike.series,
            "started_at": periods.iso(spike.started_at),
            "fired_at": periods.iso(spike.fired_at),
            "observed": spike.observed,
            "expected": round(spike.expected, 3),
        }
        for spike in find_spikes(flags.file, every, settings.false_alerts, options)
    )
    output.table(rows, ("series", "fired_at", "observed", "expected"), flags.json, "No spikes.")


def _read(flags: Namespace) -> Iterator[list[Record]]:
    options = ReadOptions.from_flags(flags, need_time=False)
    with output.reading([flags.file]) as bar:
        yield from read_file(flags.file, options, bar.update)
