global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: qarwatch-worker
    # Compose answers with an address for each running replica.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9464
        refresh_interval: 15s

  - job_name: qarwatch-feed
    static_configs:
      - targets: [feed:9465]
