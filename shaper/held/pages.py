"""More rows of what the first text showed, and a part of the response shown as a response would be."""

import copy
from typing import Any

from msgspec.structs import replace

from shaper.decoding.reply import Reply
from shaper.held.answering import Answering, lacking
from shaper.held.tables import HeldTable, Opened
from shaper.pipeline.page import Reading
from shaper.pipeline.shape import write
from shaper.pipeline.shaped import Shaped
from shaper.profile.columns import Column, Nested
from shaper.render.draft import Table

_MOST_COLUMNS_OF_A_PART = 12


def page_of_rows(answering: Answering) -> Shaped:
    """The rows from the offset on. The last page hands over the source's own way on."""
    result, skip = answering.result, answering.asked.offset
    rows = result.main.rows[skip : skip + min(result.plan.max_rows, result.plan.max_bytes)]
    columns = first_columns(result.main, rows, result)
    values = [_with_unsent(column.read(rows), result.held.unsent.get(column.name), skip) for column in columns]
    table = Table(columns, values, result.held.is_record, is_automatic=result.held.whitelist is None)
    return answering.table(table, replace(result.position, skip=skip), len(result.main.rows))


def first_columns(table: HeldTable, rows: list[Any], result: Opened) -> list[Column]:
    """The columns that the first text showed, for some of the table's rows; of another table, its first ones."""
    if not (shown := result.held.shown if table is result.main else {}):
        return HeldTable(table.name, rows).columns[:_MOST_COLUMNS_OF_A_PART]
    columns = []
    for name, (max_chars, max_items) in shown.items():
        if found := table.column(name, loosely=False):
            columns.append(column := copy.copy(found))
            column.max_chars, column.max_items = max_chars, max_items
    return columns


def shaped_part(part: Any, answering: Answering, notes: list[str]) -> Shaped:
    """A list or an object through the stages that choose what to show of any response."""
    result, plan = answering.result, answering.result.plan_for_parts
    page = result.page_of(part)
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
