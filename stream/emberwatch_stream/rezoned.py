"""Recognising posts that were loaded before in another time zone.

A copy is known by its key and its minute. But a file that is read again with another
`--timezone`, or an old export without zones beside a new one, gives each post another minute.
"""

from dataclasses import replace

import msgspec
import numpy as np
from sqlalchemy import Connection, select

from emberwatch_stream.batch import Batch
from emberwatch_stream.store import bulk, seen
from emberwatch_stream.store.counts import HOUR
from emberwatch_stream.store.schema import posts

# Zones differ by quarters of an hour. A whole day apart is more likely an id that is used daily.
_ZONE_GAPS = frozenset(range(-23 * HOUR, 23 * HOUR + 1, HOUR // 4)) - {0}


class Rezoned:
    def __init__(self) -> None:
        self.copies = 0
        self._gaps: set[int] = set()

    def align(self, connection: Connection, batch: Batch) -> Batch:
        """Give such posts the times under which they are stored, so that they count as copies."""
        self._learn_gaps(connection, batch)
        if not self._gaps:
            return batch
        moves = np.zeros_like(batch.minutes)
        known = seen.holds(connection, batch.keys, batch.minutes)
        for gap in sorted(self._gaps):
            found = ~known & seen.holds(connection, batch.keys, batch.minutes + gap)
            moves[found] = gap
            known |= found
        self.copies += int(np.count_nonzero(moves))
        kept = {}
        for index, (post, verdict) in batch.kept.items():
            move = int(moves[index])
            times = {"time": post.time + move, "edited": post.edited and post.edited + move}
            kept[index] = (msgspec.structs.replace(post, **times), verdict)
        return replace(batch, minutes=batch.minutes + moves, kept=kept)

    def _learn_gaps(self, connection: Connection, batch: Batch) -> None:
        """Only posts that name a group keep their texts, so they are the witnesses for the rest."""
        arriving = {(post.key, post.text): post.time for post, _ in batch.kept.values()}
        same_key = bulk.among(connection, posts.c.key, {key for key, _ in arriving})
        gaps: dict[tuple[int, str], set[int]] = {}
        for key, text, time in connection.execute(
            select(*posts.c["key", "text", "time"]).where(same_key)
        ):
            if (key, text) in arriving:
                gaps.setdefault((key, text), set()).add(time - arriving[key, text])
        for gap in {gap for found in gaps.values() if 0 not in found for gap in found} & _ZONE_GAPS:
            # Summer time may apply to other posts and not to the witness.
            self._gaps |= {gap - HOUR, gap, gap + HOUR} & _ZONE_GAPS
