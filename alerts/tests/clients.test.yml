# On `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../clients.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="client-overload", cluster="a", subject="sync", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="client-overload", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ClientOverloadsApiServer
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ClientOverloadsApiServer
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: client-overload
              cluster: a
              subject: sync
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: The API server is overloaded by sync
              runbook_url: http://long/playbooks/client-overload
              report_url: http://long/report?cluster=a
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-throttling", cluster="a", subject="master-1", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="apiserver-throttling", severity="warning", instance="brief"}
        values: 1+0x19 stale
      - series: planeprobe_finding{id="apiserver-throttling", severity="info", instance="confined"}
        values: 1+0x20
    alert_rule_test:
      - alertname: ApiServerThrottling
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ApiServerThrottling
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: apiserver-throttling
              cluster: a
              subject: master-1
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: The API server on master-1 queues or rejects requests
              runbook_url: http://long/playbooks/apiserver-throttling
              report_url: http://long/report?cluster=a
