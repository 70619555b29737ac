#!/bin/sh
# Writes random passwords to .env, which compose.yaml reads. It never replaces an existing one.
set -euC
umask 077
for name in EMBERWATCH_TOKEN POSTGRES_PASSWORD GRAFANA_DB_PASSWORD GRAFANA_ADMIN_PASSWORD; do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >"$(dirname "$0")/.env"
