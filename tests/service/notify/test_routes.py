import pytest
from pydantic import ValidationError

from emberwatch_models.errors import UserError
from emberwatch_service.notify.routes import Route
from tests.rigs.receiver import SECRET

URL = "https://example.org/s3cr3t"


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://hooks.slack.com/services/T/B/x", "slack"),
        ("https://discord.com/api/webhooks/1/x", "discord"),
        ("https://ptb.discordapp.com/api/v10/webhooks/1/x", "discord"),
        ("https://hooks.slack.com.example.org/services/x", "generic"),
        ("https://example.org/hooks/x\n", "generic"),
    ],
)
def test_the_kind_is_read_from_the_url(url, kind):
    assert Route.from_url(url).kind == Route(name="a", url=url).kind == kind


@pytest.mark.parametrize(
    "url",
    ["example.org/s3cr3t", "file:///s3cr3t", "http://example.org:s3cr3t/", "http://a/s3cr3t x", ""],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(UserError, match="https://HOST/PATH") as error:
        Route.from_url(url)
    assert "s3cr3t" not in str(error.value)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"group": ["tatars"]}, "Extra inputs"),
        ({"kind": "telegram"}, "chat_id"),
        ({"chat_id": -100}, "only for"),
        ({"secret": "s3cr3t"}, "base64"),
        ({"kind": "slack", "secret": SECRET}, "no signature"),
        ({"min_severity": "low"}, "critical"),
    ],
)
def test_a_mistake_in_a_route_is_named(fields, cause):
    with pytest.raises(ValidationError, match=cause) as error:
        Route(name="a", url=URL, **fields)
    assert "s3cr3t" not in str(error.value)


def test_a_route_does_not_print_its_secrets():
    route = Route.from_url(URL, SECRET)
    shown = repr(route) + route.model_dump_json()
    assert "s3cr3t" not in shown and SECRET not in shown


def test_an_empty_secret_is_no_secret():
    assert Route.from_url(URL, "").secret is None
