# Faults of one master that do not heal by themselves.
groups:
  - name: planeprobe-lasting-faults
    interval: 15s
    rules:
      - alert: EtcdMembersDiverged
        expr: max without (severity) (planeprobe_finding{id="etcd-members-diverged"})
        for: 1m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: "etcd's members hold different data ({{ $labels.subject }})"
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-members-diverged'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      # The role tells whether it has broken something yet, which the inhibitions need.
      - alert: CertificateExpired
        expr: max without (area) (planeprobe_finding_info{id="certificate-expired"})
        for: 1m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'A certificate has expired ({{ $labels.subject }})'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/certificate-expired'
          report_url: *report

      # EtcdMemberDown or ApiServerDown pages. This gives the reason.
      - alert: ComponentStartFailed
        expr: max without (severity) (planeprobe_finding{id=~"component-start-failed|master-reset"})
        for: 2m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'A control plane component on {{ $labels.subject }} does not start'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
          report_url: *report
