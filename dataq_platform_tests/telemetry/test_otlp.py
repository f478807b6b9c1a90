"""Against a collector on loopback that decodes what it gets with OpenTelemetry's own protocol messages."""

from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

PIPELINE = """
    import dagster as dg, polars as pl
    @dg.asset
    def orders(): return pl.DataFrame({"id": [1, None]})
    @dg.asset
    def broken(): raise OSError("no way into postgres://u:hunter22@db")
"""


def facts(item):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in item.attributes}


def test_a_run_reaches_the_collector_as_one_trace_and_as_metrics(make_project, receiver, dataq):
    make_project(
        f"""
        pipelines: [pipeline.py]
        suites: [{{name: orders, table: main.orders, checks: [{{kind: not_null, column: id}}]}}]
        channels: {{hook: {{type: webhook, url: "{receiver.url}/hook"}}}}
        telemetry: {{otlp_endpoint: "{receiver.url}/", otlp_headers: {{x-key: vendor-key}}}}
        """,
        {"pipeline.py": PIPELINE},
    )
    run_id = dataq("run", "--select", "orders,broken", "--json", status=1).json["results"][0]["run_id"]
    exports = [request for request in receiver.requests if request.path != "/hook"]
    assert {request.headers["x-key"] for request in exports} == {"vendor-key"}
    assert not any(b"hunter22" in request.body for request in exports)

    traced = [ExportTraceServiceRequest.FromString(r.body) for r in exports if r.path == "/v1/traces"]
    batches = [batch for request in traced for batch in request.resource_spans]
    assert facts(batches[0].resource)["service.namespace"] == "shop"
    spans = {span.name: span for batch in batches for scope in batch.scope_spans for span in scope.spans}
    written, checked, failed = (
        spans[name] for name in ("materialize main.orders", "check main.orders", "materialize main.broken")
    )
    assert {span.trace_id.hex() for span in (written, checked, failed)} == {run_id.replace("-", "")}
    assert written.start_time_unix_nano < written.end_time_unix_nano <= checked.start_time_unix_nano
    assert (facts(written)["dataq.rows"], facts(checked)["dataq.failing_checks"]) == (2, 1)
    assert "no way into" in failed.status.message
    assert facts(spans["send alert"])["dataq.channel"] == "hook"
    assert {"record", "take events"} <= spans.keys()

    (body,) = [request.body for request in exports if request.path == "/v1/metrics"]
    metrics = ExportMetricsServiceRequest.FromString(body).resource_metrics[0].scope_metrics[0].metrics
    (incidents,) = [metric for metric in metrics if metric.name == "dataq_incidents_open"]
    assert sum(point.as_double for point in incidents.gauge.data_points) == 2
