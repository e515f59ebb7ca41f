# A page is held back only while the page for its own cause fires.
rule_files:
  - ../etcd.rules.yml
  - ../located.rules.yml
  - ../planeprobe.rules.yml
evaluation_interval: 15s
tests:
  - interval: 15s
    input_series:
      - series: planeprobe_finding{cluster="a", id="etcd-member-down", subject="cp-1"}
        values: 1+0x11 stale
      - series: planeprobe_finding_caused_by{cluster="a", id="apiserver-down", subject="cp-1", cause_id="etcd-member-down", cause_subject="cp-1"}
        values: 1+0x20
      - series: planeprobe_finding_caused_by{cluster="a", subject="cp-1", cause_id="etcd-member-down", cause_subject="cp-1"}
        values: 1+0x20
      # The cause is on another master, or in another cluster, and does not page there.
      - series: planeprobe_finding_caused_by{cluster="a", id="apiserver-down", subject="cp-2", cause_id="etcd-member-down", cause_subject="cp-2"}
        values: 1+0x20
      - series: planeprobe_finding_caused_by{cluster="b", id="apiserver-down", subject="cp-1", cause_id="etcd-member-down", cause_subject="cp-1"}
        values: 1+0x20
      # The cause only opens a ticket.
      - series: planeprobe_finding{cluster="c", id="etcd-leader-flapping", subject="c"}
        values: 1+0x20
      - series: planeprobe_finding_caused_by{cluster="c", id="apiserver-down", subject="cp-1", cause_id="etcd-leader-flapping", cause_subject="c"}
        values: 1+0x20
      # The cause is PlaneprobeBlind.
      - series: planeprobe_finding{cluster="d", id="etcd-unreachable", subject="d"}
        values: 1+0x20
      - series: planeprobe_finding_caused_by{cluster="d", id="apiserver-down", subject="cp-1", cause_id="etcd-unreachable", cause_subject="d"}
        values: 1+0x20
    promql_expr_test:
      - expr: ALERTS{alertname="PageExplained"}
        eval_time: 75s
        exp_samples: []
      # ApiServerDown fires at 105 s.
      - expr: count by (cluster, id, subject) (ALERTS{alertname="PageExplained", alertstate="firing"})
        eval_time: 105s
        exp_samples: &held
          - { labels: '{cluster="a", id="apiserver-down", subject="cp-1"}', value: 1 }
          - { labels: '{cluster="a", subject="cp-1"}', value: 1 }
      - expr: count by (cluster, id, subject) (ALERTS{alertname="PageExplained", alertstate="firing"})
        eval_time: 165s
        exp_samples: *held
      - expr: ALERTS{alertname="PageExplained"}
        eval_time: 210s
        exp_samples: []
