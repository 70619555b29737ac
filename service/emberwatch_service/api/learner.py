"""Learning from corrections in the background, as moderators make them."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import Row

from emberwatch_models import feedback
from emberwatch_models.classifier import Verdict
from emberwatch_models.feedback import Example, Trial
from emberwatch_service.api.errors import UNAVAILABLE, cause
from emberwatch_stream.pipeline import Pipeline
from emberwatch_stream.store import actions, adjusters, corrections

log = logging.getLogger(__name__)

_EVERY = 10
"""New corrections between one trial and the next."""
_LATEST = 3000
_OTHERS = 1200


class Learner:
    def __init__(self, pipeline: Pipeline, clock: Callable[[], float]) -> None:
        self._pipeline = pipeline
        self._clock = clock
        self._lock = threading.Lock()
        self._nudged = False
        self.thread: threading.Thread | None = None

    def nudge(self) -> None:
        """A correction has been made. Returns at once."""
        with self._lock:
            self._nudged = True
            if self.thread is None:
                self.thread = threading.Thread(target=self._run, daemon=True)
                self.thread.start()

    def learn(self) -> Trial | None:
        """Try a new model if enough has been corrected, and publish it if it is better."""
        database, judge = self._pipeline.database, self._pipeline.judge
        classifier, began = judge.classifier.version, self._clock()
        with database.read() as connection:
            if adjusters.corrected_since_trial(connection) < _EVERY:
                return None
            said = corrections.readable(connection, limit=_LATEST)[::-1]
            if len(said) < feedback.FEWEST:
                return None
            others = adjusters.uncorrected_texts(connection, _OTHERS)
            used = adjusters.in_use(connection, classifier)
        # What is stored has been adjusted and corrected, and learning needs the classifier's own.
        _, verdicts = judge([row.text for row in said])
        examples = [e for i, verdict in verdicts.items() for e in _examples(said[i], verdict)]
        background = [(others[i], verdict) for i, verdict in judge(others)[1].items()]
        adjuster, trial = feedback.learn(examples, background, used.adjuster if used else None)
        with database.write() as connection:
            report = asdict(trial)
            actions.record(connection, began, actions.SERVICE, "learn", adjusters.TRIALS, **report)
            if adjuster:
                adjusters.publish(connection, classifier, adjuster, report, self._clock())
        log.info("learned from %d corrections: %s", trial.learned_from, trial.outcome)
        return trial

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._nudged:
                    self.thread = None
                    return
                self._nudged = False
            try:
                self.learn()
            except UNAVAILABLE as error:
                log.warning("learning waits for the next correction: %s", cause(error))
            except Exception:
                log.exception("learning from corrections failed")


def _examples(row: Row[Any], verdict: Verdict) -> Sequence[Example]:
    """None, if today's dictionary no longer finds the group."""
    return [
        Example(row.text, verdict, place, row.attitude, row.violence, row.conflict)
        for place, judgement in enumerate(verdict.judgements)
        if judgement.mention.group == row.group_id
    ]
