"""Every command but the studies, on one post, on a usual file and on ten times that.

    python -m benchmarks.commands DATA [--posts 20000]

Figures are seconds of wall time, with start-up, and peak memory. Kernels are compiled beforehand.
"""

import argparse
import os
import random
import tempfile
from pathlib import Path

from benchmarks.feed import START, Feed
from benchmarks.timing import run
from tests.rigs.kafka import Kafka
from tests.rigs.programs import EMBERWATCH
from tests.rigs.receiver import Receiver

DAYS = 28
YEARS = 3
EARLY = START - YEARS * 365 * 86400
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
    parser.add_argument("--posts", type=int, default=20_000)
    flags = parser.parse_args()
    sizes = (1, flags.posts, 10 * flags.posts)
    feed = Feed(flags.data, named_share=0.01, seed=5)
    named = Feed(flags.data, named_share=1)
    table: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder, Kafka() as kafka, Receiver() as receiver:
        run([*EMBERWATCH, "demo", "--no-serve"])
        for size in sizes:
            posts = Path(folder, f"{size}.jsonl")
            (named if size == 1 else feed).write(posts, size, size / (DAYS * 86400))
            database = ["--db", Path(folder, f"{size}.db"), "--json"]
            years = Path(folder, f"{size}-years.jsonl")
            (named if size == 1 else feed).write(years, size, size / (YEARS * 365 * 86400), EARLY)
            topic = ["--kafka", kafka.address, "--topic", kafka.new_topic(4)]
            streamed = ["--db", Path(folder, f"{size}-streamed.db"), "--port", 0]
            webhook = ["--webhook", receiver.url, *database]
            commands = {
                "--help": ["--help"],
                "demo --no-serve": ["demo", "--no-serve"],
                "publish": ["publish", posts, *topic],
                "run --until-caught-up": ["run", *topic, *streamed, "--until-caught-up"],
                "groups WORD": ["groups", "татары"],
                "score": ["score", posts, "--json"],
                "ingest": ["ingest", posts, *database],
                "ingest, again": ["ingest", posts, *database],
                f"ingest, {YEARS} years": ["ingest", years, "--db", years.with_suffix(".db")],
                "reanalyse": ["reanalyse", *database],
                "status": ["status", *database],
                "alerts": ["alerts", *database],
                "rejects": ["rejects", *database],
                "tokens": ["tokens", *database],
                "corrections": ["corrections", *database],
                "webhook-secret": ["webhook-secret", *webhook],
                "test-webhook": ["test-webhook", *webhook],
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
