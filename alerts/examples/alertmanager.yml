# Merge this into your own alertmanager.yml, and give the receivers their addresses.
route:
  receiver: tickets
  # One notification for an alert, however many masters it names.
  group_by: [cluster, alertname]
  group_wait: 30s
  routes:
    # kured reads the first from Prometheus, and the second only inhibits.
    - matchers: ['source="planeprobe"', 'alertname=~"MasterRebootUnsafe|FindingExplained"']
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

# One cause pages once. Each source fires sooner than the pages that it inhibits.
inhibit_rules:
  # The report's own judgement: no ticket for what follows from another finding. The rules below are for pages, which
  # only another page may hold back, and for alerts that read no finding.
  - source_matchers: ['source="planeprobe"', 'alertname="FindingExplained"']
    target_matchers: ['source="planeprobe"', 'severity="warning"']
    equal: [cluster, id, subject]

  # Without quorum, everything else about the cluster follows from that.
  - source_matchers: ['source="planeprobe"', 'alertname="EtcdNoQuorum"']
    target_matchers: ['source="planeprobe"', 'alertname!~"EtcdNoQuorum|PlaneprobeStale"']
    equal: [cluster]

  # No page is held back here: a silenced alert still inhibits, and this one may stand for days over a certificate.
  - source_matchers: ['source="planeprobe"', 'alertname="PlaneprobeBlind"']
    target_matchers:
      - source="planeprobe"
      - alertname=~"PlaneprobeMemberUnknown|PlaneprobeProbeFailing"
    equal: [cluster]

  - source_matchers: ['source="planeprobe"', 'alertname="EtcdAlarm"']
    target_matchers:
      ['source="planeprobe"', 'alertname=~"EtcdQuota.*|EtcdFragmented|EtcdMembersDiverged|ApiServerDown"']
    equal: [cluster]

  - source_matchers: ['source="planeprobe"', 'alertname="CertificateExpired"', 'role="cause"']
    target_matchers:
      - source="planeprobe"
      - alertname=~"EtcdMemberDown|EtcdMemberIsolated|ApiServerDown|ControlPlaneSlow|ComponentStartFailed|CertificateExpiring"
    equal: [cluster, subject]

  # A lost member takes its own master with it. Trouble on another master is still news.
  - source_matchers:
      ['source="planeprobe"', 'alertname=~"EtcdMemberDown|EtcdMemberIsolated|DatastoreUnavailable"']
    target_matchers:
      - source="planeprobe"
      - alertname=~"ApiServerDown|ApiServerSlow|ControlPlaneSlow|EtcdMemberLagging|EtcdSlowRequests|PeerNetwork.*"
    equal: [cluster, subject]

  - source_matchers: ['source="planeprobe"', 'alertname="ApiServerDown"']
    target_matchers: ['source="planeprobe"', 'alertname=~"ControlPlaneSlow|ApiServerSlow"']
    equal: [cluster, subject]

  # A dead API server pages by itself, also while the balancer still sends to it.
  - source_matchers: ['source="planeprobe"', 'alertname=~"ApiServerDown|EtcdMemberDown|EtcdMemberIsolated"']
    target_matchers: ['source="planeprobe"', 'alertname="BalancerBackendFailing"']
    equal: [cluster]

  # Kubelets report through the balancer.
  - source_matchers: ['source="planeprobe"', 'alertname="BalancerDown"']
    target_matchers:
      ['source="planeprobe"', 'alertname=~"NodesMostlyNotReady|NodeNotReady|WorkloadLostWithNode"']
    equal: [cluster]

  # The loss of most nodes stands in for each of them.
  - source_matchers: ['source="planeprobe"', 'alertname="NodesMostlyNotReady"']
    target_matchers: ['source="planeprobe"', 'alertname=~"NodeNotReady|WorkloadLostWithNode"']
    equal: [cluster]

  # The page for slowness, or the ticket for its cause, stands in for the tickets for its symptoms.
  - source_matchers:
      - source="planeprobe"
      - alertname=~"ControlPlaneSlow|EtcdSlowDisk|EtcdLargeRequests|MasterCpuStarved|PeerNetwork.*"
    target_matchers:
      ['source="planeprobe"', 'alertname=~"EtcdSlowRequests|EtcdApplyLatencyHigh|ApiServerSlow"']
    equal: [cluster]

  # Clients and controllers suffer from whatever has paged already.
  - source_matchers:
      - source="planeprobe"
      - alertname=~"EtcdAlarm|DatastoreRefusesWrites|EtcdMemberDown|EtcdMemberIsolated|ApiServerDown|ControlPlaneSlow"
    target_matchers: ['source="planeprobe"', 'alertname=~"ApiRequests.*|Controller.*|ControlPlaneFailing"']
    equal: [cluster]

  - source_matchers: ['source="planeprobe"', 'alertname="WebhookBlocksPods"']
    target_matchers: ['source="planeprobe"', 'alertname="WebhookFailing"']
    equal: [cluster, subject]
