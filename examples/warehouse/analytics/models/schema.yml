sources:
  - name: sales
    tables: [{name: customers}, {name: orders}]

models:
  - name: revenue_by_country
    columns:
      - {name: country, data_tests: [unique]}

exposures:
  - name: revenue_dashboard
    type: dashboard
    owner: {name: finance}
    depends_on: ["ref('revenue_by_country')"]
