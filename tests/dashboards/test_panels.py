"""Every dashboard's queries, against PostgreSQL and Prometheus holding the demo's data.

Grafana itself is not run: `expand` stands in for its macros and variables.
"""

import json
import os
import re
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
import yaml

from dashboards.__main__ import FOLDER, render
from emberwatch_service.demo import replay
from emberwatch_service.settings import Settings
from emberwatch_stream.store import partitions, schema
from tests.rigs.programs import EMBERWATCH, free_port
from tests.rigs.prometheus import Prometheus, promtool
from tests.rigs.receiver import Receiver

DEPLOY = Path(__file__).parents[2] / "deploy"
BOARDS = [json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))]
TOKEN = "a-token-that-only-tests-use"


def panels(kind):
    return [
        pytest.param(board, panel, id=f"{board['uid']}: {panel['title']}")
        for board in BOARDS
        for panel in board["panels"]
        if kind in panel["datasource"]["type"]
    ]


@pytest.fixture(scope="module")
def site(postgres):
    """The service on the demo's data, scraped under two names as if it were two processes."""
    url, port, now = postgres.new_database(), free_port(), int(time.time())
    pipeline = Settings(db=url).pipeline()
    with closing(pipeline.database) as database:
        replay(pipeline, now)
        with database.write() as connection:
            # The demo has no Kafka, so this is the row that a worker would have left.
            partitions.advance(connection, "posts", 0, [now] * 3, now, next_offset=3, end_offset=5)
    script = [postgres.bin / "psql", url, "-f", DEPLOY / "grafana/role.sql"]
    for _ in range(2):
        subprocess.run(script, env={"GRAFANA_DB_PASSWORD": "it's any :text"}, check=True)
    with ExitStack() as stack:
        receiver = stack.enter_context(Receiver())
        flags = ["--db", url, "--port", str(port), "--webhook", receiver.url]
        environment = os.environ | {"EMBERWATCH_TOKEN": TOKEN}
        service = subprocess.Popen([*EMBERWATCH, "run", *flags], env=environment)
        stack.callback(service.wait)
        stack.callback(service.kill)
        names = [f"127.0.0.1:{port}", f"localhost:{port}"]
        prometheus = stack.enter_context(Prometheus(*names, token=TOKEN))
        prometheus.wait("count(count_over_time(emberwatch_route_pending[1m]) > 2) == 2")
        reader = url.replace("postgres@", "emberwatch_grafana@")
        connection = stack.enter_context(psycopg.connect(reader, autocommit=True))
        yield SimpleNamespace(prometheus=prometheus, sql=connection.execute, names=names)


def expand(site, board, query, days=7):
    """Fill in a time range, and each variable's first choice, as Grafana does on opening."""
    now = int(time.time())
    values = {
        "$__unixEpochFrom()": str(now - days * 86400),
        "$__unixEpochTo()": str(now),
        "$__rate_interval": "1m",
    }

    def fill(text):
        for name, value in values.items():
            text = text.replace(name, value)
        assert "$" not in text
        return text

    for variable in board["templating"]["list"]:
        if variable["type"] == "query":
            name, first = variable["name"], site.sql(fill(variable["query"])).fetchone()[-1]
            values |= {f"${{{name}:sqlstring}}": f"'{first}'", f"${name}": first}
    return fill(query)


def test_the_committed_json_is_current():
    committed = {path.name: path.read_text() for path in FOLDER.glob("*.json")}
    assert committed == render(), "run `python -m dashboards`"


def test_every_data_source_is_provisioned():
    provisioned = yaml.safe_load((DEPLOY / "grafana/datasources.yaml").read_text())["datasources"]
    used = {(p["datasource"]["type"], p["datasource"]["uid"]) for b in BOARDS for p in b["panels"]}
    assert used == {(source["type"], source["uid"]) for source in provisioned}


@pytest.mark.parametrize(("board", "panel"), panels("postgres"))
def test_a_history_panel_shows_something_by_the_hour_and_by_the_day(site, board, panel):
    [target] = panel["targets"]
    for days in (7, 365):
        cursor = site.sql(expand(site, board, target["rawSql"], days))
        rows, columns = cursor.fetchall(), [column.name for column in cursor.description]
        assert rows
        if target["format"] == "time_series":
            times = [row[0] for row in rows]
            assert columns[0] == "time" and times == sorted(times)
        else:
            rules = [rule["matcher"] for rule in panel["fieldConfig"]["overrides"]]
            assert {rule["options"] for rule in rules if rule["id"] == "byName"} <= set(columns)


@pytest.mark.parametrize(("board", "panel"), panels("prometheus"))
def test_a_live_panel_shows_something_that_a_second_process_does_not_double(site, board, panel):
    [target] = panel["targets"]
    query = expand(site, board, target["expr"])
    both = sum(value for _, value in site.prometheus.wait(query, seconds=20))
    if "emberwatch_ready" not in query and "time()" not in query:
        one = f'{{instance="{site.names[0]}",'
        alone = re.sub(r"(emberwatch_\w+)(?:\{([^}]*)\})?", rf"\1{one}\2}}", query)
        assert both == pytest.approx(sum(value for _, value in site.prometheus.query(alone)))


@pytest.mark.parametrize("board", BOARDS, ids=lambda board: board["uid"])
def test_the_demos_alert_is_drawn_over_the_charts(site, board):
    [annotation] = board["annotations"]["list"]
    rows = site.sql(expand(site, board, annotation["target"]["rawSql"])).fetchall()
    assert any(start <= end and "posts against" in text for start, end, text, _ in rows)


def test_grafanas_role_reads_no_table_and_writes_nothing(site):
    for table in schema.metadata.tables:
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            site.sql(f"SELECT 1 FROM {table}")
    site.sql("SET default_transaction_read_only = off")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        site.sql("DELETE FROM grafana_counts")


def test_the_rules_and_the_docs_name_the_metrics_that_are_exported(site):
    series = site.prometheus.query('{__name__=~"emberwatch_.+"}')
    exported = {labels["__name__"] for labels, _ in series}
    rules = (DEPLOY / "prometheus/rules.yml").read_text()
    assert set(re.findall(r"emberwatch_\w+", rules)) <= exported
    docs = (DEPLOY.parent / "docs/metrics.md").read_text()
    assert set(re.findall(r"^\| `(emberwatch_\w+)", docs, re.M)) == exported
    headers = {"authorization": f"Bearer {TOKEN}"}
    page = site.prometheus.client.get(f"http://{site.names[0]}/metrics", headers=headers)
    promtool("check", "metrics", stdin=page.raise_for_status().content)
