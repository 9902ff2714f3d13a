"""Reading the chosen fields from the rows that may be shown."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from shaper.failures.failure import Failed
from shaper.inference.choose import choose_fields
from shaper.inference.layout import Layout
from shaper.paths.path import compile_path
from shaper.pipeline.locate import keys_of
from shaper.pipeline.page import Page, Rows
from shaper.profile.columns import Column
from shaper.profile.plan import Plan
from shaper.redaction.forms import mask_structure
from shaper.render.cells import inline
from shaper.values.escape import escape
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, as_list, plain, shallow

_FIELDS_NAMED = 4
_OTHERS_NAMED = 4


def window(page: Page, plan: Plan) -> list[Any]:
    """The rows under the cap. No more can be shown than there are bytes in the budget."""
    uncapped = page.is_small and "max_rows" not in plan.profile.model_fields_set
    count = page.received if uncapped else plan.profile.max_rows
    return page.rows[page.skip : page.skip + min(count, plan.max_bytes)]


def read_fields(page: Page, columns: Sequence[Column], plan: Plan) -> None:
    rows = window(page, plan)
    if rows and type(rows[0]) is not dict and all(column.path for column in columns):
        rows = list(map(shallow, rows))  # once, not once a column; a callable gets the row as it came
    page.columns = columns
    page.values = [column.read(rows) for column in columns]


def drop_absent_fields(page: Page, plan: Plan) -> None:
    """A key that no row has was renamed or misspelt. A blank column would pass that off as "no value"."""
    absent, missing = [], []
    for column, values in zip(page.columns, page.values, strict=True):
        if not values or type(values[0]) is str:
            continue
        if _is_absent(column, values, page.rows):
            absent.append(column)
            missing += [] if column.optional else [column.name]
        elif column.inner:
            missing += _absent_inside(column, values, page.rows)
    if absent and all(column in absent for column in page.columns if column.path):
        names = plan.words.listing([column.path_text for column in absent], 10)
        raise Failed("changed_shape", "no_fields", names=names, keys=keys_of(page.rows, plan))
    if absent:
        page.values = [cells for column, cells in zip(page.columns, page.values, strict=True) if column not in absent]
        page.columns = [column for column in page.columns if column not in absent]
    if missing:
        page.note(plan.words("missing", names=plan.words.listing(missing, 20)))


def _is_absent(column: Column, values: list[Any], rows: Rows) -> bool:
    return all(map(is_blank, values)) and column.path is not None and not any(map(column.path.exists, rows))


def _absent_inside(column: Column, lists: list[Any], rows: Rows) -> list[str]:
    lines = list(chain.from_iterable(lists))
    blank = [each for each in column.inner if not each.optional and all(line[each.name] is None for line in lines)]
    if not blank or not lines or not column.path:
        return []
    items = [item for found in map(column.path.get, rows) for item in as_list(found) or [found]]
    return [f"{column.name}.{each.name}" for each in blank if _is_absent(each, [], items)]


def read_chosen_fields(page: Page, plan: Plan) -> None:
    """For a profile with no whitelist."""
    sample = window(page, plan)
    choice = choose_fields(sample, is_record=page.is_record, keep_all=page.is_small)
    page.is_automatic = True
    read_fields(page, choice.columns, plan)
    if choice.left_out:
        page.fields_left_out = True
        page.note(plan.words("left_out", names=plan.words.listing(choice.left_out, _FIELDS_NAMED)))


def note_others(page: Page, layout: Layout, data: Any, plan: Plan) -> None:
    """Shows or names what the response holds outside its rows."""
    found = {path: shallow(compile_path(path).get(data)) for path in layout.others}
    shown = layout.context
    # A small response loses nothing. But a cursor in it must not show beside cut rows, and a profile that names
    # its rows has no use for the envelope's bookkeeping.
    if page.is_small and len(page.rows) <= page.skip + len(window(page, plan)):
        shown = layout.notable if plan.rows else layout.others
    if shown:
        values = mask_structure({path.replace('"', ""): plain(found[path]) for path in shown})
        page.note(plan.words("beside", values=escape(inline(values))))
    page.others = {path: value for path, value in found.items() if path not in shown and not is_blank(value)}
    sizes = {path: _length(page.others[path]) for path in layout.notable if path in page.others}
    if sizes:
        page.fields_left_out = True
        names = [
            f"{path} ({size})" if size else path for path, size in sorted(sizes.items(), key=lambda pair: -pair[1])
        ]
        page.note(plan.words("also", names=plan.words.listing(names, _OTHERS_NAMED)))


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list | LazyList) else 0
