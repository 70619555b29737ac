global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: emberwatch
    authorization:
      credentials_file: /run/secrets/token
    static_configs:
      - targets: ["analyst:8700"]
    # Compose gives the name one address for each worker.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 8700
