# Cluster API. Nodes that exist keep running, so these are tickets. The other provisioning findings come from files only.
groups:
  - name: planeprobe-provisioning
    interval: 15s
    rules:
      - alert: ClusterApiTemplateInvalid
        expr: max without (severity) (planeprobe_finding{id="capi-template-invalid"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} cannot create Machines from its template'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/capi-template-invalid'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: ClusterApiMachineStalled
        expr: max without (severity) (planeprobe_finding{id="capi-machine-stalled"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Provisioning has stalled in {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/capi-machine-stalled'
          report_url: *report
