project: starter
pipelines: [pipeline.py]

suites:
  - name: orders
    table: raw.orders
    owner: data-eng
    checks:
      - {kind: row_count, min: 1}
      - {kind: unique, column: order_id}
      - {kind: accepted_values, column: status, values: [placed, shipped, returned]}
      - {kind: range, column: amount, min: 0}
      # One order in orders.csv has no customer. Fill it in and run again to see the incident resolve.
      - {kind: not_null, column: customer_id, warn: 1, fail: 25}

# channels:
#   oncall: {type: slack, url: "${SLACK_WEBHOOK_URL}", default: true}
