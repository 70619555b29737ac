import json
import re

import pytest
from sqlalchemy.exc import OperationalError

from emberwatch_service.cli import run
from emberwatch_stream.store import schema
from tests.rigs.api import Client
from tests.rigs.world import post


def bearer(token):
    return {"authorization": f"Bearer {token}".encode()}


def operations(client):
    for path, methods in client.app.openapi()["paths"].items():
        for method in methods if path not in ("/healthz", "/readyz") else ():
            yield method.upper(), re.sub(r"{\w+}", "1", path)


@pytest.fixture
def tokens(local, capsys):
    def command(*arguments):
        assert run(["tokens", "--db", local.world.database.name, "--json", *arguments]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return command


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8700"}, 200),
        ({"host": "[::1]:8700"}, 200),
        ({"origin": "http://127.0.0.1:8700", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "rebound.example:8700"}, 403),
        ({"host": "127.0.0.1.example"}, 403),
        ({"host": "["}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://127.0.0.1:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_with_no_token_only_this_machines_own_pages_may_call(story, headers, status):
    for path in ("status", "/metrics"):
        response = story.get(path, headers=headers)
        assert response.status_code == status
        assert "access-control-allow-origin" not in response.headers


def test_the_consoles_own_address_is_no_stranger(local):
    client = Client(local.world, console_url="https://watch.example/")
    headers = {"host": "watch.example", "origin": "https://watch.example"}
    assert client.get("status", headers=headers).status_code == 200


@pytest.mark.parametrize("context", [{"token": "пароль"}, {"loopback": False}])
def test_with_a_token_or_off_loopback_every_endpoint_needs_one(local, context):
    client = Client(local.world, **context)
    for method, path in operations(client):
        for headers in ({}, bearer(""), bearer("wrong")):
            assert client.request(method, path, headers=headers).status_code == 401, path
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    if "token" in context:
        assert client.get("status", headers=bearer("пароль")).json()["caller"]["name"] == "admin"


def test_a_named_token_closes_the_api_and_a_reader_cannot_act(local, tokens):
    [reader] = tokens("--add", "grafana")
    assert local.get("status").status_code == 401
    for method, path in operations(local):
        status = local.request(method, path, headers=bearer(reader["token"])).status_code
        assert (status == 403) == (method != "GET" and path != "/api/v1/score"), path
    assert reader["token"] not in str(tokens()) + str(local.world.rows(schema.tokens))


def test_an_action_records_whose_token_took_it_until_that_is_revoked(local, tokens):
    local.world.store(post("татары"))
    tokens("--add", "other")
    headers = bearer(tokens("--add", "Мария", "--act")[0]["token"])
    assert local.delete("posts/1", headers=headers).status_code == 200
    latest = local.get("actions", headers=headers).json()["items"][0]
    assert (latest["actor"], latest["action"], latest["target"]) == ("Мария", "erase", "post:1")
    assert [token["name"] for token in tokens("--revoke", "Мария")] == ["other"]
    assert local.get("status", headers=headers).status_code == 401


@pytest.mark.parametrize(
    "arguments", [["--add", "Admin"], ["--add", ""], ["--revoke", "x"], ["--act"]]
)
def test_a_bad_token_command_is_refused(local, arguments):
    assert run(["tokens", "--db", local.world.database.name, *arguments]) == 1
    assert local.get("status").status_code == 200


def test_without_the_database_readiness_names_each_problem_and_nobody_gets_in(local, monkeypatch):
    client = Client(local.world, token="secret", problems=lambda: ["Kafka is away"])

    def refuse():
        raise OperationalError("", None, OSError("refused"))

    monkeypatch.setattr(local.world.database.engine, "connect", refuse)
    response = client.get("/readyz")
    assert response.status_code == 503
    assert response.json()["problems"] == ["the database does not answer", "Kafka is away"]
    assert client.get("/healthz").status_code == 200
    assert client.get("/metrics", headers=bearer("secret")).status_code == 200
    assert client.get("trends", headers=bearer("secret")).status_code == 503
    assert local.get("/metrics").status_code == 503


def test_a_scrape_outlasts_the_database_by_the_tokens_last_read(local, tokens, monkeypatch):
    def refuse():
        raise OperationalError("", None, OSError("refused"))

    with Client(local.world) as started_open:
        headers = bearer(tokens("--add", "prometheus")[0]["token"])
        with Client(local.world) as started_closed:
            monkeypatch.setattr(local.world.database.engine, "connect", refuse)
            assert started_open.get("/metrics").status_code == 200
            assert started_closed.get("/metrics", headers=headers).status_code == 200
            assert started_closed.get("/metrics").status_code == 401
            assert started_closed.get("status", headers=headers).status_code == 503
