"""Which Kafka to talk to, and how."""

import re
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from emberwatch_models.errors import UserError

Protocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]

_SERVER = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?$)[\w.-]{1,249}", re.ASCII)


@dataclass(frozen=True)
class KafkaOptions:
    servers: tuple[str, ...]
    """Each is HOST:PORT."""
    topics: tuple[str, ...] = ("posts",)
    group: str | None = None
    """None: a name made from the database, so that only workers that share it share a topic."""
    protocol: Protocol = "PLAINTEXT"
    ca_file: Path | None = None
    """None: the system's certificate authorities."""
    cert_file: Path | None = None
    key_file: Path | None = None
    sasl_mechanism: Mechanism = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    session_timeout: float = 10.0
    """Seconds after which a silent worker's partitions go to the others."""
    accept_loss: bool = False
    """Go on from the oldest record when unread ones are gone from a topic, instead of stopping."""

    def __post_init__(self) -> None:
        if not self.servers or not self.topics:
            raise UserError("Kafka needs a server and a topic: give --kafka HOST:PORT --topic NAME")
        for server in self.servers:
            if not (match := _SERVER.fullmatch(server)) or not 0 < int(match[2]) < 65536:
                raise UserError(f"the Kafka server {server!r} is not HOST:PORT, as localhost:9092")
        for topic in self.topics:
            if not _TOPIC.fullmatch(topic):
                raise UserError(f"{topic!r} cannot name a topic: use Latin letters, digits and ._-")
        if self.uses_sasl and not (self.username and self.password):
            raise UserError(f"Kafka's {self.protocol} needs a username and a password")
        # Ignoring these would connect less safely than was asked for.
        if self.username and not self.uses_sasl:
            raise UserError("a Kafka username needs the protocol SASL_SSL or SASL_PLAINTEXT")
        if (self.ca_file or self.cert_file or self.key_file) and not self.uses_tls:
            raise UserError("Kafka certificates need the protocol SSL or SASL_SSL")
        if self.key_file and not self.cert_file:
            raise UserError("a Kafka key file needs its certificate file")

    @property
    def uses_sasl(self) -> bool:
        return self.protocol.startswith("SASL")

    @property
    def uses_tls(self) -> bool:
        return self.protocol.endswith("SSL")

    @property
    def where(self) -> str:
        return ",".join(self.servers)

    def connection(self) -> dict[str, Any]:
        """The settings of a connection, which kafka-python and aiokafka spell alike."""
        return {
            "bootstrap_servers": list(self.servers),
            "security_protocol": self.protocol,
            "ssl_context": self._tls() if self.uses_tls else None,
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
            if self.cert_file:
                # The empty password keeps OpenSSL from prompting for an encrypted key.
                context.load_cert_chain(self.cert_file, self.key_file, password="")
        except OSError as error:
            files = ", ".join(str(f) for f in (self.ca_file, self.cert_file, self.key_file) if f)
            raise UserError(f"cannot load {files} as unencrypted PEM files: {error}") from error
        return context
