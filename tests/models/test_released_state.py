"""What release 0.1.0 saved goes on as it did then.

In `released/`, that release wrote each `.bin` from made-up posts. The `.json` beside it has what
came next, and that release's answers. Never write them anew.
"""

import json
from dataclasses import astuple
from pathlib import Path

import pytest

from emberwatch_models.classifier import Judgement, Verdict
from emberwatch_models.feedback import Adjuster
from emberwatch_models.lexicon import Mention
from emberwatch_models.spikes import Detector
from emberwatch_models.topics import Document, Event, Tracker


def released(name):
    path = Path(__file__).parent / "released" / name
    return path.with_suffix(".bin").read_bytes(), json.loads(path.with_suffix(".json").read_bytes())


@pytest.mark.parametrize("model", ["default", "btot"])
def test_a_tracker_keeps_its_topics_and_boilerplate(model):
    state, slices = released(f"tracker-{model}")
    tracker = Tracker.restore(state)
    for then in slices:
        posts = [Document(text, time, "valley") for time, text in enumerate(then["texts"])]
        found = tracker.update(posts, then["elapsed"])
        assert found.assigned == then["assigned"]
        assert found.events == tuple(Event(*event) for event in then["events"])
        for topic, words in zip(found.topics, then["words"], strict=True):
            assert dict(topic.words) == pytest.approx(words, abs=1e-4)


def test_a_detector_keeps_its_baselines_and_its_open_episode():
    state, then = released("detector")
    counts, totals = ([*map(tuple, then[name])] for name in ("counts", "totals"))
    changes = Detector.restore(state, 1.0).advance(then["until"], counts, totals)
    for change, expected in zip(changes, then["changes"], strict=True):
        assert astuple(change)[:5] == tuple(expected[:5])
        assert astuple(change)[5:] == pytest.approx(expected[5:], rel=1e-4)


def test_an_adjuster_keeps_the_words_that_it_learned():
    state, answers = released("adjuster")
    mention = Mention("tatars", ((0, 6),), slur=False)
    given = Verdict(0.1, (Judgement(mention, "neutral", 0.1, 0.8, 0.1, {"violence": 0.05}),), {})
    for text, expected in answers.items():
        verdict = Adjuster.restore(state).adjust(text, given)
        (found,) = verdict.judgements
        chances = [found.hostile, found.positive, found.labels["violence"], verdict.conflict]
        assert [found.attitude, *chances] == pytest.approx(expected)
