"""A page with other rows than it came with: fewer, or those of many pages."""

from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import DECODED
from shaper.errors import CallStopped
from shaper.paths.path import compile_path
from shaper.paths.trails import with_value_at
from shaper.pipeline.locate import locate
from shaper.pipeline.page import NO_ROWS, Page, Reading
from shaper.profile.plan import Plan, plan_for
from shaper.values.numbers import is_blank
from shaper.wording.call import Call


def with_rows(page: Page, rows: list[Any], plan: Plan, call: Call) -> Page:
    """With no whitelist the envelope is shown too, so the rows take the place of the page's own in it."""
    if not rows:
        return NO_ROWS
    if plan.columns:
        return replace(page, rows=rows, is_record=False)
    keys = (plan.rows or compile_path(page.rows_path or "@")).keys
    attempts = [(with_value_at(page.data, keys, rows), plan)] if keys and not (plan.key or plan.column_names) else []
    for data, layout in (*attempts, (rows, plan_for(None))):
        found = locate(Document(data), DECODED, layout, call)
        if isinstance(found, Page) and len(found.rows) == len(rows):
            return replace(found, as_of=page.as_of, notes=page.notes)
    raise CallStopped("changed_shape", "not_rows", path=page.rows_path)


def with_rows_only_at(rows_path: str, reading: Reading) -> Reading:
    """The reading with no rows, if it has none where earlier pages had theirs and so a guess fell on something else."""
    page = reading.page
    is_elsewhere = rows_path and page.inferred and page.rows_path != rows_path
    if not (is_elsewhere and is_blank(compile_path(rows_path).get(page.data))):
        return reading
    return replace(reading, page=replace(NO_ROWS, position=replace(page.position, received=0)))
