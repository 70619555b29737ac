"""A labelled post, as every source of training data gives it."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from emberwatch_models.classifier.passages import Passage, cut
from emberwatch_models.classifier.runtime import Floats
from emberwatch_models.classifier.verdicts import HOSTILE, OUTPUTS
from emberwatch_models.errors import UserError
from emberwatch_models.lexicon import Mention

Answers = dict[str, float]  # by output; one that is absent is unknown


@dataclass
class Post:
    text: str
    mentions: Sequence[Mention]
    source: str
    held_out: bool = False  # for choosing and calibrating; never fitted
    groups: dict[int, Answers] = field(default_factory=dict)  # by index into `mentions`
    whole: Answers = field(default_factory=dict)
    suspects: list[int] = field(default_factory=list)  # at least one of these is attacked


@dataclass(frozen=True)
class Example:
    """A passage with targets shaped like its logits. NaN is unknown."""

    passage: Passage
    targets: Floats
    suspects: list[int]  # rows
    source: str
    held_out: bool

    @property
    def has_post_labels(self) -> bool:
        return not np.isnan(self.targets[-1]).all()


def examples(posts: Iterable[Post]) -> list[Example]:
    made = []
    for post in posts:
        passages = cut(post.text, post.mentions)
        for passage in passages:
            # What is true of a long post need not be true of each part.
            whole = {name: value for name, value in post.whole.items() if not value}
            rows = [post.groups.get(mention, {}) for mention in passage.mentions]
            rows.append(post.whole if len(passages) == 1 else whole)
            targets = np.array([[row.get(n, np.nan) for n in OUTPUTS] for row in rows], np.float32)
            suspects = [row for row, i in enumerate(passage.mentions) if i in post.suspects]
            if len(suspects) == 1:
                targets[suspects.pop(), HOSTILE] = 1
            if suspects or not np.isnan(targets).all():
                made.append(Example(passage, targets, suspects, post.source, post.held_out))
    return made


def attitude_answers(attitude: str) -> Answers:
    if attitude == "hostile":
        return {"hostile": 1}
    return {"hostile": 0, "positive": attitude == "positive", "violence": 0}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def lot(key: str, lots: int) -> int:
    """Deal a key into one of `lots` lots, the same way every time."""
    return int(digest(key)[8:], 16) % lots


def read_lines(path: Path) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
