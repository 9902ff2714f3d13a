"""The steps, in their order."""

import io
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from shaper.errors import ToolError
from shaper.failures.envelopes import Report, describe, find_report, is_record
from shaper.failures.exceptions import failure_from, is_control_flow, log_exception, never_connected
from shaper.failures.failure import Failed, Failure
from shaper.failures.http import is_response, method_of, next_link, upstream_failure
from shaper.failures.rules import broken_rule
from shaper.inference.layout import Layout, infer_layout
from shaper.pipeline.call import Call, Store
from shaper.pipeline.cells import scalar_text
from shaper.pipeline.decode import (
    MAX_BODY,
    Document,
    check_limits,
    declared_charset,
    decode,
    open_strings,
    too_deep,
)
from shaper.pipeline.fields import drop_absent_fields, note_others, read_chosen_fields, read_fields
from shaper.pipeline.page import Page
from shaper.pipeline.respond import failure_result, page_result
from shaper.pipeline.result import Result
from shaper.pipeline.rows import read_page
from shaper.pipeline.select import apply_query
from shaper.pipeline.skim import skimmer_for
from shaper.profile.plan import Plan, ProfileLike, plan_for
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, shallow

_SAFE_METHODS = (None, "GET", "HEAD", "OPTIONS")


def shape(
    data: Any,
    profile: ProfileLike = None,
    *,
    args: Mapping[str, Any] | None = None,
    now: datetime | None = None,
    status: int | None = None,
    headers: Mapping[str, str] | None = None,
    store: Store | None = None,
) -> Result:
    """Turns a response into compact text for a model.

    `data` is a body (bytes or text), Python data, an HTTP response or an exception. `profile` is a Profile,
    a name or a path; with none, the rows and fields are chosen from the data. `args` fill the wording.
    With a `store`, what is cut is kept there for `read_result`.

    A problem with `data` never raises: it gives status "error" and text that says what to do.
    """
    plan, call = plan_for(profile), Call()
    call.args, call.now, call.status, call.store = args, now, status, store
    if headers:
        call.headers = {name.lower(): value for name, value in headers.items()}
    return finish(prepare(data, plan, call), plan, call)


def prepare(data: Any, plan: Plan, call: Call) -> Page | Failure:
    """Everything up to the wording, which a tool may adjust with what it knows of paging."""
    try:
        if type(data) not in (bytes, dict, list, str):
            if isinstance(data, Exception):
                return failure_of(data, plan, call)
            data = _body_of(data, call)
        call.response = data
        if call.status and call.status >= 300:
            return _refusal(data, plan, call)
        if type(data) is not bytes and type(data) is not str:
            return _read(Document(data), plan, call)
        check_limits(data)
        if not data and (plan.writes or call.status in (201, 202, 204, 205) or call.method == "HEAD"):
            return Page([])
        return _skim(data, plan, call) or _read(decode(data, plan, call), plan, call)
    except Exception as error:
        return failure_of(error, plan, call)


def finish(outcome: Page | Failure, plan: Plan, call: Call) -> Result:
    if call.method not in _SAFE_METHODS and not plan.writes and _was_a_write(plan, call):
        plan = plan.as_write
    if isinstance(outcome, Page):
        try:
            return page_result(outcome, plan, call)
        except Exception as error:
            outcome = failure_of(error, plan, call)
    return failure_result(outcome, plan, call)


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
        call.response = _body_of(response, call)
        return _refusal(call.response, plan, call)
    failure = failure_from(error)
    call.method = call.method or method_of(error)
    if failure.layer == "transport" and _may_write(plan, call) and not never_connected(error):
        failure.retry = "unknown"
    return failure


def _may_write(plan: Plan, call: Call) -> bool:
    return plan.writes or (plan.profile.tool.writes is None and call.method not in _SAFE_METHODS)


def _was_a_write(plan: Plan, call: Call) -> bool:
    """For a profile that does not say. Old systems search by POST, so that counts only with a write's status."""
    return _may_write(plan, call) and (call.method != "POST" or call.status in (201, 202, 204))


def _body_of(data: Any, call: Call) -> Any:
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


def _refusal(data: Any, plan: Plan, call: Call) -> Failure:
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


def _skim(body: bytes | str, plan: Plan, call: Call) -> Page | None:
    """The page, from a pruned decoding. Anything but a plain success is left to the full one to explain."""
    skimmer = skimmer_for(plan)
    if skimmer is None or (declared_charset(plan, call) or "utf-8").lower() != "utf-8":
        return None
    data = skimmer.decode(body)
    if not data or type(data) is str or find_report(data, plan.profile.error):
        return None
    try:
        page = _page(data, plan, plan, call)
    except (Failed, ValueError):
        return None
    if not isinstance(page, Page) or not page.received:
        return None
    skimmer.saw(page.received if call.store is None else 0)
    return page


def _read(document: Document, plan: Plan, call: Call) -> Page | Failure:
    data = shallow(document.data)
    if type(data) is not dict and not is_blank(data) and not isinstance(data, list | LazyList | Iterator):
        if plan.columns and document.kind != "text":
            raise Failed("changed_shape", "not_rows", path="@")
        return Page.of_text(scalar_text(data), "text", is_automatic=True)
    report = find_report(data, plan.profile.error, xml=document.kind == "xml")
    try:
        layout = plan if plan.rows and plan.columns else infer_layout(data, plan)
        if report and not plan.rows and not report.unfinished and (report.certain or _is_error_part(layout)):
            return _reported(report, None, data, plan, call)
        outcome = _page(data, layout, plan, call)
    except Failed:
        if report and not report.unfinished:
            return _reported(report, None, data, plan, call)
        if (opened := open_strings(data)) is data:
            raise
        return _read(Document(opened), plan, call)
    may_hide_json = not plan.rows and not report and type(data) is dict and len(data) < 5
    if may_hide_json and (opened := open_strings(data, 2)) is not data:
        return _read(Document(opened), plan, call)
    return _reported(report, outcome, data, plan, call) if report else outcome


def _is_error_part(layout: Layout | Plan) -> bool:
    """Whether what was taken for rows is the error's own list or object."""
    return layout.rows is not None and re.search(r"(?i)error|fault|detail|message|meta", layout.rows.text) is not None


def _page(data: Any, layout: Layout | Plan, plan: Plan, call: Call) -> Page | Failure:
    page = read_page(data, layout, plan, holding=call.store is not None)
    if type(data) is not dict and isinstance(data, Iterator):
        call.response = page.rows
    if call.headers and page.has_more is None and next_link(call.headers):
        page.has_more = True
    page.skip = call.skip
    if plan.profile.require and (failure := broken_rule(plan.profile.require, data, page.rows, plan.words)):
        return failure
    if plan.query and page.received:
        apply_query(page, plan.query, plan)
    if plan.columns:
        read_fields(page, plan.columns, plan)
        drop_absent_fields(page, plan)
    elif isinstance(layout, Layout):
        page.is_small = layout.is_small
        read_chosen_fields(page, plan)
        note_others(page, layout, data, plan)
    return page


def _reported(report: Report, outcome: Page | Failure | None, data: Any, plan: Plan, call: Call) -> Page | Failure:
    """What an error in the body means, given the rows, if any, that came with it."""
    if report.nothing_found:
        return Page([])
    page = outcome if isinstance(outcome, Page) else None
    if report.unfinished:
        report = Report(plan.words("incomplete"), reason="unavailable")
        if outcome is not None and page is None:
            return outcome
    failure = upstream_failure(report, call.status, call.headers, plan.profile.error, call.now)
    if page is None or not page.received:
        return failure
    if page.is_record and page.rows[:1][0] is data:
        wanted = [trail[0] for column in plan.columns for trail in column.reads if trail]
        return page if not report.certain and is_record(data, wanted) else failure
    if all(is_blank(value) for values in page.values for value in values):
        return failure
    page.partial = failure
    return page
