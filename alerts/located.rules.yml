# Faults that no rule knows, and what the diagnosis takes for the effect of another fault.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-located
    interval: 15s
    rules:
      # Slowness has its own page, and so has each outage that a rule knows.
      - alert: ControlPlaneFailing
        expr: >-
          max without (severity) (planeprobe_finding{id=~"fault-located|cause-not-found"})
          and on (instance, cluster) planeprobe_control_plane_failing == 1
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: Requests to the control plane fail, and no rule knows why
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: FaultLocated
        expr: planeprobe_finding_location{id="fault-located"}
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'The figures point to a fault at {{ $labels.subject }}: {{ $labels.component }}, {{ $labels.resource }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/fault-located'
          report_url: *report

      - alert: CauseNotFound
        expr: max without (severity) (planeprobe_finding{id="cause-not-found"})
        for: 5m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: Users suffer, and the cause was not found
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/cause-not-found'
          report_url: *report

      # Not for people: Alertmanager holds back the ticket of each finding that this names.
      - alert: FindingExplained
        expr: planeprobe_finding_explained
        labels: { severity: info, source: planeprobe }
        annotations:
          summary: '{{ $labels.id }} on {{ $labels.subject }} follows from another finding'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'

      # Not for people: Alertmanager holds back the page of each finding whose cause has paged already.
      # PlaneprobeBlind does not count, since it may stand for days over a certificate.
      - alert: PageExplained
        expr: >-
          max without (cause_id, cause_subject) (
          planeprobe_finding_caused_by and on (instance, cluster, cause_id, cause_subject)
          label_replace(label_replace(
          ALERTS{source="planeprobe", severity="critical", alertstate="firing", alertname!="PlaneprobeBlind"},
          "cause_id", "$1", "id", "(.*)"), "cause_subject", "$1", "subject", "(.*)"))
        labels: { severity: info, source: planeprobe }
        annotations:
          summary: 'The trouble on {{ $labels.subject }} follows from an outage that has paged'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
