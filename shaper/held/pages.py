"""More rows of what the first text showed, and a part of the response shown as a response would be."""

import copy
from typing import Any

from msgspec.structs import replace

from shaper.decoding.reply import Reply
from shaper.held.answering import Answering, lacking
from shaper.held.opened import Opened, located
from shaper.held.tables import HeldTable
from shaper.inference.times import is_epoch
from shaper.pipeline.held_result import Held
from shaper.pipeline.page import Reading
from shaper.pipeline.shape import write
from shaper.pipeline.shaped import Shaped
from shaper.profile.columns import Column, Nested
from shaper.profile.plan import Plan
from shaper.render.draft import Table
from shaper.values.dates import format_moment

_MOST_COLUMNS = 12


def page_of_rows(answering: Answering) -> Shaped:
    """The rows from the offset on. The last page hands over the source's own way on."""
    result, skip = answering.result, answering.asked.offset
    rows = result.main.rows[skip : skip + min(result.held.rows_a_page, result.plan.max_bytes)]
    table = as_first_shown(result.main, rows, result)
    unsent = (result.held.unsent.get(column.name) for column in table.columns)
    table = replace(table, values=[_with_unsent(*each, skip) for each in zip(table.values, unsent, strict=True)])
    return answering.table(table, replace(result.position, skip=skip), len(result.main.rows))


def as_first_shown(table: HeldTable, rows: list[Any], result: Opened) -> Table:
    """Some rows of a table, in the columns that the first text had for it, or else in its first ones."""
    held, words = result.held, result.plan.words
    if held.whitelist is not None and table is result.main:
        columns = _shown_columns(table, held)
        return Table(columns, [column.read(rows) for column in columns], held.is_record)
    some, notes = HeldTable(table.name, rows), list[str]()
    if table is not result.main or held.is_record:
        columns, others = some.columns[:_MOST_COLUMNS], [column.name for column in some.columns[_MOST_COLUMNS:]]
        notes = [words("left_out", names=words.listing(others, _MOST_COLUMNS))] if others else []
    else:
        # Finding the columns of a few rows is far quicker, and nearly always finds the same ones.
        is_alike = {(each.name, each.path_text) for each in some.columns} >= {
            (name, shown.path) for name, shown in held.shown.items()
        }
        columns = _shown_columns(some if is_alike else table, held)
    values = [_with_times(column, column.read(rows), result.plan) for column in columns]
    return Table(columns, values, is_automatic=True, notes=tuple(notes))


def _shown_columns(table: HeldTable, held: Held) -> list[Column]:
    columns = []
    for name, shown in held.shown.items():
        if found := table.column(name, loosely=False):
            columns.append(column := copy.copy(found))
            column.max_chars, column.max_items = shown.max_chars, shown.max_items
    return columns


def _with_times(column: Column, values: list[Any], plan: Plan) -> list[Any]:
    return [format_moment(each, plan.zone, date_only=False) for each in values] if is_epoch(column, values) else values


def shaped_part(part: Any, answering: Answering, notes: list[str]) -> Shaped:
    """A list or an object through the stages that choose what to show of any response."""
    result, plan = answering.result, answering.result.plan_for_parts
    page = located(part, plan)
    page = replace(page, position=replace(page.position, skip=answering.asked.offset))
    shaped = write(Reading(Reply(), answering.verdict, page), plan, answering.call)
    if shaped.draft is None:
        return shaped
    notes = [
        *shaped.draft.notices.notes,
        *notes,
        *lacking(result),
        *answering.masking(shaped.result.text),
        *result.held.around[1],
    ]
    notices = replace(shaped.draft.notices, notes=tuple(notes), reader=answering.asked.given)
    return answering.of_draft(replace(shaped.draft, heading=answering.heading, notices=notices), page, plan)


def _with_unsent(values: list[Any], unsent: dict[int, int] | None, skip: int) -> list[Any]:
    if not unsent:
        return values
    lists = list(map(Nested, values))
    for row, items in enumerate(lists, skip):
        items.unsent = unsent.get(row, 0)
    return lists
