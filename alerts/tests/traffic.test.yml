# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../traffic.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-requests-slow", cluster="a", subject="cp-1", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="apiserver-requests-slow", severity="warning", instance="brief"}
        values: 1+0x39 stale
    alert_rule_test:
      - alertname: ApiRequestsSlow
        eval_time: 9m45s
        exp_alerts: []
      - alertname: ApiRequestsSlow
        eval_time: 10m
        exp_alerts:
          - exp_labels:
              id: apiserver-requests-slow
              cluster: a
              subject: cp-1
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: Requests to the API server on cp-1 are slow
              runbook_url: http://long/playbooks/apiserver-requests-slow
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-requests-failing", cluster="a", subject="cp-1", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="apiserver-requests-failing", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ApiRequestsFailing
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ApiRequestsFailing
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: apiserver-requests-failing
              cluster: a
              subject: cp-1
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: Requests to the API server on cp-1 fail
              runbook_url: http://long/playbooks/apiserver-requests-failing
              report_url: http://long/report?cluster=a
