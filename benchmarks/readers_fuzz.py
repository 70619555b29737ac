"""Feed the readers damaged copies of the test samples, and check what they promise.

    python -m benchmarks.readers_fuzz [KIND...] [--runs N] [--seed S]

Whatever the bytes, a reader gives storable records or a `UserError`, and nothing else.
"""

import argparse
import bz2
import gzip
import io
import json
import logging
import lzma
import os
import random
import re
import resource
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import cramjam
import msgspec

from emberwatch_models.errors import UserError
from emberwatch_stream import periods
from emberwatch_stream.count_files import find_spikes
from emberwatch_stream.posts import Deletion, Post, Record
from emberwatch_stream.readers import ReadOptions, read_body, read_file, read_messages, to_message
from tests.rigs.reading import SAMPLES, TEN, WORKBOOKS

SPLINTERS = [
    *(bytes([byte]) for byte in b'"\\,;:\t\r\n[]{}\0\xff-0'),
    *(b"\\u0000", b"\\ud83d", b"\xed\xa0\xbd", b"\xef\xbb\xbf", b"1e999", b"NaN", b"null"),
    *(b"[" * 2000, b"9" * 5000, b"13/13/13", b"01/02/2024", "²٣".encode()),
]
ODD_VALUES = [
    *(None, True, 0, -1, 2**70, 1e308, float("nan"), 1709287200, "", " ", "\0", "\ud800"),
    *([], {}, [[]], [None], {"id": {}}, "x" * 3000, "0001-01-01T00:00:00+23:59", "http://[", "@"),
]
# What is put for a size, an index or a cell's name, in a workbook's XML and in binary formats.
ODD_NUMBERS = [b"0", b"-1", b"65536", b"1048576", b"4294967295", b"1e308", b"NaN", b"XFD1048576"]
ODD_WORDS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\xff\xff\0\0", b"\xff"]
ODD_COUNTS = [
    *("", "0", "1", "-1", "nan", "1e12", "999999999999", "1e999", "1,5", "٣", "²", "x" * 300),
    *(TEN + 1, TEN + 10**7, -(10**10), 253402214400, "0001-01-01", "9999-12-01", "2024-02"),
]
PACKERS = [
    lambda data: gzip.compress(data, mtime=0),
    bz2.compress,
    lzma.compress,
    lambda data: bytes(cramjam.zstd.compress(data)),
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


def overwrite(data: bytes, rng: random.Random) -> bytes:
    """Damage that moves nothing, so that it gets past a binary format's offsets."""
    filled = [at for at, byte in enumerate(data) if byte not in (0, 255)] or [0]
    for _ in range(rng.randint(1, 3)):
        at, word = rng.choice(filled), rng.choice([*ODD_WORDS, rng.randbytes(1), rng.randbytes(1)])
        data = data[:at] + word + data[at + len(word) :]
    return data


def text(rng: random.Random) -> tuple[str, bytes]:
    sample = rng.choice(sorted(SAMPLES.iterdir()))
    data = sample.read_bytes()
    if sample.suffix in (".json", ".jsonl") and rng.random() < 0.6:
        values = data.splitlines() if sample.suffix == ".jsonl" else [data]
        lines = (json.dumps(damage_value(json.loads(value), rng)) for value in values)
        return sample.suffix, "\n".join(lines).encode()
    return sample.suffix, damage_bytes(data, rng)


def packed(rng: random.Random) -> tuple[str, bytes]:
    suffix, data = text(rng)
    for _ in range(rng.choice([1, 1, 1, 2])):
        data = rng.choice(PACKERS)(data)
    return suffix, rng.choice([overwrite, damage_bytes, lambda *_: data * 2])(data, rng)


def workbook(rng: random.Random) -> tuple[str, bytes]:
    sample = rng.choice(sorted(WORKBOOKS.iterdir()))
    if sample.suffix == ".xls" or rng.random() < 0.2:
        return sample.suffix, overwrite(sample.read_bytes(), rng)
    # A member is damaged and packed anew, or the archive's checksum would hide the parser.
    with zipfile.ZipFile(sample) as source, zipfile.ZipFile(copy := io.BytesIO(), "w") as target:
        names = source.namelist()
        chosen = rng.choice([n for n in names if re.search("sheet|shared|content|book|styles", n)])
        for member in source.infolist():
            data = source.read(member)
            if member.filename == chosen:
                numbers = list(re.finditer(rb'(?<=[">])[A-Z]?[\d.]+(?=[<":])', data))
                if numbers and rng.random() < 0.7:
                    start, end = rng.choice(numbers).span()
                    data = data[:start] + rng.choice(ODD_NUMBERS) + data[end:]
                else:
                    data = rng.choice([overwrite, damage_bytes])(data, rng)
            target.writestr(member, data)
    return sample.suffix, copy.getvalue()


def parquet(rng: random.Random) -> tuple[str, bytes]:
    import pyarrow as pa
    import pyarrow.parquet

    odd_columns = [
        *([value] * 3 for value in (None, True, 2**63 - 1, float("inf"), b"\xff\0", "\0", [1], "")),
        *([value] * 3 for value in (Decimal(TEN), date.max, time(10), timedelta(1), datetime.min)),
        *(
            pa.array([2**62] * 3, pa.timestamp(unit, zone))
            for unit in ("ms", "ns")
            for zone in (None, "UTC")
        ),
        pa.array([b"\xff"] * 3).dictionary_encode(),
        pa.array([b"\xff"] * 3).view(pa.string()),
        pa.array([2**64 - 1] * 3, pa.uint64()),
        pa.array([1] * 3, pa.duration("ns")),
    ]
    columns = {"id": [1, 2, 3], "text": ["Татары", "你好", None], "time": [TEN] * 3}
    if odd := rng.random() < 0.5:
        columns[rng.choice([*columns, "author", "edited", "other"])] = rng.choice(odd_columns)
    codec = rng.choice(["none", "none", "snappy", "zstd"])
    pa.parquet.write_table(
        pa.table(columns), file := io.BytesIO(), compression=codec, store_schema=odd
    )
    return ".parquet", file.getvalue() if odd else overwrite(file.getvalue(), rng)


def counts(rng: random.Random) -> tuple[str, bytes]:
    width, columns = rng.choice([1, 60, 3600, 86400]), rng.choice([3, 4])
    rows = [["time", "series", "count", "total"]]
    rows += [[TEN + n * width, "ab"[n % 2], 5 + 500 * (n > 37), 1000] for n in range(40)]
    rows = rows[: rng.choice([3, 5, 41, 41])]
    for _ in range(rng.randint(1, 4)):
        rng.choice(rows[1:])[rng.randrange(4)] = rng.choice(ODD_COUNTS)
    data = "\n".join(",".join(map(str, row[:columns])) for row in rows).encode()
    return ".csv", damage_bytes(data, rng) if rng.random() < 0.3 else data


# How to make an input of each kind, and how many to make by default.
KINDS = {"text": (text, 15_000), "packed": (packed, 5000), "counts": (counts, 2000)}
KINDS |= {"workbook": (workbook, 1000), "parquet": (parquet, 300)}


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


def outcomes_of(kind: str, path: Path, rng: random.Random) -> Iterator[str]:
    if kind == "counts":
        for spike in find_spikes(path, rng.choice([None, None, 1, 3600])):
            assert periods.iso(spike.started_at) < periods.iso(spike.fired_at), spike
            yield "Spike"
        yield "read"
        return
    data = path.read_bytes()
    if kind == "text":
        for record in read_messages(data.split(b"\n"), str) + read_body(data):
            check(record)
    for batch in read_file(path, rng.choice(OPTIONS if kind == "text" else OPTIONS[:-1])):
        for record in batch:
            check(record)
            yield type(record).__name__


def fuzz(kind: str, runs: int, seed: int, folder: Path) -> tuple[Counter[str], float]:
    """What came of the inputs, and the CPU seconds of the slowest, child processes included."""
    outcomes: Counter[str] = Counter()
    slowest = 0.0
    for run in range(runs):
        rng = random.Random(f"{seed}/{run}")
        suffix, data = KINDS[kind][0](rng)
        (path := folder / f"sample{suffix}").write_bytes(data)
        began = sum(os.times()[:4])
        try:
            outcomes.update(outcomes_of(kind, path, rng))
        except UserError:
            outcomes["UserError"] += 1
        except Exception as error:
            error.add_note(f"{kind}, seed {seed}, run {run}: {data[:2000]!r}")
            raise
        slowest = max(slowest, sum(os.times()[:4]) - began)
    return outcomes, slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--runs", type=int, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    logging.disable(logging.WARNING)
    for kind in flags.kinds or KINDS:
        runs = flags.runs or KINDS[kind][1]
        with tempfile.TemporaryDirectory() as folder:
            outcomes, slowest = fuzz(kind, runs, flags.seed, Path(folder))
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(who).ru_maxrss for who in whose) // 1024
        print(f"{kind}: {runs:,} inputs, no fault: {dict(outcomes)}")
        print(f"  the slowest took {slowest:.1f} CPU s; no process has passed {peak} MiB")


if __name__ == "__main__":
    main()
