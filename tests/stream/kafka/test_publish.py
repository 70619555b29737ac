import random

import pytest
from kafka import KafkaConsumer, TopicPartition

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.options import KafkaOptions
from emberwatch_stream.kafka.publish import publish
from emberwatch_stream.posts import Deletion, Post, Rejected, Skipped, post_key
from emberwatch_stream.readers import read_messages
from tests.rigs.consumer import NOON
from tests.rigs.programs import free_port


def post(number, time, text="text", **fields):
    return Post(post_key("", str(number)), str(number), text, time, **fields)


def held(kafka, topic, partition=0):
    count = kafka.offset(topic, partition)
    reader = KafkaConsumer(bootstrap_servers=kafka.address, auto_offset_reset="earliest")
    reader.assign([TopicPartition(topic, partition)])
    values = [next(reader).value for _ in range(count)]
    reader.close()
    return read_messages(values, str)


def test_records_arrive_unchanged_in_time_order_on_a_topic_made_for_them(kafka):
    posts = [post(n, NOON + n // 3, source="чат", author=f"a{n}") for n in range(300)]
    shuffled = random.Random(0).sample(posts, len(posts))
    unreadable = Rejected("posts.jsonl line 7", "not JSON")
    batches = [shuffled[:100], [unreadable, Skipped()], shuffled[100:]]
    result = publish(batches, kafka.options("made-by-publish"))
    assert (result.read, result.sent, result.skipped, result.rejects) == (302, 300, 1, [unreadable])
    assert held(kafka, "made-by-publish") == sorted(posts, key=lambda p: (p.time, p.key))


def test_edits_and_deletions_follow_their_post_on_its_partition(kafka):
    topic = kafka.new_topic(3)
    stories = [
        [original, post(n, NOON + n, "edited", edited=NOON + 99), Deletion(original.key)]
        for n in range(30)
        for original in [post(n, NOON + n)]
    ]
    publish([story[::-1] for story in stories[::-1]], kafka.options(topic))
    for partition in range(3):
        records = held(kafka, topic, partition)
        keys = {record.key for record in records}
        assert keys
        assert records == [record for story in stories if story[0].key in keys for record in story]


def test_a_post_too_large_for_kafka_is_rejected_and_the_rest_is_sent(kafka):
    posts = [post(1, NOON), post(2, NOON, "я" * 600_000)]
    result = publish([posts], kafka.options(kafka.new_topic()))
    assert (result.sent, [reject.place for reject in result.rejects]) == (1, ["post 2"])


def test_a_send_that_the_broker_refuses_is_an_error(kafka):
    topic = kafka.new_topic(configs={"max.message.bytes": "500"})
    with pytest.raises(UserError, match=r"after taking 0 records .*MessageSizeTooLarge"):
        publish([[post(1, NOON, "long " * 200)]], kafka.options(topic))


def test_an_absent_broker_is_named_before_any_file_is_read():
    def never():
        raise AssertionError
        yield

    server = f"127.0.0.1:{free_port()}"
    with pytest.raises(UserError, match=f"cannot reach Kafka at {server}"):
        publish(never(), KafkaOptions((server,)))
