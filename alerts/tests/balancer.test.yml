# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../balancer.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="balancer-down", severity="warning", instance="long"}
        values: 1+0x6
      - series: planeprobe_finding{id="balancer-down", severity="warning", instance="brief"}
        values: 1+0x5 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="BalancerDown", alertstate="firing"})
        eval_time: 75s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="BalancerDown", alertstate="firing"})
        eval_time: 90s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="balancer-backend-failing", severity="warning", instance="long"}
        values: 1+0x8
      - series: planeprobe_finding{id="balancer-backend-failing", severity="warning", instance="brief"}
        values: 1+0x7 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="BalancerBackendFailing", alertstate="firing"})
        eval_time: 105s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="BalancerBackendFailing", alertstate="firing"})
        eval_time: 120s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="balancer-slow", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="balancer-slow", severity="warning", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="BalancerSlow", alertstate="firing"})
        eval_time: 285s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="BalancerSlow", alertstate="firing"})
        eval_time: 300s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="client-path-loss", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="client-path-loss", severity="warning", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ClientPathLoss", alertstate="firing"})
        eval_time: 285s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ClientPathLoss", alertstate="firing"})
        eval_time: 300s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="client-dns-or-proxy", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="client-dns-or-proxy", severity="warning", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ClientDnsOrProxy", alertstate="firing"})
        eval_time: 285s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ClientDnsOrProxy", alertstate="firing"})
        eval_time: 300s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]
