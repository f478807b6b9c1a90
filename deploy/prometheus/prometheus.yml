global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [rules.yml]

scrape_configs:
  - job_name: dataq
    authorization:
      credentials_file: /run/secrets/metrics-token
    static_configs:
      - targets: ["web:8080"]
