"""Spans and metrics, by OpenTelemetry's conventions. They hold names, counts and codes, never arguments or data.

Nothing is imported or counted until the application has set up an SDK.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import lru_cache
from time import perf_counter
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from shaper.callers import caller_id
from shaper.failures.exceptions import log_exception
from shaper.pipeline.result import Result
from shaper.tokens import Savings, estimates_savings

if TYPE_CHECKING:
    from opentelemetry.metrics import Meter
    from opentelemetry.trace import Span, Tracer

Attributes = dict[str, Any]

_SCOPE = "shaper"
# The seconds that each convention advises.
_TOOL_BUCKETS = [0.01 * 2**step for step in range(14)]
_HTTP_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]
_MCP_BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300]
_PORTS = {"http": 80, "https": 443}


def _provider(module: str, getter: str) -> Any:
    """An SDK's provider, or None. An application that has one has imported the API to set it."""
    provider = (get := getattr(sys.modules.get(module), getter, None)) and get()
    return None if provider is None or type(provider).__module__.startswith(module) else provider


def _tracer() -> "Tracer | None":
    provider = _provider("opentelemetry.trace", "get_tracer_provider")
    return provider and _tracer_of(provider)  # type: ignore[no-any-return]


def _instruments() -> "_Instruments | None":
    provider = _provider("opentelemetry.metrics", "get_meter_provider")
    return provider and _instruments_of(provider)


def is_on() -> bool:
    is_loaded = "opentelemetry.trace" in sys.modules or "opentelemetry.metrics" in sys.modules
    return is_loaded and bool(_tracer() or _instruments())


class _Instruments:
    def __init__(self, meter: "Meter") -> None:
        def seconds(name: str, about: str, buckets: list[float]) -> Any:
            return meter.create_histogram(name, "s", about, explicit_bucket_boundaries_advisory=buckets)

        self.tool = seconds("gen_ai.execute_tool.duration", "The duration of a tool's call.", _TOOL_BUCKETS)
        self.http = seconds("http.client.request.duration", "The duration of a request to a source.", _HTTP_BUCKETS)
        self.mcp = seconds("mcp.client.operation.duration", "The duration of a call to an MCP server.", _MCP_BUCKETS)
        self.calls = meter.create_counter("shaper.calls", "{call}", "Calls of tools.")
        self.failures = meter.create_counter("shaper.failures", "{call}", "Calls that failed.")
        self.tokens = meter.create_counter("shaper.tokens", "{token}", "Estimated tokens, before and after shaping.")


_tracer_of = lru_cache(maxsize=1)(lambda provider: provider.get_tracer(_SCOPE))
_instruments_of = lru_cache(maxsize=1)(lambda provider: _Instruments(provider.get_meter(_SCOPE)))
current_trace: ContextVar["CallTrace | None"] = ContextVar("trace", default=None)


class CallTrace:
    """One call, from its start. `relayed` is the `_meta` of an MCP request that is passed on to a server."""

    def __init__(self, tool: str, *, relayed: Mapping[str, Any] | None = None) -> None:
        self.http_status: int | None = None
        self.outcome: str | None = None  # of a write
        self.goes_on = False  # past this `Runner.traced`, in another
        self.results: list[Result] = []
        self._tool, self._started, self._is_relayed = tool, perf_counter(), relayed is not None
        self._named: Attributes = {"gen_ai.tool.name": tool}
        self._is_counted_inside = self._is_ended = self._owns_span = False
        if (outer := current_trace.get()) and outer._tool == tool:  # a hook, around a function that is shaped already
            outer._is_counted_inside = True
        self._span = self._start_span(tracer, relayed) if (tracer := _tracer()) else None

    @property
    def seconds(self) -> float:
        return perf_counter() - self._started

    @property
    def has_result(self) -> bool:
        return bool(self.results) or self._is_counted_inside

    def _start_span(self, tracer: "Tracer", relayed: Mapping[str, Any] | None) -> "Span":
        from opentelemetry import propagate, trace

        current, attributes = trace.get_current_span(), self._named | {"gen_ai.operation.name": "execute_tool"}
        if relayed is None and (getattr(current, "attributes", None) or {}).get("gen_ai.tool.name") == self._tool:
            return current  # a server or a framework is tracing this call, and the conventions ask for one span
        self._owns_span = True
        if relayed is None:
            return tracer.start_span(f"execute_tool {self._tool}", attributes=attributes)
        parent = propagate.extract({key: value for key, value in relayed.items() if isinstance(value, str)})
        attributes["mcp.method.name"] = "tools/call"
        return tracer.start_span(f"tools/call {self._tool}", parent, trace.SpanKind.CLIENT, attributes)

    def carrier(self) -> dict[str, str]:
        """What a server needs in order to go on with the trace."""
        return _carrier(self._span) if self._span else {}

    def as_current_span(self) -> AbstractContextManager[object]:
        if not self._span:
            return nullcontext()
        from opentelemetry.trace import use_span

        return use_span(self._span, record_exception=False, set_status_on_exception=False)

    def end(self, error: str | None = None) -> None:
        """`error` is for a call that gave no result. Never an exception itself, whose message may quote data."""
        if self._is_ended:
            return
        self._is_ended = True
        if result := next(iter(self.results), None):
            error = (result.failure.reason if result.failure else "tool_error") if result.status == "error" else None
        if self._span:
            self._end_span(self._span, result, error)
        if not self._is_counted_inside and (instruments := _instruments()):
            self._count(instruments, result, error)
        self.results = []  # a proxy remembers its tasks' calls, and must not keep their responses too

    def _end_span(self, span: "Span", result: Result | None, error: str | None) -> None:
        facts: Attributes = {"enduser.id": caller_id(), "shaper.write.outcome": self.outcome}
        if result:
            facts |= {f"shaper.{key}": getattr(result, key) for key in ("status", "shown", "received", "cut")}
        span.set_attributes({key: value for key, value in facts.items() if value is not None})
        if error and (result or (self._owns_span and not self._is_counted_inside)):
            _mark_as_failed(span, error)
        if self._owns_span:
            span.end()

    def _count(self, instruments: _Instruments, result: Result | None, error: str | None) -> None:
        named = self._named | ({"error.type": error} if error else {})
        instruments.tool.record(self.seconds, named)
        if self._is_relayed:
            instruments.mcp.record(self.seconds, named | {"mcp.method.name": "tools/call"})
        instruments.calls.add(
            1, self._named | {"shaper.status": "error" if error else result.status if result else "ok"}
        )
        if error:
            instruments.failures.add(1, named)
        try:
            for savings in [copy_context().run(_estimated, each) for each in self.results]:
                for stage in ("before", "after"):
                    instruments.tokens.add(getattr(savings, stage), self._named | {"shaper.stage": stage})
        except Exception as failure:  # the call itself, perhaps a write, has succeeded
            log_exception(failure, "counting tokens")


def _estimated(result: Result) -> Savings:
    """Not by `result.savings`, which would keep the estimate for an application that wants the exact count."""
    estimates_savings.set(True)
    return result._count(result.text)


class RequestTrace:
    """One HTTP request. Whoever sends it adds the `headers`, and sets `answer` to its status or its exception."""

    def __init__(self) -> None:
        self.headers: dict[str, str] = {}
        self.answer: int | BaseException | None = None


@contextmanager
def traced_request(method: str, url: str) -> Iterator[RequestTrace]:
    request, started, target, span = RequestTrace(), perf_counter(), urlsplit(url), None
    named: Attributes = {"http.request.method": method, "server.address": target.hostname or ""}
    named["server.port"] = target.port or _PORTS.get(target.scheme, 0)
    if tracer := _tracer():
        from opentelemetry.trace import SpanKind

        # The path and the query have the call's arguments in them, and may have a credential.
        origin = {"url.full": f"{target.scheme}://{target.netloc.rpartition('@')[2]}/REDACTED"}
        span = tracer.start_span(method, kind=SpanKind.CLIENT, attributes=named | origin)
        request.headers = _carrier(span)
    try:
        yield request
    except BaseException as cancellation:
        request.answer = cancellation
        raise
    finally:
        answer = request.answer
        error = (str(answer) if answer >= 400 else None) if isinstance(answer, int) else type(answer).__name__
        named |= {"http.response.status_code": answer} if isinstance(answer, int) else {}
        if span:
            span.set_attributes(named)
            if error:
                _mark_as_failed(span, error)
            span.end()
        if instruments := _instruments():
            instruments.http.record(perf_counter() - started, named | ({"error.type": error} if error else {}))


def _carrier(span: "Span") -> dict[str, str]:
    """The span alone, without the baggage that a client may have sent."""
    from opentelemetry import context, propagate, trace

    carrier: dict[str, str] = {}
    propagate.inject(carrier, trace.set_span_in_context(span, context.Context()))
    return carrier


def _mark_as_failed(span: "Span", error: str) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attribute("error.type", error)
    span.set_status(StatusCode.ERROR)
