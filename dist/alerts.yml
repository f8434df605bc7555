# SPDX-License-Identifier: GPL-2.0
# Prometheus rules for the metrics of nvmeqos-metrics.timer. See Documentation/monitoring.md.
groups:
  - name: nvmeqos
    rules:
      # Minimums and latency targets hold for each tenant, in each pool that it uses.
      - record: tenant:nvmeqos_flow_ios:rate5m
        expr: sum by (instance, class, tenant, pool) (rate(nvmeqos_flow_ios_total[5m]))
      - record: tenant:nvmeqos_flow_bytes:rate5m
        expr: sum by (instance, class, tenant, pool) (rate(nvmeqos_flow_bytes_total[5m]))
      - record: tenant:nvmeqos_flow_turn_seconds:rate5m
        expr: sum by (instance, class, tenant, pool) (rate(nvmeqos_flow_turn_seconds_total[5m]))
      - record: tenant:nvmeqos_flow_ceiling_seconds:rate5m
        expr: sum by (instance, class, tenant, pool) (rate(nvmeqos_flow_ceiling_seconds_total[5m]))

      # A tenant that asks for less, or is held by its own ceiling, has missed nothing. For min_iops
      # a command counts once for each 32 KiB begun, and the sum here is never below that count.
      - alert: NvmeqosMinimumMissed
        expr: |
          (
              tenant:nvmeqos_flow_ios:rate5m + tenant:nvmeqos_flow_bytes:rate5m / 32768
                < on (instance, class) group_left () 0.97 * nvmeqos_class_minimum_ios_per_second
            or
              tenant:nvmeqos_flow_bytes:rate5m
                < on (instance, class) group_left () 0.97 * nvmeqos_class_minimum_bytes_per_second
          )
          and sum by (instance, class, tenant, pool) (nvmeqos_flow_queued_ios) > 0
          and tenant:nvmeqos_flow_turn_seconds:rate5m > tenant:nvmeqos_flow_ceiling_seconds:rate5m
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.tenant "All" }} of class {{ $labels.class }} waits in pool {{ $labels.pool }},
            and gets less than its minimum.

      - alert: NvmeqosLatencyTargetMissed
        expr: |
          sum by (instance, class, tenant, pool) (rate(nvmeqos_flow_late_ios_total[5m]))
            / tenant:nvmeqos_flow_ios:rate5m > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.tenant "All" }} of class {{ $labels.class }} misses its latency target
            with {{ $value | humanizePercentage }} of its commands in pool {{ $labels.pool }}.

      # Hosts give up after 30 seconds by default. The second line also sees a command that a
      # ceiling or the disk kept for over half of that.
      - alert: NvmeqosHeldNearTimeout
        expr: |
          increase(nvmeqos_class_overdue_ios_total[5m]) > 0
          or
          increase(nvmeqos_class_latency_seconds_count[5m])
            - ignoring (le) increase(nvmeqos_class_latency_seconds_bucket{le="16.777216"}[5m]) > 0.5
        labels:
          severity: critical
        annotations:
          summary: Commands of class {{ $labels.class }} are close to their hosts' time-out.

      # node_exporter goes on serving the last file, in which nothing seems to be wrong.
      - alert: NvmeqosMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?nvmeqos[.]prom"} > 300
        labels:
          severity: warning
        annotations:
          summary: The metrics are not being written. See systemctl status nvmeqos-metrics.service.
