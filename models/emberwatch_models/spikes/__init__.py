"""Finds flare-ups in counts over time. `docs/methods/spikes.md` gives the method."""

from emberwatch_models.spikes.detector import Change, Detector
from emberwatch_models.spikes.state import UNKNOWN_TOTAL

__all__ = ["UNKNOWN_TOTAL", "Change", "Detector"]
