# On the instance `long` the fault lasts, on `brief` it ends just too early, and `other` is not this alert's.
rule_files:
  - ../nodes.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="node-not-ready", severity="warning", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="node-not-ready", severity="warning", instance="brief"}
        values: 1+0x3 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="NodeNotReady", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="NodeNotReady", alertstate="firing"})
        eval_time: 60s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="node-certificate-expired", severity="warning", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="node-certificate-expired", severity="warning", instance="brief"}
        values: 1+0x3 stale
      - series: planeprobe_finding{id="node-not-ready", severity="warning", instance="other"}
        values: 1+0x4
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="NodeFault", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="NodeFault", alertstate="firing"})
        eval_time: 60s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="node-many-not-ready", severity="critical", instance="long"}
        values: 1+0x8
      - series: planeprobe_finding{id="node-many-not-ready", severity="critical", instance="brief"}
        values: 1+0x7 stale
      - series: planeprobe_finding{id="node-many-not-ready", severity="warning", instance="other"}
        values: 1+0x8
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="NodesMostlyNotReady", alertstate="firing"})
        eval_time: 105s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="NodesMostlyNotReady", alertstate="firing"})
        eval_time: 120s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="workload-slow-failover", severity="critical", instance="long"}
        values: 1+0x9
      - series: planeprobe_finding{id="workload-slow-failover", severity="critical", instance="brief"}
        values: 1+0x8 stale
      - series: planeprobe_finding{id="workload-slow-failover", severity="info", instance="other"}
        values: 1+0x9
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="WorkloadLostWithNode", alertstate="firing"})
        eval_time: 120s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="WorkloadLostWithNode", alertstate="firing"})
        eval_time: 135s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="node-fix-not-persistent", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="node-fix-not-persistent", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="NodeFixNotPersistent", alertstate="firing"})
        eval_time: 585s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="NodeFixNotPersistent", alertstate="firing"})
        eval_time: 600s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]
