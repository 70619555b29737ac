"""Weighs the stages against each other, on examples that neither was fitted to."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from emberwatch_models.classifier.ensemble import hostility
from emberwatch_models.classifier.manifest import Blend
from emberwatch_models.classifier.passages import KINDS
from emberwatch_models.classifier.runtime import Floats
from emberwatch_models.classifier.verdicts import CONFLICT, HOSTILE, OUTPUTS, POSITIVE
from training.examples import Example
from training.regression import targets_and_weights

# How firmly (linear, encoder, bias, hostility) keep to where they start.
_POOLED_PULL = np.array([15.0, 15.0, 2.0, 0.5])
_KIND_PULL = np.array([60.0, 60.0, 5.0, 5.0])
# Hostility is a fifth of the Russian data and over a third of the rest. At its own base rate the
# Russian model misses a third of it, so there a miss costs more than a false alarm.
_RUSSIAN_MISS = 1.6
_CONTRAST_WEIGHT = 3  # minimal pairs are few here, and are where the two stages differ most


def fit_blends(
    examples: Sequence[Example], linear: Sequence[Floats], encoded: Sequence[Floats] | None
) -> dict[str, Blend]:
    """Fit the scripts together, then let each depart from that as far as its own data says."""
    shares = [_CONTRAST_WEIGHT if e.source.startswith("contrast") else 1 for e in examples]
    targets, weights = targets_and_weights(examples, shares)
    sizes = [len(example.targets) for example in examples]
    kinds = np.repeat([example.passage.kind for example in examples], sizes)
    weights[np.char.startswith(kinds, "ru") & (targets[:, HOSTILE] == 1), HOSTILE] *= _RUSSIAN_MISS
    # Elsewhere only the absence of a finer label is known, which would skew its base rate.
    fully_read = np.repeat([example.has_post_labels for example in examples], sizes)
    first = np.concatenate(linear)
    second = np.zeros_like(first) if encoded is None else np.concatenate(encoded)
    start = np.array([1.0, 0, 0, 0] if encoded is None else [0.4, 0.7, 0, 0])
    fitted = {kind: np.zeros((4, len(OUTPUTS))) for kind in KINDS}
    for output in range(len(OUTPUTS)):
        inputs = np.zeros((len(first), 4))
        inputs[:, 0], inputs[:, 1], inputs[:, 2] = first[:, output], second[:, output], 1
        if output == CONFLICT:
            a, b, bias, _ = np.array([fitted[kind][:, [HOSTILE]] for kind in kinds]).swapaxes(0, 1)
            blended = np.split(a * first + b * second + bias, np.cumsum(sizes)[:-1])
            inputs[:, 3] = np.repeat([hostility(logits) for logits in blended], sizes)
        known = ~np.isnan(targets[:, output]) & (fully_read | (output in (HOSTILE, POSITIVE)))
        table = np.column_stack([inputs, targets[:, output], weights[:, output]])
        for kind in KINDS:
            pooled = _fit(table[known & np.char.endswith(kinds, kind[2:])], start, _POOLED_PULL)
            fitted[kind][:, output] = _fit(table[known & (kinds == kind)], pooled, _KIND_PULL)
    rounded = {kind: own.round(3).tolist() for kind, own in fitted.items()}
    return {kind: Blend(a, b, bias, h[CONFLICT]) for kind, (a, b, bias, h) in rounded.items()}


def _fit(table: np.ndarray, start: np.ndarray, pull: np.ndarray) -> np.ndarray:
    inputs, targets, weights = table[:, :-2], table[:, -2], table[:, -1]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ point
        value = weights @ (np.logaddexp(0, logits) - targets * logits)
        slope = inputs.T @ (weights * (special.expit(logits) - targets))
        return value + pull @ (point - start) ** 2 / 2, slope + pull * (point - start)

    bounds = [(0, None), (0, None), (None, None), (0, None)]
    return np.asarray(optimize.minimize(loss, start, jac=True, bounds=bounds).x)
