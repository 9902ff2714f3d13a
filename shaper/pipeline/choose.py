"""Capping the rows, reading the chosen fields from them, and what stands above and below their table."""

from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import Any

from msgspec.structs import replace

from shaper.failures.failure import Verdict
from shaper.pipeline.page import Page
from shaper.profile.fields import Column
from shaper.profile.plan import Plan, showing_all
from shaper.render.draft import Notices, Table
from shaper.render.echoes import LONG, without_echoes
from shaper.render.notices import heading, label
from shaper.values.exact_json import uncollected
from shaper.values.plain import Rows, as_list, shallow
from shaper.wording.call import Call
from shaper.wording.words import masking_notice

_JSON_ROWS = frozenset({dict, list, str})


def cap(page: Page, plan: Plan) -> list[Any]:
    """The rows that may be shown. There are never more of them than there are bytes in the budget."""
    count, skip = plan.max_rows, page.position.skip
    return page.rows[skip : skip + (count if count < plan.max_bytes else plan.max_bytes)]


def choose(rows: list[Any], page: Page, plan: Plan, call: Call) -> Table:
    """The whitelist's columns, or else those that the data suggests, with their values."""
    if page.is_text:
        from shaper.inference.text.first_text import text_table

        return text_table(rows[0]["text"], plan, call)
    if call.want and call.query:  # its words are asked for only if it is refused
        call = replace(call, want="")
    if call.want and call.wants_all:
        plan = showing_all(plan)
        rows = cap(page, plan)
    if page.outline:
        return _chosen_from_the_data(page, plan, call)
    if not plan.columns:
        return Table()
    if rows and ((call.want and not plan.is_for_all) or (plan.overview and len(rows) < len(page.rows))):
        return _with_rows_chosen(page, plan, call)
    table = _whitelisted(rows, page, plan)
    return _without_echoes(table, plan, call) if page.is_record and call.args else table


def _chosen_from_the_data(page: Page, plan: Plan, call: Call) -> Table:
    from shaper.inference.choose import choose_automatically

    outline = page.outline
    assert outline
    if outline.is_record and not page.rows and (plan.query or not page.data):
        return Table()
    if plan.query and not outline.is_record:
        # The lists inside the rows that a filter removed must not show as tables of their own.
        main = replace(outline.tables[0], rows=call.redactor.data(list(page.rows)), moved=())
        outline = replace(outline, tables=(main, *(each for each in outline.tables[1:] if not each.is_inside(main))))
    return uncollected(choose_automatically, outline, page.position, plan, call)


def _with_rows_chosen(page: Page, plan: Plan, call: Call) -> Table:
    from shaper.inference.choose import choose_rows

    rows = list(page.rows)
    table, extra = _whitelisted(rows, page, plan), plan.extra_columns if call.want and not plan.template else []
    table = replace(table, columns=[*table.columns, *extra], values=[*table.values, *read_columns(rows, extra)])
    return choose_rows(table, len(extra), page.position, plan, call)


def _without_echoes(table: Table, plan: Plan, call: Call) -> Table:
    """Only a record's values are shown at their full length."""
    values = [
        without_echoes(cells, call, plan.words) if cells and type(cells[0]) is str and len(cells[0]) >= LONG else cells
        for cells in table.values
    ]
    return replace(table, values=values)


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
