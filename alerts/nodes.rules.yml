# Nodes and the workloads on them. docs/alerts.md lists the alerts, and docs/nodes.md their findings.
groups:
  - name: planeprobe-nodes
    interval: 15s
    rules:
      # Short enough to catch an outage that heals before any pod is evicted.
      - alert: NodeNotReady
        expr: >-
          max without (severity) (planeprobe_finding{id="node-not-ready"})
          unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
        for: 1m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }} is not Ready'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/node-not-ready'
          report_url: &report '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'

      - alert: NodeFault
        expr: >-
          max without (severity) (planeprobe_finding{id=~"node-(kubelet-.*|network-lost|api-unreachable|swap-on|certificate-.*|cni-missing|inotify-exhausted|runtime-config-invalid|cri-unavailable|pleg-stuck|cgroup-mismatch|disk-pressure)"})
          unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
        for: 1m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: '{{ $labels.subject }}: {{ $labels.id }}'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
          report_url: *report

      # Later than the control plane's pages, which may explain it.
      - alert: NodesMostlyNotReady
        expr: max without (severity) (planeprobe_finding{id="node-many-not-ready", severity="critical"})
        for: 2m
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'Most nodes or all workers of {{ $labels.cluster }} are not Ready'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/node-many-not-ready'
          report_url: *report

      # Later than NodesMostlyNotReady, which inhibits it.
      - alert: WorkloadLostWithNode
        expr: max without (severity) (planeprobe_finding{id="workload-slow-failover", severity="critical"})
        for: 135s
        labels: { severity: critical, source: planeprobe }
        annotations:
          summary: 'Workloads had every ready replica on {{ $labels.subject }}, which is lost'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/workload-slow-failover'
          report_url: *report

      # The finding lasts only while the node is inspected, half an hour by default.
      - alert: NodeFixNotPersistent
        expr: max without (severity) (planeprobe_finding{id="node-fix-not-persistent"})
        for: 10m
        labels: { severity: warning, source: planeprobe }
        annotations:
          summary: 'What runs on {{ $labels.subject }} differs from what it will boot with'
          runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/node-fix-not-persistent'
          report_url: *report
