# The controller manager and the scheduler.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-controllers
    interval: 15s
    rules:
      # Long enough for the upgrade of a single master.
      - alert: ControllerDown
        expr: max without (severity) (planeprobe_finding{id="controller-down"})
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} is down'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/controller-down'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: ControllerLeaseLost
        expr: max without (severity) (planeprobe_finding{id="controller-lease-lost"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} keeps losing its lease'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/controller-lease-lost'
          report_url: *report

      - alert: ControllerRestarting
        expr: max without (severity) (planeprobe_finding{id="controller-restarting"})
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} keeps restarting'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/controller-restarting'
          report_url: *report
