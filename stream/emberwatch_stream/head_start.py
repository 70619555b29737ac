"""Analysing a first load while it is still being read.

Analysis has one core, and over years of posts it takes as long as reading them. Most files are in
time order, so it follows the reading, and is undone if a post turns out to be older. Its results
are the same either way.
"""

from emberwatch_stream import spread
from emberwatch_stream.analyst import Analyst
from emberwatch_stream.store import ledger
from emberwatch_stream.store.lease import LeaseLostError

_EVERY = 4
"""Batches between steps, each of which saves a checkpoint."""


class HeadStart:
    def __init__(self, analyst: Analyst) -> None:
        self._analyst = analyst
        self._batches = 0
        with analyst.database.read() as connection:
            # To undo it in a database with a past would be to analyse all of that again.
            self._going = spread.cores() > 1 and not ledger.read(connection).batch

    def follow(self, time: int) -> None:
        """Call after storing each batch, with the time of its oldest post."""
        self._batches += 1
        if self._going:
            try:
                self._going = self._step(time)
            except LeaseLostError:
                self._going = False

    def close(self) -> None:
        self._analyst.lease.release()

    def _step(self, time: int) -> bool:
        analyst = self._analyst
        with analyst.database.read() as connection:
            book = ledger.read(connection)
        # A deletion takes its words from the tracker at once, wherever analysis stands.
        spoiled = book.late or book.deleted
        if not spoiled and self._batches % _EVERY:
            return True
        if not analyst.lease.keep():
            # A running service is the analyst, and is left to it.
            return False
        if spoiled:
            analyst.start_over()
            return False
        analyst.advance(time)
        return True
