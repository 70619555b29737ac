"""Fits the linear stage: one logistic regression for each output."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special

from emberwatch_models.classifier.linear import VIEWS, Vocabulary, ngrams
from emberwatch_models.classifier.runtime import Floats
from emberwatch_models.classifier.verdicts import HOSTILE, OUTPUTS
from training.examples import Example

_FAINT = 0.004  # a feature below this is left out of the fit, which saves half the work


def choose_vocabulary(examples: Sequence[Example], size: int, least: int = 3) -> Vocabulary:
    """Keep the n-grams that most passages hold."""
    held = [
        np.unique((ngrams(e.passage.text) >> np.uint64(32)).astype(np.uint32)) for e in examples
    ]
    keys, counts = np.unique(np.concatenate(held), return_counts=True)
    kept = np.argsort(-counts, kind="stable")[: min(size, max(1, int((counts >= least).sum())))]
    kept.sort()
    rarity = 1 + np.log(len(examples) / counts[kept])
    return Vocabulary(keys[kept], rarity.astype(np.float16).astype(np.float32))


def design(examples: Sequence[Example], vocabulary: Vocabulary) -> sparse.csr_array:
    """A row for each row of each example's logits, and a column for each (view, n-gram)."""
    size = len(vocabulary.keys)
    columns, data, lengths = [], [], [0]
    for example in examples:
        ids, values = vocabulary.features(example.passage)
        places = (np.arange(VIEWS)[:, None] * size + ids).astype(np.int32)
        for row, targets in enumerate(example.targets):
            wanted = row in example.suspects or not np.isnan(targets).all()
            kept = values[:, row] > (_FAINT if wanted else np.inf)
            columns.append(places[kept])
            data.append(values[:, row][kept])
            lengths.append(len(data[-1]))
    parts = np.concatenate(data), np.concatenate(columns), np.cumsum(lengths).astype(np.int32)
    return sparse.csr_array(parts, shape=(len(data), VIEWS * size))


def targets_and_weights(
    examples: Sequence[Example], weights: Sequence[float]
) -> tuple[Floats, Floats]:
    """Where one of several groups is attacked, each takes a share of the blame."""
    all_targets, all_weights = [], []
    for example, weight in zip(examples, weights, strict=True):
        targets, shares = example.targets.copy(), np.full(example.targets.shape, weight, np.float32)
        if example.suspects:
            targets[example.suspects, HOSTILE] = 1
            shares[example.suspects, HOSTILE] /= len(example.suspects)
        all_targets.append(targets)
        all_weights.append(shares)
    return np.concatenate(all_targets), np.concatenate(all_weights)


def fit_linear(
    features: sparse.csr_array,
    targets: Floats,
    weights: Floats,
    penalty: float,
    offsets: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Return weights as [view, n-gram, output], and biases. `offsets` are logits to build on."""
    table = np.zeros((features.shape[1], len(OUTPUTS)), np.float32)
    bias = np.zeros(len(OUTPUTS), np.float32)
    offsets = np.zeros_like(targets) if offsets is None else offsets
    for output in range(len(OUTPUTS)):
        if len(rows := np.flatnonzero(~np.isnan(targets[:, output]))):
            known = (column[rows, output] for column in (targets, weights, offsets))
            table[:, output], bias[output] = _logistic(features[rows], penalty, *known)
    return table.reshape(VIEWS, -1, len(OUTPUTS)), bias


def _logistic(
    features: sparse.csr_array, penalty: float, targets: Floats, weights: Floats, offsets: Floats
) -> tuple[Floats, float]:
    """Scikit-learn's takes no offsets, which retraining needs."""
    used = np.flatnonzero(np.bincount(features.indices, minlength=features.shape[1]))
    ones = np.full((len(targets), 1), 0.3, np.float32)
    matrix = sparse.hstack([features[:, used], sparse.csr_array(ones)], format="csr")

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offsets + (matrix @ point.astype(np.float32)).astype(np.float64)
        slopes = (weights * (special.expit(logits) - targets)).astype(np.float32)
        value = weights @ (np.logaddexp(0, logits) - targets * logits) + penalty * point @ point / 2
        return value, matrix.T @ slopes + penalty * point

    options = {"maxiter": 60, "maxcor": 5, "ftol": 2e-4}
    start = np.zeros(matrix.shape[1])
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    table = np.zeros(features.shape[1], np.float32)
    table[used] = best[:-1]
    return table, float(best[-1] * ones[0, 0])
