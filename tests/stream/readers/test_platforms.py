import json

import pytest

from emberwatch_stream.posts import Deletion, Post
from emberwatch_stream.readers import documents, read_body, read_messages, to_message
from tests.rigs.reading import SAMPLES, TEN, outline, read

ALL = sorted(SAMPLES.iterdir())
JSON = [path for path in ALL if path.suffix != ".csv"]


def test_telegram_joins_entities_and_keeps_chats_apart():
    records = read(SAMPLES / "telegram.json")
    assert outline(records) == ["Skipped", "Татары зовут на Сабантуй", "Skipped", "Привет", "Пока"]
    post = records[1]
    assert (post.id, post.time, post.edited) == ("1001/2", TEN, TEN + 300)
    assert (post.source, post.author) == ("Новости района", "user77")
    assert post.url == "https://t.me/c/1001/2"
    assert len({post.key, records[3].key, records[4].key}) == 3


def test_a_renamed_telegram_chat_exported_alone_has_the_same_keys(tmp_path):
    chat = json.loads((SAMPLES / "telegram.json").read_bytes())["chats"]["list"][0]
    alone = read(tmp_path / "result.json", json.dumps(chat | {"name": "Renamed"}))
    assert alone[1].key == read(SAMPLES / "telegram.json")[1].key
    assert alone[1].source == "Renamed"


def test_an_old_telegram_export_has_only_local_time(tmp_path):
    message = {"id": 1, "type": "message", "date": "2024-03-01T13:00:00", "text": "Hi"}
    export = json.dumps({"name": "Chat", "messages": [message]})
    assert read(tmp_path / "result.json", export, timezone="Europe/Moscow")[0].time == TEN


@pytest.mark.parametrize("name", ["telegram.json", "vk_wall.json"])
def test_an_export_too_large_to_parse_at_once_reads_the_same(name, monkeypatch):
    whole = read(SAMPLES / name)
    parse = documents._parse

    def parse_only_small(text, at):
        value, end = parse(text, at)
        if isinstance(value, dict) and documents.ENVELOPE_KEYS & set(value) and "text" not in value:
            raise json.JSONDecodeError("Unterminated", text, at)
        return value, end

    monkeypatch.setattr(documents, "_parse", parse_only_small)
    monkeypatch.setattr(documents, "_PIECE_CHARS", 1)
    assert read(SAMPLES / name) == whole


def test_vk_wall_has_reposts_and_threads_without_markup():
    records = read(SAMPLES / "vk_wall.json")
    texts = ["Аня едет в Казань", "Смотрите\n\nФестиваль в субботу", "Приду", "И я"]
    assert outline(records) == texts
    assert (records[0].id, records[0].source, records[0].time) == ("-5_10", "vk.com/club5", TEN)
    assert records[2].url == "https://vk.com/wall-5_10?reply=10"
    assert records[0].key != records[2].key


def test_vk_stream_edits_and_deletes_the_post_of_a_wall_export():
    new, update, notice, delete = read(SAMPLES / "vk_stream.jsonl")
    assert outline([new, update, notice]) == ["Первая\nверсия", "Вторая версия", "Skipped"]
    assert (update.time, new.edited, update.edited) == (TEN, 0, TEN + 50)
    assert new.key == update.key == delete.key == read(SAMPLES / "vk_wall.json")[0].key


def test_vk_callback_deletes_a_comment():
    event = {"type": "wall_reply_delete", "group_id": 5}
    event["object"] = {"owner_id": -5, "id": 10, "post_id": 10, "deleter_id": 1}
    assert read_body(json.dumps(event).encode()) == [
        Deletion(read(SAMPLES / "vk_wall.json")[2].key)
    ]


def test_x_v1_gives_whole_texts_and_exact_ids():
    tweet, retweet, *_, delete = records = read(SAMPLES / "x_v1.jsonl")
    texts = ["Tea & cakes <3 for all", "RT @cook: The start and the end", "Skipped", "Deletion"]
    assert outline(records) == texts
    assert (tweet.id, tweet.time, tweet.region) == ("1763504324812345678", TEN, "london")
    assert (tweet.lang, retweet.lang, tweet.source) == ("en", "", "x.com")
    assert delete.key == tweet.key


def test_x_v2_expands_retweets_and_an_edit_replaces_the_older_tweet():
    retweet, typo, delete, *_ = records = read(SAMPLES / "x_v2.jsonl")
    texts = ["RT @cook: A long note", "Typo", "Deletion", "Fixed", "RT @cook: Flat and whole"]
    assert outline(records) == texts
    assert (retweet.region, delete.key) == ("moscow", typo.key)


def test_retweets_cannot_multiply_one_long_text_without_bound():
    retweet = {"id": "1", "text": "RT @a: x", "created_at": TEN}
    retweet["referenced_tweets"] = [{"type": "retweeted", "id": "2"}]
    page = {"data": [retweet] * 5000, "includes": {"tweets": [{"id": "2", "text": "x" * 100_000}]}}
    (rejected,) = read_body(json.dumps(page).encode())
    assert "too large" in rejected.reason


def test_ids_that_went_through_floats_keep_their_keys():
    wall = json.loads((SAMPLES / "vk_wall.json").read_bytes(), parse_int=float)
    assert read_body(json.dumps(wall).encode()) == read(SAMPLES / "vk_wall.json")


def test_a_tweet_without_created_at_is_timed_by_its_id():
    tweet_id = str((TEN * 1000 - 1288834974657) << 22)
    tweet = {"data": {"id": tweet_id, "text": "Hi", "edit_history_tweet_ids": [tweet_id]}}
    assert read_body(json.dumps(tweet).encode())[0].time == TEN


def test_reddit_joins_title_and_text_and_deletes_what_is_gone():
    submission, comment, _, delete = records = read(SAMPLES / "reddit.jsonl")
    assert outline(records) == ["Q & A\n\nAsk away", "> quoted", "Only a title", "Deletion"]
    assert submission.url == "https://www.reddit.com/r/travel/comments/abc/q/"
    assert (comment.time, comment.edited, comment.author) == (TEN + 60, TEN + 90, "")
    assert delete.key == comment.key != submission.key


def test_bluesky_skips_likes_and_deletes_posts():
    post, *_, delete = records = read(SAMPLES / "bluesky.jsonl")
    assert outline(records) == ["你好", "Skipped", "Skipped", "Deletion"]
    assert (post.id, post.time, post.lang) == ("at://did:plc:aaa/app.bsky.feed.post/3k", TEN, "zh")
    assert delete.key == post.key


def test_mastodon_strips_html_and_deletes_local_and_remote_statuses():
    own, remote, edit, delete_own, delete_remote = read(SAMPLES / "mastodon.jsonl")
    assert own.text == "Food\n\nOne & #two\nthree\n\n<four>"
    assert (remote.id, remote.source) == ("https://far.example/notes/9x", "far.example")
    assert (edit.key, edit.edited) == (own.key, TEN + 300)
    assert (delete_own.key, delete_remote.key) == (own.key, remote.key)


def test_mastodon_deletes_a_local_status_that_this_process_has_not_seen():
    number = "112019870515209999"
    (delete,) = read_body(json.dumps({"event": "delete", "payload": number}).encode())
    status = {"uri": f"https://a.example/users/a/statuses/{number}", "content": "Hi"}
    assert read_body(json.dumps(status | {"created_at": TEN}).encode())[0].key == delete.key


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030"])
def test_weibo_is_china_time_with_ip_as_the_region(tmp_path, encoding):
    content = (SAMPLES / "weibo.csv").read_text("utf-8-sig").encode(encoding)
    first, second = read(tmp_path / "weibo.csv", content)
    assert (first.id, first.text, first.time) == ("5007000000000001", "傣族朋友过泼水节", TEN)
    assert (first.source, first.region, second.region) == ("weibo", "yunnan", "guangdong")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16", "koi8_r"])
def test_a_monitoring_report_is_moscow_time_day_first(tmp_path, encoding):
    content = (SAMPLES / "monitoring.csv").read_text("utf-8").encode(encoding, "replace")
    first, second = read(tmp_path / "report.csv", content)
    assert (first.id, first.text) == ("501", "Татары зовут на Сабантуй; вход свободный")
    assert (first.time, first.source, first.region) == (TEN, "vk.com", "tatarstan")
    assert (second.text, second.time) == ("Только заголовок", TEN + 20 * 3600 + 300)


@pytest.mark.parametrize("path", JSON, ids=lambda path: path.name)
def test_a_request_body_reads_as_the_file_does(path):
    assert read_body(path.read_bytes()) == read(path)


@pytest.mark.parametrize("path", ALL, ids=lambda path: path.name)
def test_published_records_come_back_whole_and_hold_no_profiles(path):
    records = [record for record in read(path) if isinstance(record, Post | Deletion)]
    messages = list(map(to_message, records))
    assert read_messages(messages, str) == records != []
    assert b"Private" not in b"".join(messages)
