# etcd as the API servers see it. These fire only where planeprobe has no access to etcd itself.
groups:
  - name: planeprobe-datastore
    interval: 15s
    rules:
      - alert: DatastoreUnavailable
        expr: max without (severity) (planeprobe_finding{id="datastore-unavailable"})
        for: 90s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.subject }} gets no answer from its datastore'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/datastore-unavailable'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: DatastoreRefusesWrites
        expr: max without (severity) (planeprobe_finding{id="datastore-refuses-writes"})
        for: 1m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'The datastore of {{ $labels.cluster }} refuses writes'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/datastore-refuses-writes'
          report_url: *report

      - alert: DatastoreSlow
        expr: max without (severity) (planeprobe_finding{id=~"datastore-slow|sql-datastore-slow"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The API server on {{ $labels.subject }} waits for its datastore'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
          report_url: *report
