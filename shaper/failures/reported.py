"""What a body reports, read beside the rows that were found in it. A key named like an error may be their data."""

import re
from typing import Any, Protocol

from shaper.decoding.body import Document
from shaper.decoding.reply import Reply
from shaper.failures.body_error import ERROR_KEYS, LIST_KEYS, BodyError
from shaper.failures.envelopes import find_error, is_record
from shaper.failures.http import line_in
from shaper.failures.statement import Statement, is_identified, statement_in, statement_of_text
from shaper.failures.status_words import says_failure
from shaper.failures.unfinished import envelope_way, unfinished_along
from shaper.paths.path import Path, compile_path
from shaper.profile.plan import Plan
from shaper.values.numbers import is_blank, to_flag, to_number
from shaper.values.patterns import pattern
from shaper.values.plain import Rows

_ERROR_PART = pattern(r"error|fault|detail|message|meta", re.IGNORECASE)
_MOST_ERRORS_OF_A_CALL = 10


class Counted(Protocol):
    @property
    def total(self) -> int | None: ...
    @property
    def has_more(self) -> bool | None: ...


class Found(Protocol):
    """What a verdict needs to know of the rows."""

    @property
    def rows(self) -> Rows: ...
    @property
    def position(self) -> Counted: ...
    @property
    def is_record(self) -> bool: ...
    @property
    def rows_path(self) -> str: ...


def reported_error(document: Document, found: Found | None, plan: Plan, *, writes: bool) -> BodyError | None:
    """The error in a known envelope, unless what looks like one is the data that was asked for."""
    page = found if found and len(found.rows) else None
    data = _without_the_rows(document.data, found, plan) if found and not writes else document.data
    error = find_error(data, plan.error, xml=document.kind == "xml")
    error = error or unfinished_along(data, envelope_way(_rows_path(found, plan)))
    if error is None or page is None or _rows_are_the_error(error, page, plan):
        return error
    # With no whitelist, a status is shown beside the rows, and it may well be theirs: that of a run that failed.
    is_shown_as_it_is = error.is_a_status and not (error.certain or plan.columns or page.is_record or writes)
    # Some sources number their success 1, and a read's rows say more than a bare number does.
    is_a_bare_one = error.code == "1" and not (error.certain or error.sign or error.message or writes)
    is_data = is_shown_as_it_is or is_a_bare_one or _is_a_column(error, page, document.data, plan, writes=writes)
    return None if is_data else error


def is_data_beside(error: BodyError, page: Found, document: Document, plan: Plan, *, writes: bool) -> bool:
    """Whether the rows are a partial result, rather than part of a refusal."""
    if error.unfinished:
        return True
    is_refusal = (error.certain and (writes or (page.is_record and not plan.columns))) or (
        page.is_record and (error.is_flagged or error.is_a_status)
    )
    if is_refusal or _rows_are_the_error(error, page, plan) or _is_the_whole_body(page, document.data):
        return False
    return has_values(page, plan)


def has_values(page: Found, plan: Plan) -> bool:
    """Whether any row has a value in a field that the profile wants."""
    return bool(_wanted_values(page, plan))


def has_only_noes(page: Found, plan: Plan) -> bool:
    """Whether each wanted value is false, 0 or -1, as in `deleted: false` and the id of a row that was not made."""
    return all(to_flag(value) is False or to_number(value) == -1 for value in _wanted_values(page, plan))


def _wanted_values(page: Found, plan: Plan) -> list[Any]:
    rows = page.rows[: plan.max_rows]
    values = [value for path in plan.field_paths for value in path.column(rows)] if plan.field_paths else rows
    return [value for value in values if not is_blank(value)]


def statement_beside(document: Document, found: Found | None, reply: Reply, plan: Plan) -> Statement:
    """The source's own status and message. A body that is one line of words is that itself."""
    if document.data is False or document.data == "false":
        return statement_of_text("false", role="flag")
    if type(document.data) is str:
        return statement_of_text(line_in(Reply(document.data), plan))
    if document.kind == "csv" and not (found and len(found.rows)):
        line = line_in(reply, plan)
        is_header = re.search(r"[,;\t|]", line) and not (" " in line and says_failure(line))
        return statement_of_text("" if is_header else line)
    path = _rows_path(found, plan)
    if type(document.data) is list and found and len(found.rows) == len(document.data) > 1:
        return Statement()  # bare rows have no envelope
    return statement_in(document.data, path.heads[0] if path and path.heads else ())


def _rows_path(found: Found | None, plan: Plan) -> Path | None:
    return plan.rows or (compile_path(found.rows_path) if found and found.rows_path else None)


def _without_the_rows(data: Any, found: Found, plan: Plan) -> Any:
    """The envelope alone, where the rows are known to be data though their key may be "errors"."""
    way = envelope_way(_rows_path(found, plan))
    if type(data) is not dict or not way or way[0] not in (*LIST_KEYS, *ERROR_KEYS):
        return data
    is_a_listing = found.position.total is not None or found.position.has_more is not None
    is_data = plan.rows or is_a_listing or (len(found.rows) > _MOST_ERRORS_OF_A_CALL and "data" not in data)
    return {key: value for key, value in data.items() if key != way[0]} if is_data else data


def _rows_are_the_error(error: BodyError, page: Found, plan: Plan) -> bool:
    """Whether what was guessed to be the rows is the error's own list or object."""
    return not (plan.rows or error.unfinished) and (error.certain or _ERROR_PART.search(page.rows_path) is not None)


def _is_a_column(error: BodyError, page: Found, data: Any, plan: Plan, *, writes: bool) -> bool:
    """Whether the response is one record, and what looked like an error is only one of its fields."""
    if error.certain or not _is_the_whole_body(page, data):
        return False
    if error.unfinished:
        return is_identified([key for key in data if type(key) is str])
    wanted = [trail[0] for column in plan.columns for trail in column.reads if trail]
    if error.is_flagged and error.sign not in wanted and (error.message or writes):
        return False
    return is_record(data, wanted) and not (writes and error.message)


def _is_the_whole_body(page: Found, data: Any) -> bool:
    return page.is_record and page.rows[:1][0] is data
