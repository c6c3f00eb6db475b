global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # DNS service discovery, so that `docker compose up --scale worker=3` needs no change here.
  - job_name: codeword
    dns_sd_configs:
      - { names: [worker], type: A, port: 9464, refresh_interval: 10s }
  - job_name: codeword-trends
    static_configs:
      - targets: ["trends:9465"]
