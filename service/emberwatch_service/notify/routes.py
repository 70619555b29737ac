"""Where alerts go, as the settings say it."""

import base64
import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from emberwatch_models.errors import UserError
from emberwatch_stream.alerts import Severity

Kind = Literal["generic", "slack", "mattermost", "discord", "telegram", "alertmanager"]
Language = Literal["en", "ru"]

SECRET_PREFIX = "whsec_"
_KNOWN_URLS: dict[Kind, str] = {
    "slack": r"https://hooks\.slack(-gov)?\.com/services/",
    "discord": r"https://(\w+\.)?discord(app)?\.com/api(/v\d+)?/webhooks/",
    "telegram": r"https://api\.telegram\.org/bot",
}


class Route(BaseModel):
    """One receiver, and the alerts that it wants. An empty `groups` or `regions` means all."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True
    )

    name: str = Field(pattern=r"^[\w.-]{1,64}$")
    url: SecretStr
    kind: Kind = Field(default_factory=lambda given: _kind_of(given.get("url")))
    secret: SecretStr | None = None
    chat_id: str | None = None
    groups: tuple[str, ...] = ()
    regions: tuple[str, ...] = ()
    min_severity: Severity = "warning"
    links_only: bool = False
    resolutions: bool = False
    silent_stream: bool = True
    language: Language = "en"

    @classmethod
    def from_url(cls, url: str, secret: str | None = None) -> Self:
        """The route that `--webhook URL` stands for."""
        try:
            return cls.model_validate({"name": "webhook", "url": url, "secret": secret})
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise UserError(f"--webhook: {cause}") from None

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: SecretStr) -> SecretStr:
        address = url.get_secret_value().strip()
        try:
            parts = urlsplit(address)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or " " in address or not address.isprintable():
            raise ValueError("the URL must look like https://HOST/PATH, with no spaces")
        return SecretStr(address)

    @field_validator("secret")
    @classmethod
    def _is_a_signing_key(cls, secret: SecretStr | None) -> SecretStr | None:
        if secret is None or not secret.get_secret_value():
            return None
        try:
            valid = len(signing_key(secret.get_secret_value())) >= 16
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                "the secret must be 16 or more bytes in base64, as receivers' libraries read it: "
                'make one with `echo "whsec_$(openssl rand -base64 32)"`'
            )
        return secret

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if self.kind == "telegram" and not self.chat_id:
            raise ValueError("Telegram needs a `chat_id`: give it in a [[routes]] table")
        if self.kind != "telegram" and self.chat_id:
            raise ValueError('`chat_id` is only for kind = "telegram"')
        if self.kind != "generic" and self.secret:
            raise ValueError(f"{self.kind} checks no signature: remove the secret")
        return self


def signing_key(secret: str) -> bytes:
    return base64.b64decode(secret.strip().removeprefix(SECRET_PREFIX), validate=True)


def _kind_of(url: SecretStr | None) -> Kind:
    address = url.get_secret_value() if url else ""
    known = (kind for kind, start in _KNOWN_URLS.items() if re.match(start, address, re.I))
    return next(known, "generic")
