# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../etcd.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-no-quorum", severity="warning", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="etcd-no-quorum", severity="warning", instance="brief"}
        values: 1+0x3 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdNoQuorum", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdNoQuorum", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-member-down", severity="warning", instance="long"}
        values: 1+0x6
      - series: planeprobe_finding{id="etcd-member-down", severity="warning", instance="brief"}
        values: 1+0x5 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdMemberDown", alertstate="firing"})
        eval_time: 1m15s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdMemberDown", alertstate="firing"})
        eval_time: 1m30s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-member-isolated", severity="warning", instance="long"}
        values: 1+0x6
      - series: planeprobe_finding{id="etcd-member-isolated", severity="warning", instance="brief"}
        values: 1+0x5 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdMemberIsolated", alertstate="firing"})
        eval_time: 1m15s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdMemberIsolated", alertstate="firing"})
        eval_time: 1m30s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-no-fault-tolerance", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="etcd-no-fault-tolerance", severity="warning", instance="brief"}
        values: 1+0x59 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdNoFaultTolerance", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdNoFaultTolerance", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-leader-flapping", severity="warning", instance="long"}
        values: 1+0x8
      - series: planeprobe_finding{id="etcd-leader-flapping", severity="warning", instance="brief"}
        values: 1+0x7 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdLeaderFlapping", alertstate="firing"})
        eval_time: 1m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdLeaderFlapping", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-member-lagging", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="etcd-member-lagging", severity="warning", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdMemberLagging", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdMemberLagging", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_etcd_start_timestamp_seconds{instance="long"}
        values: 100 200 300 400
      - series: planeprobe_etcd_start_timestamp_seconds{instance="brief"}
        values: 100 200 300 300
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdRestarting", alertstate="firing"})
        eval_time: 30s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdRestarting", alertstate="firing"})
        eval_time: 45s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-alarm", severity="warning", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="etcd-alarm", severity="warning", instance="brief"}
        values: 1+0x3 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdAlarm", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdAlarm", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-quota-near", severity="critical", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="etcd-quota-near", severity="critical", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdQuotaAlmostFull", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdQuotaAlmostFull", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-quota-near", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="etcd-quota-near", severity="warning", instance="brief"}
        values: 1+0x59 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdQuotaNear", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdQuotaNear", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-not-compacting", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="etcd-not-compacting", severity="warning", instance="brief"}
        values: 1+0x59 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdNotCompacting", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdNotCompacting", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-fragmented", severity="warning", instance="long"}
        values: 1+0x240
      - series: planeprobe_finding{id="etcd-fragmented", severity="warning", instance="brief"}
        values: 1+0x239 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdFragmented", alertstate="firing"})
        eval_time: 59m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdFragmented", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{ labels: '{instance="long", severity="info"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_slow_through{instance="long"}
        values: 1+0x8
      - series: planeprobe_slow_through{instance="brief"}
        values: 1+0x5 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ControlPlaneSlow", alertstate="firing"})
        eval_time: 1m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ControlPlaneSlow", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-slow-requests", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="etcd-slow-requests", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdSlowRequests", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdSlowRequests", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_etcd_slow_request_max_seconds{instance="long"}
        values: 2+0x20
      - series: planeprobe_etcd_slow_request_max_seconds{instance="brief"}
        values: 2+0x19 0.2
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdApplyLatencyHigh", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdApplyLatencyHigh", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-slow-disk", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="etcd-slow-disk", severity="warning", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdSlowDisk", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdSlowDisk", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-large-requests", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="etcd-large-requests", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdLargeRequests", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="EtcdLargeRequests", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  # A learner opens a ticket, and does not hide the page for a voter.
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-member-down", subject="voter", severity="warning"}
        values: 1+0x60
      - series: planeprobe_finding_info{id="etcd-member-down", subject="voter", area="control-plane", role="cause"}
        values: 1+0x60
      - series: planeprobe_finding{id="etcd-member-down", subject="learner", severity="warning"}
        values: 1+0x60
      - series: planeprobe_finding_info{id="etcd-member-down", subject="learner", area="control-plane", role="incidental"}
        values: 1+0x60
      - series: planeprobe_finding{id="etcd-member-isolated", subject="learner", severity="warning"}
        values: 1+0x60
      - series: planeprobe_finding_info{id="etcd-member-isolated", subject="learner", area="control-plane", role="incidental"}
        values: 1+0x60
    promql_expr_test:
      - expr: count by (subject, severity) (ALERTS{alertname="EtcdLearnerDown", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (subject, severity) (ALERTS{alertname="EtcdLearnerDown", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{subject="learner", severity="warning"}', value: 2 }]
      - expr: count by (subject) (ALERTS{severity="critical"})
        eval_time: 15m
        exp_samples: [{ labels: '{subject="voter"}', value: 1 }]
