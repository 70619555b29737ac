"""Runs a trained model's stages over a post's passages and combines them."""

import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from emberwatch_models.classifier.encoder import Encoder
from emberwatch_models.classifier.linear import Linear
from emberwatch_models.classifier.manifest import Blend, Trained
from emberwatch_models.classifier.passages import Passage
from emberwatch_models.classifier.runtime import Floats
from emberwatch_models.classifier.verdicts import CONFLICT, GROUP_OUTPUTS, HOSTILE, OUTPUTS

_MAX_ENCODED = 6  # passages of one post; the rest are left to the linear stage


class Ensemble:
    def __init__(self, folder: Path, manifest: Trained) -> None:
        self.labels = manifest.labels
        self._linear = Linear(folder, "linear")
        self._encoder = Encoder(folder) if "encoder.onnx" in manifest.files else None
        corrected = "correction.onnx" in manifest.files
        self._correction = Linear(folder, "correction") if corrected else None
        self._alone = {kind: Blender(blend) for kind, blend in manifest.alone.items()}
        self._together = {kind: Blender(blend) for kind, blend in manifest.together.items()}
        self._calm = np.array([manifest.calm.get(name, np.inf) for name in OUTPUTS], np.float32)

    def logits(self, posts: Sequence[Sequence[Passage]]) -> list[list[Floats]]:
        """Return calibrated logits for each passage of each post."""
        # One stage reads all the posts before the next, whose weights push it out of the cache.
        kinds = [[passage.kind for passage in post] for post in posts]
        linear = [self._linear.logits(post) for post in posts]
        logits = [
            [self._alone[kind](scores) for kind, scores in zip(*post, strict=True)]
            for post in zip(kinds, linear, strict=True)
        ]
        if self._encoder:
            chosen = [
                (n, i) for n in range(len(posts)) for i in self._doubtful(kinds[n], logits[n])
            ]
            encoded = self._encoder.logits([posts[n][i] for n, i in chosen])
            for (n, i), scores in zip(chosen, encoded, strict=True):
                logits[n][i] = self._together[kinds[n][i]](linear[n][i], scores)
        if self._correction:
            corrections = self._correction.logits([*chain(*posts)])
            for scores, correction in zip(chain(*logits), corrections, strict=True):
                scores += correction
        return logits

    def _doubtful(self, kinds: list[str], logits: list[Floats]) -> list[int]:
        """Choose the passages that are worth the encoder's time, the least calm first."""
        unrest = {}
        for i, (kind, scores) in enumerate(zip(kinds, logits, strict=True)):
            over = scores - self._calm
            worst = over[:-1, : len(GROUP_OUTPUTS)].max(initial=over[-1, CONFLICT])
            if worst > 0 or kind.endswith("short"):
                unrest[i] = -worst
        return sorted(unrest, key=unrest.__getitem__)[:_MAX_ENCODED]


class Blender:
    """Applies a `Blend` to one passage's logits."""

    def __init__(self, blend: Blend) -> None:
        self._weights = np.array([blend.linear, blend.encoder, blend.bias], np.float32)
        self._hostility = blend.hostility

    def __call__(self, linear: Floats, encoded: Floats | None = None) -> Floats:
        logits: Floats = linear * self._weights[0] + self._weights[2]
        if encoded is not None:
            logits += encoded * self._weights[1]
        logits[-1, CONFLICT] += self._hostility * hostility(logits)
        return logits


def hostility(logits: Floats) -> float:
    """The highest P(hostile) in a passage."""
    return 0.5 + 0.5 * math.tanh(logits[:-1, HOSTILE].max(initial=-np.inf) / 2)
