import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


class Telemetry:
    """What a real SDK has been given."""

    def __init__(self):
        self.exporter, self.reader = InMemorySpanExporter(), InMemoryMetricReader()
        self.tracers, self.meters = TracerProvider(), MeterProvider([self.reader])
        self.tracers.add_span_processor(SimpleSpanProcessor(self.exporter))

    @property
    def spans(self):
        return self.exporter.get_finished_spans()

    def points(self, name):
        data = self.reader.get_metrics_data()
        scopes = [scope for resource in (data.resource_metrics if data else ()) for scope in resource.scope_metrics]
        return [
            point for scope in scopes for each in scope.metrics if each.name == name for point in each.data.data_points
        ]

    def everything(self):
        return [span.to_json() for span in self.spans], self.reader.get_metrics_data()


@pytest.fixture
def telemetry(monkeypatch):
    """The API lets a process set its providers only once, so they are patched in, as are the tracers that keep one."""
    sdk = Telemetry()
    monkeypatch.setattr("opentelemetry.trace._TRACER_PROVIDER", sdk.tracers)
    monkeypatch.setattr("opentelemetry.metrics._internal._METER_PROVIDER", sdk.meters)
    monkeypatch.setattr("mcp.shared._otel._tracer", sdk.tracers.get_tracer("mcp-python-sdk"))
    return sdk
