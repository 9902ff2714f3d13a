"""Filtering, ordering and summing up all the rows received."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from shaper.failures.failure import Failed
from shaper.paths.evaluate import is_true
from shaper.paths.path import Trail, follow, path_text
from shaper.pipeline.locate import keys_of
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.profile.query import Aggregate, Query
from shaper.redaction.forms import mask_structure
from shaper.render.cells import inline
from shaper.values.dates import sortable
from shaper.values.numbers import Number, exact_sum, is_blank, number_text, to_quantity
from shaper.values.plain import plain
from shaper.wording.words import Words

_GROUPS = 10


def apply_query(page: Page, query: Query, plan: Plan) -> None:
    words, rows = plan.words, list(page.rows)
    # A misspelt or renamed key would otherwise filter out every row, and read as "nothing found".
    needed = [[trail] for trail in query.where.reads] if query.where else []
    for trails in needed + [column.reads for column in query.named if not column.optional]:
        _require(trails, rows, plan)
    if query.where:
        rows = [row for row in rows if is_true(query.where.get(row))]
        if removed := len(page.rows) - len(rows):
            page.note(words("filtered", removed=removed, received=len(page.rows)))
    for column, descending in reversed(query.sort):
        rows = sort_by(rows, column.read(rows), descending=descending)
    if query.sort and rows and not page.is_whole:
        page.note(words("sorted_page", received=page.received))
    page.rows = rows
    if query.summary and rows:
        parts = [f"{each} = {aggregate(each, rows, words)}" for each in query.summary]
        page.note(summary_line(page, words.listing(["; ".join(parts)], 1, 2000), words))


def summary_line(page: Page, parts: str, words: Words) -> str:
    return words("summary" if page.is_whole else "summary_page", count=len(page.rows), parts=parts)


def _require(trails: Sequence[Trail], rows: list[Any], plan: Plan) -> None:
    if trails and all(follow(trail, row) for row in rows for trail in trails):
        raise Failed("changed_shape", "no_fields", names=path_text(trails[0]), keys=keys_of(rows, plan))


def sort_by(rows: list[Any], values: list[Any], *, descending: bool) -> list[Any]:
    """Stable. Numbers come before text, and rows with no value come last either way."""
    numbers, texts, blanks = [], [], []
    for row, value in zip(rows, map(plain, values), strict=True):
        if is_blank(value):
            blanks.append(row)
        elif quantity := to_quantity(value):
            numbers.append((quantity[::-1], row))
        else:
            texts.append((sortable(inline(value)), row))
    numbers.sort(key=lambda pair: pair[0], reverse=descending)
    texts.sort(key=lambda pair: pair[0], reverse=descending)
    return [row for _, row in numbers] + [row for _, row in texts] + blanks


def aggregate(wanted: Aggregate, rows: list[Any], words: Words) -> str:
    if wanted.column is None:
        return str(len(rows))
    values = [value for value in plain(wanted.column.read(rows)) if not is_blank(value)]
    values = [mask_structure(value) if type(value) in (dict, list) else value for value in values]
    if wanted.function == "count":
        counts = Counter(map(inline, values)).most_common()
        listed = ", ".join(f"{words.clip(value, 60)}: {count}" for value, count in counts[:_GROUPS])
        return f"{listed} {words('and_more', count=len(counts) - _GROUPS)}" if len(counts) > _GROUPS else listed or "0"
    by_unit: dict[str, list[Number]] = defaultdict(list)  # dollars are never added to won
    for quantity in filter(None, map(to_quantity, values)):
        by_unit[quantity[1]].append(quantity[0])
    if not by_unit and values and wanted.function != "sum":
        return words.clip((min if wanted.function == "min" else max)(map(inline, values), key=sortable), 60)
    combine: Any = {"sum": exact_sum, "min": min, "max": max}[wanted.function]
    text = ", ".join(f"{number_text(combine(numbers))} {unit}".rstrip() for unit, numbers in by_unit.items())
    skipped = len(values) - sum(map(len, by_unit.values()))
    return f"{text} {words('not_numbers', count=skipped)}".strip() if skipped else text or "-"
