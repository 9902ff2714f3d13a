"""Judging a call: by its status, its exception, or the errors in its body beside the rows that came."""

import re
from typing import Any, Protocol

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.limits import too_deep
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped, ProfileCodeError, ToolError
from shaper.failures.advice import without_credentials
from shaper.failures.body_error import BodyError
from shaper.failures.envelopes import find_error, is_record
from shaper.failures.exceptions import failure_from, is_control_flow, log_exception
from shaper.failures.failure import Failure, failure_for
from shaper.failures.http import refusal_in, upstream_failure
from shaper.failures.status_words import reads_as_refusal, stated_outcome
from shaper.failures.verdict import Verdict
from shaper.failures.writes import is_write, verdict_on_failure
from shaper.profile.plan import Plan
from shaper.values.numbers import is_blank
from shaper.values.plain import Rows
from shaper.wording.call import Call
from shaper.wording.words import Words

_SUCCESSES = {writes: Verdict("success", None, writes) for writes in (False, True)}
_ERROR_PART = re.compile(r"error|fault|detail|message|meta", re.IGNORECASE)


class Found(Protocol):
    """What a verdict needs to know of the rows."""

    @property
    def rows(self) -> Rows: ...
    @property
    def is_record(self) -> bool: ...
    @property
    def is_small(self) -> bool: ...
    @property
    def rows_path(self) -> str: ...


def judge(document: Document, found: Found | CallStopped, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a decoded reply. `found` is its rows, or else why they are not where the profile says."""
    writes = is_write(reply, plan)
    if document.rows is not None:  # pruning keeps only a plain success
        return _SUCCESSES[writes]
    if writes and type(document.data) is str and reads_as_refusal(document.data):
        return judge_exception(CallStopped("undecodable", "as_sent", text=document.data), reply, plan, call)
    page = None if isinstance(found, CallStopped) or not len(found.rows) else found
    error = _error_in(document, page, writes, plan)
    if isinstance(found, CallStopped) and (error is None or error.unfinished):
        return judge_exception(found, reply, plan, call)
    if error is None:
        return _SUCCESSES[writes]
    if page and not plan.rows and _rows_are_the_error(error, page):
        page = None
    if page and _is_a_column(error, page, document.data, writes, plan):
        return _SUCCESSES[writes]
    if error.nothing_found:
        return Verdict("success", None, writes, nothing_found=True)
    if error.unfinished:
        error = BodyError(plan.words("incomplete"), reason="unavailable")
    verdict = _verdict(upstream_failure(error, reply, plan.profile.error, call.now), reply, plan, call)
    is_partial = page and _is_data_beside(error, page, document.data, writes, plan)
    return replace(verdict, outcome="partial") if is_partial else verdict


def judge_refusal(reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a reply that is an exception or has an error status."""
    if reply.error and not (reply.status and reply.status >= 300):
        return judge_exception(reply.error, reply, plan, call)
    if reply.error:
        _log_or_raise(reply.error, plan, call)
    return _verdict(upstream_failure(refusal_in(reply, plan), reply, plan.profile.error, call.now), reply, plan, call)


def judge_exception(error: Exception, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a call that raised, or whose reply could not be shaped."""
    if isinstance(error, RecursionError) and reply.error is None:
        error = too_deep()
    if isinstance(error, CallStopped):
        return _verdict(failure_in_words(error, plan.words), reply, plan, call)
    cause = error.error if isinstance(error, ProfileCodeError) else error
    _log_or_raise(cause, plan, call)
    is_profiles_bug = cause is not error and not isinstance(cause, ToolError)
    failure = failure_from(cause)
    return _verdict(failure_for("tool_error", failure.message) if is_profiles_bug else failure, reply, plan, call)


def failure_in_words(stop: CallStopped, words: Words) -> Failure:
    return failure_for(stop.reason, words(stop.phrase, **stop.values).strip())


def _verdict(failure: Failure, reply: Reply, plan: Plan, call: Call) -> Verdict:
    return verdict_on_failure(without_credentials(failure, call.failure_redactor()), reply, plan)


def _log_or_raise(error: Exception, plan: Plan, call: Call) -> None:
    is_advice = isinstance(error, ToolError)
    if is_control_flow(error) or (call.reraises and not is_advice):
        raise error
    if not is_advice:
        log_exception(error, call.tool or plan.source, call.failure_redactor())


def _error_in(document: Document, page: Found | None, writes: bool, plan: Plan) -> BodyError | None:
    """The error in a known envelope. One in any other keys counts only with no rows, or with nothing else."""
    if error := find_error(document.data, plan.profile.error, xml=document.kind == "xml"):
        return error
    return stated_outcome(document.data, alone=bool(page)) if not page or writes or page.is_small else None


def _rows_are_the_error(error: BodyError, page: Found) -> bool:
    """Whether what was guessed to be the rows is the error's own list or object."""
    return not error.unfinished and (error.certain or _ERROR_PART.search(page.rows_path) is not None)


def _is_a_column(error: BodyError, page: Found, data: Any, writes: bool, plan: Plan) -> bool:
    """Whether the response is one record, and what looked like an error is only one of its fields."""
    if error.certain or error.unfinished or not _is_the_whole_body(page, data):
        return False
    wanted = [trail[0] for column in plan.columns for trail in column.reads if trail]
    if error.flag and error.flag not in wanted and (error.message or writes):
        return False
    return is_record(data, wanted) and not (writes and error.message)


def _is_data_beside(error: BodyError, page: Found, data: Any, writes: bool, plan: Plan) -> bool:
    """Whether the rows are a partial result, rather than part of a refusal."""
    is_refusal = error.certain and (writes or page.is_small)
    if is_refusal or _is_the_whole_body(page, data) or (page.is_record and error.flag):
        return False
    rows = page.rows[: plan.max_rows]
    values = [value for path in plan.field_paths for value in path.column(rows)] if plan.field_paths else rows
    return not all(map(is_blank, values))


def _is_the_whole_body(page: Found, data: Any) -> bool:
    return page.is_record and page.rows[:1][0] is data
