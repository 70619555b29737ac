"""Taking out of topics the words that only erased texts supported."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection, Text, bindparam, cast, func, select, update

from emberwatch_stream.erasure.witnesses import Witnesses, unsupported
from emberwatch_stream.store import bulk
from emberwatch_stream.store.counts import DAY
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.schema import posts, topic_events, topic_slices, topics
from emberwatch_stream.store.topics import SLICE

_SOON = 2 * DAY
"""A post's words are weightiest when it is new: if they are not on show by then, they never are."""
_slice = topic_slices.c
# Words are looked for in the JSON as it is stored, since parsing it would take far longer.
_SHOWN = (
    select(_slice.topic, func.aggregate_strings(cast(_slice.words, Text), ""))
    .where(_slice.time.between(bindparam("start"), bindparam("end")))
    .group_by(_slice.topic)
)
_SHOWN_IN_TOPIC = _SHOWN.where(_slice.topic == bindparam("topic"))
_WITNESSES = Witnesses(
    select(posts.c.text, posts.c.time).where(posts.c.topic == bindparam("topic")), posts.c.time
)


def clear(connection: Connection, gone: Sequence[StoredPost], bags: Mapping[int, set[str]]) -> None:
    """`bags` gives each post's words, by its id."""
    used: dict[tuple[int | None, int], set[str]] = defaultdict(set)
    for post in gone:
        used[post.topic, post.time - post.time % SLICE] |= bags[post.id]
    kin = _kin(connection, {home for home, _ in used if home is not None})
    ours = bulk.among(connection, topics.c.id, {*kin, *(t for of in kin.values() for t, _ in of)})
    query = select(topics.c.id, cast(topics.c.words, Text)).where(ours)
    latest = dict(connection.execute(query).all())

    supported: dict[int, set[str]] = defaultdict(set)
    for (home, time), bag in used.items():
        soon = {"start": time, "end": time + _SOON}
        shown: dict[int, str] = {}
        if home is None:
            # A story's first posts get no topic, and lend their words to whichever it becomes.
            shown.update(connection.execute(_SHOWN, soon).all())
        else:
            for topic in {home, *(other for other, since in kin[home] if since >= time)}:
                found = connection.execute(_SHOWN_IN_TOPIC, soon | {"topic": topic})
                shown[topic] = "".join([latest.get(topic, ""), *(words for _, words in found)])
        for topic, words in shown.items():
            doubtful = {word for word in bag - supported[topic] if f'"{word}"' in words}
            left, times = unsupported(doubtful, _WITNESSES.near(connection, time, topic=topic))
            supported[topic] |= doubtful - left
            if left:
                # Posts erased earlier kept their words on show because this one held them too.
                _remove(connection, topic, min([time, *times]), left)


def _kin(connection: Connection, homes: Collection[int]) -> dict[int, list[tuple[int, int]]]:
    """For each topic, those that it came from or passed into, and when."""
    event = topic_events.c
    kin: dict[int, list[tuple[int, int]]] = {home: [] for home in homes}
    for own, other in ((event.topic, event.other), (event.other, event.topic)):
        pairs = select(own, other, event.time).where(bulk.among(connection, own, homes))
        for home, topic, time in connection.execute(pairs.where(other.is_not(None))):
            kin[home].append((topic, time))
    return kin


def _remove(connection: Connection, topic: int, since: int, gone: set[str]) -> None:
    later = (_slice.topic == topic, _slice.time > since - SLICE)
    slices = connection.execute(select(_slice.time, _slice.words).where(*later)).all()
    changes = [(topic_slices, {"topic": topic, "time": at}, shown) for at, shown in slices]
    latest = connection.scalars(select(topics.c.words).filter_by(id=topic))
    changes += [(topics, {"id": topic}, shown) for shown in latest]
    for table, key, shown in changes:
        if (kept := [pair for pair in shown if pair[0] not in gone]) != shown:
            connection.execute(update(table).filter_by(**key).values(words=kept))
