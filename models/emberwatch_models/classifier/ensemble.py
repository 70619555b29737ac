"""Runs a trained model's stages over a post's passages and combines them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from emberwatch_models.classifier.encoder import Encoder
from emberwatch_models.classifier.linear import Linear
from emberwatch_models.classifier.manifest import Blend, Trained
from emberwatch_models.classifier.passages import Passage
from emberwatch_models.classifier.runtime import Floats
from emberwatch_models.classifier.verdicts import CONFLICT, GROUP_OUTPUTS, OUTPUTS

_MAX_ENCODED = 6  # passages of one post; the rest are left to the linear stage
_SHORT = 200  # bytes; such a passage is cheap, and turns on word order more than on its words


class Ensemble:
    def __init__(self, folder: Path, manifest: Trained) -> None:
        self.labels = manifest.labels
        self._linear = Linear(folder, "linear")
        self._encoder = Encoder(folder) if "encoder.onnx" in manifest.files else None
        corrected = "correction.onnx" in manifest.files
        self._correction = Linear(folder, "correction") if corrected else None
        self._alone = {script: _weights(blend) for script, blend in manifest.alone.items()}
        self._together = {script: _weights(blend) for script, blend in manifest.together.items()}
        self._calm = np.array([manifest.calm.get(name, np.inf) for name in OUTPUTS], np.float32)

    def logits(self, passages: Sequence[Passage]) -> list[Floats]:
        """Return calibrated logits for each passage of one post."""
        scripts = [passage.script for passage in passages]
        linear = [self._linear.logits(passage) for passage in passages]
        logits = [
            scores * self._alone[script][0] + self._alone[script][2]
            for scores, script in zip(linear, scripts, strict=True)
        ]
        if self._encoder:
            for i in self._doubtful(passages, logits):
                a, b, bias = self._together[scripts[i]]
                logits[i] = linear[i] * a + self._encoder.logits(passages[i]) * b + bias
        if self._correction:
            for scores, passage in zip(logits, passages, strict=True):
                scores += self._correction.logits(passage)
        return logits

    def _doubtful(self, passages: Sequence[Passage], logits: list[Floats]) -> list[int]:
        """Choose the passages that are worth the encoder's time, the least calm first."""
        unrest = {}
        for i, (passage, scores) in enumerate(zip(passages, logits, strict=True)):
            over = scores - self._calm
            worst = over[:-1, : len(GROUP_OUTPUTS)].max(initial=over[-1, CONFLICT])
            if worst > 0 or (passage.marks and len(passage.text.encode()) <= _SHORT):
                unrest[i] = -worst
        return sorted(unrest, key=unrest.__getitem__)[:_MAX_ENCODED]


def _weights(blend: Blend) -> Floats:
    return np.array([blend.linear, blend.encoder, blend.bias], np.float32)
