"""The page of a response with no whitelist, all of which is outlined, with its credentials masked."""

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import Reply
from shaper.inference.layout import declared_layout, layout_of, stream_in
from shaper.inference.outline import around, outline
from shaper.inference.tables import FoundTable
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Wildcard, follow, path_text, with_value_at
from shaper.pipeline.held_result import encode
from shaper.pipeline.page import Page
from shaper.pipeline.rows import Collector, page_of
from shaper.profile.plan import Plan
from shaper.values.plain import LazyList, as_plain
from shaper.wording.call import Call


def outlined_page(document: Document, reply: Reply, plan: Plan, call: Call) -> Page:
    """The page of a response with no whitelist, all of which is outlined."""
    data, path, finished = document.data, plan.rows, True
    if (trail := stream_in(data, ())) is not None:
        collector, path = Collector(plan, holding=call.holds), compile_path(path_text(trail))
        finished = all(map(collector.add, path.get(data)))
        data = with_value_at(data, trail, collector.rows)
    is_decoded = type(reply.body) in (bytes, str) and type(data) is not LazyList
    data = data if is_decoded else as_plain(data)
    page = _outlined(replace(document, data=data), path, reply, plan, call)
    assert page.outline
    page = replace(page, headed_rows=[table.rows for table in page.outline.tables if table.column_names])
    # The page keeps the values as they came, for its rules and for holding. Only its outline is shown.
    redactor = call.redactor.watching()
    json = encode(data) if call.holds else None  # holding needs it anyway
    masked = data if json and not redactor.may_mask(json) else redactor.data(data)
    if redactor.has_masked:
        shown = _outlined(replace(document, data=masked), path, reply, plan, call)
        page = replace(page, outline=shown.outline, is_masked=True)
    page = _with_headed_tables_masked(page, call)
    if json and not page.is_masked and page.data is data:
        page = replace(page, json=json)
    return page if finished else replace(page, position=replace(page.position, finished=False))


def _with_headed_tables_masked(page: Page, call: Call) -> Page:
    """Positional cells get their names only in a table, so only there can a name show one to be a credential."""
    assert page.outline
    tables = page.outline.tables
    masked = [call.redactor.data(table.rows) if table.column_names else table.rows for table in tables]
    if all(rows is table.rows for rows, table in zip(masked, tables, strict=True)):
        return page
    tables = tuple(replace(table, rows=rows) for rows, table in zip(masked, tables, strict=True))
    return replace(page, outline=replace(page.outline, tables=tables), is_masked=True)


def _outlined(document: Document, path: Path | None, reply: Reply, plan: Plan, call: Call) -> Page:
    data = document.data
    found = outline(data, plan)
    if path is None and data is not None:
        layout = layout_of(found, data, plan)
        if not found.is_record:
            document = replace(document, rows=found.tables[0].rows)
        page = page_of(document, replace(layout, key=None, column_names=None), reply, plan, call)
        return replace(page, outline=found, inferred=layout)
    layout = declared_layout(data, path or compile_path("@"), plan)
    page = page_of(document, layout, reply, plan, call)
    # A computed path has no head, and one with alternatives has several: the rows are at the first that is there.
    there = (trail for trail in layout.rows.heads or layout.rows.reads if follow(trail, data) is None)
    trail = next(there, layout.rows.heads[0] if layout.rows.heads else ())
    trail = trail[:-1] if trail[-1:] == (Wildcard.ITEMS,) else trail
    main = FoundTable(layout.rows.text, list(page.rows), trail, layout.rows.text, plan.key, plan.profile.columns)
    return replace(page, outline=found if page.is_record and found.is_record else around(found, main))
