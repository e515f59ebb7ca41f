# etcd's quorum, database and latency.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-quorum
    interval: 15s
    rules:
      - alert: EtcdNoQuorum
        expr: max without (severity) (planeprobe_finding{id="etcd-no-quorum"})
        for: 1m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: etcd has no quorum, so the Kubernetes API is down
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-no-quorum'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: EtcdMemberDown
        expr: >-
          max without (severity) (planeprobe_finding{id="etcd-member-down"})
          unless ignoring (area, role) planeprobe_finding_info{role="incidental"}
          unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
        for: 90s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The etcd member on {{ $labels.subject }} is down'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-down'
          report_url: *report

      - alert: EtcdMemberIsolated
        expr: >-
          max without (severity) (planeprobe_finding{id="etcd-member-isolated"})
          unless ignoring (area, role) planeprobe_finding_info{role="incidental"}
          unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
        for: 90s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The etcd member on {{ $labels.subject }} is cut off from its peers'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-isolated'
          report_url: *report

      # A learner has no vote, so its findings are incidental. It is also down from `member add` until it starts.
      - alert: EtcdLearnerDown
        expr: planeprobe_finding_info{id=~"etcd-member-down|etcd-member-isolated", role="incidental"}
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The etcd learner on {{ $labels.subject }} is down or cut off'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
          report_url: *report

      # For a cluster that was built with one or two members, the finding is only info.
      - alert: EtcdNoFaultTolerance
        expr: planeprobe_finding{id="etcd-no-fault-tolerance", severity="warning"}
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: etcd cannot lose another member
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-no-fault-tolerance'
          report_url: *report

      - alert: EtcdLeaderFlapping
        expr: max without (severity) (planeprobe_finding{id="etcd-leader-flapping"})
        for: 2m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: etcd keeps changing leader
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-leader-flapping'
          report_url: *report

      - alert: EtcdMemberLagging
        expr: planeprobe_finding{id="etcd-member-lagging", severity="warning"}
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The etcd member on {{ $labels.subject }} is lagging'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-lagging'
          report_url: *report

      # A member that comes back quickly never stays down long enough to page.
      - alert: EtcdRestarting
        expr: changes(planeprobe_etcd_start_timestamp_seconds[1h]) >= 3
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.member }} restarted {{ $value }} times within an hour'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-down'
          report_url: *report

  - name: planeprobe-database
    interval: 15s
    rules:
      - alert: EtcdAlarm
        expr: max without (severity) (planeprobe_finding{id="etcd-alarm"})
        for: 1m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: etcd has raised an alarm and refuses writes
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-alarm'
          report_url: *report

      - alert: EtcdQuotaAlmostFull
        expr: planeprobe_finding{id="etcd-quota-near", severity="critical"}
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: The database is about to reach its quota
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-quota-near'
          report_url: *report

      - alert: EtcdQuotaNear
        expr: planeprobe_finding{id="etcd-quota-near", severity="warning"}
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: The database is nearing its quota
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-quota-near'
          report_url: *report

      - alert: EtcdNotCompacting
        expr: max without (severity) (planeprobe_finding{id="etcd-not-compacting"})
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: etcd is not being compacted
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-not-compacting'
          report_url: *report

      - alert: EtcdFragmented
        expr: max without (severity) (planeprobe_finding{id="etcd-fragmented"})
        for: 1h
        labels: { severity: info, source: planeprobe }
        annotations:
          summary: 'The database on {{ $labels.subject }} is worth a planned defrag'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-fragmented'
          report_url: *report

  - name: planeprobe-latency
    interval: 15s
    rules:
      # Slow in seven of the last eight rounds. Slowness pages; its causes only open tickets.
      - alert: ControlPlaneSlow
        expr: >-
          sum_over_time(planeprobe_slow_through[2m:15s]) >= 7
          unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
        for: 30s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The control plane is slow through {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-requests'
          report_url: *report

      - alert: EtcdSlowRequests
        expr: max without (severity) (planeprobe_finding{id="etcd-slow-requests"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'etcd on {{ $labels.subject }} keeps being slow'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-requests'
          report_url: *report

      # Kubernetes' objective for a whole API call is 1 s.
      - alert: EtcdApplyLatencyHigh
        expr: planeprobe_etcd_slow_request_max_seconds > 1
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Requests to etcd take up to {{ $value | humanizeDuration }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-requests'
          report_url: *report

      - alert: EtcdSlowDisk
        expr: max without (severity) (planeprobe_finding{id="etcd-slow-disk"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: "etcd's disk on {{ $labels.subject }} is slow"
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-disk'
          report_url: *report

      - alert: EtcdLargeRequests
        expr: planeprobe_finding{id="etcd-large-requests", severity="warning"}
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'A client keeps making large requests through {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-large-requests'
          report_url: *report
