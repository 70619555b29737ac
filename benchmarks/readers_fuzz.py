"""Feed the readers damaged copies of the test samples, and check what they promise.

    python -m benchmarks.readers_fuzz [--runs N] [--seed S]

Whatever the bytes, a reader gives storable records or a `UserError`, and nothing else.
"""

import argparse
import gzip
import json
import logging
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Deletion, Post, Record
from emberwatch_stream.readers import ReadOptions, read_body, read_file, read_messages, to_message

SAMPLES = Path(__file__).parent.parent / "tests" / "stream" / "readers" / "samples"
SPLINTERS = [
    *(bytes([byte]) for byte in b'"\\,;:\t\r\n[]{}\0\xff-0'),
    *(b"\\u0000", b"\\ud83d", b"\xed\xa0\xbd", b"\xef\xbb\xbf", b"1e999", b"NaN", b"null"),
    *(b"[" * 2000, b"9" * 5000, b"13/13/13", b"01/02/2024", "²٣".encode()),
]
ODD_VALUES = [
    *(None, True, 0, -1, 2**70, 1e308, float("nan"), 1709287200, "", " ", "\0", "\ud800"),
    *([], {}, [[]], [None], {"id": {}}, "x" * 3000, "0001-01-01T00:00:00+23:59", "http://[", "@"),
]
OPTIONS = [
    ReadOptions(),
    ReadOptions(),
    ReadOptions(need_time=False),
    ReadOptions(timezone="Asia/Tokyo", day_first=False, source="s", region="r"),
    ReadOptions(columns=(("text", "commit.record.text"), ("time", "time_us"))),
]


def damage_bytes(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        insert = rng.choice([b"", rng.choice(SPLINTERS), rng.randbytes(2), data[at // 2 : at]])
        data = data[:at] + insert + data[at + rng.choice([0, 0, 1, 1, 10, 300]) :]
    return data


def damage_value(value: Any, rng: random.Random) -> Any:
    if rng.random() < 0.04:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: damage_value(v, rng) for key, v in value.items() if rng.random() > 0.03}
    return [damage_value(v, rng) for v in value] if isinstance(value, list) else value


def damaged(sample: Path, rng: random.Random) -> bytes:
    data = sample.read_bytes()
    if sample.suffix in (".json", ".jsonl") and rng.random() < 0.6:
        values = data.splitlines() if sample.suffix == ".jsonl" else [data]
        return "\n".join(json.dumps(damage_value(json.loads(v), rng)) for v in values).encode()
    return damage_bytes(gzip.compress(data, mtime=0) if rng.random() < 0.05 else data, rng)


def check(record: Record) -> None:
    for value in msgspec.structs.astuple(record):
        if isinstance(value, str):
            assert b"\0" not in value.encode(), record
    if isinstance(record, Post):
        assert len(f"{record.source}{record.region}{record.lang}".encode()) < 2000, record
        assert record.id and "@" not in record.region, record
        assert record.url == "" or record.url.lower().startswith("http"), record
    complete = isinstance(record, Post) and record.time and record.text.strip()
    if complete or isinstance(record, Deletion):
        assert read_messages([to_message(record)], str) == [record], record


def fuzz(runs: int, seed: int, folder: Path) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    samples = sorted(SAMPLES.iterdir())
    for run in range(runs):
        rng = random.Random(f"{seed}/{run}")
        sample = rng.choice(samples)
        data = damaged(sample, rng)
        (path := folder / f"sample{sample.suffix}").write_bytes(data)
        try:
            records = read_messages(data.split(b"\n"), str) + read_body(data)
            try:
                for batch in read_file(path, rng.choice(OPTIONS)):
                    records += batch
            except UserError:
                outcomes["UserError"] += 1
            for record in records:
                check(record)
                outcomes[type(record).__name__] += 1
        except Exception as error:
            error.add_note(f"seed {seed}, run {run}, from {sample.name}: {data[:2000]!r}")
            raise
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        outcomes = fuzz(flags.runs, flags.seed, Path(folder))
    print(f"{flags.runs:,} inputs in {time.process_time():.0f} CPU s, no fault: {dict(outcomes)}")


if __name__ == "__main__":
    main()
