import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from emberwatch_service.api import pages
from tests.rigs.api import flare_up

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
AWKWARD = [
    *("", "\0", "\ud800", "%", "'", "-1", "9" * 30, "nan", "x" * 300, "0001-01-01", "9999-12-31"),
    *("99y", "999999w", "Africa/Monrovia"),
]
CURSORS = [
    *("я", pages.cursor(0), pages.cursor(7_258_118_400, 1), pages.cursor(0, "\0")),
    *(pages.cursor(2**63), pages.cursor(2**53 - 1), pages.cursor(7_258_118_400, 2**53 - 1)),
]


def test_generated_requests_get_the_replies_that_the_schema_promises(local):
    flare_up(local.world)
    schema = schemathesis.openapi.from_asgi("/openapi.json", local.app)
    known = {"group": "tajiks", "post": 140, "topic": 1, "alert": local.items("alerts")[0]["id"]}
    answered = set()
    for result in schema.get_all_operations():
        operation = result.ok()

        @settings(max_examples=5, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(case=operation.as_strategy(GenerationMode.POSITIVE))
        def check(case):
            for names in ({}, known):
                case.path_parameters |= {k: names[k] for k in case.path_parameters if k in names}
                response = case.call_and_validate(base_url="http://127.0.0.1", checks=CHECKS)
                if response.status_code == 200:
                    answered.add(case.operation.label)

        check()
    assert len(answered) >= 25


def test_no_awkward_value_of_any_parameter_is_a_server_error(story):
    alert = story.items("alerts")[0]["id"]
    tried = set()
    for template, methods in story.app.openapi()["paths"].items():
        for parameter in methods.get("get", {}).get("parameters", ()):
            name = parameter["name"]
            # Parameters that many endpoints share are read by the same code.
            values = ["\0", "0001-01-01", "9999-12-31"] if name in tried else AWKWARD
            values = CURSORS if name == "cursor" else values
            tried.add(name)
            for value in values:
                quoted = "".join(f"%{b:02x}" for b in value.encode(errors="surrogatepass"))
                known = {"group": "tajiks", "post": 1, "topic": 1, "alert": alert}
                if parameter["in"] == "path":
                    url = template.format(**known | {name: quoted})
                else:
                    url = f"{template.format(**known)}?{name}={quoted}"
                assert story.get(url).status_code in (200, 404, 422), url


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"\xff", b"[" * 100_000, b"9" * 5000, b'{"\\ud800": 1}', b'{"author_of": 1e400}'),
        *(b'{"text": "\\ud800"}', b'{"name": "\\ud800"}', b'{"author": "\\ud800"}'),
        *(b'{"name": "\\u0000"}', b'{"original_id": "\\u0000"}', b'{"span": "\\ud800"}'),
    ],
    ids=lambda body: str(body[:24]),
)
def test_an_awkward_body_is_refused(story, body):
    headers = {"content-type": "application/json"}
    for call in ("POST score", "POST erasures", "PATCH topics/1", "POST alerts/a/verdict"):
        assert story.request(*call.split(), content=body, headers=headers).status_code in (400, 422)


def test_the_docs_need_nothing_from_elsewhere(story):
    links = re.findall(r'(?:href|src)="([^"]+)"', story.get("/docs").text)
    assert len(links) >= 2
    assert all(link[0] == "/" and story.get(link).status_code == 200 for link in links)
