"""Time each reader beside the fastest library that only parses the same bytes.

python -m benchmarks.readers DATA [--posts N]
python -m benchmarks.readers DATA --telegram-mb 1000
"""

import argparse
import csv
import json
import os
import resource
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import msgspec

from emberwatch_stream.readers import read_file, read_messages

Row = dict[str, Any]


class Bare(msgspec.Struct, gc=False):
    id: str
    text: str
    time: datetime
    source: str


def sample_rows(data: Path, stream: str) -> Iterator[Row]:
    with (data / "streams" / f"{stream}.jsonl").open(encoding="utf-8") as lines:
        posts = [json.loads(line) for line in lines]
    for number, post in enumerate(cycle(posts)):
        yield {
            "id": str(10**15 + number),
            "text": post["text"],
            "time": post["time"],
            "source": f"channel {number % 50}",
        }


def write_telegram(path: Path, rows: Iterator[Row], size: float = float("inf")) -> None:
    """Write a whole account's export, indented as Telegram Desktop does."""
    with path.open("wb") as file:
        file.write(b'{\n "about": "Made up",\n "chats": {\n  "list": [\n   {\n    "name": "Chat",')
        file.write(b'\n    "type": "public_supergroup",\n    "id": 7,\n    "messages": [\n')
        for number, row in enumerate(rows):
            message = {
                "id": number,
                "type": "message",
                "date": row["time"][:19],
                "date_unixtime": str(int(datetime.fromisoformat(row["time"]).timestamp())),
                "from": "Someone",
                "from_id": f"user{number % 999}",
                "text": [row["text"], {"type": "hashtag", "text": "#news"}],
                "text_entities": [{"type": "plain", "text": row["text"]}],
            }
            file.write(b",\n" * bool(number))
            file.write(msgspec.json.format(msgspec.json.encode(message), indent=1))
            if file.tell() > size:
                break
        file.write(b"\n    ]\n   }\n  ]\n }\n}\n")


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three runs, child processes included."""

    def now() -> float:
        children = os.times()
        return time.process_time() + children.children_user + children.children_system

    runs = []
    for _ in range(3):
        began = now()
        work()
        runs.append(now() - began)
    return min(runs)


def drain(items: Any) -> None:
    for _ in items:
        pass


def compare(rows: list[Row], folder: Path) -> None:
    import ijson
    import pyarrow
    import xlsxwriter
    from pyarrow import parquet
    from python_calamine import CalamineWorkbook

    def report(
        name: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object]
    ) -> None:
        us, them = (cpu_seconds(work) * 1e6 / len(rows) for work in (ours, theirs))
        print(f"  {name:<12}{us:7.1f} µs a post   {peer:<20}{them:7.1f} µs")

    def report_file(name: str, path: Path, peer: str, theirs: Callable[[Any], object]) -> None:
        def run_peer() -> None:
            with path.open(encoding="utf-8", newline="") if peer == "csv" else path.open("rb") as f:
                drain(theirs(f))

        assert sum(map(len, read_file(path))) == len(rows)
        report(name, lambda: drain(read_file(path)), peer, run_peer)

    payloads = [msgspec.json.encode(row) for row in rows]
    batches = [payloads[start : start + 2000] for start in range(0, len(payloads), 2000)]
    decode = msgspec.json.Decoder(Bare).decode
    report(
        "messages",
        lambda: drain(read_messages(batch, str) for batch in batches),
        "msgspec",
        lambda: drain(list(map(decode, batch)) for batch in batches),
    )
    (path := folder / "posts.jsonl").write_bytes(b"\n".join(payloads))
    report_file("JSON Lines", path, "msgspec", lambda file: map(decode, file))

    (path := folder / "posts.json").write_bytes(msgspec.json.encode(rows))
    report_file("JSON array", path, "ijson", lambda file: ijson.items(file, "item"))

    write_telegram(path := folder / "result.json", iter(rows))
    messages = "chats.list.item.messages.item"
    report_file("Telegram", path, "ijson", lambda file: ijson.items(file, messages))

    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    with (path := folder / "posts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(table)
    report_file("CSV", path, "csv", csv.DictReader)

    with xlsxwriter.Workbook(path := folder / "posts.xlsx", {"strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate(table):
            for column, cell in enumerate(cells):
                sheet.write_string(number, column, cell)
    report_file(
        "XLSX",
        path,
        "calamine",
        lambda file: (
            CalamineWorkbook.from_filelike(file)
            .get_sheet_by_index(0, load_merged_cells=False)
            .iter_rows()
        ),
    )

    parquet.write_table(pyarrow.Table.from_pylist(rows), path := folder / "posts.parquet")
    report_file("Parquet", path, "pyarrow", lambda file: parquet.read_table(file).to_pylist())


def stream_telegram(rows: Iterator[Row], megabytes: int, folder: Path) -> None:
    write_telegram(path := folder / "result.json", rows, megabytes * 1e6)
    began = time.process_time()
    posts = sum(map(len, read_file(path)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    seconds = time.process_time() - began
    print(f"{megabytes} MB, {posts:,} posts: {seconds:.1f} CPU s, peak {peak:.0f} MiB in all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--posts", type=int, default=40_000)
    parser.add_argument("--telegram-mb", type=int, help="only stream an export of this size")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if flags.telegram_mb:
            rows = sample_rows(flags.data, "ru_telegram_news")
            stream_telegram(rows, flags.telegram_mb, Path(folder))
            return
        for stream in ("crisis_tweets", "ru_telegram_news"):
            print(stream)
            compare(list(islice(sample_rows(flags.data, stream), flags.posts)), Path(folder))


if __name__ == "__main__":
    main()
