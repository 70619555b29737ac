"""Settings: flags win over EMBERWATCH_* variables, which win over the TOML file."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from emberwatch_models.errors import UserError
from emberwatch_service.notify.routes import Route
from emberwatch_stream.analysis.rules import Rules
from emberwatch_stream.kafka.options import KafkaOptions, Mechanism, Protocol

if TYPE_CHECKING:
    from emberwatch_stream.judge import Judge
    from emberwatch_stream.pipeline import Pipeline

DEFAULT_FILE = Path("emberwatch.toml")
_PREFIX = "EMBERWATCH_"


def _listed(value: object) -> object:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_listed)]
Paths = Annotated[tuple[Path, ...], NoDecode, BeforeValidator(_listed)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, extra="forbid", frozen=True
    )

    db: str = Field("emberwatch.db", repr=False)
    dictionary: Paths = ()
    classifier: Path | None = None
    regions: dict[str, str] = {}

    role: Literal["all", "worker", "analyst"] = "all"
    host: str = "127.0.0.1"
    port: int = Field(8700, ge=0, le=65535)
    token: SecretStr | None = None
    console_url: str | None = Field(None, pattern=r"^https?://\S+$")

    false_alerts: Positive = Rules.false_alerts
    lateness_seconds: int = Field(Rules.lateness, ge=0)
    history_hours: Positive = Rules.history_age / 3600
    retention_days: Positive = Rules.retention / 86400
    lease_seconds: float = Field(Rules.lease, ge=2)

    webhook: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    routes: tuple[Route, ...] = ()

    kafka: Names = ()
    topic: Names = KafkaOptions.topics
    kafka_group: str | None = None
    kafka_protocol: Protocol = KafkaOptions.protocol
    kafka_ca_file: Path | None = None
    kafka_cert_file: Path | None = None
    kafka_key_file: Path | None = None
    kafka_sasl_mechanism: Mechanism = KafkaOptions.sasl_mechanism
    kafka_username: str | None = None
    kafka_password: str | None = Field(None, repr=False)
    kafka_session_timeout: Positive = KafkaOptions.session_timeout
    kafka_accept_loss: bool = False

    @classmethod
    def load(cls, flags: Mapping[str, Any]) -> Self:
        """`flags` may hold anything: those that are settings, and were given, count."""
        named = flags.get("config") or os.environ.get(f"{_PREFIX}CONFIG")
        stored = _read(Path(named or DEFAULT_FILE)) if named or DEFAULT_FILE.exists() else {}
        stored = {k: v for k, v in stored.items() if not os.environ.get(_PREFIX + k.upper())}
        given = {k: v for k, v in flags.items() if k in cls.model_fields and v is not None}
        try:
            return cls(**stored | given)
        except ValidationError as error:
            causes = [e for e in error.errors() if e["type"] != "default_factory_not_called"]
            # The values are left out, since some are secrets.
            faults = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in causes]
            found = "; ".join(faults).replace("Extra inputs are not permitted", "no such setting")
            raise UserError(f"bad settings: {found}") from None
        except ValueError as error:
            raise UserError(f"bad settings: {error}: a variable must hold JSON there") from None

    def rules(self) -> Rules:
        return Rules(
            false_alerts=self.false_alerts,
            lateness=self.lateness_seconds,
            history_age=self.history_hours * 3600,
            retention=self.retention_days * 86400,
            lease=self.lease_seconds,
        )

    def kafka_options(self) -> KafkaOptions:
        ours = {k.removeprefix("kafka_"): v for k, v in self if k.startswith("kafka_")}
        return KafkaOptions(self.kafka, self.topic, **ours)

    def all_routes(self) -> list[Route]:
        routes = list(self.routes)
        if self.webhook:
            secret = self.webhook_secret.get_secret_value() if self.webhook_secret else None
            routes.append(Route.from_url(self.webhook.get_secret_value(), secret))
        return routes

    # The models and the store are slow to import, and not every command needs them.

    def judge(self) -> "Judge":
        from emberwatch_stream.judge import load_judge

        return load_judge(self.dictionary, self.classifier)

    def pipeline(self, *, create: bool = True) -> "Pipeline":
        from emberwatch_stream.pipeline import Pipeline
        from emberwatch_stream.regions import region_id
        from emberwatch_stream.store import dictionaries
        from emberwatch_stream.store.database import Database

        judge = self.judge()
        regions = {source: region_id(region) for source, region in self.regions.items()}
        database = Database.open(self.db, create=create)
        dictionaries.declare(database, self.dictionary)
        return Pipeline(database, judge, regions)


def _read(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"cannot read the settings in {path}: {error}") from error

    def beside(value: Any) -> Any:
        if isinstance(value, list):
            return [beside(item) for item in value]
        local = isinstance(value, str) and "://" not in value
        return str(path.parent / Path(value).expanduser()) if local else value

    # A path in the file means the same wherever the command is run.
    paths = [key for key in stored if key in ("db", "dictionary", "classifier") or "_file" in key]
    return stored | {key: beside(stored[key]) for key in paths}
