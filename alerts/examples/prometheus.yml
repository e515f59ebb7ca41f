# Merge this into your own prometheus.yml.
rule_files:
  - ../*.rules.yml

scrape_configs:
  # The rules look for this job name.
  - job_name: planeprobe
    scrape_interval: 15s
    # With a token of planeprobe's web.bearerTokenFile:
    # authorization: { credentials_file: /etc/prometheus/planeprobe-token }
    static_configs:
      - targets: ['192.0.2.5:9847']
        labels:
          # Where people open the service, with no slash at the end. Alerts link to its playbooks and reports.
          # Leave it out if they can open http://TARGET.
          planeprobe_url: https://planeprobe.example.com

alerting:
  alertmanagers:
    - static_configs:
        - targets: ['192.0.2.6:9093']
