"""Reading on: more rows of what the first text showed, a part of the response, or one long value in pieces."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import DECODED, Reply
from shaper.errors import CallStopped
from shaper.held.answering import Answering, lacking
from shaper.held.tables import MAIN, HeldResult, HeldTable
from shaper.inference.account import MOST_NAMES, unshown
from shaper.inference.fields import Field, fields_of
from shaper.inference.times import is_epoch
from shaper.pipeline.held_result import Held
from shaper.pipeline.locate import locate
from shaper.pipeline.page import Reading
from shaper.pipeline.result import Shaped
from shaper.pipeline.shape import write
from shaper.profile.fields import Column, Nested
from shaper.profile.plan import Plan
from shaper.render.draft import Table
from shaper.render.table import mark_as_data
from shaper.values.dates import format_moment
from shaper.values.inline import escape_json, escape_prose
from shaper.values.plain import dump_json

_MOST_COLUMNS = 12
_TOKENS_FOR_NAMES = 150


def page_of_rows(answering: Answering) -> Shaped:
    """The rows from the offset on. The last page hands over the source's own way on."""
    result, skip = answering.result, answering.asked.offset
    rows, count = result.some_rows(slice(skip, skip + min(result.held.rows_a_page, result.plan.max_bytes)))
    table = as_first_shown(rows, result)
    unsent = (result.held.unsent.get(column.name) for column in table.columns)
    table = replace(table, values=[_with_unsent(*each, skip) for each in zip(table.values, unsent, strict=True)])
    return answering.table(table, replace(result.position, skip=skip), count)


def as_first_shown(rows: list[Any], result: HeldResult) -> Table:
    """Some rows of the main table, in the columns that the first text had."""
    held = result.held
    if held.whitelist is not None:
        columns = _shown_columns(HeldTable(MAIN, rows, held.whitelist).columns, held)
        return Table(columns, [column.read(rows) for column in columns], held.is_record)
    # Finding the fields of a few rows is far quicker, and nearly always finds the same ones.
    fields = fields_of(rows)
    columns = _shown_columns([field.column() for field in fields if field.name in held.shown], held)
    if [column.path_text for column in columns] != [shown.path for shown in held.shown.values()]:
        columns = _shown_columns(result.main.columns, held)
    return _automatic(columns, fields, rows, result.plan)


def in_first_columns(rows: list[Any], plan: Plan) -> Table:
    """Some rows of a table whose columns nobody has chosen."""
    fields = fields_of(rows)
    return _automatic([field.column() for field in fields[:_MOST_COLUMNS]], fields, rows, plan)


def _shown_columns(columns: list[Column], held: Held) -> list[Column]:
    by_name, found = {column.name: column for column in columns}, []
    for name, shown in held.shown.items():
        if name in by_name:
            found.append(column := copy.copy(by_name[name]))
            column.max_chars, column.max_items = shown.max_chars, shown.max_items
    return found


def _automatic(columns: list[Column], fields: list[Field], rows: list[Any], plan: Plan) -> Table:
    """The rows in these columns. As in a first text, an epoch is a time, and each other field is named."""
    values = [column.read(rows) for column in columns]
    values = [
        [format_moment(cell, plan.zone, date_only=False) for cell in cells] if is_epoch(column.name, cells) else cells
        for column, cells in zip(columns, values, strict=True)
    ]
    names = {column.name for column in columns}
    hidden = [field for field in fields if field.name not in names and not field.place.is_derived]
    others = list(unshown(hidden, [field for field in fields if field.name in names], _TOKENS_FOR_NAMES))
    notes = (plan.words("left_out", names=plan.words.listing(others, MOST_NAMES)),) if others else ()
    return Table(columns, values, is_automatic=True, notes=notes)


def shaped_part(part: Any, answering: Answering, notes: list[str]) -> Shaped:
    """A list or an object through the stages that choose what to show of any response."""
    result, plan = answering.result, answering.result.plan_for(part)
    page = locate(Document(part), DECODED, plan, answering.call)
    if isinstance(page, CallStopped):
        raise page
    answering.check_offset(len(page.rows))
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


def json_piece(value: Any, answering: Answering, notes: Sequence[str] = ()) -> Shaped:
    """Minified JSON from the offset on. Where it is whole and nothing must be said of it, the text is that alone."""
    text = _json(value)
    held = answering.result.held
    is_alone = not (notes or answering.asked.offset or held.partial or any(held.around) or answering.masking(text))
    if is_alone and answering.result.plan.fits(text):
        return answering.text(lambda _: [text], 0)
    return _characters(text, answering, notes, str)


def text_piece(text: str, answering: Answering, notes: Sequence[str] = ()) -> Shaped:
    """Whole lines from the offset on. In a text of one line, the offset counts characters."""
    if "\n" not in text:
        return _characters(text, answering, notes, escape_prose)
    plan, skip, lines = answering.result.plan, answering.asked.offset, text.split("\n")
    answering.check_offset(len(lines))
    rest = "\n".join(lines[skip : skip + plan.max_bytes])[: plan.max_bytes + 1]
    line_ends = list(accumulate(len(line) + 1 for line in lines[skip : skip + rest.count("\n") + 1]))

    def write(limit: int) -> list[str]:
        count = bisect_right(line_ends, limit + 1)
        if not count:  # JSON is read by the character, so the rest of so long a line is there
            start = len(_json("\n".join([*lines[:skip], rest[:limit]]))) - len('"')
            more = plan.words("read_whole", call=answering.again(start, raw=True))
            return _framed(escape_prose(plan.words.clip(lines[skip], limit)), answering, [*notes, more])
        footer = _footer("lines_shown", skip, skip + count, len(lines), answering)
        return _framed(escape_prose(rest[: line_ends[count - 1] - 1]), answering, [*notes, *footer])

    return answering.text(write, len(rest))


def _characters(text: str, answering: Answering, notes: Sequence[str], escape: Callable[[str], str]) -> Shaped:
    skip = answering.asked.offset
    answering.check_offset(len(text))

    def write(limit: int) -> list[str]:
        footer = _footer("characters_shown", skip, skip + limit, len(text), answering)
        return _framed(escape(text[skip : skip + limit]), answering, [*notes, *footer])

    return answering.text(write, len(text) - skip)


def _json(value: Any) -> str:
    return escape_json(dump_json(value))


def _footer(phrase: str, start: int, end: int, size: int, answering: Answering) -> list[str]:
    words = answering.result.plan.words
    if end - start == size:
        return []
    onward = words("call", call=answering.again(end)) if end < size else words("last_page")
    return [f"{words(phrase, first=start + 1, last=end, count=size)} {onward}"]


def _framed(piece: str, answering: Answering, notes: list[str]) -> list[str]:
    marked = mark_as_data(piece, answering.result.plan.own_lines)
    return [*answering.heading, marked, *answering.masking(piece), *answering.result.held.around[1], *notes]
