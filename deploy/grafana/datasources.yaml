apiVersion: 1
datasources:
  - name: Emberwatch history
    uid: emberwatch-postgres
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: emberwatch_grafana
    jsonData:
      database: emberwatch
      sslmode: disable
      postgresVersion: 1500
      maxOpenConns: 10
    secureJsonData:
      password: $GRAFANA_DB_PASSWORD
  - name: Emberwatch live
    uid: emberwatch-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData:
      timeInterval: 15s
