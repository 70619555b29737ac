"""Imported once by the fork server, so that the workers forked from it start with this done."""

import benchmarks.faults_injected  # noqa: F401
import emberwatch_service.cli
import emberwatch_service.service  # noqa: F401
import emberwatch_stream.kafka.consumer  # noqa: F401
from emberwatch_models.spikes import Detector
from emberwatch_models.topics import Document, Tracker
from emberwatch_stream.judge import load_judge
from tests.rigs.story import story

_texts = [post["text"] for post in story(0, 1, [1])]
load_judge((), None)(_texts[:50])
_tracker = Tracker()
for _part in (_texts[:200], _texts[-200:]):
    _tracker.update([Document(text) for text in _part])
Detector().advance(2, [(0, "series", 1)], [(0, "", 1)])
