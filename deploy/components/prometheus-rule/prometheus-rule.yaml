# Generated from alerts/ by `npm run generate`. Do not edit.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: planeprobe
  namespace: planeprobe
spec:
  groups:
    - name: planeprobe-balancer
      interval: 15s
      rules:
        - alert: BalancerDown
          expr: max without (severity) (planeprobe_finding{id="balancer-down"})
          for: 90s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: No connection gets through the balancer {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/balancer-down'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: BalancerBackendFailing
          expr: max without (severity) (planeprobe_finding{id="balancer-backend-failing"})
          for: 2m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The balancer {{ $labels.subject }} sends to a bad backend
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/balancer-backend-failing'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: BalancerSlow
          expr: max without (severity) (planeprobe_finding{id="balancer-slow"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The balancer {{ $labels.subject }} is slow
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/balancer-slow'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ClientPathLoss
          expr: max without (severity) (planeprobe_finding{id="client-path-loss"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Packets are lost on the way to {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/client-path-loss'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ClientDnsOrProxy
          expr: max without (severity) (planeprobe_finding{id="client-dns-or-proxy"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: DNS or the proxy holds up the kubeconfig's address
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/client-dns-or-proxy'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-clients
      interval: 15s
      rules:
        - alert: ClientOverloadsApiServer
          expr: max without (severity) (planeprobe_finding{id="client-overload"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The API server is overloaded by {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/client-overload'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ApiServerThrottling
          expr: max without (severity) (planeprobe_finding{id="apiserver-throttling", severity!="info"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.subject }} queues or rejects requests
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-throttling'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-consistency
      interval: 15s
      rules:
        - alert: ServiceAccountKeyDiffers
          expr: max without (severity) (planeprobe_finding{id="service-account-key-differs"})
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: API servers refuse each other's tokens
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/service-account-key-differs'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: StoredObjectUnreadable
          expr: max without (severity) (planeprobe_finding{id="stored-object-unreadable"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: A stored object cannot be decoded
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/stored-object-unreadable'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ApiServerCacheAhead
          expr: max without (severity) (planeprobe_finding{id="apiserver-cache-ahead"})
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: An API server serves old objects
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-cache-ahead'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-controllers
      interval: 15s
      rules:
        - alert: ControllerDown
          expr: max without (severity) (planeprobe_finding{id="controller-down"})
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} is down'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/controller-down'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ControllerLeaseLost
          expr: max without (severity) (planeprobe_finding{id="controller-lease-lost"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} keeps losing its lease'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/controller-lease-lost'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ControllerRestarting
          expr: max without (severity) (planeprobe_finding{id="controller-restarting"})
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} keeps restarting'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/controller-restarting'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-datastore
      interval: 15s
      rules:
        - alert: DatastoreUnavailable
          expr: max without (severity) (planeprobe_finding{id="datastore-unavailable"})
          for: 90s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.subject }} gets no answer from its datastore
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/datastore-unavailable'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: DatastoreRefusesWrites
          expr: max without (severity) (planeprobe_finding{id="datastore-refuses-writes"})
          for: 1m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The datastore of {{ $labels.cluster }} refuses writes
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/datastore-refuses-writes'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: DatastoreSlow
          expr: max without (severity) (planeprobe_finding{id=~"datastore-slow|sql-datastore-slow"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.subject }} waits for its datastore
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-quorum
      interval: 15s
      rules:
        - alert: EtcdNoQuorum
          expr: max without (severity) (planeprobe_finding{id="etcd-no-quorum"})
          for: 1m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: etcd has no quorum, so the Kubernetes API is down
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-no-quorum'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdMemberDown
          expr: max without (severity) (planeprobe_finding{id="etcd-member-down"}) unless ignoring (area, role) planeprobe_finding_info{role="incidental"} unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
          for: 90s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The etcd member on {{ $labels.subject }} is down
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-down'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdMemberIsolated
          expr: max without (severity) (planeprobe_finding{id="etcd-member-isolated"}) unless ignoring (area, role) planeprobe_finding_info{role="incidental"} unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
          for: 90s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The etcd member on {{ $labels.subject }} is cut off from its peers
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-isolated'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdLearnerDown
          expr: planeprobe_finding_info{id=~"etcd-member-down|etcd-member-isolated", role="incidental"}
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The etcd learner on {{ $labels.subject }} is down or cut off
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdNoFaultTolerance
          expr: planeprobe_finding{id="etcd-no-fault-tolerance", severity="warning"}
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd cannot lose another member
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-no-fault-tolerance'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdLeaderFlapping
          expr: max without (severity) (planeprobe_finding{id="etcd-leader-flapping"})
          for: 2m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd keeps changing leader
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-leader-flapping'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdMemberLagging
          expr: planeprobe_finding{id="etcd-member-lagging", severity="warning"}
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The etcd member on {{ $labels.subject }} is lagging
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-lagging'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdRestarting
          expr: changes(planeprobe_etcd_start_timestamp_seconds[1h]) >= 3
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.member }} restarted {{ $value }} times within an hour'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-member-down'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-database
      interval: 15s
      rules:
        - alert: EtcdAlarm
          expr: max without (severity) (planeprobe_finding{id="etcd-alarm"})
          for: 1m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: etcd has raised an alarm and refuses writes
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-alarm'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdQuotaAlmostFull
          expr: planeprobe_finding{id="etcd-quota-near", severity="critical"}
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The database is about to reach its quota
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-quota-near'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdQuotaNear
          expr: planeprobe_finding{id="etcd-quota-near", severity="warning"}
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The database is nearing its quota
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-quota-near'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdNotCompacting
          expr: max without (severity) (planeprobe_finding{id="etcd-not-compacting"})
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd is not being compacted
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-not-compacting'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdFragmented
          expr: max without (severity) (planeprobe_finding{id="etcd-fragmented"})
          for: 1h
          labels:
            severity: info
            source: planeprobe
          annotations:
            summary: The database on {{ $labels.subject }} is worth a planned defrag
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-fragmented'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-latency
      interval: 15s
      rules:
        - alert: ControlPlaneSlow
          expr: sum_over_time(planeprobe_slow_through[2m:15s]) >= 7 unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
          for: 30s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The control plane is slow through {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-requests'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdSlowRequests
          expr: max without (severity) (planeprobe_finding{id="etcd-slow-requests"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd on {{ $labels.subject }} keeps being slow
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-requests'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdApplyLatencyHigh
          expr: planeprobe_etcd_slow_request_max_seconds > 1
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Requests to etcd take up to {{ $value | humanizeDuration }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-requests'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdSlowDisk
          expr: max without (severity) (planeprobe_finding{id="etcd-slow-disk"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd's disk on {{ $labels.subject }} is slow
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-slow-disk'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdLargeRequests
          expr: planeprobe_finding{id="etcd-large-requests", severity="warning"}
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: A client keeps making large requests through {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-large-requests'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-extensions
      interval: 15s
      rules:
        - alert: WebhookBlocksPods
          expr: max without (severity) (planeprobe_finding{id="webhook-failing", severity="critical"})
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: Writes of pods are refused, because the webhook {{ $labels.subject }} fails
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/webhook-failing'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: WebhookFailing
          expr: max without (severity) (planeprobe_finding{id="webhook-failing"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Calls to the webhook {{ $labels.subject }} fail
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/webhook-failing'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: WebhookSlow
          expr: max without (severity) (planeprobe_finding{id="webhook-slow"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The webhook {{ $labels.subject }} is slow
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/webhook-slow'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: AggregatedApiUnavailable
          expr: max without (severity) (planeprobe_finding{id="apiservice-unavailable"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The aggregated API {{ $labels.subject }} is unavailable
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiservice-unavailable'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdFilledByResource
          expr: max without (severity) (planeprobe_finding{id="etcd-filled-by", severity!="info"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd is filling up with {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-filled-by'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-lasting-faults
      interval: 15s
      rules:
        - alert: EtcdMembersDiverged
          expr: max without (severity) (planeprobe_finding{id="etcd-members-diverged"})
          for: 1m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: etcd's members hold different data ({{ $labels.subject }})
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-members-diverged'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: CertificateExpired
          expr: max without (area) (planeprobe_finding_info{id="certificate-expired"})
          for: 1m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: A certificate has expired ({{ $labels.subject }})
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/certificate-expired'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ComponentStartFailed
          expr: max without (severity) (planeprobe_finding{id=~"component-start-failed|master-reset"})
          for: 2m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: A control plane component on {{ $labels.subject }} does not start
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-located
      interval: 15s
      rules:
        - alert: ControlPlaneFailing
          expr: max without (severity) (planeprobe_finding{id=~"fault-located|cause-not-found"}) and on (instance, cluster) planeprobe_control_plane_failing == 1
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: Requests to the control plane fail, and no rule knows why
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: FaultLocated
          expr: planeprobe_finding_location{id="fault-located"}
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: 'The figures point to a fault at {{ $labels.subject }}: {{ $labels.component }}, {{ $labels.resource }}'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/fault-located'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: CauseNotFound
          expr: max without (severity) (planeprobe_finding{id="cause-not-found"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Users suffer, and the cause was not found
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/cause-not-found'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: FindingExplained
          expr: planeprobe_finding_explained
          labels:
            severity: info
            source: planeprobe
          annotations:
            summary: '{{ $labels.id }} on {{ $labels.subject }} follows from another finding'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
        - alert: PageExplained
          expr: max without (cause_id, cause_subject) ( planeprobe_finding_caused_by and on (instance, cluster, cause_id, cause_subject) label_replace(label_replace( ALERTS{source="planeprobe", severity="critical", alertstate="firing", alertname!="PlaneprobeBlind"}, "cause_id", "$1", "id", "(.*)"), "cause_subject", "$1", "subject", "(.*)"))
          labels:
            severity: info
            source: planeprobe
          annotations:
            summary: The trouble on {{ $labels.subject }} follows from an outage that has paged
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
    - name: planeprobe-apiservers
      interval: 15s
      rules:
        - alert: ApiServerDown
          expr: max without (severity) (planeprobe_finding{id="apiserver-down"}) unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
          for: 105s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.subject }} is down
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-down'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ApiServerSlow
          expr: max without (severity) (planeprobe_finding{id="apiserver-slow"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.subject }} is slow
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-slow'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ApiServerRestarting
          expr: increase(planeprobe_apiserver_restarts_total[1h]) >= 2
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.apiserver }} keeps restarting
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-restarting'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ApiServerOomKilled
          expr: max without (severity) (planeprobe_finding{id="apiserver-oom-killed"})
          for: 1m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The API server on {{ $labels.subject }} was killed for memory
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-oom-killed'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: CertificateExpiring
          expr: max without (severity) (planeprobe_finding{id="certificate-expiring"})
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: A certificate expires soon ({{ $labels.subject }})
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/certificate-expiring'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-masters
      interval: 15s
      rules:
        - alert: MasterMemoryLow
          expr: max without (severity) (planeprobe_finding{id="master-memory-low"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} is short of memory'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-memory-low'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MasterMemoryUneven
          expr: max without (severity) (planeprobe_finding{id="master-memory-uneven"})
          for: 1h
          labels:
            severity: info
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} has less memory than other masters'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-memory-uneven'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MasterCpuStarved
          expr: max without (severity) (planeprobe_finding{id="master-cpu-starved"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: etcd on {{ $labels.subject }} is short of CPU
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-cpu-starved'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MasterDiskFull
          expr: planeprobe_finding{id="master-disk-full", severity="critical"}
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: The disk under etcd on {{ $labels.subject }} is full
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-disk-full'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MasterDiskLow
          expr: planeprobe_finding{id="master-disk-full", severity="warning"}
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The disk under etcd on {{ $labels.subject }} is nearly full
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-disk-full'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MasterClockDrift
          expr: max without (severity) (planeprobe_finding{id="etcd-clock-drift"})
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The clocks of the masters differ ({{ $labels.subject }})
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-clock-drift'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-network
      interval: 15s
      rules:
        - alert: PeerNetworkLoss
          expr: max without (severity) (planeprobe_finding{id="peer-network-loss"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Packets are lost between masters ({{ $labels.subject }})
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/peer-network-loss'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: PeerNetworkSlow
          expr: max without (severity) (planeprobe_finding{id="peer-network-slow"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The network between masters is slow ({{ $labels.subject }})
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/peer-network-slow'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-nodes
      interval: 15s
      rules:
        - alert: NodeNotReady
          expr: max without (severity) (planeprobe_finding{id="node-not-ready"}) unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
          for: 1m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} is not Ready'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/node-not-ready'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: NodeFault
          expr: max without (severity) (planeprobe_finding{id=~"node-(kubelet-.*|network-lost|api-unreachable|swap-on|certificate-.*|cni-missing|inotify-exhausted|runtime-config-invalid|cri-unavailable|pleg-stuck|cgroup-mismatch|disk-pressure)"}) unless on (instance, cluster, subject) planeprobe_master_in_maintenance == 1
          for: 1m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }}: {{ $labels.id }}'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: NodesMostlyNotReady
          expr: max without (severity) (planeprobe_finding{id="node-many-not-ready", severity="critical"})
          for: 2m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: Most nodes or all workers of {{ $labels.cluster }} are not Ready
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/node-many-not-ready'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: WorkloadLostWithNode
          expr: max without (severity) (planeprobe_finding{id="workload-slow-failover", severity="critical"})
          for: 135s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: Workloads had every ready replica on {{ $labels.subject }}, which is lost
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/workload-slow-failover'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: NodeFixNotPersistent
          expr: max without (severity) (planeprobe_finding{id="node-fix-not-persistent"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: What runs on {{ $labels.subject }} differs from what it will boot with
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/node-fix-not-persistent'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-self
      interval: 15s
      rules:
        - alert: PlaneprobeDown
          expr: up{job="planeprobe"} == 0
          for: 2m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: planeprobe at {{ $labels.instance }} cannot be scraped
            description: Check the cluster first, then the service's log. Without the service, `planeprobe playbook planeprobe-down` prints the runbook.
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'
        - alert: PlaneprobeMissing
          expr: absent(up{job="planeprobe"})
          for: 5m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: Prometheus has no target in the job planeprobe
            description: Service discovery finds nothing, or the job has another name.
            runbook_url: http://127.0.0.1:9847/playbooks/planeprobe-down
        - alert: PlaneprobeStale
          expr: planeprobe_round_stale == 1
          for: 1m
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: planeprobe has stopped probing this cluster
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: PlaneprobeBlind
          expr: max without (severity) (planeprobe_finding{id=~"etcd-unreachable|cluster-unreachable"}) unless on (instance, cluster) planeprobe_etcd_member_up == 1
          for: 90s
          labels:
            severity: critical
            source: planeprobe
          annotations:
            summary: planeprobe cannot ask {{ if eq $labels.id "etcd-unreachable" }}etcd{{ else }}the cluster{{ end }}, which may be down
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/{{ $labels.id }}'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: PlaneprobeMemberUnknown
          expr: planeprobe_etcd_member_state{state="unknown"} == 1
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: planeprobe cannot ask {{ $labels.member }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-unreachable'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: PlaneprobeProbeFailing
          expr: max without (severity) (planeprobe_finding{id="probe-failing"})
          for: 30m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: planeprobe lacks an access that it was configured with
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/probe-failing'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: PlaneprobeHistoryFailing
          expr: min without (cluster) (planeprobe_history_up) == 0
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: planeprobe cannot store its history
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'
        - alert: PlaneprobeReloadFailed
          expr: min without (cluster) (planeprobe_config_last_reload_successful) == 0
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: planeprobe refused its new config and runs with the old one
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/planeprobe-down'
    - name: planeprobe-planned-work
      interval: 15s
      rules:
        - alert: MasterRebootUnsafe
          expr: max without (verdict) (planeprobe_preflight{verdict=~"unsafe|unknown"} == 1) unless on (instance, cluster) planeprobe_etcd_voters < 3
          labels:
            severity: info
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} must not be taken down now'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-in-maintenance'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MasterWouldNotStart
          expr: max without (severity) (planeprobe_finding{id="master-would-not-start"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} would not start again'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/master-would-not-start'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: EtcdBackupStopped
          expr: max without (severity) (planeprobe_finding{id="etcd-backup-stopped"})
          for: 15m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The backups of etcd have stopped
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/etcd-backup-stopped'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: MaintenanceOverrun
          expr: max without (severity) (planeprobe_finding{id="maintenance-overrun"})
          for: 1m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: The maintenance of {{ $labels.subject }} does not go to plan
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/maintenance-overrun'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-provisioning
      interval: 15s
      rules:
        - alert: ClusterApiTemplateInvalid
          expr: max without (severity) (planeprobe_finding{id="capi-template-invalid"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: '{{ $labels.subject }} cannot create Machines from its template'
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/capi-template-invalid'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ClusterApiMachineStalled
          expr: max without (severity) (planeprobe_finding{id="capi-machine-stalled"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Provisioning has stalled in {{ $labels.subject }}
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/capi-machine-stalled'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
    - name: planeprobe-traffic
      interval: 15s
      rules:
        - alert: ApiRequestsSlow
          expr: max without (severity) (planeprobe_finding{id="apiserver-requests-slow"})
          for: 10m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Requests to the API server on {{ $labels.subject }} are slow
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-requests-slow'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
        - alert: ApiRequestsFailing
          expr: max without (severity) (planeprobe_finding{id="apiserver-requests-failing"})
          for: 5m
          labels:
            severity: warning
            source: planeprobe
          annotations:
            summary: Requests to the API server on {{ $labels.subject }} fail
            runbook_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/playbooks/apiserver-requests-failing'
            report_url: '{{ or $labels.planeprobe_url (print "http://" $labels.instance) }}/report?cluster={{ $labels.cluster }}'
