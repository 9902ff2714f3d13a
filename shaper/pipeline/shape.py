"""The steps, in their order."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from shaper.decoding.body import (
    Document,
    check_limits,
    declared_charset,
    decode,
    open_strings,
)
from shaper.decoding.pruning import skimmer_for
from shaper.failures.envelopes import find_report
from shaper.failures.failure import Failed, Failure
from shaper.failures.http import next_link
from shaper.failures.rules import broken_rule
from shaper.failures.status_words import reads_as_refusal
from shaper.inference.layout import Layout, layout_for
from shaper.pipeline.choose import drop_absent_fields, note_others, read_chosen_fields, read_fields
from shaper.pipeline.faults import body_of, failure_of, is_error_part, plan_in_effect, refusal, reported, unannounced
from shaper.pipeline.locate import read_page
from shaper.pipeline.page import Page
from shaper.pipeline.respond import failure_result, page_result
from shaper.pipeline.result import Result
from shaper.pipeline.select import apply_query
from shaper.profile.plan import Plan, ProfileLike, plan_for
from shaper.render.cells import scalar_text
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, shallow
from shaper.wording.call import Call, Store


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
    call.args, call.now, call.status, call.store = args, now, int(status) if status else None, store
    if headers:
        call.headers = {name.lower(): value for name, value in headers.items()}
    return finish(prepare(data, plan, call), plan, call)


def prepare(data: Any, plan: Plan, call: Call) -> Page | Failure:
    """Everything up to the wording, which a tool may adjust with what it knows of paging."""
    try:
        if type(data) not in (bytes, dict, list, str):
            if isinstance(data, Exception):
                return failure_of(data, plan, call)
            data = body_of(data, call)
            plan = plan_in_effect(plan, call)
        call.response = data
        if call.status and call.status >= 300:
            return refusal(data, plan, call)
        if type(data) is not bytes and type(data) is not str:
            return _read(Document(data), plan, call)
        check_limits(data)
        if not data and (plan.writes or call.status in (201, 202, 204, 205) or call.method == "HEAD"):
            return Page([])
        return _skim(data, plan, call) or _read(decode(data, plan, call), plan, call)
    except Exception as error:
        return failure_of(error, plan, call)


def finish(outcome: Page | Failure, plan: Plan, call: Call) -> Result:
    plan = plan_in_effect(plan, call) if call.method else plan
    if isinstance(outcome, Page):
        try:
            return page_result(outcome, plan, call)
        except Exception as error:
            outcome = failure_of(error, plan, call)
    return failure_result(outcome, plan, call)


def _skim(body: bytes | str, plan: Plan, call: Call) -> Page | None:
    """The page, from a pruned decoding. Anything but a plain success is left to the full one to explain."""
    skimmer = skimmer_for(plan)
    if skimmer is None or plan.writes or (declared_charset(plan, call) or "utf-8").lower() != "utf-8":
        return None
    data = skimmer.decode(body, defer=call.store is None)  # a store wants every row
    if not data or type(data) is str or find_report(data, plan.profile.error):
        return None
    try:
        layout = layout_for(data, plan)
        if isinstance(layout, Layout) and not _rows_are_deferred(layout, data):
            return None
        page = _page(data, layout, plan, call)
    except (Failed, ValueError, ArithmeticError):
        return None
    if not isinstance(page, Page) or not page.received or page.is_small:
        return None
    skimmer.saw(page.received)
    return page


def _read(document: Document, plan: Plan, call: Call) -> Page | Failure:
    data = shallow(document.data)
    if type(data) is not dict and not is_blank(data) and not isinstance(data, list | LazyList | Iterator):
        if plan.columns:
            raise Failed("changed_shape", "not_rows", path="@")
        if plan.writes and reads_as_refusal(scalar_text(data)):
            raise Failed("undecodable", "as_sent", text=scalar_text(data))
        return Page.of_text(scalar_text(data), "text", is_automatic=True)
    report = find_report(data, plan.profile.error, xml=document.kind == "xml")
    may_hide_rows = not plan.rows and not plan.columns and not report and type(data) is dict and len(data) < 5
    if may_hide_rows and (opened := open_strings(data, 2)) is not data:
        return _read(Document(opened), plan, call)
    try:
        layout = layout_for(data, plan)
        if report and not plan.rows and not report.unfinished and (report.certain or is_error_part(layout)):
            return reported(report, None, data, plan, call)
        outcome = _page(data, layout, plan, call)
        if document.has_total_row and isinstance(outcome, Page):
            outcome.note(plan.words("total_row"))
    except Failed:
        if (report := report or unannounced(data, None, plan)) and not report.unfinished:
            return reported(report, None, data, plan, call)
        if (opened := open_strings(data)) is data:
            raise
        return _read(Document(opened), plan, call)
    report = report or unannounced(data, outcome, plan)
    return reported(report, outcome, data, plan, call) if report else outcome


def _rows_are_deferred(layout: Layout, data: Any) -> bool:
    """Only then is a page sure to be what full decoding gives: a record's lists must be there to be judged."""
    return layout.rows is not None and "[]" not in layout.rows.text and isinstance(layout.rows.get(data), LazyList)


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
