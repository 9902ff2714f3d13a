"""What an exception, an error status or an error in the body means for a call."""

import io
import re
from collections.abc import Iterator
from typing import Any

from shaper.decoding.body import (
    MAX_BODY,
    check_limits,
    decode,
    too_deep,
)
from shaper.errors import ToolError
from shaper.failures.body_error import Report, describe
from shaper.failures.envelopes import is_record
from shaper.failures.exceptions import failure_from, is_control_flow, log_exception, never_connected, said_by, status_of
from shaper.failures.failure import Failed, Failure
from shaper.failures.http import is_response, method_of, upstream_failure
from shaper.failures.status_words import reads_as_refusal, stated_outcome
from shaper.inference.layout import Layout
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.values.numbers import is_blank
from shaper.values.plain import shallow
from shaper.wording.call import Call

_SAFE_METHODS = (None, "GET", "HEAD", "OPTIONS")


def failure_of(error: Exception, plan: Plan, call: Call) -> Failure:
    if isinstance(error, RecursionError) and call.response is not None:
        error = too_deep()
    if isinstance(error, Failed):
        return Failure(error.reason, plan.words(error.phrase, **error.values).strip())
    if is_control_flow(error) or (call.reraises and not isinstance(error, ToolError)):
        raise error
    if not isinstance(error, ToolError):
        log_exception(error, call.tool or plan.source, call.hidden())
    if is_response(response := getattr(error, "response", None)):
        call.response = body_of(response, call)
        return refusal(call.response, plan, call)
    if status := status_of(error):
        call.status = status
        return refusal(said_by(error), plan, call)
    failure = failure_from(error)
    call.method = call.method or method_of(error)
    if plan.writes and call.response is not None and not isinstance(call.response, Iterator):
        failure.layer = "shape"  # the tool had returned, so the fault is in shaping its reply
    elif _may_write(plan, call) and not isinstance(error, ToolError) and not never_connected(error):
        failure.retry = "unknown"  # it may have been raised after the write
    return failure


def was_written(failure: Failure, plan: Plan, call: Call) -> bool:
    """Whether a write succeeded although its reply cannot be shown. In doubt, the model is told to check."""
    if not plan.writes or call.response is None:
        return False
    if call.status == 201:
        return True
    if failure.layer not in ("decoding", "shape", "validation"):
        return False
    reply = call.response[:300] if isinstance(call.response, bytes | str) else ""
    reply = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    if failure.layer == "decoding" and (plan.profile.error.success or reads_as_refusal(reply.partition("{")[0])):
        failure.retry = "unknown"
        return False
    return True


def _may_write(plan: Plan, call: Call) -> bool:
    return plan.writes or (plan.profile.tool.writes is None and call.method not in _SAFE_METHODS)


def plan_in_effect(plan: Plan, call: Call) -> Plan:
    """For a profile that does not say if it writes. Old systems search by POST, so that needs a write's status."""
    is_write = _may_write(plan, call) and (call.method != "POST" or call.status in (201, 202, 204))
    return plan.as_write if is_write and not plan.writes else plan


def body_of(data: Any, call: Call) -> Any:
    if isinstance(data, io.BufferedIOBase | io.RawIOBase | io.TextIOBase):
        return data.read(MAX_BODY + 1)
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if not is_response(data):
        return shallow(data) if isinstance(data, str) else data
    call.status, call.method = data.status_code, method_of(data)
    call.headers = {name.lower(): value for name, value in data.headers.items()}
    try:
        return data.content
    except RuntimeError:  # a streamed response that nobody has read
        if data.status_code < 300:
            raise
        return b""


def refusal(data: Any, plan: Plan, call: Call) -> Failure:
    """The failure behind an error status, in the source's own words where it has any."""
    try:
        if isinstance(data, bytes | str):
            check_limits(data)
            data = decode(data, plan.for_error_body, call).data
        report = (
            Report(data.strip().partition("\n")[0]) if isinstance(data, str) else describe(data, plan.profile.error)
        )
    except Failed as error:
        report = Report(str(error.values.get("title", "")))
    except RecursionError:
        report = Report()
    failure = upstream_failure(report, call.status, call.headers, plan.profile.error, call.now)
    # A 503 or 429 says that the request was turned away; after other server errors nobody knows.
    if failure.reason == "unavailable" and (call.status or 0) >= 500 and call.status != 503 and _may_write(plan, call):
        failure.retry = "unknown"
    return failure


def is_error_part(layout: Layout | Plan) -> bool:
    """Whether what was taken for rows is the error's own list or object."""
    return layout.rows is not None and re.search(r"(?i)error|fault|detail|message|meta", layout.rows.text) is not None


def unannounced(data: Any, outcome: Page | Failure | None, plan: Plan) -> Report | None:
    """An error in no known envelope, looked for only where there are no rows or nothing else."""
    has_rows = isinstance(outcome, Page) and outcome.received > 0
    if has_rows and not (plan.writes or (isinstance(outcome, Page) and outcome.is_small)):
        return None
    return stated_outcome(data, alone=has_rows)


def reported(report: Report, outcome: Page | Failure | None, data: Any, plan: Plan, call: Call) -> Page | Failure:
    """What an error in the body means, given the rows, if any, that came with it."""
    page = outcome if isinstance(outcome, Page) and outcome.received else None
    if page and not report.unfinished and _is_a_column(report, page, data, plan):
        return page
    if report.nothing_found:
        return Page([])
    if report.unfinished:
        report = Report(plan.words("incomplete"), reason="unavailable")
        if isinstance(outcome, Failure):
            return outcome
    failure = upstream_failure(report, call.status, call.headers, plan.profile.error, call.now)
    if failure.retry == "later" and failure.reason != "rate_limit" and _may_write(plan, call):
        failure.retry = "unknown"
    if page is None or all(is_blank(value) for values in page.values for value in values):
        return failure
    is_refusal = report.certain and (plan.writes or page.is_small)
    if is_refusal or (page.is_record and (page.rows[:1][0] is data or report.flag)):
        return failure
    page.partial = failure
    return page


def _is_a_column(report: Report, page: Page, data: Any, plan: Plan) -> bool:
    """Whether the response is one record, and what looked like an error is only one of its fields."""
    if report.certain or not page.is_record or page.rows[:1][0] is not data:
        return False
    wanted = [trail[0] for column in plan.columns for trail in column.reads if trail]
    if report.flag and report.flag not in wanted and (report.message or plan.writes):
        return False
    return is_record(data, wanted) and not (plan.writes and report.message)
