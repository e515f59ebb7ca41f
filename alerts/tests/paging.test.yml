# What wakes someone up, across all the control plane's rules, and what its links look like.
rule_files:
  - ../etcd.rules.yml
  - ../masters.rules.yml
  - ../planeprobe.rules.yml
evaluation_interval: 15s
tests:
  # Every kind of outage pages within two and a half minutes, which leaves Alertmanager its group_wait.
  - interval: 15s
    input_series:
      - series: up{job="planeprobe"}
        values: 1+0x20
      - series: planeprobe_finding{cluster="quorum", id="etcd-no-quorum"}
        values: 1+0x11 stale
      - series: planeprobe_finding{cluster="member", id="etcd-member-down"}
        values: 1+0x11 stale
      - series: planeprobe_finding{cluster="api", id="apiserver-down"}
        values: 1+0x11 stale
      - series: planeprobe_finding{cluster="all-masters", id="etcd-unreachable"}
        values: 1+0x11 stale
      # One good round in the middle does not start the wait again.
      - series: planeprobe_slow_through{cluster="slow"}
        values: 1+0x3 stale 1+0x6 stale
      # Nor does a change of the finding's severity.
      - series: planeprobe_finding{cluster="worsening", id="apiserver-down", severity="warning"}
        values: 1+0x5 stale
      - series: planeprobe_finding{cluster="worsening", id="apiserver-down", severity="critical"}
        values: _x6 1+0x5 stale
    promql_expr_test:
      - expr: count by (cluster) (ALERTS{severity="critical", alertstate="firing"})
        eval_time: 2m15s
        exp_samples:
          - { labels: '{cluster="quorum"}', value: 1 }
          - { labels: '{cluster="member"}', value: 1 }
          - { labels: '{cluster="api"}', value: 1 }
          - { labels: '{cluster="all-masters"}', value: 1 }
          - { labels: '{cluster="slow"}', value: 1 }
          - { labels: '{cluster="worsening"}', value: 1 }
      - expr: ALERTS
        eval_time: 3m30s
        exp_samples: []

  # What can wait does not page, however long it lasts.
  - interval: 1m
    input_series:
      - series: up{job="planeprobe"}
        values: 1+0x61
      - series: planeprobe_finding{id="etcd-fragmented", severity="info"}
        values: 1+0x61
      - series: planeprobe_finding{id="etcd-quota-near", severity="warning"}
        values: 1+0x61
      - series: planeprobe_finding{id="certificate-expiring", severity="critical"}
        values: 1+0x61
    promql_expr_test:
      - expr: count by (severity) (ALERTS{alertstate="firing"})
        eval_time: 61m
        exp_samples:
          - { labels: '{severity="info"}', value: 1 }
          - { labels: '{severity="warning"}', value: 2 }

  # Links use the target's planeprobe_url label, or else the address that Prometheus scrapes.
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-alarm", cluster="a", instance="192.0.2.5:9847"}
        values: 1+0x4
      - series: planeprobe_finding{id="etcd-alarm", cluster="b", planeprobe_url="https://ops.example/pp"}
        values: 1+0x4
    alert_rule_test:
      - alertname: EtcdAlarm
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {
                id: etcd-alarm,
                cluster: a,
                instance: '192.0.2.5:9847',
                severity: critical,
                source: planeprobe,
              }
            exp_annotations:
              summary: etcd has raised an alarm and refuses writes
              runbook_url: http://192.0.2.5:9847/playbooks/etcd-alarm
              report_url: http://192.0.2.5:9847/report?cluster=a
          - exp_labels:
              {
                id: etcd-alarm,
                cluster: b,
                planeprobe_url: 'https://ops.example/pp',
                severity: critical,
                source: planeprobe,
              }
            exp_annotations:
              summary: etcd has raised an alarm and refuses writes
              runbook_url: https://ops.example/pp/playbooks/etcd-alarm
              report_url: https://ops.example/pp/report?cluster=b
