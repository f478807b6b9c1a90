# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a healthy project, with warnings and an acknowledged incident, fires nothing
    interval: 1m
    input_series:
      - {series: 'up{job="dataq", instance="a"}', values: 1x300}
      - {series: 'up{job="dataq", instance="b"}', values: 0x300}
      - {series: 'dataq_postgres_up{job="dataq"}', values: 1x300}
      - {series: 'dataq_sensor_lag_seconds{job="dataq"}', values: 4x100 900 900 4x200}
      - {series: 'dataq_outbox_depth{job="dataq", channel="oncall"}', values: 0x100 3x5 0x200}
      - {series: 'dataq_outbox_failed{job="dataq", channel="oncall"}', values: 0x300}
      - {series: 'dataq_incidents_open{job="dataq", severity="warn", status="open"}', values: 5x300}
      - {series: 'dataq_incidents_open{job="dataq", severity="fail", status="acknowledged"}', values: 1x300}
      - {series: 'dataq_drift_incidents{job="dataq"}', values: 0x300}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[5h])', eval_time: 5h, exp_samples: []}

  - name: the web server or Postgres is down
    interval: 1m
    input_series:
      - {series: 'up{job="dataq-a"}', values: 0x40}
      - {series: 'dataq_postgres_up{job="dataq-b"}', values: 0x40}
    alert_rule_test:
      - alertname: DataQDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: dataq-a, severity: critical}
            exp_annotations:
              summary: No DataQ web server can be scraped. Check that it runs, and Prometheus's token.
      - alertname: DataQPostgresDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: dataq-b, severity: critical}
            exp_annotations: {summary: DataQ cannot reach Postgres. Run `dataq doctor`.}
      - {alertname: DataQSensorNeverRan, eval_time: 35m, exp_alerts: []}

  - name: the sensor stops in one project, and never starts in another
    interval: 1m
    input_series:
      - {series: 'dataq_postgres_up{job="stopped"}', values: 1x40}
      - {series: 'dataq_sensor_lag_seconds{job="stopped"}', values: 0+60x40}
      - {series: 'dataq_postgres_up{job="new"}', values: 1x40}
    alert_rule_test:
      - {alertname: DataQSensorLag, eval_time: 10m, exp_alerts: []}
      - alertname: DataQSensorLag
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: stopped, severity: critical}
            exp_annotations: {summary: Dagster's results are 12m 0s behind. Check its daemon.}
      - alertname: DataQSensorNeverRan
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: new, severity: warning}
            exp_annotations: {summary: The incident sensor has never caught up. Start Dagster's daemon.}

  - name: a channel is down, and two web servers say so
    interval: 1m
    input_series:
      - {series: 'dataq_outbox_depth{job="dataq", instance="a", channel="oncall"}', values: 2x20}
      - {series: 'dataq_outbox_depth{job="dataq", instance="b", channel="oncall"}', values: 2x20}
      - {series: 'dataq_outbox_failed{job="dataq", channel="mail"}', values: 1x20}
    alert_rule_test:
      - alertname: DataQOutboxStuck
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: dataq, channel: oncall, severity: critical}
            exp_annotations: {summary: "Alerts waiting for oncall: 2. See `dataq channels undelivered`."}
      - alertname: DataQAlertsGivenUp
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: dataq, channel: mail, severity: warning}
            exp_annotations: {summary: "Alerts given up on for mail: 1. Run `dataq channels retry`."}

  - name: incidents are left open, and the lake drifts
    interval: 1m
    input_series:
      - {series: 'dataq_incidents_open{job="dataq", severity="fail", status="open"}', values: 1x250}
      - {series: 'dataq_incidents_open{job="dataq", severity="critical", status="open"}', values: 2x250}
      - {series: 'dataq_drift_incidents{job="dataq"}', values: 0 1x250}
    alert_rule_test:
      - {alertname: DataQIncidentsUnattended, eval_time: 3h, exp_alerts: []}
      - alertname: DataQIncidentsUnattended
        eval_time: 4h1m
        exp_alerts:
          - exp_labels: {job: dataq, severity: warning, incident_severity: fail}
            exp_annotations: &unattended
              summary: There have been unacknowledged incidents for four hours. See `dataq incidents list`.
          - exp_labels: {job: dataq, severity: warning, incident_severity: critical}
            exp_annotations: *unattended
      - alertname: DataQLakeDrift
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: dataq, severity: critical}
            exp_annotations: {summary: The lake's files differ from its catalog. Run `dataq lake verify`.}
