# Everything on one machine. docs/deployment.md has the commands.
name: emberwatch

x-emberwatch: &emberwatch
  build: ..
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-settings: &settings
  EMBERWATCH_CONFIG: /etc/emberwatch.toml
  EMBERWATCH_DB: postgresql://emberwatch@postgres/emberwatch
  EMBERWATCH_TOKEN: ${EMBERWATCH_TOKEN:?run ./make-env.sh first}
  # Outside the URL, a password may hold any character.
  PGPASSWORD: ${POSTGRES_PASSWORD:?run ./make-env.sh first}

services:
  # The console, the API, analysis and delivery.
  analyst:
    <<: *emberwatch
    command: [run, --role, analyst]
    environment:
      <<: *settings
      EMBERWATCH_CONSOLE_URL: ${EMBERWATCH_CONSOLE_URL:-http://localhost:8700}
      EMBERWATCH_WEBHOOK: ${EMBERWATCH_WEBHOOK:-}
      EMBERWATCH_WEBHOOK_SECRET: ${EMBERWATCH_WEBHOOK_SECRET:-}
    configs: &configs [{source: settings, target: /etc/emberwatch.toml}]
    ports: ["127.0.0.1:8700:8700"]
    depends_on:
      postgres: {condition: service_healthy}

  # docker compose up -d --scale worker=3
  worker:
    <<: *emberwatch
    command: [run, --role, worker]
    environment:
      <<: *settings
      EMBERWATCH_KAFKA: kafka:19092
      EMBERWATCH_TOPIC: posts
    configs: *configs
    depends_on:
      postgres: {condition: service_healthy}
      topic: {condition: service_completed_successfully}

  kafka:
    image: &kafka apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      # Retention counts from arrival, or an archive's posts would expire before they are read.
      KAFKA_LOG_MESSAGE_TIMESTAMP_TYPE: LogAppendTime
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]
      interval: 5s
      retries: 24

  # The partitions set how many workers can share the stream.
  topic:
    image: *kafka
    restart: on-failure
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic posts --partitions 8
    depends_on:
      kafka: {condition: service_healthy}

  postgres:
    image: &postgres postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: emberwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./make-env.sh first}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, emberwatch]
      interval: 5s
      retries: 24

  # Runs once the analyst has made the views.
  grafana-role:
    image: *postgres
    user: postgres
    command: psql -h postgres -U emberwatch -f /role.sql
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?run ./make-env.sh first}
      GRAFANA_DB_PASSWORD: ${GRAFANA_DB_PASSWORD:?run ./make-env.sh first}
    volumes: ["./grafana/role.sql:/role.sql:ro"]
    depends_on:
      analyst: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    secrets: [token]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:11.6.5
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?run ./make-env.sh first}
      # By default Grafana reports its use, and fetches updates, news, avatars and plugins.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/emberwatch-overview.json
      GRAFANA_DB_PASSWORD: ${GRAFANA_DB_PASSWORD:?run ./make-env.sh first}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/emberwatch.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/emberwatch.yaml:ro
      - ../dashboards/json:/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      grafana-role: {condition: service_completed_successfully}

configs:
  settings: {file: ./emberwatch.toml}

secrets:
  token: {environment: EMBERWATCH_TOKEN}

volumes:
  grafana:
  kafka:
  postgres:
  prometheus:
