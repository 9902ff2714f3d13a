"""A page's label, table and notices, put together within the budget."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from shaper.failures.advice import partial_line
from shaper.pipeline.page import Page
from shaper.profile.columns import Column, Nested
from shaper.profile.plan import Plan
from shaper.redaction.forms import mask_data, mask_secrets
from shaper.render.budget import fit, largest_fitting
from shaper.render.cells import NO_LIMIT, Cells
from shaper.render.formats import json_objects, lay_out, mark_as_data, pairs
from shaper.render.notices import done_line, empty_line, label, more_line, reader_call
from shaper.values.escape import escape_prose
from shaper.wording.call import Call

_LEAST_CHARS = 12
_READABLE_CHARS = 60


class Composed(NamedTuple):
    text: str
    shown: int = 0
    columns: Sequence[Column] = ()
    is_cut: bool = False


def compose(page: Page, plan: Plan, call: Call) -> Composed:
    """Drops whole rows, down to one; then clips prose; then identifiers; then drops fields."""
    head = [label(plan, call, page.as_of)] if plan.label else []
    if plan.writes:
        head.insert(0, plan.words("partly_done") if page.partial else done_line(plan, call))
    if page.partial:
        head.append(partial_line(page.partial, plan.words))
    if call.secrets:
        head, page.notes = ([mask_secrets(line, call.secrets) for line in lines] for lines in (head, page.notes))
    if page.is_text:
        return _prose(page, head, plan, call)
    rows, width = len(page.values[0]) if page.values else 0, len(page.columns)
    if not rows:
        return Composed(fit(lambda limit: _empty(page, head, plan, call, limit), NO_LIMIT, plan))
    whole = _write(page, head, plan, call, rows, width)
    if plan.fits(whole.text):
        return whole
    attempts: list[tuple[int, int, Any]] = [
        (1, rows - 1, lambda size: (size, width)),
        (_LEAST_CHARS, plan.max_bytes, lambda size: (1, width, size)),
        (_LEAST_CHARS, plan.max_bytes, lambda size: (1, width, size, False)),
        (1, width - 1, lambda size: (1, size, _READABLE_CHARS)),
        (1, width, lambda size: (1, size, _LEAST_CHARS, False)),
    ]
    for low, high, view in attempts:
        size = largest_fitting(low, high, lambda size: _write(page, head, plan, call, *view(size)).text, plan)  # noqa: B023
        if size is not None:
            return _write(page, head, plan, call, *view(size))
    return Composed(fit(lambda limit: _frame(page, head, plan, call, limit), NO_LIMIT, plan), is_cut=True)


def _empty(page: Page, head: list[str], plan: Plan, call: Call, limit: int) -> str:
    notes = [plan.words.clip(note, limit) for note in page.notes]
    return "\n".join([*head, *([] if plan.writes else [empty_line(page, plan, call, limit)]), *notes])


def _frame(page: Page, head: list[str], plan: Plan, call: Call, limit: int) -> str:
    return "\n".join([*(plan.words.clip(line, max(limit, 60)) for line in head), more_line(page, 0, plan, call, limit)])


def _write(
    page: Page,
    head: list[str],
    plan: Plan,
    call: Call,
    rows: int,
    width: int,
    squeeze: int = NO_LIMIT,
    spares_identifiers: bool = True,
) -> Composed:
    profile, words = plan.profile, plan.words
    columns, values = page.columns, page.values
    if width < len(columns) or rows < len(values[0]):
        columns, values = columns[:width], [cells[:rows] for cells in values[:width]]
    max_chars = plan.max_bytes if page.is_record or page.is_small else profile.max_chars
    cells = Cells(words, max_chars, page.wholes, pipes=not page.is_record and profile.format not in ("tsv", "csv"))
    cells.squeeze, cells.spares_identifiers = squeeze, spares_identifiers
    cells.is_automatic, cells.secrets = page.is_automatic, call.secrets
    table = _table(page, columns, values, cells, plan)

    notes = list(page.notes)
    if dropped := len(page.columns) - width:
        notes.append(words("columns_cut", count=dropped))
    fields_cut = bool(cells.shortened or dropped or page.fields_left_out)
    if page.reader and fields_cut and (hint := _reading_hint(page, cells, width, rows)):
        notes.append(words("read_whole", call=hint))
    limit = NO_LIMIT if spares_identifiers else max(squeeze, _READABLE_CHARS)
    if not spares_identifiers:
        notes = [words.clip(note, limit) for note in notes]
    if more := more_line(page, rows, plan, call, limit):
        notes.append(more)
    return Composed("\n".join([*head, table, *notes]), rows, columns, fields_cut or page.skip + rows < len(page.rows))


def _reading_hint(page: Page, cells: Cells, width: int, rows: int) -> str | None:
    assert page.reader
    if cells.shortened:
        column, row = cells.shortened[0]
        return reader_call(page.reader, offset=page.skip + row, fields=column.name, char=1)
    if width < len(page.columns):
        return reader_call(page.reader, offset=page.skip, fields=page.columns[width].name)
    # The "more" line names the handle already where rows were cut.
    return None if page.skip + rows < len(page.rows) else reader_call(page.reader, fields="*")


def _table(page: Page, columns: Sequence[Column], values: Sequence[list[Any]], cells: Cells, plan: Plan) -> str:
    format = plan.profile.format
    if format == "json":
        names, texts = cells.names(columns), list(map(cells.as_json, columns, values))
        if page.is_record:
            return json_objects(names, texts)
    elif page.is_record and not plan.template:
        return _record(columns, values, cells, plan)
    else:
        names, texts = cells.escape_names(columns), list(map(cells.escaped, columns, values))
    if plan.template:
        blank = dict.fromkeys(plan.template.names, "")
        filled = (
            blank | dict(zip((column.name for column in columns), row, strict=True)) for row in zip(*texts, strict=True)
        )
        return mark_as_data("\n".join(plan.template.fill(row) or "" for row in filled), plan.own_lines)
    folded = ""
    if plan.profile.fold or (plan.profile.fold is None and page.is_automatic):
        folded, names, texts = _fold(columns, names, texts, cells, plan)
    table = lay_out(format, names, texts)
    return folded + (table if format in ("markdown", "json") else mark_as_data(table, plan.own_lines))


def _fold(
    columns: Sequence[Column], names: list[str], texts: list[list[str]], cells: Cells, plan: Plan
) -> tuple[str, list[str], list[list[str]]]:
    shortened = {column for column, _ in cells.shortened}  # these may differ in what was cut
    same = [i for i, each in enumerate(texts) if each.count(each[0]) == len(each) and columns[i] not in shortened]
    same = same[1:] if len(same) == len(names) else same
    if len(texts[0]) < 2 or not same:
        return "", names, texts
    kept = [index for index in range(len(names)) if index not in same]
    stated = pairs(cells.escape_names([columns[i] for i in same]), [texts[i][0] for i in same])
    return plan.words("folded", values=stated) + "\n", [names[i] for i in kept], [texts[i] for i in kept]


def _record(columns: Sequence[Column], values: Sequence[list[Any]], cells: Cells, plan: Plan) -> str:
    texts = [
        _nested_table(column, cell[0], cells, plan)
        if type(cell[0]) is Nested and cell[0]
        else cells.escaped(column, cell)[0]
        for column, cell in zip(columns, values, strict=True)
    ]
    return mark_as_data(pairs(cells.escape_names(columns), texts, "\n").replace(": \n", ":\n"), plan.own_lines)


def _nested_table(column: Column, nested: Nested, cells: Cells, plan: Plan) -> str:
    """A record has room to show its nested list as a table of its own."""
    rows = nested[: min(column.max_items or plan.profile.max_rows, max(cells.squeeze // 20, 1))]
    inner = Cells(plan.words, plan.profile.max_chars, {}, pipes=True)
    inner.squeeze, inner.spares_identifiers, inner.secrets = (
        cells.squeeze,
        cells.spares_identifiers,
        cells.secrets,
    )
    texts = [inner.escaped(each, [row[each.name] for row in rows]) for each in column.inner]
    table = "\n" + lay_out("markdown", inner.escape_names(column.inner), texts)
    rest = len(nested) - len(rows) + nested.unsent
    if rest or inner.shortened:
        cells.shortened.append((column, 0))
    return f"{table}\n{plan.words('more_items', count=rest)}" if rest else table


def _prose(page: Page, head: list[str], plan: Plan, call: Call) -> Composed:
    """Text passes as it is, so it gets a label only where a profile names its source."""
    text = mask_secrets(page.values[0][0], call.secrets)
    text = mask_data(text) if page.is_automatic else text
    if plan.label and not (plan.profile.name or plan.profile.source):
        head = head[:-1]

    def call_for_rest(limit: int) -> str:
        assert page.reader
        return reader_call(page.reader, fields=page.columns[0].name, char=page.reader.get("char", 1) + limit)

    def write(limit: int) -> str:
        lines = [*head, mark_as_data(escape_prose(plan.words.clip(text, limit)), plan.own_lines)]
        if page.reader and limit < len(text):
            lines.append(plan.words("read_whole", call=call_for_rest(limit)))
        return "\n".join(lines)

    fitted = fit(write, min(len(text), plan.max_bytes), plan)
    return Composed(fitted, 1, (), len(text) > plan.max_bytes or fitted != write(len(text)))
