# These watch DataQ itself, so route them somewhere that does not depend on it.
# Every web server of a project reports the same figures, hence `max by (job)`: give each project a job.
groups:
  - name: dataq
    rules:
      - alert: DataQDown
        expr: max by (job) (up{job=~"dataq.*"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No DataQ web server can be scraped. Check that it runs, and Prometheus's token.

      - alert: DataQPostgresDown
        expr: max by (job) (dataq_postgres_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: DataQ cannot reach Postgres. Run `dataq doctor`.

      - alert: DataQSensorLag
        expr: max by (job) (dataq_sensor_lag_seconds) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Dagster's results are {{ $value | humanizeDuration }} behind. Check its daemon.

      - alert: DataQSensorNeverRan
        expr: max by (job) (dataq_postgres_up) == 1 unless max by (job) (dataq_sensor_lag_seconds)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The incident sensor has never caught up. Start Dagster's daemon.

      - alert: DataQOutboxStuck
        expr: max by (job, channel) (dataq_outbox_depth) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Alerts waiting for {{ $labels.channel }}: {{ $value }}. See `dataq channels undelivered`."

      - alert: DataQAlertsGivenUp
        expr: max by (job, channel) (dataq_outbox_failed) > 0
        labels: {severity: warning}
        annotations:
          summary: "Alerts given up on for {{ $labels.channel }}: {{ $value }}. Run `dataq channels retry`."

      - alert: DataQIncidentsUnattended
        expr: max by (job, severity) (dataq_incidents_open{status="open", severity=~"fail|critical"}) > 0
        for: 4h
        labels: {severity: warning, incident_severity: "{{ $labels.severity }}"}
        annotations:
          summary: There have been unacknowledged incidents for four hours. See `dataq incidents list`.

      - alert: DataQLakeDrift
        expr: max by (job) (dataq_drift_incidents) > 0
        labels: {severity: critical}
        annotations:
          summary: The lake's files differ from its catalog. Run `dataq lake verify`.
