"""A real Kafka broker on loopback."""

import base64
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition
from kafka.admin import OffsetSpec

from emberwatch_stream.kafka.options import KafkaOptions
from tests.rigs.programs import free_port, require, wait_for

USERNAME, PASSWORD = "reader", "test-only-secret"
_QUICK_JVM = ["-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
_SETTINGS = """
process.roles=broker,controller
node.id=1
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
auto.create.topics.enable=false
num.network.threads=1
num.io.threads=2
background.threads=2
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=500
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
log.cleaner.backoff.ms=500
log.cleaner.dedupe.buffer.size=2000000
log.index.size.max.bytes=1000000
ssl.keystore.type=PEM
ssl.truststore.type=PEM
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
allow.everyone.if.no.acl.found=true
super.users=User:ANONYMOUS
"""


def jars():
    home = os.environ.get("EMBERWATCH_KAFKA_HOME") or Path.home() / ".cache/emberwatch/kafka"
    libs = Path(home) / "libs"
    require(shutil.which("java") and any(libs.glob("kafka_2*.jar")), "Kafka")
    return libs


class Kafka:
    """One broker, with a listener for each security protocol."""

    def __init__(self):
        self.libs = jars()
        self.folder = Path(tempfile.mkdtemp(prefix="emberwatch-kafka-"))
        names = ("PLAINTEXT", "SSL", "SASL_SSL", "CONTROLLER")
        self.ports = {name: free_port() for name in names}
        self.address = self.listener("PLAINTEXT")
        self.certificate, self.key = self.new_certificate("broker")
        self.process = None
        self._configure()
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        scram = f"SCRAM-SHA-512=[name={USERNAME},password={PASSWORD}]"
        arguments = ["format", f"--cluster-id={cluster}", "-c", "server.properties", "-S", scram]
        assert self._java("kafka.tools.StorageTool", *arguments).wait() == 0, self.log()

    def listener(self, protocol):
        return f"127.0.0.1:{self.ports[protocol]}"

    def new_certificate(self, name):
        """A self-signed certificate for 127.0.0.1, and its key."""
        files = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        command = [require(shutil.which("openssl"), "OpenSSL"), "req", "-x509", "-nodes"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN={name}"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]]
        subprocess.run(command, check=True, capture_output=True)
        return files

    def _configure(self):
        (self.folder / "keystore.pem").write_text(
            self.key.read_text() + self.certificate.read_text()
        )
        listeners = [f"{name}://{self.listener(name)}" for name in self.ports]
        login = "listener.name.sasl_ssl.{}.sasl.jaas.config=org.apache.kafka.common.security.{};"
        lines = [
            f"listeners={','.join(listeners)}",
            f"controller.quorum.voters=1@{self.listener('CONTROLLER')}",
            "listener.security.protocol.map="
            "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            f"log.dirs={self.folder / 'data'}",
            f"ssl.keystore.location={self.folder / 'keystore.pem'}",
            f"ssl.truststore.location={self.certificate}",
            login.format("plain", f'plain.PlainLoginModule required user_{USERNAME}="{PASSWORD}"'),
            login.format("scram-sha-512", "scram.ScramLoginModule required"),
        ]
        (self.folder / "server.properties").write_text(_SETTINGS + "\n".join(lines))

    def _java(self, *arguments):
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        command = ["java", *_QUICK_JVM, quiet, "-cp", f"{self.libs}/*", *arguments]
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

    def log(self):
        return (self.folder / "log").read_text()[-4000:]

    def start(self):
        self.process = self._java("kafka.Kafka", "server.properties")
        wait_for(self._listening, "Kafka to start")
        with self.admin() as admin:
            admin.list_topics()

    def _listening(self):
        assert self.process.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["PLAINTEXT"])) == 0

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def admin(self):
        return KafkaAdminClient(bootstrap_servers=self.address, bootstrap_timeout_ms=120_000)

    def new_topic(self, partitions=1, name=None, configs=None):
        name = name or f"posts-{uuid.uuid4().hex[:8]}"
        with self.admin() as admin:
            topic = {"num_partitions": partitions, "configs": configs or {}}
            admin.create_topics({name: topic}, wait_for_metadata=True)
        return name

    def delete_topic(self, topic):
        with self.admin() as admin:
            admin.delete_topics([topic])
            wait_for(lambda: topic not in admin.list_topics(), "the topic to go")

    def offset(self, topic, partition=0, which=OffsetSpec.LATEST):
        where = TopicPartition(topic, partition)
        with self.admin() as admin:
            return admin.list_partition_offsets({where: which})[where].offset

    @contextmanager
    def producer(self, **settings):
        defaults = {"linger_ms": 20, "batch_size": 200_000, "metrics_enabled": False}
        producer = KafkaProducer(bootstrap_servers=self.address, **defaults | settings)
        try:
            yield producer
        finally:
            producer.close()

    def send(self, topic, values, partition=0, **settings):
        with self.producer(**settings) as producer:
            futures = [producer.send(topic, value, b"key", partition=partition) for value in values]
            producer.flush()
            for future in futures:
                future.get()

    def options(self, *topics, protocol="PLAINTEXT", **settings):
        return KafkaOptions((self.listener(protocol),), topics, protocol=protocol, **settings)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self.folder)


@pytest.fixture(scope="session")
def kafka():
    with Kafka() as broker:
        yield broker
