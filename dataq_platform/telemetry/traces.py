"""Spans. Until a collector is configured they do nothing, and OpenTelemetry is not imported."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dataq_platform.config.project import Config

if TYPE_CHECKING:
    from dataq_platform.telemetry.otlp import Attributes, Collector

NOT_INSTALLED = "telemetry.otlp_endpoint is set, but OpenTelemetry's exporter is not installed."
INSTALL = "Run: pip install 'dataq-platform[otel]'"

_collector: "Collector | None" = None


def configure_export(config: Config) -> None:
    """Choose where this process sends traces and metrics. Nothing is reached yet."""
    global _collector
    if not config.telemetry.otlp_endpoint:
        _collector = None
    elif _collector is None or _collector.settings != config.telemetry:
        try:
            from dataq_platform.telemetry.otlp import Collector
        except ImportError:
            logging.getLogger("dataq").warning("%s %s", NOT_INSTALLED, INSTALL)
        else:
            _collector = Collector(config.project, config.telemetry)


def collector() -> "Collector | None":
    return _collector


@contextmanager
def span(name: str, **attributes: str | int | None) -> Iterator["Attributes"]:
    """Time a block. It may add attributes, of which `error` marks it as failed."""
    if _collector is None:
        yield attributes
    else:
        with _collector.span(name, attributes):
            yield attributes
