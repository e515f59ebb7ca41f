# The balancer, and the path of a request to the API servers.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-balancer
    interval: 15s
    rules:
      - alert: BalancerDown
        expr: max without (severity) (planeprobe_finding{id="balancer-down"})
        for: 90s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'No connection gets through the balancer {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/balancer-down'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      # One round later than ApiServerDown, which inhibits it.
      - alert: BalancerBackendFailing
        expr: max without (severity) (planeprobe_finding{id="balancer-backend-failing"})
        for: 2m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The balancer {{ $labels.subject }} sends to a bad backend'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/balancer-backend-failing'
          report_url: *report

      # The slowness itself pages, as ControlPlaneSlow.
      - alert: BalancerSlow
        expr: max without (severity) (planeprobe_finding{id="balancer-slow"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The balancer {{ $labels.subject }} is slow'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/balancer-slow'
          report_url: *report

      - alert: ClientPathLoss
        expr: max without (severity) (planeprobe_finding{id="client-path-loss"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Packets are lost on the way to {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/client-path-loss'
          report_url: *report

      - alert: ClientDnsOrProxy
        expr: max without (severity) (planeprobe_finding{id="client-dns-or-proxy"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: "DNS or the proxy holds up the kubeconfig's address"
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/client-dns-or-proxy'
          report_url: *report
