import gzip
import io
import sys
import zipfile
from datetime import UTC, date, datetime, time

import pyarrow as pa
import pytest
import xlsxwriter
from pyarrow import parquet

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import read_file
from tests.rigs.reading import TEN, WORKBOOKS, outline, read

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        formats = {
            datetime: book.add_format({"num_format": "dd.mm.yyyy hh:mm"}),
            date: book.add_format({"num_format": "dd.mm.yyyy"}),
            time: book.add_format({"num_format": "hh:mm"}),
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(number, column, cell, formats.get(type(cell)))
    return path


def edited(kind, member, old, new):
    """A sample workbook with a change in one of its parts."""
    with (
        zipfile.ZipFile(WORKBOOKS / f"posts.{kind}") as source,
        zipfile.ZipFile(copy := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        assert old in source.read(member)
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, data.replace(old, new) if name == member else data)
    return copy.getvalue()


@pytest.mark.parametrize("kind", ["xlsx", "xlsb", "xls", "ods"])
def test_each_kind_of_workbook_is_read(kind):
    posts = [(post.id, post.text, post.time) for post in read(WORKBOOKS / f"posts.{kind}")]
    texts = ["Татары зовут на Сабантуй", "你好", "Hello"]
    assert posts == [(str(n + 1), text, TEN + 3600 * n) for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    "change",
    [
        ("xl/worksheets/sheet1.xml", b"A1:D4", b"A1:XFD1048576"),
        ("xl/sharedStrings.xml", b'uniqueCount="', b'uniqueCount="40000000'),
    ],
)
def test_a_size_that_a_workbook_only_declares_costs_nothing(tmp_path, change):
    assert outline(read(tmp_path / "a.xlsx", edited("xlsx", *change)))[1:] == ["你好", "Hello"]


@linux_only
def test_rows_that_repeat_themselves_by_the_billion_are_refused(tmp_path):
    repeated = b'<table:table-row table:number-rows-repeated="4000000000">'
    with pytest.raises(UserError, match="too large when unpacked"):
        read(tmp_path / "a.ods", edited("ods", "content.xml", b"<table:table-row>", repeated))


def test_a_zip_bomb_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = 10**9
    with pytest.raises(UserError, match="too large when unpacked"):
        read(path)


@linux_only
def test_packing_a_padded_workbook_buys_it_no_more_memory(tmp_path):
    book = io.BytesIO(edited("xlsx", "xl/worksheets/sheet1.xml", b'"D4"', b'"AZ1048576"'))
    with zipfile.ZipFile(book, "a") as archive:
        archive.writestr("padding", bytes(30_000_000))
    with pytest.raises(UserError, match=r"may take 40\d MiB"):
        read(tmp_path / "a.gz", gzip.compress(book.getvalue(), 1))


def test_millions_of_empty_rows_in_a_small_file_are_refused(tmp_path):
    nothing = pa.nulls(5_000_000, pa.int8())
    parquet.write_table(pa.table({"text": nothing, "time": nothing}), tmp_path / "a.parquet")
    with pytest.raises(UserError, match="too large when unpacked"):
        read(tmp_path / "a.parquet")


def test_a_monitoring_workbook_is_read_from_its_sheet_of_messages(tmp_path):
    header = [None, "Дата", "Время", "ID сообщения", "Текст"]
    rows = [[], [None, "Отчёт"], header, [None, date(2024, 3, 1), time(13), 501, "Да"]]
    rows += [[None, "01.03.2024", 13 / 24, 502, 2024], [None, "никогда", None, 503, "Нет"]]
    summary = [["Дата", "Текст"], ["01.03.2024", "Главное за день"]]
    path = workbook(tmp_path / "report.xlsx", Сводка=summary, Сообщения=rows)
    first, second, bad = read(path)
    assert (first.id, first.text, first.time) == ("501", "Да", TEN)
    assert (second.text, second.time) == ("2024", TEN)
    assert bad.place == f"{path} sheet 'Сообщения' row 6"
    assert outline(read(path, sheet="сводка")) == ["Главное за день"]
    with pytest.raises(UserError, match=r"no sheet 'Other'.*'Сводка', 'Сообщения'"):
        read(path, sheet="Other")


def test_every_sheet_with_posts_is_read_even_from_an_archive(tmp_path):
    def table(text):
        return [["id", "text", "time"], [1763504324812345678, text, datetime(2024, 3, 1, 10)]]

    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], March=table("a"), April=table("b"))
    first, second = read(tmp_path / "a.gz", gzip.compress(path.read_bytes()))
    assert (first.text, second.text, first.time) == ("a", "b", TEN)
    assert first.key != second.key  # The spreadsheet has rounded both ids to one number.


def test_a_truncated_workbook_and_a_plain_zip_are_named_as_such(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Posts=[["text", "time"]])
    with pytest.raises(UserError, match="truncated"):
        read(path, path.read_bytes()[:-200])
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("result.json", "[]")
    with pytest.raises(UserError, match="unpack it"):
        read(path)


@linux_only
def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "far")
    with pytest.raises(UserError, match="too large when unpacked"):
        read(tmp_path / "a.xlsx")


@linux_only
def test_one_long_string_that_every_cell_repeats_is_refused(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Posts=[["я" * 30_000] * 100] * 200)
    with pytest.raises(UserError, match="too large when unpacked"):
        read(path)


@linux_only
def test_a_parquet_dictionary_that_unpacks_to_a_gigabyte_is_refused(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 200, ["x" * 5_000_000])
    parquet.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(UserError, match="too large when unpacked"):
        read(tmp_path / "a.parquet", need_time=False)


def test_parquet_keeps_big_ids_and_zones_and_reports_its_size(tmp_path):
    moments = pa.array([datetime.fromtimestamp(TEN, UTC)] * 2, pa.timestamp("ns", "Asia/Tokyo"))
    columns = {"id": [2**62 + 1, None], "text": ["Да", None], "time": moments, "tags": [[1], []]}
    parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    steps = []
    ((post, bad),) = read_file(path, progress=steps.append)
    assert (post.id, post.text, post.time) == (str(2**62 + 1), "Да", TEN)
    assert (bad.place, bad.reason) == (f"{path} row 2", "no text")
    assert sum(steps) == path.stat().st_size
