"""Reaching a cluster, and asking it what its topics hold."""

import ssl
from collections.abc import Sequence
from dataclasses import dataclass

from aiokafka import errors as async_errors
from aiokafka.conn import create_conn
from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import OffsetSpec

from emberwatch_models.errors import UserError
from emberwatch_stream.kafka.options import KafkaOptions

_TIMEOUT_MS = 10_000


class Unavailable(UserError):
    """Kafka cannot be used now, and may be later."""


class MissingTopic(Unavailable):
    pass


@dataclass(frozen=True)
class Extent:
    """A partition holds the offsets from `first` up to `end`."""

    topic_id: str | None
    first: int
    end: int


async def knock(options: KafkaOptions) -> None:
    """Connect to one of the servers, or say why none will do: the clients only time out."""
    settings = options.connection()
    del settings["bootstrap_servers"]
    causes = []
    for server in options.servers:
        host, _, port = server.rpartition(":")
        try:
            connection = await create_conn(
                host.strip("[]"), int(port), request_timeout_ms=_TIMEOUT_MS, **settings
            )
        except ssl.SSLCertVerificationError as error:
            raise UserError(
                f"the certificate of Kafka at {server} is not trusted ({error.verify_message}): "
                "check the CA file, and that the certificate names this host"
            ) from error
        except async_errors.SaslAuthenticationFailed as error:
            raise UserError(f"Kafka at {server} refused the username or password") from error
        except async_errors.UnsupportedSaslMechanismError as error:
            raise UserError(
                f"Kafka at {server} does not offer the SASL mechanism {options.sasl_mechanism}"
            ) from error
        except (ssl.SSLError, ConnectionResetError, async_errors.KafkaError):
            certificate = ", with this client certificate or none" if options.uses_tls else ""
            causes.append(f"{server} hung up: does it take {options.protocol}{certificate}?")
        except OSError as error:
            causes.append(f"{server}: {error.strerror or 'no answer'}")
        else:
            connection.close()
            return
    raise Unavailable(f"cannot reach Kafka at {'; '.join(causes)}")


def open_admin(options: KafkaOptions) -> KafkaAdminClient:
    return KafkaAdminClient(
        **options.connection(),
        client_id="emberwatch",
        bootstrap_timeout_ms=_TIMEOUT_MS,
        request_timeout_ms=_TIMEOUT_MS,
    )


def survey(admin: KafkaAdminClient, topics: Sequence[str]) -> dict[tuple[str, int], Extent]:
    """The extent of every partition of these topics."""
    ids = {}
    for topic in admin.describe_topics(list(topics)):
        name, error = topic["name"], errors.for_code(topic["error_code"])
        if error is errors.UnknownTopicOrPartitionError:
            raise MissingTopic(f"Kafka has no topic {name}: create it, or `publish` a file to it")
        if error is errors.TopicAuthorizationFailedError:
            raise UserError(f"Kafka does not let this user read the topic {name}: check its ACLs")
        if error is not errors.NoError:
            raise error(name)
        for partition in topic["partitions"]:
            ids[TopicPartition(name, partition["partition_index"])] = topic.get("topic_id")
    first = admin.list_partition_offsets(dict.fromkeys(ids, OffsetSpec.EARLIEST))
    end = admin.list_partition_offsets(dict.fromkeys(ids, OffsetSpec.LATEST))
    return {
        (key.topic, key.partition): Extent(known and str(known), first[key].offset, end[key].offset)
        for key, known in ids.items()
    }
