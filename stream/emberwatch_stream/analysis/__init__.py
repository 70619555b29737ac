"""The parts of the analyst: spikes become alerts, and slices become topics."""
