"""Copies of erased posts among the rejected records.

An excerpt is the start of a text. The first release also stored the start of a raw record, which
may show its id, link and author, and stop within the text. A reason may quote a value, which is
the text when a record's fields are mixed up.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from sqlalchemy import Connection, select, update

from emberwatch_stream.store import bulk
from emberwatch_stream.store.posts import StoredPost
from emberwatch_stream.store.schema import rejects

_TELLING = 24
"""A text is known by this many of its first characters."""
_SHORTEST = 6
"""Fewer characters than this may be in any record by chance."""
_END = "\0"
_CLEARED = {"excerpt": "", "reason": "(erased)"}
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\([^u\0])|\\(?:u[0-9a-fA-F]*)?(?=\0)")


def clear(connection: Connection, gone: Sequence[StoredPost], names: Collection[str] = ()) -> None:
    """Blank what holds the opening, id or link of any of these posts, or any of `names`."""
    openings = {post.text[:_TELLING] for post in gone if post.text}
    labels = {*names, *(label for post in gone for label in (post.origin_id, post.url) if label)}
    whole = {label if len(label) >= _SHORTEST else f'"{label}"' for label in labels}
    whole |= {opening for opening in openings if len(opening) < _TELLING}
    with connection.execute(select(*rejects.c[(*_CLEARED, "id")])) as result:
        # The driver's own tuples: wrapping each row would cost more than searching it.
        rows = result.cursor.fetchall()
    for place, (column, cleared) in enumerate(_CLEARED.items()):
        values = list({row[place] for row in rows})
        if copies := {values[found] for found in _holding(values, openings, whole)}:
            ids = [row[-1] for row in rows if row[place] in copies]
            ours = bulk.among(connection, rejects.c.id, ids)
            connection.execute(update(rejects).where(ours).values({column: cleared}))


def _holding(values: Sequence[str], openings: set[str], whole: set[str]) -> Iterator[int]:
    """The places of the values that hold an opening, whole or cut off, or any of `whole`."""
    written = _END.join([*values, ""])
    starts = {opening[:size] for opening in openings for size in range(_SHORTEST, _TELLING + 1)}
    for text in (written, _unescaped(written)) if "\\" in written else (written,):
        found = [at for part in whole for at in _places(text, part)]
        for head in {opening[:_SHORTEST] for opening in openings}:
            places = _places(text, head)
            found += [at for at in places if text[at : at + _TELLING].split(_END)[0] in starts]
        if found:
            ends = list(accumulate(len(value) + 1 for value in text.split(_END)))
            yield from (bisect_right(ends, at) for at in found)


def _places(text: str, part: str) -> Iterator[int]:
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def _unescaped(text: str) -> str:
    """The start of some JSON is not JSON, so no parser will read it."""

    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return chr(int(escape[1], 16)).replace(_END, "")
        return {"n": "\n", "r": "\r", "t": "\t"}.get(escape[2], escape[2] or "")

    # JSON writes an emoji as two surrogates, which UTF-16 joins again.
    halves = _ESCAPE.sub(character, text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
