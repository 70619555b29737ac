-- A role that can read the grafana_* views and nothing else. Safe to run again.
-- For psql 15 or later, with the role's password in GRAFANA_DB_PASSWORD.
\set ON_ERROR_STOP on
\getenv password GRAFANA_DB_PASSWORD

SELECT 'CREATE ROLE emberwatch_grafana'
WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'emberwatch_grafana') \gexec

ALTER ROLE emberwatch_grafana LOGIN PASSWORD :'password';
ALTER ROLE emberwatch_grafana SET default_transaction_read_only = on;
ALTER ROLE emberwatch_grafana SET statement_timeout = '30s';
GRANT SELECT
ON grafana_counts, grafana_alerts, grafana_topics, grafana_topic_counts, grafana_topic_groups
TO emberwatch_grafana;
