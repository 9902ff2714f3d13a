"""Capping the rows, reading the chosen fields from them, and what stands above and below their table."""

from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import Any

from msgspec.structs import replace

from shaper.failures.failure import Verdict
from shaper.pipeline.page import Page
from shaper.profile.fields import Column
from shaper.profile.plan import Plan
from shaper.render.draft import Notices, Table
from shaper.render.notices import heading, label
from shaper.values.plain import Rows, as_list, shallow
from shaper.wording.call import Call
from shaper.wording.words import masking_notice

_JSON_ROWS = frozenset({dict, list, str})
_TEXT = [Column("text", "text")]


def cap(page: Page, plan: Plan) -> list[Any]:
    """The rows that may be shown. There are never more of them than there are bytes in the budget."""
    count, skip = plan.max_rows, page.position.skip
    return page.rows[skip : skip + (count if count < plan.max_bytes else plan.max_bytes)]


def choose(rows: list[Any], page: Page, plan: Plan, call: Call) -> Table:
    """The whitelist's columns, or else those that the data suggests, with their values."""
    if page.is_text:
        return Table(_TEXT, read_columns(rows, _TEXT), is_record=True, is_text=True, is_automatic=True)
    if page.outline:
        from shaper.pipeline.automatic import choose_automatically

        return choose_automatically(page, plan, call)
    if not plan.columns:
        return Table()
    if plan.overview and len(rows) < len(page.rows):
        from shaper.pipeline.described import with_overview

        return with_overview(_whitelisted(list(page.rows), page, plan), len(rows), page.position, plan, call)
    return _whitelisted(rows, page, plan)


def read_columns(rows: list[Any], columns: Sequence[Column]) -> list[list[Any]]:
    if rows and type(rows[0]) not in _JSON_ROWS and all(column.path for column in columns):
        rows = list(map(shallow, rows))  # once, not once a column; a callable gets the row as it came
    return [column.read(rows) for column in columns]


def _whitelisted(rows: list[Any], page: Page, plan: Plan) -> Table:
    table = Table(plan.columns, read_columns(rows, plan.columns), page.is_record)
    for values in table.values if rows else ():
        if values[0] is None or plan.has_nested_lists:
            return _without_the_absent(table, page, plan)
    return table


def _without_the_absent(table: Table, page: Page, plan: Plan) -> Table:
    """Leaves out, with a note, a field that no row has. A blank column would pass that off as "no value"."""
    absent, missing = [], []
    for column, values in zip(plan.columns, table.values, strict=True):
        if values[0] is None and _is_absent(column, values, page.rows):
            absent.append(column)
            missing += [] if column.optional else [column.name]
        elif column.inner:
            missing += _absent_inside(column, values, page.rows)
    if missing:
        table = replace(table, notes=(plan.words("missing", names=plan.words.listing(missing, 20)),))
    if absent and len(absent) < len(plan.columns):
        kept = [index for index, column in enumerate(plan.columns) if column not in absent]
        table = replace(table, columns=[plan.columns[i] for i in kept], values=[table.values[i] for i in kept])
    return table


def _is_absent(column: Column, values: list[Any], rows: Rows) -> bool:
    return set(map(type, values)) <= {NoneType} and column.path is not None and not column.path.exists_in(rows)


def _absent_inside(column: Column, lists: list[Any], rows: Rows) -> list[str]:
    lines = list(chain.from_iterable(lists))
    blank = [each for each in column.inner if not each.optional and all(line[each.name] is None for line in lines)]
    if not blank or not lines or not column.path:
        return []
    items = [item for found in map(column.path.get, rows) for item in as_list(found) or [found]]
    return [f"{column.name}.{each.name}" for each in blank if _is_absent(each, [], items)]


def label_for(page: Page, verdict: Verdict, plan: Plan, call: Call) -> tuple[str, ...]:
    """The label, with the lines on a write or a partial result. Text gets a label only from a named source."""
    is_bare_text = page.is_text and not (plan.profile.name or plan.profile.source)
    return heading(verdict, "" if is_bare_text else label(plan, call, page.as_of), plan, call)


def notices_for(page: Page, table: Table, verdict: Verdict, plan: Plan, call: Call) -> Notices:
    if notes := page.notes + table.notes:
        notes = tuple(map(call.redactor.wording, notes))
    if (failure := verdict.failure) or verdict.said:
        quoted = [verdict.said, *((failure.message, *failure.details) if failure else ())]
        notes += masking_notice("".join(quoted), plan.words, notes)
    notices = Notices(notes, page.position, len(page.rows), verdict.is_write)
    return _with_the_sources_words(notices, verdict) if verdict.said else notices


def _with_the_sources_words(notices: Notices, verdict: Verdict) -> Notices:
    """They are a note; but where they leave a lack of rows unexplained, they keep it from being called "none"."""
    if verdict.is_write or verdict.outcome != "unconfirmed":
        return replace(notices, notes=(*notices.notes, verdict.said))
    return replace(notices, position=notices.position.with_caveat(verdict.said))
