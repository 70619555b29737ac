import argparse
import bz2
import gzip
import json
import lzma
import random
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from operator import methodcaller

import pytest

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import ReadOptions, add_read_flags, read_chunks, read_file
from tests.rigs.reading import SAMPLES, TEN, outline, read

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

POSTS = [{"id": str(n), "text": f"Пост {n}", "time": TEN} for n in range(3)]
ONE, TWO, THREE = (json.dumps(post, ensure_ascii=False) for post in POSTS)
LINES = f"{ONE}\n{TWO}\n{THREE}\n"
TEXTS = [post["text"] for post in POSTS]


def long_window(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


PACKERS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress, long_window]


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n"),
        LINES.replace("\n", "\r"),
        LINES.replace("\n", ""),
        LINES.replace("text", "Text").strip(),
        f"[\n{ONE},\n{TWO},\n{THREE}\n]",
        f"[{ONE},{TWO},{THREE},]".encode("utf-8-sig"),
        json.dumps({"count": 3, "posts": POSTS}, indent=2).replace("\n", "\r"),
        "".join(json.dumps(post, indent=2) + "\n" for post in POSTS),
        *(pack(LINES.encode()) for pack in PACKERS),
        zstd.compress(LINES.encode()[:30]) + zstd.compress(LINES.encode()[30:]),
    ],
    ids=range(16),
)
@pytest.mark.parametrize("name", ["posts", "posts.json", "posts.jsonl"])
def test_json_is_told_by_its_content(tmp_path, name, content):
    assert outline(read(tmp_path / name, content)) == TEXTS


@pytest.mark.parametrize("pack", PACKERS)
def test_a_truncated_archive_is_an_error(tmp_path, pack):
    with pytest.raises(UserError, match="truncated"):
        read(tmp_path / "posts", pack(LINES.encode())[:-5])


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_an_archive_in_parts_does_not_end_in_silence_at_a_damaged_one(tmp_path, pack):
    first, later = pack(LINES.encode()), pack(random.Random(0).randbytes(30_000))
    with pytest.raises(UserError, match="damaged part-way"):
        read(tmp_path / "posts", first + b"damage" + later)


@pytest.mark.parametrize(
    ("start", "scrap"),
    [(b"text,time\n", b"x\n"), (b"text,time\r", b"x,\r"), (b"[", b"[],"), (b"[", b"{},")],
)
def test_a_bomb_of_tiny_records_is_refused_early(tmp_path, start, scrap):
    with pytest.raises(UserError, match="unpacks to over 300 times"):
        read(tmp_path / "posts.zst", zstd.compress(start + scrap * 2_000_000))


def test_a_long_array_of_what_are_no_posts_is_given_up(tmp_path):
    with pytest.raises(UserError, match="record 200001: not a JSON object"):
        read(tmp_path / "posts.json", b"[" + b"1," * 201_000 + b"1]")


def test_a_decompression_bomb_is_refused_in_little_memory(tmp_path):
    bomb = zstd.compress(b"x" * 10_000_000) * 1000
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="unpacks to over 300 times"):
            read(tmp_path / "posts.jsonl.zst", bomb)
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


BAD_RECORDS = {
    "too large": json.dumps({"text": 'x"]}' * 3_000_000, "time": TEN}).encode(),
    "too deep": b'{"text": "a", "extra": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    "not JSON": b'{"text": oops, "tags": ["]"], "comments": []}',
    "not UTF-8": b'{"text": "\xff", "time": 1709287200}',
}


@pytest.mark.parametrize("reason", BAD_RECORDS)
@pytest.mark.parametrize(
    ("frame", "place"),
    [
        (b"%s\n\n%s\n%s", "line 3"),
        (b"[%s, %s, %s]", "record 2"),
        (b'{\n"posts": [%s, %s, %s]}', "record 2"),
    ],
)
def test_a_bad_record_costs_only_itself(tmp_path, frame, place, reason):
    records = read(tmp_path / "posts", frame % (ONE.encode(), BAD_RECORDS[reason], TWO.encode()))
    assert outline(records) == [TEXTS[0], "Rejected", TEXTS[1]]
    assert records[1].place == f"{tmp_path / 'posts'} {place}"
    assert reason in records[1].reason


def test_a_remark_above_an_array_does_not_hide_it(tmp_path):
    records = read(tmp_path / "posts.json", "// posts\n" + json.dumps(POSTS))
    assert outline(records) == ["Rejected", *TEXTS]


def test_a_truncated_document_gives_what_it_has_and_then_an_error(tmp_path):
    (path := tmp_path / "posts.json").write_text(json.dumps(POSTS * 5000)[:-20])
    batches = read_file(path)
    assert len(next(batches)) > 10_000
    with pytest.raises(UserError, match="truncated"):
        list(batches)


def test_a_large_export_streams_in_little_memory(tmp_path):
    message = {"id": 1, "type": "message", "date_unixtime": str(TEN), "text": "слово " * 2000}
    chat = {"name": "Chat", "type": "public_channel", "id": 7, "messages": [message] * 5000}
    (path := tmp_path / "result.json").write_text(json.dumps(chat, ensure_ascii=False), "utf-8")
    tracemalloc.start()
    try:
        assert sum(post.id == "7/1" for batch in read_file(path) for post in batch) == 5000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 2
    finally:
        tracemalloc.stop()


def test_chunks_are_parsed_in_another_process_with_true_line_numbers(tmp_path):
    (path := tmp_path / "posts.jsonl.gz").write_bytes(gzip.compress(f"{LINES * 20_000}x".encode()))
    steps = []
    chunks = list(read_chunks(path, progress=steps.append))
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        records = [r for batch in pool.map(methodcaller("records"), chunks) for r in batch]
    assert len(chunks) > 1
    assert outline(records) == TEXTS * 20_000 + ["Rejected"]
    assert records[-1].place == f"{path} line 60001"
    assert sum(steps) == path.stat().st_size


def test_unknown_json_keys_are_listed_and_nested_ones_can_be_named(tmp_path):
    path = tmp_path / "posts.jsonl"
    with pytest.raises(UserError, match=r"--column text=NAME.*'note', 'at'"):
        read(path, json.dumps({"note": {"words": "Hi"}, "at": TEN}))
    (post,) = read(path, columns={"text": "note.words", "time": "at"})
    assert (post.text, post.time) == ("Hi", TEN)
    with pytest.raises(UserError, match="no column 'when'"):
        read(path, columns={"text": "note.words", "time": "when"})


def test_json_dates_are_settled_by_later_records(tmp_path):
    first, second = ({"text": "a", "time": f"{day}/03/2024 10:00"} for day in ("01", "14"))
    assert read(tmp_path / "a.json", json.dumps([first] * 5000 + [second]))[0].time == TEN
    with pytest.raises(UserError, match="--day-first"):
        read(tmp_path / "a.jsonl", json.dumps(first))


@pytest.mark.parametrize("content", [LINES, f"[{ONE},{TWO},{THREE}]"])
def test_json_in_another_encoding_needs_the_flag(tmp_path, content):
    with pytest.raises(UserError, match="--encoding"):
        read(tmp_path / "posts.json", content.encode("cp1251"))
    assert outline(read(tmp_path / "posts.json", encoding="cp1251")) == TEXTS


def test_a_text_file_is_a_post_on_each_line(tmp_path):
    records = read(tmp_path / "a.txt", "Один, два\r\n\r\nТри", need_time=False)
    assert [(post.id, post.text) for post in records] == [("1", "Один, два"), ("3", "Три")]


def test_what_is_no_file_of_posts_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*absent\.csv: No such file"):
        read(tmp_path / "absent.csv")
    with pytest.raises(UserError, match="cannot read"):
        read(tmp_path)
    with pytest.raises(UserError, match="is not text"):
        read(tmp_path / "a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    with pytest.raises(UserError, match="--encoding"):
        read(tmp_path / "a.csv", f"text,time\nДа,{TEN}".encode("utf-16-le"))
    assert read(tmp_path / "empty.csv", b"") == read(tmp_path / "empty.json", b"[]") == []


def test_stdin_is_read_and_the_flags_alone_load_no_parser():
    script = """
import sys
from emberwatch_stream.readers import add_read_flags
assert "msgspec" not in sys.modules
from emberwatch_stream.readers import read_file
print(*(post.id for batch in read_file("-") for post in batch))
assert not {"pyarrow", "python_calamine", "chardet", "dateutil", "numpy"} & set(sys.modules)
"""
    piped = gzip.compress((SAMPLES / "weibo.csv").read_bytes())
    done = subprocess.run([sys.executable, "-c", script], input=piped, capture_output=True)
    assert (done.returncode, done.stdout.split()) == (0, [b"5007000000000001", b"5007000000000002"])


def test_flags_become_options_and_bad_ones_are_named():
    add_read_flags(parser := argparse.ArgumentParser())

    def options(flags):
        return ReadOptions.from_flags(parser.parse_args(flags.split()), need_time=False)

    assert options("") == ReadOptions(need_time=False)
    assert options("--column Text=Was --month-first --region Kazan") == ReadOptions(
        columns=(("text", "Was"),), day_first=False, region="Kazan", need_time=False
    )
    for flags in ("--timezone Mars/Base", "--timezone ../x", "--encoding zip"):
        with pytest.raises(UserError, match=flags):
            options(flags)
