# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../datastore.rules.yml
  - ../planeprobe.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="datastore-unavailable", severity="warning", instance="long"}
        values: 1+0x6
      - series: planeprobe_finding{id="datastore-unavailable", severity="warning", instance="brief"}
        values: 1+0x5 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="DatastoreUnavailable", alertstate="firing"})
        eval_time: 1m15s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="DatastoreUnavailable", alertstate="firing"})
        eval_time: 1m30s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="datastore-refuses-writes", severity="critical", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="datastore-refuses-writes", severity="critical", instance="brief"}
        values: 1+0x3 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="DatastoreRefusesWrites", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="DatastoreRefusesWrites", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="datastore-slow", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="datastore-slow", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="DatastoreSlow", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="DatastoreSlow", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="cluster-unreachable", severity="warning", instance="long"}
        values: 1+0x6
      - series: planeprobe_finding{id="cluster-unreachable", severity="warning", instance="brief"}
        values: 1+0x5 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeBlind", alertstate="firing"})
        eval_time: 1m15s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeBlind", alertstate="firing"})
        eval_time: 1m30s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]
