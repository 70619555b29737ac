import pytest
from kafka.admin import (
    ACL,
    ACLFilter,
    ACLOperation,
    ACLPermissionType,
    ResourcePattern,
    ResourceType,
)

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.options import KafkaOptions
from emberwatch_stream.kafka.publish import publish
from emberwatch_stream.readers import read_messages
from tests.rigs.consumer import Reading, catch_up, messages
from tests.rigs.kafka import PASSWORD, USERNAME
from tests.rigs.programs import wait_for


def sasl(kafka, topic, **changes):
    settings = {"ca_file": kafka.certificate, "username": USERNAME, "password": PASSWORD}
    return kafka.options(topic, protocol="SASL_SSL", **settings | changes)


def round_trip(options, database):
    assert publish([read_messages(messages(20), str)], options).sent == 20
    assert catch_up(options, database).read == 20


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_sasl_over_tls(kafka, sqlite, mechanism):
    round_trip(sasl(kafka, kafka.new_topic(), sasl_mechanism=mechanism), sqlite)


def test_tls_with_a_client_certificate(kafka, sqlite):
    files = {"ca_file": kafka.certificate, "cert_file": kafka.certificate, "key_file": kafka.key}
    round_trip(kafka.options(kafka.new_topic(), protocol="SSL", **files), sqlite)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"password": "mistyped"}, "refused the username or password"),
        ({"password": "mistyped", "sasl_mechanism": "SCRAM-SHA-512"}, "refused the username"),
        ({"sasl_mechanism": "SCRAM-SHA-256"}, "does not offer the SASL mechanism"),
        ({"ca_file": None}, "certificate .* is not trusted"),
        ({"ca_file": "no-such.pem"}, "cannot load no-such.pem"),
    ],
)
def test_wrong_credentials_stop_it_with_the_cause(kafka, sqlite, changes, cause):
    options = sasl(kafka, "posts", **changes)
    for attempt in (lambda: catch_up(options, sqlite), lambda: publish([], options)):
        with pytest.raises(UserError, match=cause) as refusal:
            attempt()
        assert options.password not in f"{refusal.value} {options}"


def allow(kafka, kind, name, user, operation):
    """Once a resource has an ACL, it is closed to all that no ACL allows."""
    resource, allowed = ResourcePattern(kind, name), ACLPermissionType.ALLOW
    with kafka.admin() as admin:
        acl = (f"User:{user}", "*", ACLOperation[operation], allowed, resource)
        assert not admin.create_acls([ACL(*acl)])["failed"]
        wait_for(lambda: admin.describe_acls(ACLFilter(*acl))[0], "the broker to apply the ACL")


def test_acls_that_are_missing_are_named_and_those_in_the_manual_are_enough(kafka, sqlite):
    topic = kafka.new_topic()
    kafka.send(topic, messages(10, first=100))
    options = sasl(kafka, topic, group=topic)
    allow(kafka, ResourceType.TOPIC, topic, "another", "ALL")
    allow(kafka, ResourceType.GROUP, topic, "another", "ALL")

    def refused(cause):
        with pytest.raises(UserError, match=cause):
            catch_up(options, sqlite)

    refused(f"read the topic {topic}: check its ACLs")
    allow(kafka, ResourceType.TOPIC, topic, USERNAME, "DESCRIBE")
    refused("GroupAuthorizationFailed.*check its ACLs")
    allow(kafka, ResourceType.GROUP, topic, USERNAME, "READ")
    refused("TopicAuthorizationFailed.*check its ACLs")
    allow(kafka, ResourceType.TOPIC, topic, USERNAME, "READ")
    assert catch_up(options, sqlite).read == 10

    posts = [read_messages(messages(20), str)]
    with pytest.raises(UserError, match="TopicAuthorizationFailed"):
        publish(posts, options)
    allow(kafka, ResourceType.TOPIC, topic, USERNAME, "WRITE")
    assert publish(posts, options).sent == 20


def test_a_certificate_for_another_host_is_refused(kafka, sqlite):
    server = f"localhost:{kafka.ports['SSL']}"
    with pytest.raises(UserError, match="not valid for 'localhost'"):
        catch_up(KafkaOptions((server,), protocol="SSL", ca_file=kafka.certificate), sqlite)


def test_a_missing_client_certificate_and_a_wrong_protocol_are_hinted_at(kafka, sqlite):
    with pytest.raises(UserError, match="client certificate"):
        publish([], kafka.options("posts", protocol="SSL", ca_file=kafka.certificate))
    with Reading(KafkaOptions((kafka.listener("SSL"),)), sqlite) as reading:
        reading.until_problem("does it take PLAINTEXT")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"servers": ("kafka",)}, "not HOST:PORT"),
        ({"servers": ("kafka:99999",)}, "not HOST:PORT"),
        ({"topics": ("посты",)}, "cannot name a topic"),
        ({"topics": ()}, "needs a server and a topic"),
        ({"protocol": "SASL_SSL"}, "needs a username"),
        ({"username": "me", "password": "secret"}, "needs the protocol SASL_SSL"),
        ({"ca_file": "ca.pem"}, "need the protocol SSL"),
        ({"protocol": "SSL", "key_file": "key.pem"}, "needs its certificate"),
    ],
)
def test_options_that_cannot_be_meant_are_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        KafkaOptions(**{"servers": ("kafka:9092", "[::1]:9092")} | settings)
