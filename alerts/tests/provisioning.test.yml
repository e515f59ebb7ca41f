# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../provisioning.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="capi-template-invalid", cluster="a", subject="MachineDeployment prod/md-0", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="capi-template-invalid", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ClusterApiTemplateInvalid
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ClusterApiTemplateInvalid
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: capi-template-invalid
              cluster: a
              subject: MachineDeployment prod/md-0
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: MachineDeployment prod/md-0 cannot create Machines from its template
              runbook_url: http://long/playbooks/capi-template-invalid
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="capi-machine-stalled", cluster="a", subject="MachineDeployment prod/md-0", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="capi-machine-stalled", severity="warning", instance="brief"}
        values: 1+0x19 stale
    alert_rule_test:
      - alertname: ClusterApiMachineStalled
        eval_time: 4m45s
        exp_alerts: []
      - alertname: ClusterApiMachineStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels:
              id: capi-machine-stalled
              cluster: a
              subject: MachineDeployment prod/md-0
              instance: long
              severity: warning
              source: planeprobe
            exp_annotations:
              summary: Provisioning has stalled in MachineDeployment prod/md-0
              runbook_url: http://long/playbooks/capi-machine-stalled
              report_url: http://long/report?cluster=a
