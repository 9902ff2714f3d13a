"""A table's text, in each format."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

from shaper.profile.fields import Column, Nested
from shaper.profile.plan import Plan
from shaper.redaction.redactor import Redactor
from shaper.render.cells import Cells, MaskedCells
from shaper.render.draft import Extent, Table
from shaper.values.inline import code_point, escape_json
from shaper.values.plain import dump_json
from shaper.wording.words import Template

# Takes the column names and each column's cells.
_Layout = Callable[[Sequence[str], Sequence[list[str]]], str]


def _markdown(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    rows = " |\n| ".join(map(" | ".join, zip(*columns, strict=True)))
    return f"| {' | '.join(names)} |\n|{' --- |' * len(names)}\n| {rows} |"


def _tsv(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    return "\n".join(map("\t".join, [names, *zip(*columns, strict=True)]))


def _csv(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([names, *zip(*columns, strict=True)])
    return out.getvalue()[:-1]


def _records(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    return "\n".join(pairs(names, row) for row in zip(*columns, strict=True))


def pairs(names: Sequence[str], cells: Sequence[str], separator: str = " | ") -> str:
    if all(cells):
        return separator.join(map(": ".join, zip(names, cells, strict=True)))
    return separator.join([f"{name}: {cell}" if cell else f"{name}:" for name, cell in zip(names, cells, strict=True)])


def json_objects(names: Sequence[str], columns: Sequence[list[str]]) -> str:
    keys = [escape_json(dump_json(name)) + ":" for name in names]
    return ",\n".join("{" + ",".join(map(str.__add__, keys, row)) + "}" for row in zip(*columns, strict=True))


_LAYOUTS: dict[str, _Layout] = {
    "markdown": _markdown,
    "tsv": _tsv,
    "csv": _csv,
    "records": _records,
    "json": lambda names, columns: f"[{json_objects(names, columns)}]",
}


def lay_out(format: str, names: Sequence[str], columns: Sequence[list[str]]) -> str:
    if layout := _LAYOUTS.get(format):
        return layout(names, columns)
    from tabulate import tabulate

    rows = list(zip(*columns, strict=True))
    return tabulate(rows, names, tablefmt=format, disable_numparse=True, preserve_whitespace=True)


def mark_as_data(table: str, own_lines: re.Pattern[str]) -> str:
    """Puts a backslash before any line of data that opens like a label or a notice."""
    return own_lines.sub(_marked, "\n" + table)[1:]


def _marked(match: re.Match[str]) -> str:
    first = match[1]
    return "\n" + (code_point(first) if first in "nrtuU" else "\\" + first)


_CHARS_A_NESTED_ROW = 20
_NOT_PARTED_BY_PIPES = ("tsv", "csv", "html", "unsafehtml", "latex", "latex_raw", "latex_booktabs", "latex_longtable")


def write_table(
    table: Table, extent: Extent, masked: MaskedCells, plan: Plan, redactor: Redactor
) -> tuple[str, list[tuple[Column, int]]]:
    """The text of so much of the table, and the column and row of each cell that had to be shortened."""
    columns, values, format = table.columns, table.values, plan.format
    if table.verbatim and extent == Extent(table.length, len(columns)):
        return table.verbatim, []
    if extent.columns < len(columns) or extent.rows < len(values[0]):
        columns, values = columns[: extent.columns], [cells[: extent.rows] for cells in values[: extent.columns]]
    max_chars = plan.max_bytes if table.is_record else plan.max_chars
    quotes = plan.has_default_format  # and then `_grid` sees to the pipes
    pipes = not (table.is_record or quotes or format in _NOT_PARTED_BY_PIPES)
    cells = Cells(
        plan.words, redactor, extent, max_chars, pipes, table.is_automatic, masked, {}, quotes, table.find_passage
    )
    if plan.template:
        text = _sentences(plan.template, columns, list(map(cells.escaped, columns, values)), plan)
    elif not table.is_record:
        text = _grid(columns, values, cells, plan)
    elif format == "json":
        text = json_objects(cells.names(columns), list(map(cells.as_json, columns, values)))
    else:
        text = _record(columns, values, cells, plan)
    return text, [*cells.shortened]


def _grid(columns: Sequence[Column], values: Sequence[list[Any]], cells: Cells, plan: Plan) -> str:
    format, folded = plan.format, ""
    if format == "json":
        names, texts = cells.names(columns), [*map(cells.as_json, columns, values)]
    else:
        names, texts = cells.escape_names(columns), [*map(cells.escaped, columns, values)]
    if cells.quotes:
        format, names, texts = _around_pipes(columns, names, texts, cells)
    if plan.fold and not cells.is_automatic:
        folded, names, texts = _fold(columns, names, texts, cells, plan)
    grid = lay_out(format, names, texts)
    return folded + (grid if format in ("markdown", "json") else mark_as_data(grid, plan.own_lines))


def _around_pipes(
    columns: Sequence[Column], names: list[str], texts: list[list[str]], cells: Cells
) -> tuple[str, list[str], list[list[str]]]:
    """The format and the cells, where none was chosen. Markdown would escape a | in a value that may be copied."""
    if not (cells.with_pipes or "|" in "".join(names)):
        return "markdown", names, texts
    for column, each in zip(columns, texts, strict=True):
        if any("|" in text and (column, row) not in cells.shortened for row, text in enumerate(each)):
            return "tsv", names, texts
    names, *texts = ([text.replace("|", "\\|") for text in each] for each in (names, *texts))
    return "markdown", names, texts


def _fold(
    columns: Sequence[Column], names: list[str], texts: list[list[str]], cells: Cells, plan: Plan
) -> tuple[str, list[str], list[list[str]]]:
    """The line that states the constant columns, and the names and cells of the others."""
    shortened = {column for column, _ in cells.shortened}  # these may differ in what was cut
    same = [i for i, each in enumerate(texts) if each.count(each[0]) == len(each) and columns[i] not in shortened]
    same = same[1:] if len(same) == len(names) else same
    if len(texts[0]) < 2 or not same:
        return "", names, texts
    kept = [index for index in range(len(names)) if index not in same]
    stated = pairs(cells.escape_names([columns[i] for i in same]), [texts[i][0] for i in same])
    return plan.words("folded", values=stated) + "\n", [names[i] for i in kept], [texts[i] for i in kept]


def _sentences(template: Template, columns: Sequence[Column], texts: list[list[str]], plan: Plan) -> str:
    blank, names = dict.fromkeys(template.names, ""), [column.name for column in columns]
    lines = (template.fill(blank | dict(zip(names, row, strict=True))) or "" for row in zip(*texts, strict=True))
    return mark_as_data("\n".join(lines), plan.own_lines)


def _record(columns: Sequence[Column], values: Sequence[list[Any]], cells: Cells, plan: Plan) -> str:
    texts = [
        _nested_table(column, cell[0], cells, plan) if column.inner and cell[0] else cells.escaped(column, cell)[0]
        for column, cell in zip(columns, values, strict=True)
    ]
    lines = pairs(cells.escape_names(columns), texts, "\n")
    return mark_as_data(lines.replace(": \n", ":\n") if plan.has_nested_lists else lines, plan.own_lines)


def _nested_table(column: Column, nested: Nested, cells: Cells, plan: Plan) -> str:
    """A record's nested list, as a table of its own."""
    rows = nested[: min(column.max_items or plan.max_rows, max(cells.extent.chars // _CHARS_A_NESTED_ROW, 1))]
    inner = Cells(
        plan.words, cells.redactor, cells.extent, plan.max_chars, not cells.quotes, False, {}, {}, cells.quotes
    )
    texts = [inner.escaped(each, [row[each.name] for row in rows]) for each in column.inner]
    grid = "markdown", inner.escape_names(column.inner), texts
    table = "\n" + lay_out(*(_around_pipes(column.inner, *grid[1:], inner) if cells.quotes else grid))
    rest = len(nested) - len(rows) + nested.unsent
    if rest or inner.shortened:
        cells.shortened[column, 0] = None
    return f"{table}\n{plan.words('more_items', count=rest)}" if rest else table
