"""NAB's standard score on its ten tweet series, each run as `emberwatch spikes` runs it.

python -m benchmarks.spikes_nab DATA [--false-alerts N]
"""

import argparse
import json
import math
from datetime import UTC, datetime
from pathlib import Path

from emberwatch_stream.count_files import find_spikes
from emberwatch_stream.readers import ReadOptions

BUCKET = 300
PROBATION = 750  # NAB scores nothing in a file's first buckets
FALSE_WEIGHT = 0.11


def _credit(position: float) -> float:
    """NAB's scaled sigmoid. A window runs from -1 to 0."""
    return 2 / (1 + math.exp(5 * position)) - 1 if position <= 3 else -1.0


def raw_score(fired: list[int], windows: list[tuple[int, int]]) -> tuple[float, int, int]:
    """One file's score, windows found and false alerts, from bucket numbers."""
    score, found, false = 0.0, 0, 0
    for first, last in windows:
        hits = [bucket for bucket in fired if first <= bucket <= last]
        score += _credit((hits[0] - last - 1) / (last - first + 1)) / _credit(-1) if hits else -1
        found += bool(hits)
    for bucket in fired:
        if bucket >= PROBATION and not any(first <= bucket <= last for first, last in windows):
            past = [(bucket - last) / (last - first) for first, last in windows if last < bucket]
            score += FALSE_WEIGHT * _credit(past[-1] if past else math.inf)
            false += 1
    return score, found, false


def _seconds(text: str) -> int:
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--false-alerts", type=float, default=1.0)
    args = parser.parse_args()
    total = labelled = 0
    for name, spans in json.loads((args.data / "counts/windows.json").read_text()).items():
        path = args.data / "counts" / name
        start = _seconds(path.read_text().splitlines()[1].split(",")[0])
        windows = [tuple((_seconds(edge) - start) // BUCKET for edge in span) for span in spans]
        spikes = find_spikes(path, None, args.false_alerts, ReadOptions(timezone="UTC"))
        fired = [(spike.fired_at - start) // BUCKET - 1 for spike in spikes]
        score, found, false = raw_score(fired, windows)
        print(f"{name:26} found {found} of {len(windows)}, {false:2} false, {score:5.2f}")
        total, labelled = total + score, labelled + len(windows)
    print(f"standard score: {100 * (total + labelled) / (2 * labelled):.1f}")


if __name__ == "__main__":
    main()
