"""Timelines for the Prometheus rules, run by promtool."""

import json
from pathlib import Path

import pytest
import yaml

from tests.rigs.prometheus import promtool

FOLDER = Path(__file__).parents[2] / "deploy/prometheus"

# An hour of a healthy service, a sample a minute. Twice its Kafka lag would be over the limit.
HEALTHY = {
    "database_up{}": "1x60",
    "ready{}": "1x60",
    "analyst_up{}": "1x60",
    'alerts_open{kind="hostility",severity="high"}': "0x60",
    'kafka_checked_timestamp_seconds{topic="posts"}': "0+60x60",
    'kafka_lag_records{topic="posts",partition="0"}': "60000x60",
    'analysis_lag_seconds{stage="spikes"}': "120x60",
    'analysis_lag_seconds{stage="topics"}': "3700x60",
    'records_total{outcome="unmatched"}': "0+1000x60",
    'records_total{outcome="rejected"}': "0+40x60",
    'route_delay_seconds{route="chat"}': "0x60",
    'route_disabled{route="chat"}': "0x60",
    'route_errors{route="chat"}': "0x60",
    'route_failed_total{route="chat"}': "3x60",
}
FAULTS = [
    ("EmberwatchAlertOpen", 'alerts_open{kind="hostility",severity="high"}', "0x50 1x10"),
    ("EmberwatchDown", "database_up{}", "1x50 0x10"),
    ("EmberwatchDown", "database_up{}", "1x50 stale"),
    ("EmberwatchNotReady", "ready{}", "1x50 0x10"),
    ("EmberwatchNoAnalyst", "analyst_up{}", "1x50 0x10"),
    ("EmberwatchNoWorker", 'kafka_checked_timestamp_seconds{topic="posts"}', "0x60"),
    ("EmberwatchKafkaLag", 'kafka_lag_records{topic="posts",partition="1"}', "60000x60"),
    ("EmberwatchAnalysisBehind", 'analysis_lag_seconds{stage="spikes"}', "0+60x60"),
    ("EmberwatchAnalysisBehind", 'analysis_lag_seconds{stage="topics"}', "20000x60"),
    ("EmberwatchRejectingRecords", 'records_total{outcome="rejected"}', "0+100x60"),
    ("EmberwatchRouteStuck", 'route_delay_seconds{route="chat"}', "0+60x60"),
    ("EmberwatchRouteStuck", 'route_errors{route="chat"}', "0+1x60"),
    ("EmberwatchRouteStuck", 'route_disabled{route="chat"}', "1x60"),
    ("EmberwatchMessageGivenUp", 'route_failed_total{route="chat"}', "0x50 1x10"),
]


def check(folder, series, firing):
    """Two processes export `series`, and after an hour exactly the rules in `firing` fire."""
    inputs = [
        {"series": "emberwatch_" + name.replace("{", f'{{instance="{process}",'), "values": values}
        for name, values in series.items()
        for process in "ab"
    ]
    expected = {
        "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": "60m",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing],
    }
    timeline = {"interval": "1m", "input_series": inputs, "promql_expr_test": [expected]}
    path = folder / "timeline.yml"
    path.write_text(json.dumps({"rule_files": [str(FOLDER / "rules.yml")], "tests": [timeline]}))
    promtool("test", "rules", path)


def test_promtool_accepts_the_rules_and_the_configuration():
    promtool("check", "rules", FOLDER / "rules.yml")
    promtool("check", "config", "--syntax-only", FOLDER / "prometheus.yml")


def test_two_healthy_processes_raise_nothing(tmp_path):
    check(tmp_path, HEALTHY, [])


@pytest.mark.parametrize(("rule", "name", "values"), FAULTS)
def test_a_fault_raises_its_own_rule_and_no_other(tmp_path, rule, name, values):
    check(tmp_path, HEALTHY | {name: values}, [rule])


def test_every_rule_has_a_timeline():
    groups = yaml.safe_load((FOLDER / "rules.yml").read_text())["groups"]
    assert {rule["alert"] for g in groups for rule in g["rules"]} == {f[0] for f in FAULTS}
