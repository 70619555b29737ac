# Every process exports the whole database's values, so each rule takes `max` over them.
groups:
  - name: emberwatch-findings
    rules:
      # Leave this one out if a route already sends alerts to the same Alertmanager.
      - alert: EmberwatchAlertOpen
        expr: max by (group, kind, severity) (emberwatch_alerts_open) > 0
        annotations:
          summary: "Open alert: {{ $labels.kind }} {{ $labels.group }}"

  - name: emberwatch-health
    rules:
      - alert: EmberwatchDown
        expr: absent(emberwatch_database_up == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No process is up and able to read the database.

      - alert: EmberwatchNotReady
        expr: emberwatch_ready == 0 or up{job="emberwatch"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is down or has a problem: see its log and /readyz."

      - alert: EmberwatchNoAnalyst
        expr: max(emberwatch_analyst_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No process is the analyst, so no alert can be raised or sent.

      - alert: EmberwatchNoWorker
        expr: time() - max by (topic) (emberwatch_kafka_checked_timestamp_seconds) > 120
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No worker is reading the Kafka topic {{ $labels.topic }}."

      - alert: EmberwatchKafkaLag
        expr: sum by (topic) (max by (topic, partition) (emberwatch_kafka_lag_records)) > 100000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The workers are behind on {{ $labels.topic }}: add more."

      - alert: EmberwatchAnalysisBehind
        expr: >-
          max by (stage) (emberwatch_analysis_lag_seconds{stage="spikes"}) > 900
          or max by (stage) (emberwatch_analysis_lag_seconds{stage="topics"}) > 3 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Analysis of {{ $labels.stage }} is behind the newest post."

      - alert: EmberwatchRejectingRecords
        expr: >-
          max(rate(emberwatch_records_total{outcome="rejected"}[15m]))
          / sum(max by (outcome) (rate(emberwatch_records_total{outcome!="skipped"}[15m]))) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of records cannot be read. A collector's format may have changed.

      - alert: EmberwatchRouteStuck
        expr: >-
          max by (route) (emberwatch_route_delay_seconds) > 600
          or max by (route) (emberwatch_route_errors) > 15
          or max by (route) (emberwatch_route_disabled) == 1
        labels: {severity: critical}
        annotations:
          summary: "The route {{ $labels.route }} is not taking messages."

      - alert: EmberwatchMessageGivenUp
        expr: max by (route) (increase(emberwatch_route_failed_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The route {{ $labels.route }} refused a message for good."
