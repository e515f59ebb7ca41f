# Merge this into your own alertmanager.yml, and give the receivers their addresses.
route:
  receiver: tickets
  # One notification for an alert, however many masters it names.
  group_by: [cluster, alertname]
  group_wait: 30s
  routes:
    # kured reads the first from Prometheus, and the others only inhibit.
    - matchers: ['source="planeprobe"', 'alertname=~"MasterRebootUnsafe|FindingExplained|PageExplained"']
      receiver: nobody
    - matchers: ['source="planeprobe"', 'severity="critical"']
      receiver: pager
    - matchers: ['source="planeprobe"', 'severity="info"']
      receiver: tickets
      repeat_interval: 4d

receivers:
  - name: pager
  - name: tickets
  - name: nobody

# One cause pages once. The first two rules pass on the report's own judgement, from its graph of components.
inhibit_rules:
  # No ticket for what follows from another finding.
  - source_matchers: ['source="planeprobe"', 'alertname="FindingExplained"']
    target_matchers: ['source="planeprobe"', 'severity="warning"']
    equal: [cluster, id, subject]

  # No page for what follows from an outage that has paged. EtcdNoQuorum always pages, since it holds back its own cause.
  - source_matchers: ['source="planeprobe"', 'alertname="PageExplained"']
    target_matchers: ['source="planeprobe"', 'severity="critical"', 'alertname!="EtcdNoQuorum"']
    equal: [cluster, id, subject]

  # The rest is what the graph does not say. Each source fires sooner than the pages that it inhibits.

  # Without quorum, nothing else about the cluster is news.
  - source_matchers: ['source="planeprobe"', 'alertname="EtcdNoQuorum"']
    target_matchers: ['source="planeprobe"', 'alertname!~"EtcdNoQuorum|PlaneprobeStale"']
    equal: [cluster]

  # No page is held back here: a silenced alert still inhibits, and this one may stand for days over a certificate.
  - source_matchers: ['source="planeprobe"', 'alertname="PlaneprobeBlind"']
    target_matchers: ['source="planeprobe"', 'alertname=~"PlaneprobeMemberUnknown|PlaneprobeProbeFailing"']
    equal: [cluster]

  # Two alerts on one fault.
  - source_matchers: ['source="planeprobe"', 'alertname="EtcdAlarm"']
    target_matchers: ['source="planeprobe"', 'alertname=~"EtcdFragmented|EtcdMembersDiverged"']
    equal: [cluster]
  - source_matchers: ['source="planeprobe"', 'alertname="CertificateExpired"', 'role="cause"']
    target_matchers: ['source="planeprobe"', 'alertname=~"ComponentStartFailed|CertificateExpiring"']
    equal: [cluster, subject]
  - source_matchers: ['source="planeprobe"', 'alertname="WebhookBlocksPods"']
    target_matchers: ['source="planeprobe"', 'alertname="WebhookFailing"']
    equal: [cluster, subject]

  # Kubelets report through the balancer, and the loss of most nodes stands in for each of them.
  - source_matchers: ['source="planeprobe"', 'alertname="BalancerDown"']
    target_matchers: ['source="planeprobe"', 'alertname="NodesMostlyNotReady"']
    equal: [cluster]
  - source_matchers: ['source="planeprobe"', 'alertname=~"BalancerDown|NodesMostlyNotReady"']
    target_matchers: ['source="planeprobe"', 'alertname=~"NodeNotReady|WorkloadLostWithNode"']
    equal: [cluster]

  # ControlPlaneSlow and EtcdApplyLatencyHigh read no finding, so the graph has no place for them.
  - source_matchers: ['source="planeprobe"', 'alertname="ControlPlaneSlow"']
    target_matchers:
      - source="planeprobe"
      - alertname=~"EtcdSlowRequests|ApiServerSlow|ApiRequests.*|Controller.*|ControlPlaneFailing"
    equal: [cluster]
  - source_matchers:
      - source="planeprobe"
      - alertname=~"ControlPlaneSlow|EtcdSlowDisk|EtcdLargeRequests|MasterCpuStarved|PeerNetwork.*"
    target_matchers: ['source="planeprobe"', 'alertname="EtcdApplyLatencyHigh"']
    equal: [cluster]
