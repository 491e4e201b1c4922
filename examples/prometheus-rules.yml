# Alert rules for Prometheus. Scrape /metrics on every Fenceline process as the job "fenceline", and name this
# file under `rule_files`. Every process reports the same lag, so the rules take the highest and not the sum.
groups:
  - name: fenceline
    rules:
      - alert: FencelineDown
        expr: up{job="fenceline"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      # A part is a server, the data folder, or a stage that makes no progress.
      - alert: FencelineDependencyDown
        expr: min by (part) (fenceline_healthy) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.part }} has a problem. `fenceline status` names it."

      # Lag counts positions on the embedded runtime, and Kafka records on a cluster. Fit it to your traffic.
      - alert: FencelineLagging
        expr: max by (stage) (fenceline_lag) > 1000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.stage }} has been behind for five minutes, and now by {{ $value }}"

      # The second part also holds when no process runs the stage.
      - alert: FencelineStageStuck
        expr: >
          max by (stage) (fenceline_lag) > 0
          unless sum by (stage) (rate(fenceline_stage_records_total[5m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.stage }} has work waiting and finishes none. `fenceline status` says why."

      # From a position's receipt until its alert is published. A backlog on the telemetry topic shows only as lag.
      - alert: FencelineAlertsSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(fenceline_alert_delay_seconds_bucket[5m]))) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Alerts come up to {{ $value | humanizeDuration }} after their positions"

      # It suits a fleet that raises some alert in every hour of its work. Fit the hour to yours.
      - alert: FencelineNoAlerts
        expr: >
          sum(increase(fenceline_alerts_total[1h])) == 0
          and sum(increase(fenceline_positions_accepted_total[1h])) > 10000
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Positions arrive and raise no alert. Check that the fences are still there."

      - alert: FencelineRecordsLost
        expr: sum by (stage) (increase(fenceline_stage_lost_records_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: "Records expired, or could not be unpacked, before {{ $labels.stage }} read them"

      - alert: FencelineRejectingInput
        expr: >
          sum(rate(fenceline_rejected_total[10m]))
          > 0.01 * (sum(rate(fenceline_positions_accepted_total[10m])) or vector(0))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over one input in a hundred is refused. GET /v1/rejected has the reasons."

      - alert: FencelineDeliveriesFailing
        expr: sum by (channel) (rate(fenceline_deliveries_total{outcome="failed"}[15m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: "Attempts by {{ $labels.channel }} keep failing. They are retried for a day."

      # A series begins at its first event, which `increase` would miss: the second part catches it.
      - alert: FencelineDeliveriesGivenUp
        expr: >
          increase(fenceline_deliveries_total{outcome=~"refused|unconfigured|expired"}[1h]) > 0
          or (
            fenceline_deliveries_total{outcome=~"refused|unconfigured|expired"} > 0
            unless fenceline_deliveries_total offset 1h
          )
        labels: { severity: critical }
        annotations:
          summary: "A message by {{ $labels.channel }} will not be sent: {{ $labels.outcome }}"
