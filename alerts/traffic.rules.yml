# What real clients get from the API servers. ControlPlaneSlow pages for slowness.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-traffic
    interval: 15s
    rules:
      - alert: ApiRequestsSlow
        expr: max without (severity) (planeprobe_finding{id="apiserver-requests-slow"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Requests to the API server on {{ $labels.subject }} are slow'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-requests-slow'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      # A ticket, since it may be one client and one resource. What stops all writes has a page of its own.
      - alert: ApiRequestsFailing
        expr: max without (severity) (planeprobe_finding{id="apiserver-requests-failing"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Requests to the API server on {{ $labels.subject }} fail'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-requests-failing'
          report_url: *report
