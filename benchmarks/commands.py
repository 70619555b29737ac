"""Every command, on one post, on a usual file and on ten times that.

    python -m benchmarks.commands DATA [--posts 30000]

Figures are seconds of wall time, with start-up, and peak memory. Kernels are compiled beforehand.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

from benchmarks.feed import START, Feed
from benchmarks.timing import run
from tests.rigs.programs import EMBERWATCH

DAYS = 28
SERIES = 100


def write_counts(path: Path, rows: int) -> Path:
    chance = random.Random(0)
    lines = (
        f"{START + row // SERIES * 300},s{row % SERIES},{int(chance.expovariate(0.5))},5000\n"
        for row in range(max(rows, 2 * SERIES))
    )
    path.write_text("time,series,count,total\n" + "".join(lines))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=30_000)
    flags = parser.parse_args()
    sizes = (1, flags.posts, 10 * flags.posts)
    feed = Feed(flags.data, named_share=0.01, seed=5)
    named = Feed(flags.data, named_share=1)
    table: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        run([*EMBERWATCH, "demo", "--no-serve"])
        for size in sizes:
            posts = Path(folder, f"{size}.jsonl")
            (named if size == 1 else feed).write(posts, size, size / (DAYS * 86400))
            database = ["--db", Path(folder, f"{size}.db"), "--json"]
            commands = {
                "--help": ["--help"],
                "groups WORD": ["groups", "татары"],
                "score": ["score", posts, "--json"],
                "ingest": ["ingest", posts, *database],
                "ingest, again": ["ingest", posts, *database],
                "reanalyse": ["reanalyse", *database],
                "status": ["status", *database],
                "alerts": ["alerts", *database],
                "trends --every 1h": ["trends", "--every", "1h", *database],
                "topics --slices 28": ["topics", posts, "--slices", DAYS, "--json"],
                "spikes": ["spikes", write_counts(Path(folder, "counts.csv"), size), "--json"],
            }
            for name, words in commands.items():
                used = run([*EMBERWATCH, *words])
                table.setdefault(name, []).append(f"{used.wall:.2f} s, {used.megabytes} MB")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    print("| command |", " | ".join(f"{size:,}" for size in sizes), "|")
    for name, cells in table.items():
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
