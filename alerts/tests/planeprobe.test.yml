# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../planeprobe.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: up{job="planeprobe", instance="long"}
        values: 0+0x8
      - series: up{job="planeprobe", instance="brief"}
        values: 0+0x7 1
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeDown", alertstate="firing"})
        eval_time: 1m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeDown", alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: up{job="planeprobe"}
        values: 1+0x20 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeMissing", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeMissing", alertstate="firing"})
        eval_time: 10m15s
        exp_samples: [{ labels: '{severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_round_stale{instance="long"}
        values: 1+0x4
      - series: planeprobe_round_stale{instance="brief"}
        values: 1+0x3 0
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeStale", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeStale", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-unreachable", severity="warning", instance="long"}
        values: 1+0x6
      - series: planeprobe_finding{id="etcd-unreachable", severity="warning", instance="brief"}
        values: 1+0x5 stale
      - series: planeprobe_finding{id="etcd-unreachable", severity="warning", instance="one-answers"}
        values: 1+0x6
      - series: planeprobe_etcd_member_up{instance="one-answers"}
        values: 1+0x6
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeBlind", alertstate="firing"})
        eval_time: 1m15s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeBlind", alertstate="firing"})
        eval_time: 1m30s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_etcd_member_state{state="unknown", instance="long"}
        values: 1+0x60
      - series: planeprobe_etcd_member_state{state="unknown", instance="brief"}
        values: 1+0x59 0
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeMemberUnknown", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeMemberUnknown", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="probe-failing", severity="warning", instance="long"}
        values: 1+0x120
      - series: planeprobe_finding{id="probe-failing", severity="warning", instance="brief"}
        values: 1+0x119 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeProbeFailing", alertstate="firing"})
        eval_time: 29m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeProbeFailing", alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_history_up{instance="long"}
        values: 0+0x60
      - series: planeprobe_history_up{instance="brief"}
        values: 0+0x59 1
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeHistoryFailing", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeHistoryFailing", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_config_last_reload_successful{instance="long"}
        values: 0+0x60
      - series: planeprobe_config_last_reload_successful{instance="brief"}
        values: 0+0x59 1
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeReloadFailed", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PlaneprobeReloadFailed", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]
