import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emberwatch_models.errors import UserError
from emberwatch_stream.posts import Deletion, Post, Rejected, post_key
from emberwatch_stream.readers import ReadOptions, read_body, read_messages
from emberwatch_stream.readers.shapes import Shapes
from tests.rigs.reading import TEN, outline


def message(**fields):
    return json.dumps({"id": "1", "text": "Hello", "time": TEN} | fields).encode()


def one(payload, **options):
    (record,) = read_messages([payload], lambda index: f"offset {index}", ReadOptions(**options))
    return record


def test_every_field_is_cleaned():
    payload = message(
        source=" My  chat ", author=7, region="г. Москва", lang="RU-ru", url="https://a.example/1"
    )
    key = post_key("My chat", "1")
    assert one(payload) == Post(
        key, "1", "Hello", TEN, "My chat", "7", "moscow", "ru", "https://a.example/1"
    )


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"{oops", "not JSON"),
        (b"", "not JSON"),
        (b"42", "not a JSON object"),
        (b'{"id": "1", "text": "\xff", "time": 1709287200}', "not UTF-8"),
        (b"[" * 100_000, "too deep"),
        (b"[" * 50 + b"]" * 50, "too deep"),
        (b'{"id": ' + b"9" * 10_000 + b"}", "too large"),
        (message(text=None), "no text"),
        (message(text=" \n"), "no text"),
        (message(text=["a"]), "not a string"),
        (message(text="x" * 200_001), "too large"),
        (message(padding="x" * 9_000_000), "too large"),
        (message(time=None), "no time"),
        (message(time="2024-02-30T10:00"), "bad time '2024-02-30T10:00'"),
        (message(time="1 March"), "bad time '1 …'"),
        (b'[1, 2, "three"]', "not a JSON object"),
        (message(time=True), "bad time"),
        (message(time=0), "before 1995"),
        (message(time="2099-01-01T00:00:00Z"), "future"),
        (message(time="01/02/2024"), "--day-first"),
        (b'{"did": "a", "kind": "commit"}', "no 'commit'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_message_is_rejected_and_the_rest_goes_on(payload, reason):
    before, bad, after = read_messages([message(), payload, message()], lambda n: f"offset {n}")
    assert (before.text, after.text, bad.place) == ("Hello", "Hello", "offset 1")
    assert reason in bad.reason
    assert len(bad.excerpt) <= 80


def test_a_clock_that_is_some_hours_ahead_is_no_fault():
    assert isinstance(one(message(time=int(time.time()) + 14 * 3600)), Post)


@pytest.mark.parametrize(
    ("payload", "excerpt"),
    [
        (b'{"author": "Private", "text": "Hello", "time": {"by": "Private"}}', "Hello"),
        (b'{"text": "Hello", "time": "Private"}', "Hello"),
        (b'{"text": "Hello", "time": "01/02/2024 by Private"}', "Hello"),
        (rb'{"author": "Private", "text": "\u0414\u0430, \"so\" \u04', 'Да, "so" '),
        (b'{"text": "Unclosed, "author": "Private"}', "Unclosed, "),
        (b'{"from": "Private", "text": "Bad \xff"}', "Bad \ufffd"),
        (b'{"author": {"text": "Private"}, oops', ""),
        (b"Private,Hello,2024-03-01", ""),
    ],
)
def test_a_rejection_shows_the_text_and_no_author(payload, excerpt):
    rejected = one(payload)
    assert rejected.excerpt == excerpt
    assert "Private" not in repr(rejected)


def test_a_long_post_passes():
    assert one(message(text="я" * 100_000)).text == "я" * 100_000


def test_nul_and_lone_surrogates_are_stripped():
    post = one(message(id="1\0", text="a\0b\ud83dc😀", source="s\ud800", author="\0z"))
    assert (post.id, post.text, post.source, post.author) == ("1", "abc😀", "s", "z")


def test_big_ids_keep_every_digit():
    assert one(message(id=2**64 + 1)).id == "18446744073709551617"
    assert one(message(id=2**63 - 1)).key == one(message(id=str(2**63 - 1))).key


def test_overlong_ids_are_shortened_and_stay_distinct():
    first, second = (one(message(id="x" * 5000 + end, source="я" * 5000)) for end in "ab")
    assert (len(first.id), len(first.source)) == (256, 200)
    assert first.key != second.key


@pytest.mark.parametrize("url", ["javascript:alert(1)", "//a.example", "http://a\n.example", 5])
def test_only_web_links_are_kept(url):
    assert one(message(url=url)).url == ""


def test_posts_without_ids_are_one_only_if_nothing_tells_them_apart():
    plain = one(message(id=None, text="a\nb"))
    assert plain.key == one(message(id="", text="a\r\nb ", time="2024-03-01T13:00+03:00")).key
    changes = [{"text": "c"}, {"time": TEN + 1}, {"author": "x"}, {"source": "x"}, {"region": "x"}]
    others = {one(message(**{"id": None, "text": "a\nb"} | change)).key for change in changes}
    assert len(others - {plain.key}) == 5


def test_the_source_flag_renames_without_changing_keys_and_region_only_fills():
    post = one(message(source="a", region="Kazan"), source="b", region="Москва")
    assert (post.key, post.source, post.region) == (post_key("a", "1"), "b", "kazan")
    assert one(message(), region="Москва").region == "moscow"


def test_a_deletion_finds_its_post():
    deletion = one(b'{"id": 1, "source": "a", "deleted": true}')
    assert deletion == Deletion(one(message(source="a")).key)


def test_without_need_of_time_a_text_is_enough():
    assert one(b'{"text": ""}', need_time=False).text == ""
    assert one(message(time="soon"), need_time=False).time == 0
    assert one(message(), need_time=False).time == TEN
    assert isinstance(one(b'{"id": 1}', need_time=False), Rejected)


def test_a_tombstone_and_an_empty_page_are_accounted_for():
    assert outline(read_messages([None, b'{"response": {"items": []}}'], str)) == ["Skipped"] * 2


def test_a_body_is_an_object_an_array_or_lines():
    pretty = json.dumps(json.loads(message()), indent=2).encode()
    assert outline(read_body(b"\xef\xbb\xbf" + pretty)) == ["Hello"]
    assert read_body(b"[%s, 5]" % message())[1].place == "item 2"
    assert read_body(b"%s\r\n\r\nnope\n%s" % (message(), message()))[1].place == "line 3"
    assert read_body(b"%s\nnope" % message())[0].text == "Hello"
    assert outline(read_body(b"[%s, %s]" % (message(text="a\ud800"), message()))) == ["a", "Hello"]
    assert read_body(b" ") == read_body(b"[]") == []


@pytest.mark.parametrize("frame", [b"[%s, 5]", b'{"posts": [%s, 5]}'])
@pytest.mark.parametrize("text", ["whole", "half an emoji \ud83d"])
def test_a_bad_item_has_the_same_place_whatever_stands_around_it(frame, text):
    assert read_body(frame % message(text=text))[1].place == "item 2"


def test_a_message_that_is_a_list_of_posts_gives_a_record_for_each():
    records = read_messages([b"[%s, 5, %s]" % (message(), message())], lambda n: "line 1")
    assert outline(records) == ["Hello", "Rejected", "Hello"]
    assert records[1].place == "line 1, item 2"


def test_scraps_around_a_post_are_one_rejection():
    post, scraps = read_messages([b"[%s%s]" % (message(), b", 1, {}" * 500)], lambda n: "line 1")
    assert (post.text, scraps.place) == ("Hello", "line 1, item 2")
    assert scraps.reason == "not a JSON object, and 999 more items are no posts"


@pytest.mark.parametrize("body", [b"[" + b"1," * 300_000 + b"1]", b"{}\n" * 300_000], ids=len)
def test_a_body_of_countless_scraps_is_refused(body):
    with pytest.raises(UserError, match="send it in parts"):
        read_body(body)


short = st.none() | st.text("aЯé\u0301 \t\0-@", max_size=4) | st.integers(-2, 2)
times = st.sampled_from(
    [TEN, TEN * 1000, TEN + 0.7, 5, "2024-03-01T10:00:00.9+05:30", "2024-03-01 10:00:00", 2**70]
)


@settings(max_examples=400)
@given(
    st.fixed_dictionaries(
        {"id": short, "text": st.text("aЯ \0\xa0", max_size=3), "time": times},
        optional={
            **dict.fromkeys(("source", "author", "region", "lang", "channel", "title"), short),
            "url": st.sampled_from([None, " http://a", "ftp://a"]),
            "edited": times,
            "deleted": st.booleans(),
        },
    )
)
def test_the_fast_path_agrees_with_the_general_one(fields):
    (general,) = Shapes(ReadOptions()).records(fields)
    if isinstance(general, Rejected):
        general.place = "offset 0"
    assert one(json.dumps(fields).encode()) == general
