"""The inner loops of regularised EM. Matrices are float32, by word and then topic."""

import numpy as np

from emberwatch_models.kernels import fast_kernel
from emberwatch_models.topics.arrays import Floats, Ints

FLOOR = np.float32(1e-12)
"""The least chance of a word in a topic. It lets a topic take up a word later, and it keeps
products clear of subnormal numbers, which are a hundred times slower."""
_NEGLIGIBLE = np.float32(1e-6)
_SETTLED = np.float32(0.005)
_ZERO, _ONE = np.float32(0), np.float32(1)


@fast_kernel
def expect(
    offsets: Ints,
    words: Ints,
    counts: Floats,
    phi: Floats,
    prior: Floats,
    passes: int,
    widths: Ints,
    theta: Floats,
    ratios: Floats,
    pull: Floats,
) -> None:
    """Finds each document's topic weights, and each entry's count over its predicted chance.

    `prior` is added to a document's words in each topic, and `widths` says how many of the first
    topics each document may use. `pull` is scratch, by topic.
    """
    for d in range(len(offsets) - 1):
        # A weight of zero stays zero, so topics past the last live one need no more work.
        width, settled = widths[d], False
        for k in range(len(prior)):
            theta[d, k] = _ONE / np.float32(width) if k < width else _ZERO
        for step in range(passes + 1):
            last = settled or step == passes
            for k in range(width):
                pull[k] = _ZERO
            for entry in range(offsets[d], offsets[d + 1]):
                word, chance = words[entry], _ZERO
                for k in range(width):
                    chance += phi[word, k] * theta[d, k]
                ratio = counts[entry] / chance
                ratios[entry] = ratio
                for k in range(0 if last else width):
                    pull[k] += ratio * phi[word, k]
            if last or offsets[d] == offsets[d + 1]:
                break

            total, plain, strength = _ZERO, _ZERO, _ONE
            for k in range(width):
                pull[k] *= theta[d, k]
                plain += pull[k]
                total += max(pull[k] + prior[k], _ZERO)
            if total <= _ZERO:  # Sparsing must not leave a short document without any topic.
                total, strength = plain, _ZERO
            moved = _ZERO
            for k in range(width):
                weight = (pull[k] + strength * prior[k]) / total
                weight = weight if weight > _NEGLIGIBLE else _ZERO
                moved += abs(weight - theta[d, k])
                theta[d, k] = weight
            while theta[d, width - 1] == _ZERO:
                width -= 1
            settled = bool(moved < _SETTLED)


@fast_kernel
def collect(
    offsets: Ints,
    words: Ints,
    ratios: Floats,
    phi: Floats,
    theta: Floats,
    part: int,
    parts: int,
    sums: Floats,
) -> None:
    """Adds the expected counts of every `parts`-th word to `sums`.

    One thread adds up each word, in the documents' order, so the cores never change the result.
    """
    for d in range(len(offsets) - 1):
        width = theta.shape[1]
        while theta[d, width - 1] == _ZERO:
            width -= 1
        for entry in range(offsets[d], offsets[d + 1]):
            word, ratio = words[entry], ratios[entry]
            if word % parts == part:
                for k in range(width):
                    sums[word, k] += ratio * theta[d, k] * phi[word, k]


@fast_kernel
def regularise(
    sums: Floats,
    phi: Floats,
    kinds: Ints,
    added: Floats,
    apart: Floats,
    keep: np.float32,
    totals: Floats,
) -> None:
    """Puts the regularised counts in `phi`, adds them to `totals` by topic, and ages `sums`.

    A word gets the row of `added` that its kind picks. `apart` is each topic's decorrelation
    weight: topics that have one are pushed away from each other.
    """
    topics = len(totals)
    for word in range(len(sums)):
        shared, kind = _ZERO, kinds[word]
        for k in range(topics):
            shared += phi[word, k] if apart[k] > _ZERO else _ZERO
        for k in range(topics):
            own, count = phi[word, k], sums[word, k]
            phi[word, k] = max(count + added[kind, k] - apart[k] * own * (shared - own), _ZERO)
            totals[k] += phi[word, k]
            sums[word, k] = count * keep if count > FLOOR else _ZERO


@fast_kernel
def rescale(phi: Floats, scales: Floats) -> None:
    for word in range(len(phi)):
        for k in range(len(scales)):
            phi[word, k] = max(phi[word, k] * scales[k], FLOOR)
