# planeprobe itself. While it is down or blind, the other rules are silent whatever happens.
# `critical` pages, `warning` is a ticket, `info` waits. docs/alerts.md explains the rest.
groups:
  - name: planeprobe-self
    interval: 15s
    rules:
      - alert: PlaneprobeDown
        expr: up{job="planeprobe"} == 0
        for: 2m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'planeprobe at {{ $labels.instance }} cannot be scraped'
          description: Check the cluster first, then the service's log. Without the service, `planeprobe playbook planeprobe-down` prints the runbook.
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'

      - alert: PlaneprobeMissing
        expr: absent(up{job="planeprobe"})
        for: 5m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: Prometheus has no target in the job planeprobe
          description: Service discovery finds nothing, or the job has another name.
          runbook_url: 'http://127.0.0.1:9847/playbooks/planeprobe-down'

      - alert: PlaneprobeStale
        expr: planeprobe_round_stale == 1
        for: 1m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: planeprobe has stopped probing this cluster
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      # Losing every master at once looks like this. If some member answers, the rules on quorum decide.
      - alert: PlaneprobeBlind
        expr: >-
          max without (severity) (planeprobe_finding{id=~"etcd-unreachable|cluster-unreachable"})
          unless on (instance, cluster) planeprobe_etcd_member_up == 1
        for: 90s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'planeprobe cannot ask {{ if eq $labels.id "etcd-unreachable" }}etcd{{ else }}the cluster{{ end }}, which may be down'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
          report_url: *report

      - alert: PlaneprobeMemberUnknown
        expr: planeprobe_etcd_member_state{state="unknown"} == 1
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'planeprobe cannot ask {{ $labels.member }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-unreachable'
          report_url: *report

      - alert: PlaneprobeProbeFailing
        expr: max without (severity) (planeprobe_finding{id="probe-failing"})
        for: 30m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: planeprobe lacks an access that it was configured with
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/probe-failing'
          report_url: *report

      - alert: PlaneprobeHistoryFailing
        expr: min without (cluster) (planeprobe_history_up) == 0
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: planeprobe cannot store its history
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'

      - alert: PlaneprobeReloadFailed
        expr: min without (cluster) (planeprobe_config_last_reload_successful) == 0
        for: 15m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: planeprobe refused its new config and runs with the old one
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'
