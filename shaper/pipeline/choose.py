"""Capping the rows, and reading the chosen fields from them."""

import operator
from collections.abc import Sequence
from itertools import chain
from types import NoneType
from typing import Any

from msgspec.structs import replace

from shaper.inference.choose import choose_fields
from shaper.paths.path import compile_path
from shaper.pipeline.page import Page
from shaper.profile.columns import Column, Nested
from shaper.profile.plan import Plan
from shaper.render.draft import Table
from shaper.values.escape import escape
from shaper.values.inline import inline
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, Rows, XmlElement, as_list, plain, shallow
from shaper.wording.call import Call

_FIELDS_NAMED = 4
_OTHERS_NAMED = 4
_MAY_BE_ABSENT = frozenset({NoneType, Nested})
_first = operator.itemgetter(0)
_TEXT = [Column("text", "text")]


def cap(page: Page, plan: Plan) -> list[Any]:
    """The rows that may be shown. There are never more of them than there are bytes in the budget."""
    count = len(page.rows) if page.inferred and page.is_small and not plan.profile.sets_max_rows else plan.max_rows
    skip = page.position.skip
    return page.rows[skip : skip + (count if count < plan.max_bytes else plan.max_bytes)]


def choose(rows: list[Any], page: Page, plan: Plan, call: Call) -> Table:
    """The whitelist's columns, or else those that the data suggests, with their values."""
    if page.is_text:
        return Table(_TEXT, read_columns(rows, _TEXT), is_record=True, is_text=True, is_automatic=True)
    if plan.columns:
        return _whitelisted(rows, page, plan)
    choice = choose_fields(rows, is_record=page.is_record, keep_all=page.is_small)
    notes = (
        [plan.words("left_out", names=plan.words.listing(choice.left_out, _FIELDS_NAMED))] if choice.left_out else []
    )
    shown, named = _beside_the_rows(page, len(rows), plan, call)
    return Table(
        choice.columns,
        read_columns(rows, choice.columns),
        page.is_record,
        is_automatic=True,
        is_whole=page.is_small,
        leaves_out=bool(notes or named),
        notes=(*notes, *shown, *named),
    )


def read_columns(rows: list[Any], columns: Sequence[Column]) -> list[list[Any]]:
    if rows and type(rows[0]) not in (dict, list, str, XmlElement) and all(column.path for column in columns):
        rows = list(map(shallow, rows))  # once, not once a column; a callable gets the row as it came
    return [column.read(rows) for column in columns]


def _whitelisted(rows: list[Any], page: Page, plan: Plan) -> Table:
    """Leaves out, with a note, a field that no row has. A blank column would pass that off as "no value"."""
    table = Table(plan.columns, read_columns(rows, plan.columns), page.is_record)
    if not rows or _MAY_BE_ABSENT.isdisjoint(map(type, map(_first, table.values))):
        return table
    absent, missing = [], []
    for column, values in zip(plan.columns, table.values, strict=True):
        if _is_absent(column, values, page.rows):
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


def values_beside(page: Page) -> dict[str, Any]:
    """What an inferred layout found outside the rows, by path."""
    return {path: shallow(compile_path(path).get(page.data)) for path in page.inferred.others} if page.inferred else {}


def _beside_the_rows(page: Page, capped: int, plan: Plan, call: Call) -> tuple[list[str], list[str]]:
    """The line that shows values from outside the rows, and the line that names the rest. Either may be absent."""
    if not (layout := page.inferred):
        return [], []
    found, shown, words = values_beside(page), layout.context, plan.words
    # A small response loses nothing. But a cursor in it must not show beside cut rows, and a profile that names
    # its rows has no use for the envelope's bookkeeping.
    if page.is_small and len(page.rows) <= page.position.skip + capped:
        shown = layout.notable if plan.rows else layout.others
    values = call.redactor.data({path.replace('"', ""): plain(found[path]) for path in shown})
    sizes = {path: _length(found[path]) for path in layout.notable if path not in shown and not is_blank(found[path])}
    names = [f"{path} ({size})" if size else path for path, size in sorted(sizes.items(), key=lambda pair: -pair[1])]
    return (
        [words("beside", values=escape(inline(values)))] if values else [],
        [words("also", names=words.listing(names, _OTHERS_NAMED))] if names else [],
    )


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list | LazyList) else 0
