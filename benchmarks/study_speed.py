"""`emberwatch study` and each of its models, on one post, a usual archive and ten times that.

    python -m benchmarks.study_speed DATA [--posts N]... [--only commands|MODEL]...

Figures are CPU seconds. A command's include start-up; a model's are of one fit to nine tenths of
the posts, as `emberwatch compare-models` gives them. Kernels are compiled beforehand.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import timing
from benchmarks.feed import Feed
from emberwatch_models.studies.registry import MODELS
from emberwatch_stream.study import compare
from tests.rigs.programs import EMBERWATCH

DAYS = 180
SMALL = 300
"""Up to this size every post names a group, so that all the work is done."""


def commands(posts: Path) -> None:
    folder, database = posts.with_suffix(""), posts.with_suffix(".db")
    timing.run([*EMBERWATCH, "ingest", posts, "--db", database])
    for name, source in (("study FILE", [posts]), ("study --db", ["--db", database])):
        used = timing.run([*EMBERWATCH, "study", *source, "--out", folder])
        print(f"  {name:12} {used.cpu:6.1f} s, {used.megabytes} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, action="append")
    parser.add_argument("--only", choices=["commands", *MODELS], action="append")
    flags = parser.parse_args()
    parts = flags.only or ["commands", *MODELS]
    models = [part for part in parts if part in MODELS]
    usual, named = Feed(flags.data, named_share=0.01, seed=9), Feed(flags.data, named_share=1)
    with tempfile.TemporaryDirectory() as folder:

        def archive(size: int) -> Path:
            feed = usual if size > SMALL else named
            return feed.write(Path(folder, f"{size}.jsonl"), size, size / (DAYS * 86400))

        list(compare(archive(SMALL), models or ["artm"], runs=1))  # compiles the kernels
        for size in flags.posts or (1, 10_000, 100_000):
            print(f"{size:,} posts")
            posts = archive(size)
            if "commands" in parts:
                commands(posts)
            for row in compare(posts, models, runs=1) if models and size >= SMALL else ():
                cost = row.get("note") or f"{row['cpu_seconds']:6.1f} s, {row['topics']} topics"
                print(f"  {row['model']:12} {cost}", flush=True)


if __name__ == "__main__":
    main()
