import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_stream.readers import ReadOptions, read_rows
from tests.rigs.reading import TEN, outline, read

CLEAN = (
    "id,text,time\n1,Татары зовут в гости,2024-03-01T10:00:00Z\n2,Ещё один,2024-03-14T10:00:00Z\n"
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "posts.csv"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1251"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n,,,\n \n"),
        "Export of posts\nTime,2024-04-01\n\n" + CLEAN.replace("id,text,time", "ID ,Text,TIME"),
        CLEAN.replace("Z\n2", "Z\n\ufeffid,text,time\n2"),
        CLEAN.replace("\n1,", "\n1.0,").replace("id,text,time", "Post ID,Message,created_at"),
        CLEAN.replace("2024-03-01T", "01/03/2024 ").replace("2024-03-14T", "14/03/2024 "),
        CLEAN.replace("2024-03-01T", "3/1/2024 ").replace("2024-03-14T", "3/14/2024 "),
        CLEAN.replace("time", "date,time").replace("T10", ",10"),
        CLEAN.replace("2024-03-01T10:00:00Z", "45352.41666667"),
    ],
    ids=range(14),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(path, content):
    clean = read(path, CLEAN)
    assert [(post.id, post.time) for post in clean] == [("1", TEN), ("2", TEN + 13 * 86400)]
    assert read(path, content) == clean


def test_ambiguous_dates_name_the_flag_that_settles_them(path):
    with pytest.raises(UserError, match=r"'01/03/2024 10:00'.*--day-first or --month-first"):
        read(path, "text,time\nHi,01/03/2024 10:00\n")
    assert read(path, day_first=True)[0].time == TEN
    assert read(path, day_first=False)[0].time == TEN - 58 * 86400
    assert read(path, need_time=False)[0].time == 0


def test_an_assumed_zone_is_announced_and_can_be_overruled(path, caplog):
    assert read(path, "text,time\nHi,2024-03-01 10:00\n")[0].time == TEN
    assert "read as UTC. If that is wrong, give --timezone" in caplog.text
    caplog.clear()
    assert read(path, timezone="+03:00")[0].time == TEN - 3 * 3600
    assert not caplog.text


def test_unknown_columns_are_listed_and_can_be_named(path):
    with pytest.raises(UserError, match=r"--column text=NAME.*'Wer', 'Was', 'Wann'"):
        read(path, f"Bericht\nWer;Was;Wann\nich;Hallo;{TEN}\n")
    (post,) = read(path, columns={"text": "was", "time": "Wann", "author": "Wer"})
    assert (post.text, post.time, post.author) == ("Hallo", TEN, "ich")
    with pytest.raises(UserError, match="no column 'Wo', which --column region=Wo names"):
        read(path, columns={"text": "Was", "time": "Wann", "region": "Wo"})
    with pytest.raises(UserError, match="the fields are id, text"):
        read(path, columns={"colour": "Was"})


def test_naming_the_day_as_the_time_keeps_the_hours_beside_it(path):
    (post,) = read(path, "Дата;Время;Текст\n01.03.2024;13:00;Да\n", columns={"time": "Дата"})
    assert post.time == TEN


def test_an_ip_address_is_never_a_region(path):
    assert read(path, f"text,time,ip\nHi,{TEN},192.0.2.1\n")[0].region == ""


def test_rounded_and_placeholder_ids_do_not_merge_posts(path):
    ids = ["1.7635E+18", "n/a", "#N/A", "#DIV/0!", "#NAME?", "#ССЫЛКА!"] * 2
    rows = [f"{id_},Post {n},{TEN}" for n, id_ in enumerate(ids)]
    assert len({post.key for post in read(path, "\n".join(["id,text,time", *rows]))}) == 12


def test_bad_rows_are_rejected_at_their_line_and_swallow_no_others(path):
    rows = [
        f'1,"Two\nlines",{TEN}',
        f"2,unquoted, comma,{TEN}",
        f'3,"Never closed,{TEN}',
        f"4,Четыре,{TEN}",
        f'5,"Five" she said,{TEN}',
        "6,Шесть,never",
        f"7,{'x' * 9_000_000},{TEN}",
        f"8,BAD,{TEN}",
        "9",
    ]
    records = read(path, "\n".join(["id,text,time", *rows]).encode().replace(b"BAD", b"\xff"))
    texts = ["Two\nlines", "Rejected", '"Never closed', "Четыре", '"Five" she said']
    assert outline(records) == texts + ["Rejected"] * 4
    faults = [(r.place.split()[-1], r.reason[:9]) for r in records if hasattr(r, "place")]
    reasons = ["4 cells u", "bad time ", "too large", "not UTF-8", "no text"]
    assert faults == list(zip(["4", "8", "9", "10", "11"], reasons, strict=True))


def test_a_row_whose_cells_have_slid_shows_no_author(path):
    rows = ["Private Name,2024-03-01", "Hi,2024-03-01,Private Name", "Hi,x,03/03/2024 Private"]
    rejected = read(path, "\n".join(["text,author,time", *rows]))
    assert [record.excerpt for record in rejected] == ["", "Hi", "Hi"]
    assert "Private" not in repr(rejected)


def test_an_unclear_encoding_names_the_flag(path):
    with pytest.raises(UserError, match="--encoding"):
        read(path, f"text,time\nサクラがさいた,{TEN}\n".encode("cp932"))
    assert outline(read(path, encoding="cp932")) == ["サクラがさいた"]


def test_one_column_of_texts_keeps_its_commas(path):
    texts = outline(read(path, 'text\nOne, two\n"Three; four"\n', need_time=False))
    assert texts == ["One, two", "Three; four"]


def test_other_tables_are_read_by_their_own_fields(path):
    names = {"time": ("timestamp",), "count": ("value",), "series": ()}
    path.write_text("Counts\nTimestamp;Value\n01.03.2024 13:00; 5\n0;6\nlater;7\n")
    rows = read_rows(path, names, ("time", "count"), ReadOptions(timezone="Europe/Moscow"))
    assert next(rows) == (f"{path} line 3", {"time": TEN, "count": "5"})
    assert next(rows)[1]["time"] == 0
    with pytest.raises(UserError, match="line 5: bad time"):
        next(rows)


@given(st.lists(st.text('aя ,;|"\t\r\n{}', min_size=1).filter(str.strip)), st.sampled_from(",;\t"))
def test_any_text_survives_any_delimiter(tmp_path_factory, texts, delimiter):
    content = io.StringIO()
    rows = [("time", "text"), *((TEN, text) for text in texts)]
    csv.writer(content, delimiter=delimiter).writerows(rows)
    assert outline(read(tmp_path_factory.getbasetemp() / "any.csv", content.getvalue())) == texts
