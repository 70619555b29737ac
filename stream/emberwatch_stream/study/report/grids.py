"""Heat maps of the most named groups against time or regions, one for each measure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from emberwatch_models.topics.arrays import Ints, largest
from emberwatch_stream.study.archive import Archive
from emberwatch_stream.study.groups import GroupPortrait

FEWEST = 5
"""A share of fewer posts than this is not coloured."""
_PERIODS, _REGIONS = 64, 12


class Cell(NamedTuple):
    part: int
    whole: int
    heat: int | None
    """From 0 to 100, or None with too few posts to tell."""


class Grid(NamedTuple):
    measure: str
    rows: list[tuple[GroupPortrait, list[Cell]]]
    hottest: float


def over_time(archive: Archive, groups: Sequence[GroupPortrait]) -> tuple[list[range], list[Grid]]:
    runs = archive.timeline.eras(_PERIODS)
    starts = [run.start for run in runs]
    counts = np.add.reduceat(np.array([group.by_period for group in groups]), starts, axis=1)
    return runs, _grids(archive, groups, counts, np.add.reduceat(archive.period_totals, starts))


def by_region(archive: Archive, groups: Sequence[GroupPortrait]) -> tuple[list[int], list[Grid]]:
    counts = np.array([group.by_region for group in groups])
    shown = largest(counts[..., 0].sum(axis=0), _REGIONS)
    return shown.tolist(), _grids(archive, groups, counts[:, shown], archive.region_totals[shown])


def _grids(
    archive: Archive, groups: Sequence[GroupPortrait], counts: Ints, totals: Ints
) -> list[Grid]:
    """Mentions are a share of all posts, and every other measure a share of the mentions."""
    grids = []
    for column, measure in enumerate(archive.measures):
        parts = counts[..., column]
        wholes = counts[..., 0] if column else np.broadcast_to(totals, parts.shape)
        shares = np.where(wholes >= FEWEST, parts / np.maximum(wholes, 1), 0)
        hottest = float(shares.max())
        # Mentions span orders of magnitude, and the root keeps the lesser groups visible.
        heats = (100 * (shares / (hottest or 1)) ** (1 if column else 0.5)).round().astype(int)
        cells = np.stack([parts, wholes, heats], axis=2).tolist()
        rows = [[Cell(p, w, heat if w >= FEWEST else None) for p, w, heat in row] for row in cells]
        grids.append(Grid(measure, list(zip(groups, rows, strict=True)), hottest))
    return grids
