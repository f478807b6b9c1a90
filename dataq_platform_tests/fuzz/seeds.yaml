# Valid input of each format, for the fuzzer to change.
config:
  - project: shop
    connections:
      warehouse: {type: postgres, url: "postgresql://reader@127.0.0.1/shop"}
    channels:
      team: {type: webhook, url: "http://127.0.0.1:9/hook"}
    lineage:
      - {type: dbt, name: models, path: ~/target}
    suites:
      - name: orders
        path: ~/orders.csv
        schedule: 0 6 * * 1-5
        read: {delimiter: ";", encoding: cp1250, text_columns: [id]}
        runbook: http://127.0.0.1/orders
        checks:
          - {kind: range, column: amount, min: "0", max: "${MOST:-10}", timeout: 1m30s, warn: 5%}
          - {kind: schema, columns: [id, {name: amount, type: double}]}
          - {kind: anomaly, of: mean, column: amount, seasonality: weekday}
      - {name: lake, table: 'sales."a.b"', time_column: day, checks: [{kind: row_count, min: "1"}]}
checks:
  - [{kind: expression, name: e, condition: "amount * 2 >= id AND lower(name) LIKE 'a%' -- why", where: id > 1}]
  - [{kind: sql, name: q, query: "WITH a AS (SELECT * FROM {table}) SELECT id FROM a WHERE amount < 0"}]
  - [{kind: range, column: day, min: 1 Jan 2024, max: "2024-02-01T10:00:00+01:00"}]
  - [{kind: range, column: id, min: "-1.5e3", max: ".inf", group_by: name}]
  - [{kind: pattern, column: name, regex: '^[a-z]{1,9}(\d+|\.)$'}]
  - [{kind: accepted_values, column: amount, values: ["1.5", "2"]}]
  - [{kind: statistic, column: amount, of: stddev, max: "9"}, {kind: unique, columns: [id, name]}]
  - [{kind: schema, columns: {id: bigint, amount: "decimal(9, 2)"}}]
soda:
  - filter t [day]: {where: i > 1}
    checks for t [day]:
      - row_count between (1 and 1,000]
      - missing_percent(v) < 5%
      - freshness(at) < 1d12h
      - values in (a) must exist in u (b)
  - checks for t:
      - duplicate_count(v, "a b"): {warn: when > 0, fail: when not between 1 and 2, name: twins}
      - invalid_count(s) = 0: {valid values: [x, 1], valid regex: O|x, valid min: 1, valid format: email}
      - schema: {fail: {when wrong column type: {v: varchar(3)}, when required column missing: [v]}}
      - failed rows: {fail condition: v < 0}
      - own >= 1: {own query: SELECT 1}
  - dataset: w/main/t
    variables: {N: {default: 3}}
    columns:
      - name: v
        data_type: int
        valid_values: [1, 2]
        checks:
          - duplicate: {threshold: {must_be: 2, level: warn}}
          - invalid: {valid_min: 0, valid_format: {regex: a+, name: a}, filter: "i > ${var.N}"}
          - aggregate: {function: avg, threshold: {must_be_between: {greater_than: 1, less_than: 9}}}
    checks:
      - schema: {allow_extra_columns: true}
      - freshness: {column: at, threshold: {unit: hour, must_be_less_than: 2}}
      - missing: {threshold: {metric: percent, must_be_less_than: 5}}
gx:
  - name: t
    expectations:
      - type: expect_column_values_to_be_in_set
        kwargs: {column: s, value_set: [x, 1], mostly: 0.95, row_condition: "(`a b` == 3) & ~(v in [1, 'x'])"}
      - type: expect_column_values_to_be_between
        kwargs:
          column: v
          min_value: 7
          strict_min: true
          row_condition: {type: and, conditions: [{type: comparison, column: {name: i}, operator: ">", parameter: 1}]}
  - name: t
    expectations:
      - {type: expect_column_mean_to_be_between, kwargs: {column: v, min_value: 0, row_condition: col("i").notNull()}}
      - {type: expect_column_values_to_match_regex, kwargs: {column: s, regex: ^a+}, severity: warning}
      - {type: expect_column_value_lengths_to_be_between, kwargs: {column: s, max_value: 3}}
      - {type: expect_table_row_count_to_equal, kwargs: {value: 3}}
      - {type: expect_table_columns_to_match_set, kwargs: {column_set: [a, b]}}
odcs:
  - apiVersion: v3.1.0
    slaProperties: [{property: latency, value: 4, unit: d, element: t.at}]
    schema:
      - name: t
        quality:
          - {metric: rowCount, mustBeBetween: [10, 20]}
          - {metric: duplicateValues, arguments: {properties: [v, s]}, mustBe: 0}
        properties:
          - {name: at, logicalType: date, logicalTypeOptions: {minimum: "2024-01-01"}}
          - name: v
            primaryKey: true
            logicalType: number
            relationships: [{to: u.id}]
            logicalTypeOptions: {minimum: 7, exclusiveMaximum: 190, multipleOf: 0.1}
            quality:
              - {metric: nullValues, mustBeLessThan: 5, unit: percent, severity: warning}
              - {type: sql, query: "SELECT min({property}) FROM {object}", mustBe: 7}
          - {name: s, required: true, enum: [{value: x}], logicalTypeOptions: {pattern: "[Ox]", maxLength: 2}}
dbt:
  - manifest:
      metadata: {dbt_schema_version: dbt/manifest/v12.json, project_name: shop, adapter_type: duckdb}
      groups: {g: {name: sales, owner: {name: Ann}}}
      sources:
        source.shop.raw.a: {resource_type: source, name: a, database: d, schema: raw, identifier: a}
      nodes:
        model.shop.b:
          resource_type: model
          name: b
          database: d
          schema: main
          group: sales
          tags: [x]
          config: {materialized: view, meta: {owner: [Bo]}}
          compiled_code: select id + 1 as id from d.raw.a
          depends_on: {nodes: [source.shop.raw.a], macros: [m]}
        test.shop.unique_b_id:
          resource_type: test
          name: unique_b_id
          test_metadata: {name: unique, kwargs: {column_name: id, model: "{{ ref('b') }}"}}
          depends_on: {nodes: [model.shop.b]}
      macros: {m: {macro_sql: x}}
    run_results:
      metadata: {dbt_schema_version: dbt/run-results/v6.json, generated_at: "2025-01-01T00:00:00Z", invocation_id: i}
      args: {which: build}
      results:
        - {unique_id: model.shop.b, status: error, message: "Binder Error: no column", timing: [{completed_at: "2025-01-01"}]}
        - {unique_id: test.shop.unique_b_id, status: fail, failures: 2, message: Got 2 results}
    catalog:
      metadata: {dbt_schema_version: dbt/catalog/v1.json}
      sources: {source.shop.raw.a: {columns: {id: {index: 1, type: INTEGER}}}}
openlineage:
  - eventTime: "2025-01-01T00:00:00Z"
    eventType: COMPLETE
    job: {namespace: spark, name: load, facets: {sql: {query: select 1}}}
    run: {runId: r1, facets: {errorMessage: {message: broken}, parent: {run: {runId: r0}}}}
    inputs:
      - namespace: postgres://db:5432
        name: shop.public.a
        inputFacets: {dataQualityAssertions: {assertions: [{assertion: not_null, column: id, success: false}]}}
    outputs:
      - namespace: s3://bucket
        name: /b/day=1
        facets:
          schema: {fields: [{name: id, type: int, fields: [{name: x}]}]}
          symlinks: {identifiers: [{namespace: hive://h, name: db.b, type: TABLE}]}
          ownership: {owners: [{name: Ann}]}
          columnLineage:
            fields:
              id:
                inputFields:
                  - {namespace: postgres://db:5432, name: shop.public.a, field: id, transformations: [{type: DIRECT}]}
results:
  - [{id: r1, asset: {namespace: "postgres://db", name: shop.a}, check: c, status: fail, at: "2025-01-01T00:00:00Z", metric: 1.5}]
queries:
  - [{sql: insert into t select a from s, at: "2025-01-01 00:00:00 UTC", dialect: snowflake, tables: {s: [a]}, status: ok}]
records:
  - [{id: 1, name: José, at: "2024-01-15T10:00:00Z", tags: [a], more: {x: 1.5}}, {id: 2, name: null, tags: []}]
  - {count: 2, data: {items: [{id: 1, ok: true}, {id: 2.5}]}}
