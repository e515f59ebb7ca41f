# Webhooks, aggregated APIs and what fills etcd. ControlPlaneSlow and the quota's alerts page for their effects.
groups:
  - name: planeprobe-extensions
    interval: 15s
    rules:
      # As critical, it refuses pods, so nothing that is lost can be replaced.
      - alert: WebhookBlocksPods
        expr: max without (severity) (planeprobe_finding{id="webhook-failing", severity="critical"})
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'Writes of pods are refused, because the webhook {{ $labels.subject }} fails'
          runbook_url: &failing '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/webhook-failing'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: WebhookFailing
        expr: max without (severity) (planeprobe_finding{id="webhook-failing"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'Calls to the webhook {{ $labels.subject }} fail'
          runbook_url: *failing
          report_url: *report

      - alert: WebhookSlow
        expr: max without (severity) (planeprobe_finding{id="webhook-slow"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The webhook {{ $labels.subject }} is slow'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/webhook-slow'
          report_url: *report

      # A rollout of its one pod takes it away for a few minutes.
      - alert: AggregatedApiUnavailable
        expr: max without (severity) (planeprobe_finding{id="apiservice-unavailable"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The aggregated API {{ $labels.subject }} is unavailable'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiservice-unavailable'
          report_url: *report

      # As info, it names no resource.
      - alert: EtcdFilledByResource
        expr: max without (severity) (planeprobe_finding{id="etcd-filled-by", severity!="info"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'etcd is filling up with {{ $labels.subject }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-filled-by'
          report_url: *report
