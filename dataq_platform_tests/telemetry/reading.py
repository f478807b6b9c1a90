from prometheus_client.parser import text_string_to_metric_families


def samples(text):
    """Prometheus text as {"name label-value…": value}."""
    families = text_string_to_metric_families(text.decode())
    return {" ".join([s.name, *s.labels.values()]): s.value for f in families for s in f.samples}
