# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../consistency.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="service-account-key-differs", cluster="a", severity="critical", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="service-account-key-differs", severity="critical", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ServiceAccountKeyDiffers
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ServiceAccountKeyDiffers
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              {
                id: service-account-key-differs,
                cluster: a,
                instance: long,
                severity: critical,
                source: planeprobe,
              }
            exp_annotations:
              summary: API servers refuse each other's tokens
              runbook_url: http://long/playbooks/service-account-key-differs
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="stored-object-unreadable", cluster="a", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="stored-object-unreadable", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: StoredObjectUnreadable
        eval_time: 4m45s
        exp_alerts: []
      - alertname: StoredObjectUnreadable
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              {
                id: stored-object-unreadable,
                cluster: a,
                instance: long,
                severity: warning,
                source: planeprobe,
              }
            exp_annotations:
              summary: A stored object cannot be decoded
              runbook_url: http://long/playbooks/stored-object-unreadable
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-cache-ahead", cluster="a", severity="critical", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="apiserver-cache-ahead", severity="critical", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ApiServerCacheAhead
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ApiServerCacheAhead
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              {
                id: apiserver-cache-ahead,
                cluster: a,
                instance: long,
                severity: critical,
                source: planeprobe,
              }
            exp_annotations:
              summary: An API server serves old objects
              runbook_url: http://long/playbooks/apiserver-cache-ahead
              report_url: http://long/report?cluster=a
