"""A small model, learned from moderators' corrections, that adjusts the classifier's verdicts.

It is a logistic regression on the words around a mention, added to the classifier's log-odds.
Corrections are mostly the classifier's errors, so by themselves they teach "always disagree".
Three things stop that. The model has no intercept and cannot scale the classifier, so only words
that are typical of the errors speak. It also learns to leave a sample of uncorrected posts as they
are. And it is published only if it changes few other such posts. It never sees which group is
named.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import msgspec
from xxhash import xxh32_intdigest

from emberwatch_models.classifier import Attitude, Judgement, Verdict
from emberwatch_models.errors import UserError

FEWEST = 30
"""Corrections needed before there are enough both to learn from and to test on."""
_FEWEST_OTHERS = 100
_MOST_TESTED = 200
_EPOCHS = 8
_LARGEST_SHIFT = 8.0
_REACH = 150
_TEXT_HEAD = 2000
_FORMAT = 1
# Five letters stand in for a stem. Chinese has no spaces, so it is cut into pairs of characters.
_FEATURE = re.compile(r"(?=([\u4e00-\u9fff]{2}))|([^\W\d_\u4e00-\u9fff]{2,5})[^\W\u4e00-\u9fff]*")


@dataclass(frozen=True)
class Example:
    """What a moderator said of the classifier's judgement at `place`. None is no opinion."""

    text: str
    verdict: Verdict
    place: int
    attitude: Attitude | None = None
    violence: bool | None = None
    conflict: bool | None = None


@dataclass(frozen=True)
class Trial:
    learned_from: int
    tested_on: int
    errors_before: int = 0
    errors_after: int = 0
    others: int = 0
    others_changed: int = 0
    outcome: str = ""


class Adjuster(msgspec.Struct, frozen=True):
    weights: dict[str, dict[int, float]]
    """For each question, by the hash of a word: no word of a post is stored."""
    format: int = _FORMAT

    def dump(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def restore(cls, state: bytes) -> Self:
        fields = msgspec.msgpack.decode(state)
        if fields["format"] > _FORMAT:
            raise UserError("corrections were learned by a newer Emberwatch: upgrade this one")
        return msgspec.convert(fields, cls)

    def adjust(self, text: str, verdict: Verdict) -> Verdict:
        masked = _masked(text, verdict)
        conflict = self._shifted("conflict", verdict.conflict, _features(masked[:_TEXT_HEAD]))
        judgements = tuple(self._judged(j, _near(masked, j)) for j in verdict.judgements)
        return replace(verdict, conflict=conflict, judgements=judgements)

    def _judged(self, judgement: Judgement, features: set[int]) -> Judgement:
        before = _answers(judgement)
        after = {question: self._shifted(question, p, features) for question, p in before.items()}
        if after == before:
            return judgement
        hostile = after.pop("hostile")
        positive = (1 - hostile) * after.pop("positive")
        neutral = max(1 - hostile - positive, 0)
        chances: dict[Attitude, float] = {"neutral": neutral, "hostile": hostile}
        chances["positive"] = positive
        attitude = max(chances, key=chances.__getitem__)
        labels = {**judgement.labels, **after}
        return Judgement(judgement.mention, attitude, hostile, neutral, positive, labels)

    def _shifted(self, question: str, probability: float, features: set[int]) -> float:
        weights = self.weights.get(question, {})
        shift = math.fsum(weights[feature] for feature in features & weights.keys())
        if not shift:
            return probability
        shift = min(max(shift, -_LARGEST_SHIFT), _LARGEST_SHIFT)
        return 1 / (1 + math.exp(-_log_odds(probability) - shift))


def learn(
    examples: Sequence[Example], others: Sequence[tuple[str, Verdict]], used: Adjuster | None
) -> tuple[Adjuster | None, Trial]:
    """Learn from the older `examples`, and try the result on the newer against what is `used`.

    `others` are posts that nobody corrected. What comes back is the very model that was tried, so
    no model has ever learned from the examples that it or its successor is tested on.
    """
    # A text that was pasted twice must not be learned once and tested once.
    examples = list({(example.text, example.place): example for example in examples}.values())
    split = max(len(examples) - min(len(examples) // 3, _MOST_TESTED), 0)
    older, known = examples[:split], {example.text for example in examples[:split]}
    newer = [example for example in examples[split:] if example.text not in known]
    corrected = {example.text for example in examples}
    others = [pair for pair in dict(others).items() if pair[0] not in corrected]
    trial = Trial(len(older), len(newer))
    if len(examples) < FEWEST or len(others) < _FEWEST_OTHERS:
        needed = f"{FEWEST} corrections of different texts and {_FEWEST_OTHERS} other posts"
        return None, replace(trial, outcome=f"not published: it takes {needed}")

    adjuster = _fit(older, others[::2])
    before, after = ([_wrong(model, e) for e in newer] for model in (used, adjuster))
    checked = others[1::2]
    changed = sum(_said(adjuster.adjust(*pair)) != _said(pair[1]) for pair in checked)
    trial = Trial(len(older), len(newer), sum(before), sum(after), len(checked), changed)
    gain = sum(before) - sum(after)
    disputed = sum(a != b for a, b in zip(before, after, strict=True))
    # Any noise mends some of a list of errors, so the gain must beat what noise this large would.
    if gain < max(3, 1.5 * math.sqrt(disputed), 3 * len(newer) * changed / len(checked)):
        return None, replace(trial, outcome="not published: no better on the newer corrections")
    if changed > len(checked) * min(0.02 + len(older) / 10_000, 0.1):
        return None, replace(trial, outcome="not published: it changes too many other verdicts")
    return adjuster, replace(trial, outcome="published")


class _Lesson(NamedTuple):
    question: str
    features: set[int]
    given: float
    wanted: float


def _fit(examples: Sequence[Example], others: Sequence[tuple[str, Verdict]]) -> Adjuster:
    # river takes seconds to import, and scoring does not need it.
    from river import linear_model, optim

    taught = [lesson for example in examples for lesson in _lessons(example)]
    kept = [lesson for pair in others for lesson in _unchanged(*pair)]
    weights: dict[str, dict[Any, float]] = {}
    for question in sorted({lesson.question for lesson in taught}):
        known = _telling(*([x for x in part if x.question == question] for part in (taught, kept)))
        lessons: list[tuple[dict[Any, float], _Lesson]] = [
            (dict.fromkeys(sorted(lesson.features & known), 1.0), lesson)
            for lesson in (*taught, *kept)
            if lesson.question == question and lesson.features & known
        ]
        model = linear_model.LogisticRegression(optim.SGD(0.1), l2=0.001, intercept_lr=0)
        shuffler = random.Random(0)
        for _ in range(_EPOCHS):
            shuffler.shuffle(lessons)
            for features, lesson in lessons:
                # The classifier's log-odds stand where the intercept would.
                model.intercept = _log_odds(lesson.given)
                # river takes only yes or no, so the gradient toward a probability is a weight.
                now = model.predict_proba_one(features)[True]
                raised = lesson.wanted > now
                weight = abs(lesson.wanted - now) / max(1 - now if raised else now, 1e-9)
                model.learn_one(features, raised, w=weight)
        weights[question] = {f: round(w, 4) for f, w in model.weights.items() if abs(w) >= 0.02}
    return Adjuster(weights)


def _telling(taught: Sequence[_Lesson], kept: Sequence[_Lesson]) -> set[int]:
    """Words that go with errors in one direction far more often than chance would have it."""
    pull: Counter[int] = Counter()
    errors = [lesson for lesson in taught if (lesson.given >= 0.5) != lesson.wanted]
    for lesson in errors:
        pull.update(dict.fromkeys(lesson.features, 1 if lesson.wanted else -1))
    usual = Counter(feature for lesson in kept for feature in lesson.features)
    chance = len(errors) / (len(kept) + 1)
    return {f for f, net in pull.items() if abs(net) >= 3 + 3 * chance * (usual[f] + 1)}


def _lessons(example: Example) -> Iterator[_Lesson]:
    judgement = example.verdict.judgements[example.place]
    masked = _masked(example.text, example.verdict)
    said = {"violence": example.violence}
    if example.attitude:
        said["hostile"] = example.attitude == "hostile"
        said["positive"] = None if said["hostile"] else example.attitude == "positive"
    for question, given in _answers(judgement).items():
        if (wanted := said.get(question)) is not None:
            yield _Lesson(question, _near(masked, judgement), given, wanted)
    if example.conflict is not None:
        features = _features(masked[:_TEXT_HEAD])
        yield _Lesson("conflict", features, example.verdict.conflict, example.conflict)


def _unchanged(text: str, verdict: Verdict) -> Iterator[_Lesson]:
    masked = _masked(text, verdict)
    yield _Lesson("conflict", _features(masked[:_TEXT_HEAD]), verdict.conflict, verdict.conflict)
    for judgement in verdict.judgements:
        features = _near(masked, judgement)
        for question, given in _answers(judgement).items():
            yield _Lesson(question, features, given, given)


def _wrong(adjuster: Adjuster | None, example: Example) -> bool:
    verdict = adjuster.adjust(example.text, example.verdict) if adjuster else example.verdict
    conflict, judged = _said(verdict)
    wanted = (example.conflict, example.attitude, example.violence)
    pairs = zip(wanted, (conflict, *judged[example.place]), strict=True)
    return any(said is not None and said != found for said, found in pairs)


def _said(verdict: Verdict) -> tuple[bool, list[tuple[Attitude, bool]]]:
    judged = [(j.attitude, j.labels.get("violence", 0) >= 0.5) for j in verdict.judgements]
    return verdict.conflict >= 0.5, judged


def _answers(judgement: Judgement) -> dict[str, float]:
    """As in the classifier, "positive" is asked only of a mention that is not hostile."""
    calm = max(judgement.positive + judgement.neutral, 1e-9)
    answers = {"hostile": judgement.hostile, "positive": judgement.positive / calm}
    if "violence" in judgement.labels:
        answers["violence"] = judgement.labels["violence"]
    return answers


def _masked(text: str, verdict: Verdict) -> str:
    """Without the names of groups, so that swapping one for another changes nothing."""
    letters = list(text)
    for judgement in verdict.judgements:
        for start, end in judgement.mention.spans:
            letters[start:end] = " " * (end - start)
    return "".join(letters)


def _near(masked: str, judgement: Judgement) -> set[int]:
    spans = judgement.mention.spans[:5]
    around = (f"{masked[max(a - _REACH, 0) : a]} {masked[b : b + _REACH]}" for a, b in spans)
    return _features(" ".join(around))


def _features(text: str) -> set[int]:
    found = set(_FEATURE.findall(text.lower().replace("ё", "е")))
    return {xxh32_intdigest((pair or stem).encode()) for pair, stem in found}


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
