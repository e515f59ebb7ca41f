# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../controllers.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="controller-down", cluster="a", subject="kube-scheduler", severity="critical", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="controller-down", severity="critical", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ControllerDown
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ControllerDown
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: controller-down
              cluster: a
              subject: kube-scheduler
              instance: long
              severity: critical
              source: planeprobe
            exp_annotations:
              summary: kube-scheduler is down
              runbook_url: http://long/playbooks/controller-down
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="controller-lease-lost", cluster="a", subject="kube-scheduler", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="controller-lease-lost", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ControllerLeaseLost
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ControllerLeaseLost
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: controller-lease-lost
              cluster: a
              subject: kube-scheduler
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: kube-scheduler keeps losing its lease
              runbook_url: http://long/playbooks/controller-lease-lost
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="controller-restarting", cluster="a", subject="kube-scheduler-cp-1", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="controller-restarting", severity="warning", instance="brief"}
        values: 1+0x59 stale
    alert_rule_test:
      - alertname: ControllerRestarting
        eval_time: 14m45s
        exp_alerts: []
      - alertname: ControllerRestarting
        eval_time: 15m
        exp_alerts:
          - exp_labels:
              id: controller-restarting
              cluster: a
              subject: kube-scheduler-cp-1
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: kube-scheduler-cp-1 keeps restarting
              runbook_url: http://long/playbooks/controller-restarting
              report_url: http://long/report?cluster=a
