# Each case has two instances: on `long` the fault lasts, and on `brief` it ends just too early.
rule_files:
  - ../masters.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-down", severity="warning", instance="long"}
        values: 1+0x7
      - series: planeprobe_finding{id="apiserver-down", severity="warning", instance="brief"}
        values: 1+0x6 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerDown", alertstate="firing"})
        eval_time: 1m30s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerDown", alertstate="firing"})
        eval_time: 1m45s
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-slow", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="apiserver-slow", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerSlow", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerSlow", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_apiserver_restarts_total{instance="long"}
        values: 40+0x240 41 42
      - series: planeprobe_apiserver_restarts_total{instance="brief"}
        values: 40+0x240 41 41
      - series: planeprobe_apiserver_restarts_total{instance="recreated"}
        values: 40+0x240 0 0
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerRestarting", alertstate="firing"})
        eval_time: 60m15s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerRestarting", alertstate="firing"})
        eval_time: 60m30s
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="apiserver-oom-killed", severity="warning", instance="long"}
        values: 1+0x4
      - series: planeprobe_finding{id="apiserver-oom-killed", severity="warning", instance="brief"}
        values: 1+0x3 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerOomKilled", alertstate="firing"})
        eval_time: 45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="ApiServerOomKilled", alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="certificate-expiring", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="certificate-expiring", severity="warning", instance="brief"}
        values: 1+0x59 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="CertificateExpiring", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="CertificateExpiring", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="master-memory-low", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="master-memory-low", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="MasterMemoryLow", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="MasterMemoryLow", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="master-memory-uneven", severity="warning", instance="long"}
        values: 1+0x240
      - series: planeprobe_finding{id="master-memory-uneven", severity="warning", instance="brief"}
        values: 1+0x239 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="MasterMemoryUneven", alertstate="firing"})
        eval_time: 59m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="MasterMemoryUneven", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{ labels: '{instance="long", severity="info"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="master-cpu-starved", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="master-cpu-starved", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="MasterCpuStarved", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="MasterCpuStarved", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="master-disk-full", severity="critical", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="master-disk-full", severity="critical", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="MasterDiskFull", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="MasterDiskFull", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long", severity="critical"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="master-disk-full", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="master-disk-full", severity="warning", instance="brief"}
        values: 1+0x59 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="MasterDiskLow", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="MasterDiskLow", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="etcd-clock-drift", severity="warning", instance="long"}
        values: 1+0x60
      - series: planeprobe_finding{id="etcd-clock-drift", severity="warning", instance="brief"}
        values: 1+0x59 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="MasterClockDrift", alertstate="firing"})
        eval_time: 14m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="MasterClockDrift", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="peer-network-loss", severity="warning", instance="long"}
        values: 1+0x20
      - series: planeprobe_finding{id="peer-network-loss", severity="warning", instance="brief"}
        values: 1+0x19 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PeerNetworkLoss", alertstate="firing"})
        eval_time: 4m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PeerNetworkLoss", alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]

  - interval: 15s
    input_series:
      - series: planeprobe_finding{id="peer-network-slow", severity="warning", instance="long"}
        values: 1+0x40
      - series: planeprobe_finding{id="peer-network-slow", severity="warning", instance="brief"}
        values: 1+0x39 stale
    promql_expr_test:
      - expr: count by (instance, severity) (ALERTS{alertname="PeerNetworkSlow", alertstate="firing"})
        eval_time: 9m45s
        exp_samples: []
      - expr: count by (instance, severity) (ALERTS{alertname="PeerNetworkSlow", alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{instance="long", severity="warning"}', value: 1 }]
