# The masters, their API servers and the network between them.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-apiservers
    interval: 15s
    rules:
      # One round later than EtcdMemberDown, which inhibits it.
      - alert: ApiServerDown
        expr: >-
          max without (severity) (planeprobe_finding{id="apiserver-down"})
          unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
        for: 105s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.subject }} is down'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-down'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: ApiServerSlow
        expr: max without (severity) (planeprobe_finding{id="apiserver-slow"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.subject }} is slow'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-slow'
          report_url: *report

      # One restart is a reboot or an upgrade.
      - alert: ApiServerRestarting
        expr: increase(planeprobe_apiserver_restarts_total[1h]) >= 2
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.apiserver }} keeps restarting'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-restarting'
          report_url: *report

      - alert: ApiServerOomKilled
        expr: max without (severity) (planeprobe_finding{id="apiserver-oom-killed"})
        for: 1m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.subject }} was killed for memory'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-oom-killed'
          report_url: *report

      - alert: CertificateExpiring
        expr: max without (severity) (planeprobe_finding{id="certificate-expiring"})
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'A certificate expires soon ({{ $labels.subject }})'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/certificate-expiring'
          report_url: *report

  - name: planeprobe-masters
    interval: 15s
    rules:
      - alert: MasterMemoryLow
        expr: max without (severity) (planeprobe_finding{id="master-memory-low"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} is short of memory'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-memory-low'
          report_url: *report

      - alert: MasterMemoryUneven
        expr: max without (severity) (planeprobe_finding{id="master-memory-uneven"})
        for: 1h
        labels: { severity: info, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} has less memory than other masters'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-memory-uneven'
          report_url: *report

      - alert: MasterCpuStarved
        expr: max without (severity) (planeprobe_finding{id="master-cpu-starved"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'etcd on {{ $labels.subject }} is short of CPU'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-cpu-starved'
          report_url: *report

      - alert: MasterDiskFull
        expr: planeprobe_finding{id="master-disk-full", severity="critical"}
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The disk under etcd on {{ $labels.subject }} is full'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-disk-full'
          report_url: *report

      - alert: MasterDiskLow
        expr: planeprobe_finding{id="master-disk-full", severity="warning"}
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The disk under etcd on {{ $labels.subject }} is nearly full'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-disk-full'
          report_url: *report

      - alert: MasterClockDrift
        expr: max without (severity) (planeprobe_finding{id="etcd-clock-drift"})
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The clocks of the masters differ ({{ $labels.subject }})'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-clock-drift'
          report_url: *report

  - name: planeprobe-network
    interval: 15s
    rules:
      - alert: PeerNetworkLoss
        expr: max without (severity) (planeprobe_finding{id="peer-network-loss"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Packets are lost between masters ({{ $labels.subject }})'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/peer-network-loss'
          report_url: *report

      - alert: PeerNetworkSlow
        expr: max without (severity) (planeprobe_finding{id="peer-network-slow"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The network between masters is slow ({{ $labels.subject }})'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/peer-network-slow'
          report_url: *report
