project: shop
lake: {storage: lake, landing: {path: inbox, settle: 0s}}
suites:
  - name: orders
    table: curated.orders
    owner: data-eng
    checks: [{kind: not_null, column: amount}]
  - name: totals
    table: curated.totals
    publish: after_checks
    checks: [{kind: range, column: total, min: 0}]
