"""The outcome of a write: done, refused or unknown. A doubt is never worded as either of the others."""

from dataclasses import replace

from shaper.decoding.reply import Reply
from shaper.errors import ToolError
from shaper.failures.exceptions import never_connected
from shaper.failures.failure import Failure, failure_for
from shaper.failures.status_words import reads_as_refusal
from shaper.failures.verdict import Verdict
from shaper.profile.plan import Plan

_SAFE_METHODS = (None, "GET", "HEAD", "OPTIONS")
_LAYERS_AFTER_THE_REPLY = ("decoding", "shape", "validation", "tool")
_CREATED = 201


def is_write(reply: Reply, plan: Plan) -> bool:
    """Whether the call changes data. Old systems search by POST, so an undeclared one needs a write's status."""
    if plan.writes or reply.method is None:
        return plan.writes
    return _may_write(reply, plan) and (reply.method != "POST" or reply.status in (201, 202, 204))


def verdict_on_failure(failure: Failure, reply: Reply, plan: Plan) -> Verdict:
    """What a failure means, given that the call may have changed data before it."""
    writes = is_write(reply, plan)
    if writes and _went_through(failure, reply, plan):
        return Verdict("success", replace(failure, layer="shape") if failure.layer == "tool" else failure, True)
    if failure.retry == "unknown" or (_may_write(reply, plan) and _is_in_doubt(failure, reply, writes)):
        return in_doubt(failure)
    return Verdict("failure", failure, writes)


def verdict_on_redirect(reply: Reply, target: str, plan: Plan) -> Verdict:
    """The verdict on a redirect that was not followed. After a write, a 303 means "done; see this other page"."""
    if plan.writes and reply.status == 303 and not reads_as_refusal(target):
        return Verdict("success", is_write=True)
    refusal = failure_for("rejected", plan.words("redirected"), http_status=reply.status)
    return verdict_on_failure(refusal, Reply(status=reply.status, method=reply.method), plan)


def in_doubt(failure: Failure) -> Verdict:
    return Verdict("unknown", replace(failure, retry="unknown"), True)


def after_retry(earlier: Verdict, later: Verdict) -> Verdict:
    """The verdict on a call that was tried twice. A refusal of the second try does not undo the first."""
    return in_doubt(later.failure) if earlier.outcome == "unknown" and later.failure and not later.has_data else later


def _may_write(reply: Reply, plan: Plan) -> bool:
    return plan.writes or (plan.profile.tool.writes is None and reply.method not in _SAFE_METHODS)


def _went_through(failure: Failure, reply: Reply, plan: Plan) -> bool:
    """Whether the write succeeded although its reply cannot be shown. Worded as a failure, it would be repeated."""
    if reply.body is None:
        return False
    if reply.status == _CREATED:
        return True
    if failure.layer == "decoding":
        start = reply.body[:300] if isinstance(reply.body, bytes | str) else ""
        start = start.decode(errors="replace") if isinstance(start, bytes) else start
        return not plan.profile.error.success and not reads_as_refusal(start.partition("{")[0])
    return failure.layer in _LAYERS_AFTER_THE_REPLY


def _is_in_doubt(failure: Failure, reply: Reply, writes: bool) -> bool:
    status = reply.status or 0
    if status >= 400:
        # A 503 or 429 says that the request was turned away; after other server errors nobody knows.
        return failure.reason == "unavailable" and status >= 500 and status != 503
    if reply.error:  # it may have been raised after the write
        return not isinstance(reply.error, ToolError) and not never_connected(reply.error)
    if status >= 300 or failure.layer == "decoding":
        return writes
    return failure.retry == "later" and failure.reason != "rate_limit"
