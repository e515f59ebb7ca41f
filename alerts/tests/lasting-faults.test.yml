# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../lasting-faults.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-members-diverged", cluster="a", subject="master-2", severity="critical", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="etcd-members-diverged", severity="critical", instance="brief"}
        values: 1+0x3 stale
    alert_rule_test:
      - alertname: EtcdMembersDiverged
        eval_time: 45s
        exp_alerts: []
      - alertname: EtcdMembersDiverged
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {
                id: etcd-members-diverged,
                cluster: a,
                subject: master-2,
                instance: long,
                severity: critical,
                source: planeprobe,
              }
            exp_annotations:
              summary: etcd's members hold different data (master-2)
              runbook_url: http://long/playbooks/etcd-members-diverged
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding_info{id="certificate-expired", cluster="a", subject="master-2", area="control-plane", role="cause", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding_info{id="certificate-expired", area="control-plane", role="cause", instance="brief"}
        values: 1+0x3 stale
    alert_rule_test:
      - alertname: CertificateExpired
        eval_time: 45s
        exp_alerts: []
      - alertname: CertificateExpired
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {
                id: certificate-expired,
                cluster: a,
                subject: master-2,
                role: cause,
                instance: long,
                severity: critical,
                source: planeprobe,
              }
            exp_annotations:
              summary: A certificate has expired (master-2)
              runbook_url: http://long/playbooks/certificate-expired
              report_url: http://long/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="component-start-failed", cluster="a", subject="master-2", severity="critical", instance="long"}
        values: 1+0x8
      - series: planeprobe_finding{id="component-start-failed", severity="critical", instance="brief"}
        values: 1+0x7 stale
    alert_rule_test:
      - alertname: ComponentStartFailed
        eval_time: 105s
        exp_alerts: []
      - alertname: ComponentStartFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels:
              {
                id: component-start-failed,
                cluster: a,
                subject: master-2,
                instance: long,
                severity: warning,
                source: planeprobe,
              }
            exp_annotations:
              summary: A control plane component on master-2 does not start
              runbook_url: http://long/playbooks/component-start-failed
              report_url: http://long/report?cluster=a
