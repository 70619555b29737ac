"""The classifier as its callers see it: texts and mentions in, verdicts out."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import xxhash

from emberwatch_models.classifier.ensemble import Ensemble
from emberwatch_models.classifier.manifest import SHIPPED, Trained, checksum, read_manifest
from emberwatch_models.classifier.passages import Passage, cut
from emberwatch_models.classifier.plugged import PluggedModel
from emberwatch_models.classifier.runtime import Floats
from emberwatch_models.classifier.verdicts import (
    CONFLICT,
    GROUP_LABELS,
    HOSTILE,
    OUTPUTS,
    POSITIVE,
    POST_LABELS,
    Attitude,
    Judgement,
    Verdict,
)

if TYPE_CHECKING:
    from emberwatch_models.lexicon import Mention

_TOGETHER = 64  # posts that go through each stage in one turn


class Classifier:
    """Thread-safe. A call uses one thread, and a text's scores never depend on its batch."""

    def __init__(self, version: str, ensemble: Ensemble, plugged: PluggedModel | None) -> None:
        self.version = version
        self._ensemble = ensemble
        self._plugged = plugged
        self._group_labels = [(n, OUTPUTS.index(n)) for n in GROUP_LABELS if n in ensemble.labels]
        self._post_labels = [(n, OUTPUTS.index(n)) for n in POST_LABELS if n in ensemble.labels]

    @classmethod
    def load(cls, path: Path | None = None) -> Classifier:
        """Load the model in a folder, or the shipped one. Raises `UserError` if it is unsound."""
        folder = path or SHIPPED
        manifest = read_manifest(folder)
        version = checksum(folder / "model.json")
        if isinstance(manifest, Trained):
            return cls(version[:12], Ensemble(folder, manifest), None)
        # A plugged-in model gives the attitude. The shipped one still gives all the rest.
        plugged, shipped = PluggedModel(folder, manifest), cls.load()
        parts = [version, shipped.version]
        parts += [checksum(folder / name) for name in ("model.onnx", "tokenizer.json")]
        return cls(
            xxhash.xxh3_64_hexdigest("".join(parts).encode())[:12], shipped._ensemble, plugged
        )

    def judge(self, texts: Sequence[str], mentions: Sequence[Sequence[Mention]]) -> list[Verdict]:
        """Return a verdict for each text. A text with no mentions gets only the post's labels."""
        verdicts = []
        for at in range(0, len(texts), _TOGETHER):
            posts = [*zip(texts[at : at + _TOGETHER], mentions[at : at + _TOGETHER], strict=True)]
            passages = [cut(text, named) for text, named in posts]
            logits = self._ensemble.logits(passages)
            for i, (text, named) in enumerate(posts):
                merged = _merged(len(named), passages[i], logits[i])
                verdicts.append(self._verdict(text, named, merged))
        return verdicts

    def _verdict(self, text: str, mentions: Sequence[Mention], logits: Floats) -> Verdict:
        *groups, post = (0.5 + 0.5 * np.tanh(logits / 2)).tolist()
        judgements = []
        for mention, scores in zip(mentions, groups, strict=True):
            if self._plugged:
                hostile, positive = self._plugged.attitude(text, mention)
            else:
                hostile, positive = scores[HOSTILE], (1 - scores[HOSTILE]) * scores[POSITIVE]
            neutral = max(0.0, 1 - hostile - positive)
            attitude: Attitude = "neutral"
            if max(hostile, positive) > neutral:
                attitude = "hostile" if hostile >= positive else "positive"
            labels = {name: scores[column] for name, column in self._group_labels}
            if "violence" in labels:  # a call to violence is one kind of hostility
                labels["violence"] = min(labels["violence"], hostile)
            judgements.append(Judgement(mention, attitude, hostile, neutral, positive, labels))
        labels = {name: post[column] for name, column in self._post_labels}
        return Verdict(post[CONFLICT], tuple(judgements), labels)


def _merged(mentions: int, passages: list[Passage], logits: list[Floats]) -> Floats:
    """A row for each mention and one for the post. What any passage says, the post says."""
    merged = np.full((mentions + 1, len(OUTPUTS)), -np.inf, np.float32)
    for passage, scores in zip(passages, logits, strict=True):
        rows = [*passage.mentions, -1]
        merged[rows] = np.maximum(merged[rows], scores)
    return merged
