"""Is it keeping up, and did it lose anything?"""

from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.panels import figure, live, page

# Other programs export `process_*` too.
_OURS = "and on (job, instance) emberwatch_ready"


def build() -> Dashboard:
    def by(labels: str, expression: str) -> str:
        """Every process exports the whole database's values, so they are never summed."""
        return f"max by ({labels}) ({expression})"

    lag = by("topic, partition", "emberwatch_kafka_lag_records")
    quiet = "time() - max(emberwatch_last_arrival_timestamp_seconds > 0)"
    records = by("outcome", "rate(emberwatch_records_total[$__rate_interval])")
    analyst = [("none", "red"), ("running", "green")]
    cpu = f"rate(process_cpu_seconds_total[$__rate_interval]) {_OURS}"
    panels = [
        figure("Processes ready", "sum(emberwatch_ready)"),
        figure("Analyst", "max(emberwatch_analyst_up)", words=analyst),
        figure("Since the last post", quiet, unit="s", red_from=900),
        figure("Records rejected", 'max(emberwatch_records_total{outcome="rejected"})'),
        figure("Posts too late to alert on", "max(emberwatch_late_posts)"),
        figure(
            "Messages given up on",
            f"sum({by('route', 'emberwatch_route_failed_total')})",
            red_from=1,
        ),
        live("Records a second", records, "{{outcome}}", span=8),
        live("Kafka lag", lag, "{{topic}} {{partition}}", span=8),
        live(
            "Analysis lag",
            by("stage", "emberwatch_analysis_lag_seconds"),
            "{{stage}}",
            unit="s",
            span=8,
        ),
        live("Messages waiting", by("route", "emberwatch_route_pending"), "{{route}}", span=8),
        live("Failed tries in a row", by("route", "emberwatch_route_errors"), "{{route}}", span=8),
        live(
            "Messages delivered in the last hour",
            by("route", "increase(emberwatch_route_delivered_total[1h])"),
            "{{route}}",
            span=8,
        ),
        live("Memory", f"process_resident_memory_bytes {_OURS}", "{{instance}}", unit="bytes"),
        live("Cores in use", cpu, "{{instance}}"),
    ]
    return page("pipeline", "pipeline health", panels, since="now-6h")
