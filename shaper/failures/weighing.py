"""Weighing a decoded reply that is not a plain success: first a known error, and then the source's own words."""

from functools import cached_property

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import Reply
from shaper.failures.advice import quoted_words, quoting, without_credentials
from shaper.failures.body_error import BodyError
from shaper.failures.envelopes import confirms_success
from shaper.failures.failure import SUCCESS, Failure, Verdict, failure_for
from shaper.failures.http import upstream_failure
from shaper.failures.reported import Found, has_only_noes, has_values, is_data_beside, reported_error, statement_beside
from shaper.failures.statement import Statement, is_only_a_statement, statement_in
from shaper.failures.writes import (
    ACCEPTED,
    CREATED,
    in_doubt,
    is_write,
    outcome_by_evidence,
    unreadable,
    verdict_on_failure,
)
from shaper.profile.plan import Plan
from shaper.values.inline import inline
from shaper.wording.call import Call

_FAILING = ("failure", "likely_failure")


class Weighing:
    """`found` is the reply's rows, or else the failure to find them where the profile says."""

    def __init__(self, document: Document, found: Found | Failure, reply: Reply, plan: Plan, call: Call) -> None:
        self._document, self._reply, self._plan, self._call = document, reply, plan, call
        self._writes = is_write(reply, plan)
        self._mismatch = found if isinstance(found, Failure) else None
        self._found = None if isinstance(found, Failure) else found
        self._page = self._found if self._found and len(self._found.rows) else None

    def verdict(self) -> Verdict:
        if error := reported_error(self._document, self._found, self._plan, writes=self._writes):
            return self._on_error(error)
        if self._writes:
            statement = self._statement()
            return self._on_refusal(statement) or self._on_refused_rows() or self._on_write(statement)
        return self._on_rows(self._page) if self._page else self._on_no_rows(self._statement())

    def _on_error(self, error: BodyError) -> Verdict:
        if error.nothing_found and not self._writes:
            return Verdict("success", nothing_found=True)
        if error.unfinished:
            error = replace(error, message=self._plan.words("incomplete"), reason="unavailable")
        elif not error.message and (statement := self._statement()).said:
            error = replace(error, message=statement.as_error().message)
        is_a_denial = error.certain or error.is_flagged or error.is_a_status
        verdict = self._failed(error, denies_the_write=is_a_denial)
        if self._page and is_data_beside(error, self._page, self._document, self._plan, writes=self._writes):
            return replace(verdict, outcome="partial")
        is_beside_its_record = self._writes and self._has_fields() and not is_a_denial
        return in_doubt(verdict.failure) if is_beside_its_record and verdict.is_error and verdict.failure else verdict

    def _on_rows(self, page: Found) -> Verdict:
        """Rows with no clear error are data. With no whitelist, though, a bare status looks like a record."""
        if self._reply.status == ACCEPTED:
            return Verdict("accepted")
        if not self._plan.columns and len(page.rows) == 1 and is_only_a_statement(self._document.data):
            statement = self._statement()
            if statement.has_code_and_message and statement.meaning in (*_FAILING, "nothing_found"):
                return self._on_no_rows(statement)
        return SUCCESS

    def _on_no_rows(self, statement: Statement) -> Verdict:
        """No results is said on an empty list, or on the source's word, and only where it says nothing against it."""
        meaning, is_declared = statement.meaning, self._is_declared_a_success()
        if meaning in _FAILING and not (statement.is_of_a_record or is_declared):
            return self._failed(statement.as_error())
        if self._reply.status == ACCEPTED:
            return self._stopped(failure_for("pending", http_status=ACCEPTED), statement.quoted)
        if meaning == "nothing_found":
            return Verdict("success", nothing_found=True, said="" if statement.is_routine else self._quote(statement))
        if self._mismatch:
            is_routine = meaning == "success" and statement.is_routine
            return self._stopped(self._mismatch, "" if is_routine else statement.quoted)
        if is_declared or meaning in ("silent", "success"):
            is_in_the_text = statement.is_routine or not self._plan.columns
            return SUCCESS if is_in_the_text else Verdict("success", said=self._quote(statement))
        return Verdict("unconfirmed", said=f"{self._quote(statement)} {self._plan.words('check_its_words')}")

    def _on_refusal(self, statement: Statement) -> Verdict | None:
        """The verdict on a write whose reply speaks against it. Only plain words, of no record, make it a failure."""
        is_plain = statement.meaning == "failure"
        is_suspect = statement.meaning == "likely_failure" and not statement.is_of_a_record
        # A refusal often carries the id that it refuses. Under a 201, though, the message is the new record's own.
        is_suspect |= statement.has_a_complaint and self._reply.status != CREATED
        if not (is_plain or is_suspect) or self._is_declared_a_success() or self._echoes_an_argument(statement):
            return None
        if is_plain and not (statement.is_of_a_record or self._has_fields()):
            return self._failed(statement.as_error(), denies_the_write=True)
        return in_doubt(self._worded(failure_for("unconfirmed"), statement.quoted))

    def _on_refused_rows(self) -> Verdict | None:
        """The verdict on a write of several items, where the reply says of some that they failed."""
        rows = self._page.rows if self._page and not self._page.is_record else []
        failing = (each for each in map(statement_in, rows) if each.meaning == "failure")
        refused = [each for each in failing if not self._echoes_an_argument(each)]
        if not refused:
            return None
        counted = self._plan.words("items_refused", count=len(refused), received=len(rows))
        failure = self._worded(failure_for("unconfirmed", counted), refused[0].quoted)
        return Verdict("partial", failure, True) if len(refused) < len(rows) else in_doubt(failure)

    def _on_write(self, statement: Statement) -> Verdict:
        data, plan, has_fields = self._document.data, self._plan, self._has_fields()
        is_bare = data is True or (data is None and self._reply.status is None)
        has_a_result = has_fields and self._page is not None and not has_only_noes(self._page, plan)
        is_as_declared = has_a_result or is_bare or self._is_declared_a_success()
        outcome = outcome_by_evidence(self._reply, plan, is_as_declared=is_as_declared)
        outcome = "unconfirmed" if outcome == "unknown" and has_fields else outcome
        if outcome == "unknown":
            lack = failure_for("unconfirmed", plan.words("empty_body" if data is None else "no_values"))
            return in_doubt(self._worded(self._mismatch or lack, statement.quoted))
        if self._mismatch and not is_bare:
            return unreadable(outcome, self._worded(self._mismatch, statement.quoted))
        is_expected = (outcome == "success" and has_fields) or is_bare or not plan.columns
        return Verdict(outcome, None, True, is_bare, "" if is_expected else self._quote(statement))

    def _statement(self) -> Statement:
        return statement_beside(self._document, self._found, self._reply, self._plan)

    def _has_fields(self) -> bool:
        return bool(self._plan.columns and self._page and has_values(self._page, self._plan))

    def _is_declared_a_success(self) -> bool:
        return confirms_success(self._document.data, self._plan.error)

    @cached_property
    def _given(self) -> set[str]:
        """The arguments' texts. They are masked once, since a batch's are as long as the rows that ask for them."""
        return {inline(value).casefold() for value in self._call.echo().values()}

    def _echoes_an_argument(self, statement: Statement) -> bool:
        """Whether the status is the one that the call set, as when it marks an application as rejected."""
        failing = [each.text.casefold() for each in statement.said if each.is_failure and each.role != "flag"]
        return self._given.issuperset(failing) and bool(failing)

    def _failed(self, error: BodyError, *, denies_the_write: bool = False) -> Verdict:
        failure = self._worded(upstream_failure(error, self._reply, self._plan.error, self._call.now), "")
        return verdict_on_failure(failure, self._reply, self._plan, denies_the_write=denies_the_write)

    def _stopped(self, failure: Failure, said: str) -> Verdict:
        return verdict_on_failure(self._worded(failure, said), self._reply, self._plan)

    def _worded(self, failure: Failure, said: str) -> Failure:
        return without_credentials(quoting(failure, said, self._plan.words), self._call.failure_redactor())

    def _quote(self, statement: Statement) -> str:
        said = self._call.failure_redactor().message(statement.quoted)
        return quoted_words(said, self._plan.words) if said else ""
