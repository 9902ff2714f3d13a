"""Checking, filtering, ordering and summing up all the rows received."""

from collections import Counter, defaultdict
from typing import Any

from msgspec.structs import replace

from shaper.failures.rules import check_rules
from shaper.inference.position import Position
from shaper.paths.evaluate import is_true
from shaper.pipeline.page import NO_ROWS, Page
from shaper.profile.plan import Plan
from shaper.profile.query import Aggregate, Query
from shaper.redaction.redactor import Redactor
from shaper.values.dates import sortable
from shaper.values.inline import inline
from shaper.values.numbers import Number, exact_sum, is_blank, number_text, to_quantity
from shaper.values.plain import plain
from shaper.wording.call import Call
from shaper.wording.words import Words

_GROUPS = 10


def select(page: Page, plan: Plan, call: Call) -> Page:
    """The page once its rules have held, with its rows filtered and sorted, and notes that say so."""
    if plan.profile.require and page is not NO_ROWS and not page.is_text:
        check_rules(plan.profile.require, page.data, page.rows, plan.words)
    return (
        apply_query(page, plan.query, plan.words, call.redactor)
        if plan.query and page.rows and not page.is_text
        else page
    )


def apply_query(page: Page, query: Query, words: Words, redactor: Redactor) -> Page:
    rows, notes = list(page.rows), list(page.notes)
    if query.where:
        rows = [row for row in rows if is_true(query.where.get(row))]
        if removed := len(page.rows) - len(rows):
            notes.append(words("filtered", removed=removed, received=len(page.rows)))
    for column, descending in reversed(query.sort):
        rows = sort_by(rows, column.read(rows), descending=descending)
    if query.sort and rows and not page.position.is_whole:
        notes.append(words("sorted_page", received=page.position.received))
    if query.summary and rows:
        redactor = redactor.watching()
        parts = "; ".join(f"{each} = {aggregate(each, rows, words, redactor)}" for each in query.summary)
        notes.append(summary_line(len(rows), page.position, words.listing([parts], 1, 2000), words))
        notes += [words("masked")] if redactor.has_masked else []
    return replace(page, rows=rows, notes=tuple(notes))


def summary_line(count: int, position: Position, parts: str, words: Words) -> str:
    return words("summary" if position.is_whole else "summary_page", count=count, parts=parts)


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


def aggregate(wanted: Aggregate, rows: list[Any], words: Words, redactor: Redactor) -> str:
    if wanted.column is None:
        return str(len(rows))
    values = [value for value in plain(wanted.column.read(rows)) if not is_blank(value)]
    values = redactor.data(values)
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
