"""Telling a story that has risen from one that has only been given a new topic.

The tracker splits, merges and founds topics as it learns, so posts that came all along can gather
under an id with no past. To the detector that is a flare-up. Their words show whether it is.
"""

import math
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from emberwatch_stream.analysis import cases
from emberwatch_stream.analysis.series import SAMPLE, Series
from emberwatch_stream.store import counts
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.topics import SLICE

_STORY_WORDS = 6
_EARLIER_POSTS = 3000
_LEAST_RISE = 1.5
_DEVIATIONS = 2.0


def has_risen(
    connection: Connection, series: Series, found: Sequence[StoredPost], start: int, end: int
) -> bool:
    """Whether posts like `found` are clearly commoner in the stream than they were before."""
    bags = [cases.bag(post.text) for post in found if post.text is not None]
    common = cases.commonest(word for bag in bags for word in bag)[:_STORY_WORDS]
    story = {word for word, count in common if 2 * count >= common[0][1]}

    # A story may begin in the slice before the one in which it gets its topic.
    older = counts.totals(connection, SLICE, 0, start - SLICE, limit=1)
    until = start - SLICE if older else start
    earlier = connection.execute(series.all_texts(until).limit(_EARLIER_POSTS)).all()
    before = _alike(story, (cases.bag(row.text) for row in earlier))
    if not before:
        return True
    since = earlier[-1].time if len(earlier) == _EARLIER_POSTS else 0
    usual = counts.volume(connection, since, until)
    lately = counts.volume(connection, found[0].time if len(found) == SAMPLE else start, end)

    # Of all the alike posts, this share would fall in the spike at the least rise that matters.
    share = _LEAST_RISE * lately / (_LEAST_RISE * lately + usual)
    during = _alike(story, bags)
    total = before + during
    return during - total * share >= _DEVIATIONS * math.sqrt(total * share * (1 - share))


def _alike(story: set[str], bags: Iterable[frozenset[str]]) -> int:
    return sum(2 * len(story & bag) > len(story) for bag in bags)
