"""The geometry of bar charts, in a box that is 100 high and one unit wide for each bar."""

import math

import numpy as np

from emberwatch_models.topics.arrays import Floats, Ints


def ceiling(values: Floats | Ints) -> float:
    """A round number that no value passes."""
    most = float(values.max(initial=0)) or 1
    power = 10 ** math.floor(math.log10(most))
    return float(next(step for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= most) * power)


def bars(values: Floats | Ints, top: float) -> str:
    """An SVG path. A bar that is not zero is never too low to see."""
    heights = np.where(values > 0, np.maximum(100 * values / (top or 1), 1.5), 0).round(1).tolist()
    return "".join(f"M{x}.1 100v-{h:g}h.8v{h:g}" for x, h in enumerate(heights) if h)


def shares(parts: Floats | Ints, wholes: Ints) -> Floats:
    return parts / np.maximum(wholes, 1)
