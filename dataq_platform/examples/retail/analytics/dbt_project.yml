name: analytics
profile: retail
flags:
  send_anonymous_usage_stats: false

# Stands in for the tool that would load the warehouse.
on-run-start: "{{ load_raw() }}"

models:
  analytics:
    +meta: {owner: analytics}
    staging: {+materialized: view, +schema: staging}
    intermediate: {+materialized: ephemeral}
    marts: {+materialized: table, +schema: marts}
