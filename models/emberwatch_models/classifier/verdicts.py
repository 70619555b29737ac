"""What the classifier says about a post."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from emberwatch_models.lexicon import Mention

Attitude = Literal["hostile", "neutral", "positive"]

GROUP_LABELS = (
    "individual",
    "superior",
    "inferior",
    "victim",
    "aggressor",
    "dangerous",
    "violence",
)
POST_LABELS = ("contact", "negative_tone", "positive_tone")

# The columns of every stage's logits. Each is a yes-or-no question, and "positive" is asked only
# of a mention that is not hostile, so that data labelled just hostile or not can train the first.
GROUP_OUTPUTS = ("hostile", "positive", *GROUP_LABELS)
POST_OUTPUTS = ("conflict", *POST_LABELS)
OUTPUTS = GROUP_OUTPUTS + POST_OUTPUTS
HOSTILE, POSITIVE, CONFLICT = map(OUTPUTS.index, ("hostile", "positive", "conflict"))


@dataclass(frozen=True, slots=True)
class Judgement:
    """A post's attitude toward one group.

    The three probabilities sum to one and `attitude` is the likeliest. A label holds at 0.5 or
    more.
    """

    mention: Mention
    attitude: Attitude
    hostile: float
    neutral: float
    positive: float
    labels: Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Verdict:
    """One post: a judgement for each mention, in the order given, and the post's own labels."""

    conflict: float
    judgements: tuple[Judgement, ...]
    labels: Mapping[str, float]
