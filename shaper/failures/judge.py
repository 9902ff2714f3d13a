"""The verdict on a call: by its status, its exception, or what its body says beside the rows that came."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol
from urllib.parse import parse_qsl

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.position import Position
from shaper.decoding.reply import Reply, too_deep
from shaper.errors import CallStopped, ProfileCodeError, ToolError
from shaper.failures.advice import masked_failure, masking, quoted_words, quoting
from shaper.failures.envelopes import ERROR_KEYS, Sign, confirms_success, envelope_way, find_error, unfinished_signs
from shaper.failures.exceptions import failure_from, is_control_flow, is_from_data, log_bug, log_exception
from shaper.failures.failure import SUCCESS, Failure, Verdict, failure_for
from shaper.failures.http import BodyError, describe, line_in, refusal_in, upstream_failure
from shaper.failures.statements import (
    Said,
    Statement,
    data_keys,
    holds_data,
    is_identified,
    names_a_result,
    role_of,
    says_failure,
    says_nothing_found,
    statement_in,
)
from shaper.failures.writes import (
    ACCEPTED,
    CREATED,
    answers_no,
    in_doubt,
    is_a_dry_run,
    is_a_result,
    is_write,
    may_have_run,
    outcome_by_evidence,
    unreadable,
    verdict_on_failure,
)
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, keys_in
from shaper.profile.plan import Plan
from shaper.values.inline import inline
from shaper.values.numbers import is_blank, to_number
from shaper.values.plain import SCALARS, Rows, as_object, shallow
from shaper.wording.call import Call

_MOST_ERRORS_OF_A_CALL = 10
_ENVELOPES_OWN = ("data", "title", "type", "instance", "path", "timestamp")  # wanting these makes no error a record


class Located(Protocol):
    """What a verdict needs to know of the rows."""

    @property
    def rows(self) -> Rows: ...
    @property
    def position(self) -> Position: ...
    @property
    def is_record(self) -> bool: ...
    @property
    def rows_path(self) -> str: ...


def judge(document: Document, found: Located | CallStopped, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a decoded reply. `found` is its rows, or else why they are not where the profile says."""
    if document.rows is not None and reply.status != ACCEPTED:  # pruning keeps only a read's plain success
        return SUCCESS
    return (_WriteJudge if is_write(reply, plan) else _ReadJudge)(document, found, reply, plan, call).verdict()


def judge_refusal(reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a reply that is an exception or has an error status."""
    if reply.error and not (reply.status and reply.status >= 300):
        return judge_exception(reply.error, reply, plan, call)
    if reply.error:
        _log_or_raise(reply.error, plan, call)
    return _verdict(upstream_failure(_words_of(reply, plan, call), reply, plan.error, call.now), reply, plan, call)


def judge_flagged(reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on what a tool itself flagged as an error. If that is text, all of it is the message."""
    error = BodyError(reply.body.strip()) if isinstance(reply.body, str) else _words_of(reply, plan, call)
    return Verdict("failure", masked_failure(upstream_failure(error, reply, plan.error, call.now), plan, call))


def _words_of(reply: Reply, plan: Plan, call: Call) -> BodyError:
    try:
        return refusal_in(reply, plan)
    except Exception as bug:
        log_bug(bug, call.tool or plan.source, call.failure_redactor())
        return BodyError()


def judge_redirect(reply: Reply, path: str, query: str, plan: Plan, call: Call) -> Verdict:
    """The verdict on a redirect that was not followed. Where it leads is all that the source has said."""
    said = statement_in(dict(parse_qsl(query))).quoted
    failure = failure_for("rejected", plan.words("redirected", path=path), http_status=reply.status)
    return _verdict(quoting(failure, said, plan.words), reply, plan, call)


def judge_exception(error: Exception, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict on a call that raised, or that shaper stopped."""
    if isinstance(error, RecursionError) and reply.error is None:
        error = too_deep()
    if isinstance(error, CallStopped):
        failure = failure_from(error, plan.words)
        said = line_in(reply, plan) if failure.layer == "decoding" and plan.columns else ""
        return _verdict(quoting(failure, "" if said in failure.message else said, plan.words), reply, plan, call)
    cause = error.error if isinstance(error, ProfileCodeError) else error
    _log_or_raise(cause, plan, call)
    is_profiles_bug = cause is not error and not isinstance(cause, ToolError)
    failure = failure_from(cause, plan.words)
    return _verdict(failure_for("tool_error", failure.message) if is_profiles_bug else failure, reply, plan, call)


def judge_unshaped(error: Exception, reply: Reply, plan: Plan, call: Call) -> Verdict:
    """The verdict where shaping a reply raised: on purpose, in the user's own code, or by a bug of shaper's."""
    if isinstance(error, CallStopped | ProfileCodeError | RecursionError) or is_from_data(error, reply.body):
        return judge_exception(error, reply, plan, call)
    log_bug(error, call.tool or plan.source, call.failure_redactor())
    bug = failure_for("internal", type(error).__name__)  # its message may quote a value outside the whitelist
    if is_write(reply, plan):
        outcome = outcome_by_evidence(reply, plan, is_as_declared=False)
        return unreadable("unconfirmed" if outcome == "unknown" else outcome, bug)
    return Verdict("failure" if plan.columns or plan.require else "unconfirmed", bug)


def _verdict(failure: Failure, reply: Reply, plan: Plan, call: Call) -> Verdict:
    return verdict_on_failure(masked_failure(failure, plan, call), reply, plan)


def _log_or_raise(error: Exception, plan: Plan, call: Call) -> None:
    is_advice = isinstance(error, ToolError)
    if is_control_flow(error) or (call.reraises and not is_advice):
        raise error
    if not is_advice:
        log_exception(error, call.tool or plan.source, call.failure_redactor())


def statement_beside(document: Document, found: Located | None, reply: Reply, plan: Plan) -> Statement:
    """The source's own status and message. A body that is one line of words is that itself."""
    data = document.data
    if data is False or data == "false":
        return Statement((Said("", "false", "flag"),))
    if type(data) is str:
        line = line_in(Reply(data), plan)
        return Statement((Said("", line, "message"),) if line else ())
    if document.kind == "csv" and not (found and len(found.rows)):
        line = line_in(reply, plan)
        if " " in line and says_failure(line):
            return Statement((Said("", line, "error"),))
        return Statement((Said("", line, "message"),) if line and not re.search(r"[,;\t|]", line) else ())
    if type(data) is list and found and len(found.rows) == len(data) > 1:
        return Statement()  # bare rows have no envelope
    return statement_in(data, _way_to(found, plan))


def _way_to(found: Located | None, plan: Plan) -> Trail:
    return envelope_way(plan.rows or (compile_path(found.rows_path) if found and found.rows_path else None))


class _Judge:
    """What a read and a write have in common: an error in a known envelope, and the wording of a verdict."""

    writes: bool

    def __init__(self, document: Document, found: Located | CallStopped, reply: Reply, plan: Plan, call: Call) -> None:
        self.document, self.body, self.reply, self.plan, self.call = document, document.data, reply, plan, call
        self.mismatch = failure_from(found, plan.words) if isinstance(found, CallStopped) else None
        self.found = None if isinstance(found, CallStopped) else found
        self.page = self.found if self.found and len(self.found.rows) else None
        self.way = _way_to(self.found, plan)

    @cached_property
    def statement(self) -> Statement:
        return statement_beside(self.document, self.found, self.reply, self.plan)

    @cached_property
    def wanted_values(self) -> list[tuple[str, Any]]:
        """Each with its key in the source."""
        rows, paths = self.page.rows[: self.plan.max_rows] if self.page else [], self.plan.field_paths
        keys = ["".join(keys_in(path.heads[0])[-1:]) if path.heads else "" for path in paths]
        columns = zip(keys, (path.column(rows) for path in paths), strict=True) if paths else [("", rows)]
        return [(key, value) for key, values in columns for value in values if not is_blank(value)]

    @property
    def is_declared_a_success(self) -> bool:
        return confirms_success(self.body, self.plan.error)

    @property
    def is_one_record(self) -> bool:
        """Whether the whole body was taken for the record that was asked for."""
        return self.page is not None and self.page.is_record and self.page.rows[:1][0] is self.body

    def has_data_beside(self, sign: Sign) -> bool:
        """Whether what came with an error is a partial result, and not part of a refusal."""
        if sign == "unfinished" or not self.page:
            return self.page is not None
        if not self.plan.rows and (sign == "fault" or (self.way[:1] and self.way[0] in ERROR_KEYS)):
            return False
        if (sign == "fault" and self.writes) or (sign in ("flag", "status") and self.page.is_record):
            return False
        if self.plan.columns:
            return bool(self.wanted_values) and not self.is_one_record
        return any(type(shallow(self.body[key])) not in SCALARS for key in data_keys(self.body))

    def on_error(self, sign: Sign) -> Verdict:
        if sign == "unfinished":
            details = tuple(dict.fromkeys(unfinished_signs(self.body, self.way)))
            error = BodyError(self.plan.words("incomplete"), None, details, reason="unavailable")
        else:
            error = describe(self.body, self.plan.error)
            error = error._replace(message=error.message or self.statement.quoted)
        verdict = self.failed(error, denies_the_write=sign in ("fault", "flag", "status"))
        return replace(verdict, outcome="partial") if self.has_data_beside(sign) else verdict

    def failed(self, error: BodyError, *, denies_the_write: bool = False) -> Verdict:
        failure = self.worded(upstream_failure(error, self.reply, self.plan.error, self.call.now))
        verdict = verdict_on_failure(failure, self.reply, self.plan, denies_the_write=denies_the_write)
        is_in_doubt = verdict.outcome == "failure" and may_have_run(error, self.reply, self.plan)
        return in_doubt(failure) if is_in_doubt else verdict

    def stated_error(self) -> BodyError:
        said = self.statement
        codes = [code.text for code in said.codes if not code.is_success and code.role != "flag"]
        message, *details = [text.text for text in said.texts if " " in text.text or len(text.text) > 5] or [
            said.quoted
        ]
        status = next((int(code) for code in codes if re.fullmatch(r"[45]\d\d", code)), None)
        return BodyError(message, next(iter(codes), None), tuple(details), status)

    def worded(self, failure: Failure, said: str = "") -> Failure:
        """With no whitelist the source's words are not quoted, since the body that has them is shown."""
        failure = quoting(failure, said, self.plan.words) if self.plan.columns or self.plan.require else failure
        return masked_failure(failure, self.plan, self.call)

    def quote(self) -> str:
        said = masking(self.plan, self.call)(self.statement.quoted)
        return quoted_words(said, self.plan.words) if said else ""


class _ReadJudge(_Judge):
    writes = False

    def verdict(self) -> Verdict:
        sign = find_error(self._without_the_rows(), self.plan.error, self.way)
        if sign == "nothing_found":
            return Verdict("success", nothing_found=True)
        if sign and not self._is_data(sign):
            return self.on_error(sign)
        if not self.page:
            return self._on_no_rows()
        if self.reply.status == ACCEPTED:
            return Verdict("accepted")
        return self._on_no_rows() if self._is_only_a_status() else SUCCESS

    def _without_the_rows(self) -> Any:
        """The envelope alone, where the rows are known to be data though their key is one such as "errors"."""
        if not (self.found and self.way and self.way[0] in ERROR_KEYS and type(self.body) is dict):
            return self.body
        is_a_listing = self.found.position.total is not None or self.found.position.has_more is not None
        is_long = len(self.found.rows) > _MOST_ERRORS_OF_A_CALL and "data" not in self.body
        is_data = self.plan.rows or is_a_listing or is_long
        return {key: value for key, value in self.body.items() if key != self.way[0]} if is_data else self.body

    def _is_data(self, sign: Sign) -> bool:
        """Whether what looks like an error is a field of a record, as of a job that failed."""
        if sign == "fault" or type(self.body) is not dict:
            return False
        keys = data_keys(self.body)
        own = [key for key in keys if type(shallow(self.body[key])) in SCALARS]
        if sign == "unfinished":
            return self.is_one_record and is_identified(own)
        if self.plan.columns:
            return self.is_one_record and self._wants_its_fields(sign)
        if sign == "status":
            return bool(keys)
        if sign == "flag":
            return "id" in own or (bool(own) and not self.statement.texts and self.is_one_record)
        is_alone = len(own) == len(keys)  # or else it is an error beside data
        return is_alone and (is_identified(own) or (sign == "message" and bool(own) and self.page is not None))

    def _wants_its_fields(self, sign: Sign) -> bool:
        wanted = [trail[0] for column in self.plan.columns for trail in column.reads if trail]
        roles = [role_of(str(key)) for key in wanted if self.body.get(key) is not None and key not in _ENVELOPES_OWN]
        if sign == "flag" and "flag" not in roles and "id" not in self.body and self.statement.texts:
            return False
        return None in roles or (len(wanted) > 1 and all(key in self.body for key in wanted))

    def _is_only_a_status(self) -> bool:
        """With no whitelist, a body that has nothing but a code and a message is taken for a record at first."""
        if self.plan.columns or type(self.body) is not dict or holds_data(self.body):
            return False
        said = self.statement
        is_explained = any(text.role == "error" or (said.codes and text.role == "message") for text in said.texts)
        return is_explained and said.meaning in ("failure", "nothing_found")

    def _on_no_rows(self) -> Verdict:
        """No results is said on an empty list, or on the source's word, and only where it says nothing against it."""
        said, is_declared = self.statement, self.is_declared_a_success
        meaning = said.meaning
        is_the_calls = not said.is_of_a_record and (self.plan.columns or not holds_data(self.body))
        if meaning == "failure" and is_the_calls and not is_declared:
            return self.failed(self.stated_error())
        if self.reply.status == ACCEPTED:
            return self._stopped(failure_for("pending", http_status=ACCEPTED), said.quoted)
        if meaning == "nothing_found":
            return Verdict("success", nothing_found=True, said="" if said.is_routine else self.quote())
        if self.mismatch and not any(says_nothing_found(each.text) for each in said.said):
            return self._stopped(self.mismatch, "" if meaning == "success" and said.is_routine else said.quoted)
        if is_declared or meaning in ("silent", "success"):
            return SUCCESS if said.is_routine or not self.plan.columns else Verdict("success", said=self.quote())
        return Verdict("unconfirmed", said=f"{self.quote()} {self.plan.words('check_its_words')}")

    def _stopped(self, failure: Failure, said: str) -> Verdict:
        return verdict_on_failure(self.worded(failure, said), self.reply, self.plan)


class _WriteJudge(_Judge):
    writes = True

    def verdict(self) -> Verdict:
        sign = find_error(self.body, self.plan.error, self.way)
        if sign and not self._is_its_record(sign):
            verdict = self.on_error(sign)
            is_in_doubt = sign in ("message", "object") and self._has_fields and verdict.is_error
            return in_doubt(verdict.failure) if is_in_doubt and verdict.failure else verdict
        return self._on_refusal() or self._on_refused_rows() or self._on_evidence()

    @property
    def _has_fields(self) -> bool:
        return bool(self.plan.columns and self.wanted_values)

    def _is_its_record(self, sign: Sign) -> bool:
        """Whether the sign is only a field of the record that was written."""
        return sign in ("status", "unfinished") and self.is_one_record and is_identified(data_keys(self.body))

    def _on_refusal(self) -> Verdict | None:
        """The verdict where the reply speaks against the write. Only a plain status, of no record, is a failure."""
        said = self.statement
        is_plain = said.meaning == "failure"
        is_numbered = any(re.search(r"\d", code.text) for code in said.codes)
        is_suspect = said.meaning == "unclear" and not any(each.is_success for each in said.said)
        is_suspect &= not said.is_of_a_record and (
            said.sounds_bad or bool(is_numbered and said.texts and self.plan.columns)
        )
        # A refusal often carries the id that it refuses. Under a 201, though, the message is the new record's own.
        has_a_number = any(to_number(code.text) is not None for code in said.codes)
        is_suspect |= has_a_number and said.sounds_bad and self.reply.status != CREATED
        if not (is_plain or is_suspect) or self.is_declared_a_success or self._echoes_an_argument(said):
            return None
        if is_plain and not (said.is_of_a_record or self._has_fields):
            return self.failed(self.stated_error(), denies_the_write=True)
        return in_doubt(self.worded(failure_for("unconfirmed"), said.quoted))

    def _on_refused_rows(self) -> Verdict | None:
        """The verdict on a write of several items, where the reply says of some that they failed."""
        rows = self.page.rows if self.page and not self.page.is_record else []
        failing = (each for each in map(statement_in, rows) if each.meaning == "failure")
        refused = [each for each in failing if not self._echoes_an_argument(each)]
        if not refused:
            return None
        counted = self.plan.words("items_refused", count=len(refused), received=len(rows))
        failure = self.worded(failure_for("unconfirmed", counted), refused[0].quoted)
        return Verdict("partial", failure, True) if len(refused) < len(rows) else in_doubt(failure)

    def _on_evidence(self) -> Verdict:
        plan, has_fields = self.plan, self._has_fields
        is_bare = self.body is True or (self.body is None and self.reply.status is None)
        has_a_result = has_fields and any(is_a_result(key, value) for key, value in self.wanted_values)
        is_as_declared = has_a_result or is_bare or self.is_declared_a_success
        outcome = outcome_by_evidence(self.reply, plan, is_as_declared=is_as_declared)
        if (outcome == "unknown" and has_fields) or (outcome == "success" and self._answers_no()):
            outcome = "unconfirmed"
        if outcome == "unknown":
            lack = failure_for("unconfirmed", plan.words("empty_body" if self.body is None else "no_values"))
            return in_doubt(self.worded(self.mismatch or lack, self.statement.quoted))
        if self.mismatch and not is_bare:
            return unreadable(outcome, self.worded(self.mismatch, self.statement.quoted))
        is_expected = (outcome == "success" and has_fields) or is_bare or not plan.columns
        return Verdict(outcome, None, True, is_bare, "" if is_expected else self.quote())

    def _answers_no(self) -> bool:
        if is_a_dry_run([self._arguments, as_object(self.body)]):
            return True
        if self.is_declared_a_success:
            return False
        return answers_no(self._objects(), self.reply, self.plan, self.call.tool, self._arguments)

    def _objects(self) -> Iterator[dict[str, Any]]:
        """The rows, a `result` beside them, and what stands beside the way to them."""
        yield from (as_object(shallow(row)) for row in self.page.rows) if self.page else ()
        holder = as_object(self.body)
        yield from (as_object(shallow(value)) for key, value in holder.items() if names_a_result(str(key)))
        for step in self.way:
            yield {key: value for key, value in holder.items() if key != step}
            holder = as_object(shallow(holder.get(str(step))))

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        """They are masked once, since a batch's are as long as the rows that ask for them."""
        return self.call.echo()

    @cached_property
    def _given(self) -> set[str]:
        """The arguments' texts."""
        return {inline(value).casefold() for value in self._arguments.values()}

    def _echoes_an_argument(self, statement: Statement) -> bool:
        """Whether the status is the one that the call set, as when it marks an application as rejected."""
        failing = [each.text.casefold() for each in statement.said if each.is_failure and each.role != "flag"]
        return self._given.issuperset(failing) and bool(failing)
