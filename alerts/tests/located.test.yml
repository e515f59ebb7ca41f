# On the instance `slow` nothing fails, and on `brief` the finding ends just too early.
rule_files:
  - ../located.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="cause-not-found", cluster="a", subject="a", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_control_plane_failing{cluster="a", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="fault-located", cluster="a", subject="cp-2", severity="warning", instance="slow"}
        values: 1+0x20
      - series: planeprobe_finding_location{id="fault-located", cluster="a", subject="cp-2", component="host", resource="cpu", instance="slow"}
        values: 1+0x20
      - series: planeprobe_control_plane_failing{cluster="a", instance="slow"}
        values: 0+0x20
      - series: planeprobe_finding{id="cause-not-found", cluster="a", subject="a", severity="warning", instance="brief"}
        values: 1+0x19 stale
      - series: planeprobe_finding_explained{id="apiserver-slow", cluster="a", subject="cp-2", instance="slow"}
        values: 1+0x3 stale
    promql_expr_test:
      - expr: count by (instance) (ALERTS{alertname="ControlPlaneFailing", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="ControlPlaneFailing", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long"}', value: 1 }]
      - expr: count by (instance) (ALERTS{alertname="CauseNotFound", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance) (ALERTS{alertname="CauseNotFound", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long"}', value: 1 }]
      - expr: count by (component) (ALERTS{alertname="FaultLocated", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (component) (ALERTS{alertname="FaultLocated", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{component="host"}', value: 1 }]
      - expr: count by (id) (ALERTS{alertname="FindingExplained", alertstate="firing"})
        eval_time: 0s
        exp_samples: [{ labels: '{id="apiserver-slow"}', value: 1 }]
      - expr: count by (id) (ALERTS{alertname="FindingExplained", alertstate="firing"})
        eval_time: 1m
        exp_samples: []
