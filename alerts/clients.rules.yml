# Who loads the API servers. These are tickets: ControlPlaneSlow pages for the slowness that they cause.
groups:
  - name: planeprobe-clients
    interval: 15s
    rules:
      - alert: ClientOverloadsApiServer
        expr: max without (severity) (planeprobe_finding{id="client-overload"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The API server is overloaded by {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/client-overload'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      # As info, it is a confined client that waits, which is intended.
      - alert: ApiServerThrottling
        expr: max without (severity) (planeprobe_finding{id="apiserver-throttling", severity!="info"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.subject }} queues or rejects requests'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-throttling'
          report_url: *report
