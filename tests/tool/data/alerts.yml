# SPDX-License-Identifier: GPL-2.0
# For `promtool test rules`. Counters grow by the minute.
rule_files:
  - ../../../dist/alerts.yml

tests:
  - name: a volume that waits below its minimum, beside one that gets it
    interval: 1m
    input_series:
      - series: nvmeqos_class_minimum_ios_per_second{instance="t", class="gold"}
        values: 1000+0x20
      - series: nvmeqos_class_minimum_bytes_per_second{instance="t", class="gold"}
        values: 0+0x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a", op="read"}
        values: 0+30000x20
      - series: nvmeqos_flow_bytes_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a", op="read"}
        values: 0+122880000x20
      - series: nvmeqos_flow_turn_seconds_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a"}
        values: 0+600x20
      - series: nvmeqos_flow_ceiling_seconds_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a"}
        values: 0+0x20
      - series: nvmeqos_flow_queued_ios{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a"}
        values: 10+0x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a", op="read"}
        values: 0+60000x20
      - series: nvmeqos_flow_bytes_total{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a", op="read"}
        values: 0+245760000x20
      - series: nvmeqos_flow_turn_seconds_total{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a"}
        values: 0+600x20
      - series: nvmeqos_flow_ceiling_seconds_total{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a"}
        values: 0+0x20
      - series: nvmeqos_flow_queued_ios{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a"}
        values: 10+0x20
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmeqosMinimumMissed
        exp_alerts:
          - exp_labels: {severity: warning, instance: t, class: gold, tenant: 1@a, pool: sda}
            exp_annotations:
              summary: 1@a of class gold waits in pool sda, and gets less than its minimum.

  - name: a whole class below its minimum of bytes
    interval: 1m
    input_series:
      - series: nvmeqos_class_minimum_ios_per_second{instance="t", class="gold"}
        values: 0+0x20
      - series: nvmeqos_class_minimum_bytes_per_second{instance="t", class="gold"}
        values: 4096000+0x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="", op="read"}
        values: 0+30000x20
      - series: nvmeqos_flow_bytes_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="", op="read"}
        values: 0+122880000x20
      - series: nvmeqos_flow_turn_seconds_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant=""}
        values: 0+600x20
      - series: nvmeqos_flow_ceiling_seconds_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant=""}
        values: 0+0x20
      - series: nvmeqos_flow_queued_ios{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant=""}
        values: 10+0x20
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmeqosMinimumMissed
        exp_alerts:
          - exp_labels: {severity: warning, instance: t, class: gold, pool: sda}
            exp_annotations:
              summary: All of class gold waits in pool sda, and gets less than its minimum.

  - name: asking for less, a ceiling and large commands miss no minimum
    interval: 1m
    input_series:
      - series: nvmeqos_class_minimum_ios_per_second{instance="t", class="gold"}
        values: 1000+0x20
      - series: nvmeqos_class_minimum_bytes_per_second{instance="t", class="gold"}
        values: 0+0x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="1@light", pool="sda", tenant="1@light", op="read"}
        values: 0+600x20
      - series: nvmeqos_flow_bytes_total{instance="t", class="gold", host="h", volume="1@light", pool="sda", tenant="1@light", op="read"}
        values: 0+2457600x20
      - series: nvmeqos_flow_turn_seconds_total{instance="t", class="gold", host="h", volume="1@light", pool="sda", tenant="1@light"}
        values: 0+1x20
      - series: nvmeqos_flow_ceiling_seconds_total{instance="t", class="gold", host="h", volume="1@light", pool="sda", tenant="1@light"}
        values: 0+0x20
      - series: nvmeqos_flow_queued_ios{instance="t", class="gold", host="h", volume="1@light", pool="sda", tenant="1@light"}
        values: 0+0x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="1@capped", pool="sda", tenant="1@capped", op="read"}
        values: 0+30000x20
      - series: nvmeqos_flow_bytes_total{instance="t", class="gold", host="h", volume="1@capped", pool="sda", tenant="1@capped", op="read"}
        values: 0+122880000x20
      - series: nvmeqos_flow_turn_seconds_total{instance="t", class="gold", host="h", volume="1@capped", pool="sda", tenant="1@capped"}
        values: 0+6x20
      - series: nvmeqos_flow_ceiling_seconds_total{instance="t", class="gold", host="h", volume="1@capped", pool="sda", tenant="1@capped"}
        values: 0+600x20
      - series: nvmeqos_flow_queued_ios{instance="t", class="gold", host="h", volume="1@capped", pool="sda", tenant="1@capped"}
        values: 10+0x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="1@large", pool="sda", tenant="1@large", op="read"}
        values: 0+15000x20
      - series: nvmeqos_flow_bytes_total{instance="t", class="gold", host="h", volume="1@large", pool="sda", tenant="1@large", op="read"}
        values: 0+1966080000x20
      - series: nvmeqos_flow_turn_seconds_total{instance="t", class="gold", host="h", volume="1@large", pool="sda", tenant="1@large"}
        values: 0+600x20
      - series: nvmeqos_flow_ceiling_seconds_total{instance="t", class="gold", host="h", volume="1@large", pool="sda", tenant="1@large"}
        values: 0+0x20
      - series: nvmeqos_flow_queued_ios{instance="t", class="gold", host="h", volume="1@large", pool="sda", tenant="1@large"}
        values: 10+0x20
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmeqosMinimumMissed
        exp_alerts: []

  - name: late commands count from one in a hundred
    interval: 1m
    input_series:
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a", op="read"}
        values: 0+60000x20
      - series: nvmeqos_flow_late_ios_total{instance="t", class="gold", host="h", volume="1@a", pool="sda", tenant="1@a"}
        values: 0+3000x20
      - series: nvmeqos_flow_ios_total{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a", op="read"}
        values: 0+60000x20
      - series: nvmeqos_flow_late_ios_total{instance="t", class="gold", host="h", volume="2@a", pool="sda", tenant="2@a"}
        values: 0+300x20
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmeqosLatencyTargetMissed
        exp_alerts:
          - exp_labels: {severity: warning, instance: t, class: gold, tenant: 1@a, pool: sda}
            exp_annotations:
              summary: 1@a of class gold misses its latency target with 5% of its commands in pool sda.

  - name: overdue or very slow commands, but not those of long ago
    interval: 1m
    input_series:
      - series: nvmeqos_class_overdue_ios_total{class="overdue"}
        values: 0 0 0 1 1
      - series: nvmeqos_class_latency_seconds_count{class="overdue"}
        values: 0+100x4
      - series: nvmeqos_class_latency_seconds_bucket{class="overdue", le="16.777216"}
        values: 0+100x4
      - series: nvmeqos_class_overdue_ios_total{class="capped"}
        values: 0+0x4
      - series: nvmeqos_class_latency_seconds_count{class="capped"}
        values: 0+100x4
      - series: nvmeqos_class_latency_seconds_bucket{class="capped", le="16.777216"}
        values: 0 100 200 299 399
      - series: nvmeqos_class_overdue_ios_total{class="recovered"}
        values: 7+0x4
      - series: nvmeqos_class_latency_seconds_count{class="recovered"}
        values: 107+100x4
      - series: nvmeqos_class_latency_seconds_bucket{class="recovered", le="16.777216"}
        values: 100+100x4
    alert_rule_test:
      - eval_time: 4m
        alertname: NvmeqosHeldNearTimeout
        exp_alerts:
          - exp_labels: {severity: critical, class: overdue}
            exp_annotations:
              summary: Commands of class overdue are close to their hosts' time-out.
          - exp_labels: {severity: critical, class: capped}
            exp_annotations:
              summary: Commands of class capped are close to their hosts' time-out.

  - name: a file that is no longer written
    interval: 1m
    input_series:
      - series: node_textfile_mtime_seconds{instance="stale", file="/var/lib/nvmeqos.prom"}
        values: 0+0x20
      - series: node_textfile_mtime_seconds{instance="fresh", file="/var/lib/nvmeqos.prom"}
        values: 0+60x20
    alert_rule_test:
      - eval_time: 15m
        alertname: NvmeqosMetricsStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: stale, file: /var/lib/nvmeqos.prom}
            exp_annotations:
              summary: The metrics are not being written. See systemctl status nvmeqos-metrics.service.
