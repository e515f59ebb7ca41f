rule_files:
  - ../planned-work.rules.yml
  - ../etcd.rules.yml
  - ../masters.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_preflight{cluster="a", subject="m2", verdict="unsafe", instance="i"}
        values: 0 1 1
      - series: planeprobe_preflight{cluster="a", subject="m2", verdict="risky", instance="i"}
        values: 1 0 0
      - series: planeprobe_preflight{cluster="single", subject="m1", verdict="unsafe", instance="i"}
        values: 1 1 1
      - series: planeprobe_etcd_voters{cluster="single", instance="i"}
        values: 1 1 1
    alert_rule_test:
      - { alertname: MasterRebootUnsafe, eval_time: 0s, exp_alerts: [] }
      - alertname: MasterRebootUnsafe
        eval_time: 15s
        exp_alerts:
          - exp_labels: { cluster: a, subject: m2, instance: i, severity: info, source: planeprobe }
            exp_annotations:
              summary: m2 must not be taken down now
              runbook_url: http://i/playbooks/master-in-maintenance
              report_url: http://i/report?cluster=a

  # A master in maintenance pages only once it is no longer excused, which is after 10 minutes here.
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-member-down", cluster="a", subject="m1", severity="critical", instance="i"}
        values: 1+0x60
      - series: planeprobe_finding{id="apiserver-down", cluster="a", subject="m1", severity="critical", instance="i"}
        values: 1+0x60
      - series: planeprobe_master_in_maintenance{cluster="a", subject="m1", instance="i"}
        values: 1+0x39 0+0x20
    promql_expr_test:
      - { expr: 'ALERTS{severity="critical"}', eval_time: 9m, exp_samples: [] }
      - expr: count(ALERTS{severity="critical", alertstate="firing"})
        eval_time: 12m
        exp_samples: [{ labels: '{}', value: 2 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="master-would-not-start", cluster="a", subject="m1", severity="warning", instance="i"}
        values: 1+0x60
    alert_rule_test:
      - { alertname: MasterWouldNotStart, eval_time: 585s, exp_alerts: [] }
      - alertname: MasterWouldNotStart
        eval_time: 10m
        exp_alerts:
          - exp_labels:
              {
                id: master-would-not-start,
                cluster: a,
                subject: m1,
                instance: i,
                severity: warning,
                source: planeprobe,
              }
            exp_annotations:
              summary: m1 would not start again
              runbook_url: http://i/playbooks/master-would-not-start
              report_url: http://i/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-backup-stopped", cluster="a", subject="m1", severity="warning", instance="i"}
        values: 1+0x60
    alert_rule_test:
      - { alertname: EtcdBackupStopped, eval_time: 885s, exp_alerts: [] }
      - alertname: EtcdBackupStopped
        eval_time: 15m
        exp_alerts:
          - exp_labels:
              {
                id: etcd-backup-stopped,
                cluster: a,
                subject: m1,
                instance: i,
                severity: warning,
                source: planeprobe,
              }
            exp_annotations:
              summary: The backups of etcd have stopped
              runbook_url: http://i/playbooks/etcd-backup-stopped
              report_url: http://i/report?cluster=a

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="maintenance-overrun", cluster="a", subject="m1", severity="warning", instance="i"}
        values: 1+0x60
    alert_rule_test:
      - { alertname: MaintenanceOverrun, eval_time: 45s, exp_alerts: [] }
      - alertname: MaintenanceOverrun
        eval_time: 1m
        exp_alerts:
          - exp_labels:
              {
                id: maintenance-overrun,
                cluster: a,
                subject: m1,
                instance: i,
                severity: warning,
                source: planeprobe,
              }
            exp_annotations:
              summary: The maintenance of m1 does not go to plan
              runbook_url: http://i/playbooks/maintenance-overrun
              report_url: http://i/report?cluster=a
