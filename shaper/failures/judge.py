"""Judging a call: by its status, its exception, or what its body says beside the rows that came."""

import dataclasses
from urllib.parse import parse_qsl

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.limits import too_deep
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped, ProfileCodeError, ToolError
from shaper.failures.advice import quoted_words, without_credentials
from shaper.failures.body_error import BodyError
from shaper.failures.envelopes import confirms_success
from shaper.failures.exceptions import failure_from, is_control_flow, log_exception
from shaper.failures.failure import Failure, failure_for
from shaper.failures.http import line_in, refusal_in, upstream_failure
from shaper.failures.reported import Found, has_values, is_data_beside, reported_error, statement_beside
from shaper.failures.statement import Statement, is_only_a_statement, statement_in
from shaper.failures.verdict import Verdict
from shaper.failures.writes import ACCEPTED, in_doubt, is_write, outcome_by_evidence, unreadable, verdict_on_failure
from shaper.profile.plan import Plan
from shaper.values.inline import inline
from shaper.wording.call import Call
from shaper.wording.words import Words

_SUCCESS = Verdict("success")
_FAILING = ("failure", "likely_failure")


def judge(document: Document, found: Found | CallStopped, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a decoded reply. `found` is its rows, or else why they are not where the profile says."""
    if document.rows is not None and reply.status != ACCEPTED:  # pruning keeps only a read's plain success
        return _SUCCESS
    return _Judgement(document, found, reply, plan, call).verdict()


def judge_refusal(reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a reply that is an exception or has an error status."""
    if reply.error and not (reply.status and reply.status >= 300):
        return judge_exception(reply.error, reply, plan, call)
    if reply.error:
        _log_or_raise(reply.error, plan, call)
    return _verdict(upstream_failure(refusal_in(reply, plan), reply, plan.profile.error, call.now), reply, plan, call)


def judge_redirect(reply: Reply, path: str, query: str, plan: Plan, call: Call) -> Verdict:
    """The verdict on a redirect that was not followed. Where it leads is all that the source has said."""
    said = statement_in(dict(parse_qsl(query))).quoted
    failure = failure_for("rejected", plan.words("redirected", path=path), http_status=reply.status)
    return _verdict(_quoting(failure, said, plan.words), reply, plan, call)


def judge_exception(error: Exception, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a call that raised, or whose reply could not be shaped."""
    if isinstance(error, RecursionError) and reply.error is None:
        error = too_deep()
    if isinstance(error, CallStopped):
        failure = failure_in_words(error, plan.words)
        said = line_in(reply, plan) if failure.layer == "decoding" else ""
        return _verdict(_quoting(failure, "" if said in failure.message else said, plan.words), reply, plan, call)
    cause = error.error if isinstance(error, ProfileCodeError) else error
    _log_or_raise(cause, plan, call)
    is_profiles_bug = cause is not error and not isinstance(cause, ToolError)
    failure = failure_from(cause)
    return _verdict(failure_for("tool_error", failure.message) if is_profiles_bug else failure, reply, plan, call)


def failure_in_words(stop: CallStopped, words: Words) -> Failure:
    return failure_for(stop.reason, words(stop.phrase, **stop.values).strip())


class _Judgement:
    """The weighing of a reply that is not a plain success: first a known error, and then the source's own words."""

    def __init__(self, document: Document, found: Found | CallStopped, reply: Reply, plan: Plan, call: Call) -> None:
        self._document, self._reply, self._plan, self._call = document, reply, plan, call
        self._writes = is_write(reply, plan)
        self._mismatch = failure_in_words(found, plan.words) if isinstance(found, CallStopped) else None
        self._found = None if isinstance(found, CallStopped) else found
        self._page = self._found if self._found and len(self._found.rows) else None

    def verdict(self) -> Verdict:
        if error := reported_error(self._document, self._found, self._plan, writes=self._writes):
            return self._on_error(error)
        if self._writes:
            return self._on_write(self._statement())
        return self._on_rows(self._page) if self._page else self._on_no_rows(self._statement())

    def _on_error(self, error: BodyError) -> Verdict:
        if error.nothing_found and not self._writes:
            return Verdict("success", nothing_found=True)
        if error.unfinished:
            error = replace(error, message=self._plan.words("incomplete"), reason="unavailable")
        elif not error.message and (said := self._statement()).said:
            error = replace(error, message=said.as_error().message)
        verdict = self._failed(error, denies_the_write=error.certain or error.is_flagged or error.is_a_status)
        is_partial = self._page and is_data_beside(error, self._page, self._document, self._plan, writes=self._writes)
        return replace(verdict, outcome="partial") if is_partial else verdict

    def _on_rows(self, page: Found) -> Verdict:
        """Rows with no clear error are data. With no whitelist, though, a bare status looks like a record."""
        if self._reply.status == ACCEPTED:
            return Verdict("accepted")
        if not self._plan.columns and len(page.rows) == 1 and is_only_a_statement(self._document.data):
            statement = self._statement()
            if statement.has_code_and_message and statement.meaning in (*_FAILING, "nothing_found"):
                return self._on_no_rows(statement)
        return _SUCCESS

    def _on_no_rows(self, statement: Statement) -> Verdict:
        """No results is said on an empty list, or on the source's word, and only where it says nothing against it."""
        meaning, is_declared = statement.meaning, confirms_success(self._document.data, self._plan.profile.error)
        if meaning in _FAILING and not (statement.is_of_a_record or is_declared):
            return self._failed(statement.as_error())
        if self._reply.status == ACCEPTED:
            return self._stopped(failure_for("pending", http_status=ACCEPTED), statement.quoted)
        if self._mismatch and meaning != "nothing_found":
            return self._stopped(
                self._mismatch, "" if meaning == "success" and statement.is_routine else statement.quoted
            )
        if is_declared or meaning in ("silent", "success", "nothing_found"):
            said = "" if statement.is_routine else self._quote(statement)
            return Verdict("success", nothing_found=meaning == "nothing_found", said=said)
        return Verdict("unconfirmed", said=f"{self._quote(statement)} {self._plan.words('check_its_words')}")

    def _on_write(self, statement: Statement) -> Verdict:
        data, plan = self._document.data, self._plan
        is_declared = confirms_success(data, plan.profile.error)
        has_fields = bool(plan.columns and self._page and has_values(self._page, plan))
        if statement.meaning in _FAILING and not is_declared and not self._echoes_an_argument(statement):
            is_certain = statement.meaning == "failure" and not (statement.is_of_a_record or has_fields)
            if is_certain:
                return self._failed(statement.as_error(), denies_the_write=True)
            return in_doubt(self._worded(failure_for("unconfirmed"), statement.quoted))
        is_bare = data is True or (data is None and self._reply.status is None)
        outcome = outcome_by_evidence(self._reply, plan, is_as_declared=is_declared or has_fields or is_bare)
        if outcome == "unknown":
            why = self._mismatch or failure_for(
                "unconfirmed", plan.words("empty_body" if data is None else "no_values")
            )
            return in_doubt(self._worded(why, statement.quoted))
        if self._mismatch and not is_bare:
            return unreadable(outcome, self._worded(self._mismatch, statement.quoted))
        is_expected = (outcome == "success" and has_fields) or is_bare or (self._page and not plan.columns)
        said = "" if is_expected else self._quote(statement)
        return Verdict(outcome, None, True, nothing_found=is_bare, said=said)

    def _statement(self) -> Statement:
        return statement_beside(self._document, self._found, self._reply, self._plan)

    def _echoes_an_argument(self, statement: Statement) -> bool:
        """Whether the status is the one that the call set, as when it marks an application as rejected."""
        given = {inline(value).casefold() for value in self._call.echo().values()}
        failing = [each.text.casefold() for each in statement.said if each.is_failure]
        return bool(failing) and given.issuperset(failing)

    def _failed(self, error: BodyError, *, denies_the_write: bool = False) -> Verdict:
        failure = self._worded(upstream_failure(error, self._reply, self._plan.profile.error, self._call.now), "")
        return verdict_on_failure(failure, self._reply, self._plan, denies_the_write=denies_the_write)

    def _stopped(self, failure: Failure, said: str) -> Verdict:
        return verdict_on_failure(self._worded(failure, said), self._reply, self._plan)

    def _worded(self, failure: Failure, said: str) -> Failure:
        return without_credentials(_quoting(failure, said, self._plan.words), self._call.failure_redactor())

    def _quote(self, statement: Statement) -> str:
        said = self._call.failure_redactor().message(statement.quoted)
        return quoted_words(said, self._plan.words) if said else ""


def _quoting(failure: Failure, said: str, words: Words) -> Failure:
    """The failure with the source's own words first, where no cap on its message can cut them off."""
    if not said:
        return failure
    return dataclasses.replace(failure, message=f"{words('source_says', said=said)} {failure.message}".rstrip())


def _verdict(failure: Failure, reply: Reply, plan: Plan, call: Call) -> Verdict:
    return verdict_on_failure(without_credentials(failure, call.failure_redactor()), reply, plan)


def _log_or_raise(error: Exception, plan: Plan, call: Call) -> None:
    is_advice = isinstance(error, ToolError)
    if is_control_flow(error) or (call.reraises and not is_advice):
        raise error
    if not is_advice:
        log_exception(error, call.tool or plan.source, call.failure_redactor())
