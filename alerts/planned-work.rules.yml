# Planned work on the masters.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-planned-work
    interval: 15s
    rules:
      # For kured to block on, and not for people. With fewer than three voters it would always fire.
      - alert: MasterRebootUnsafe
        expr: >-
          max without (verdict) (planeprobe_preflight{verdict=~"unsafe|unknown"} == 1)
          unless on (instance, cluster) planeprobe_etcd_voters < 3
        labels: { severity: info, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} must not be taken down now'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-in-maintenance'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: MasterWouldNotStart
        expr: max without (severity) (planeprobe_finding{id="master-would-not-start"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} would not start again'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-would-not-start'
          report_url: *report

      - alert: EtcdBackupStopped
        expr: max without (severity) (planeprobe_finding{id="etcd-backup-stopped"})
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The backups of etcd have stopped'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-backup-stopped'
          report_url: *report

      - alert: MaintenanceOverrun
        expr: max without (severity) (planeprobe_finding{id="maintenance-overrun"})
        for: 1m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The maintenance of {{ $labels.subject }} does not go to plan'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/maintenance-overrun'
          report_url: *report
