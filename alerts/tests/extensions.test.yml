# On `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../extensions.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="webhook-failing", cluster="a", subject="guard", severity="critical", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="webhook-failing", severity="critical", instance="brief"}
        values: 1+0x19 stale
      - series: planeprobe_finding{id="webhook-failing", severity="warning", instance="milder"}
        values: 1+0x20
    alert_rule_test:
      - alertname: WebhookBlocksPods
        eval_time: 4m45s
        exp_alerts: []
      - alertname: WebhookBlocksPods
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: webhook-failing
              cluster: a
              subject: guard
              instance: long
              severity: critical
              source: planeprobe
            exp_annotations:
              summary: Writes of pods are refused, because the webhook guard fails
              runbook_url: http://long/playbooks/webhook-failing
              report_url: http://long/report?cluster=a
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="webhook-failing", cluster="a", subject="guard", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="webhook-failing", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: WebhookFailing
        eval_time: 4m45s
        exp_alerts: []
      - alertname: WebhookFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: webhook-failing
              cluster: a
              subject: guard
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: Calls to the webhook guard fail
              runbook_url: http://long/playbooks/webhook-failing
              report_url: http://long/report?cluster=a
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="webhook-slow", cluster="a", subject="guard", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="webhook-slow", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: WebhookSlow
        eval_time: 4m45s
        exp_alerts: []
      - alertname: WebhookSlow
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: webhook-slow
              cluster: a
              subject: guard
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: The webhook guard is slow
              runbook_url: http://long/playbooks/webhook-slow
              report_url: http://long/report?cluster=a
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiservice-unavailable", cluster="a", subject="v1beta1.metrics.k8s.io", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="apiservice-unavailable", severity="warning", instance="brief"}
        values: 1+0x39 stale
    alert_rule_test:
      - alertname: AggregatedApiUnavailable
        eval_time: 9m45s
        exp_alerts: []
      - alertname: AggregatedApiUnavailable
        eval_time: 10m
        exp_alerts:
          - exp_labels:
              id: apiservice-unavailable
              cluster: a
              subject: v1beta1.metrics.k8s.io
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: The aggregated API v1beta1.metrics.k8s.io is unavailable
              runbook_url: http://long/playbooks/apiservice-unavailable
              report_url: http://long/report?cluster=a
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-filled-by", cluster="a", subject="secrets", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="etcd-filled-by", severity="warning", instance="brief"}
        values: 1+0x39 stale
      - series: planeprobe_finding{id="etcd-filled-by", severity="info", instance="milder"}
        values: 1+0x40
    alert_rule_test:
      - alertname: EtcdFilledByResource
        eval_time: 9m45s
        exp_alerts: []
      - alertname: EtcdFilledByResource
        eval_time: 10m
        exp_alerts:
          - exp_labels:
              id: etcd-filled-by
              cluster: a
              subject: secrets
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: etcd is filling up with secrets
              runbook_url: http://long/playbooks/etcd-filled-by
              report_url: http://long/report?cluster=a
