# API servers that disagree with each other or with etcd.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-consistency
    interval: 15s
    rules:
      - alert: ServiceAccountKeyDiffers
        expr: max without (severity) (planeprobe_finding{id="service-account-key-differs"})
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: API servers refuse each other's tokens
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/service-account-key-differs'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: StoredObjectUnreadable
        expr: max without (severity) (planeprobe_finding{id="stored-object-unreadable"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: A stored object cannot be decoded
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/stored-object-unreadable'
          report_url: *report

      - alert: ApiServerCacheAhead
        expr: max without (severity) (planeprobe_finding{id="apiserver-cache-ahead"})
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: An API server serves old objects
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-cache-ahead'
          report_url: *report
