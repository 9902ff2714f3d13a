"""Judging a call: by its status, its exception, or what its body says beside the rows that came."""

from urllib.parse import parse_qsl

from shaper.decoding.body import Document
from shaper.decoding.reply import Reply, too_deep
from shaper.errors import CallStopped, Phrase, ProfileCodeError, ToolError
from shaper.failures.advice import quoting, without_credentials
from shaper.failures.exceptions import failure_from, is_control_flow, log_exception
from shaper.failures.failure import SUCCESS, Failure, Verdict, failure_for
from shaper.failures.http import line_in, refusal_in, upstream_failure
from shaper.failures.reported import Found
from shaper.failures.statement import statement_in
from shaper.failures.weighing import Weighing
from shaper.failures.writes import ACCEPTED, verdict_on_failure
from shaper.profile.plan import Plan
from shaper.wording.call import Call
from shaper.wording.words import Words


def judge(document: Document, found: Found | CallStopped, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a decoded reply. `found` is its rows, or else why they are not where the profile says."""
    if document.rows is not None and reply.status != ACCEPTED:  # pruning keeps only a read's plain success
        return SUCCESS
    rows = failure_in_words(found, plan.words) if isinstance(found, CallStopped) else found
    return Weighing(document, rows, reply, plan, call).verdict()


def judge_refusal(reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a reply that is an exception or has an error status."""
    if reply.error and not (reply.status and reply.status >= 300):
        return judge_exception(reply.error, reply, plan, call)
    if reply.error:
        _log_or_raise(reply.error, plan, call)
    return _verdict(upstream_failure(refusal_in(reply, plan), reply, plan.error, call.now), reply, plan, call)


def judge_redirect(reply: Reply, path: str, query: str, plan: Plan, call: Call) -> Verdict:
    """The verdict on a redirect that was not followed. Where it leads is all that the source has said."""
    said = statement_in(dict(parse_qsl(query))).quoted
    failure = failure_for("rejected", plan.words("redirected", path=path), http_status=reply.status)
    return _verdict(quoting(failure, said, plan.words), reply, plan, call)


def judge_exception(error: Exception, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a call that raised, or whose reply could not be shaped."""
    if isinstance(error, RecursionError) and reply.error is None:
        error = too_deep()
    if isinstance(error, CallStopped):
        failure = failure_in_words(error, plan.words)
        said = line_in(reply, plan) if failure.layer == "decoding" else ""
        return _verdict(quoting(failure, "" if said in failure.message else said, plan.words), reply, plan, call)
    cause = error.error if isinstance(error, ProfileCodeError) else error
    _log_or_raise(cause, plan, call)
    is_profiles_bug = cause is not error and not isinstance(cause, ToolError)
    failure = failure_from(cause)
    return _verdict(failure_for("tool_error", failure.message) if is_profiles_bug else failure, reply, plan, call)


def failure_in_words(stop: CallStopped, words: Words) -> Failure:
    return failure_for(stop.reason, words.say(Phrase(stop.phrase, **stop.values)).strip())


def _verdict(failure: Failure, reply: Reply, plan: Plan, call: Call) -> Verdict:
    return verdict_on_failure(without_credentials(failure, call.failure_redactor()), reply, plan)


def _log_or_raise(error: Exception, plan: Plan, call: Call) -> None:
    is_advice = isinstance(error, ToolError)
    if is_control_flow(error) or (call.reraises and not is_advice):
        raise error
    if not is_advice:
        log_exception(error, call.tool or plan.source, call.failure_redactor())
