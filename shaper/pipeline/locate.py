"""Finding a response's rows, and their position in the source."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.inference.layout import Layout, declared_layout, infer_layout, layout_of, stream_in
from shaper.inference.outline import around, outline
from shaper.inference.position import Position, stated_position
from shaper.inference.tables import FoundTable
from shaper.paths.evaluate import child
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, Wildcard, follow, path_text
from shaper.pipeline.collector import Collector
from shaper.pipeline.held_result import encode
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_blank, to_count
from shaper.values.plain import LazyList, Rows, XmlElement, as_list, as_plain, distinct, key_text, shallow
from shaper.wording.call import Call

_ENVELOPES = frozenset({dict, list, LazyList})
_CONTAINERS = (dict, list, LazyList, Iterator)


def locate(document: Document, reply: Reply, plan: Plan, call: Call) -> Page | CallStopped:
    """The rows and their position; or else why they are not as the profile says, for the verdict to weigh."""
    data = document.data
    try:
        if document.rows is None and not isinstance(data, _CONTAINERS) and not is_blank(data):
            return _text_page(data, plan)
        if not plan.columns:
            return _outlined_page(document, reply, plan, call)
        return _page(document, None if plan.rows else infer_layout(data, plan), reply, plan, call)
    except CallStopped as mismatch:
        return mismatch


def _outlined_page(document: Document, reply: Reply, plan: Plan, call: Call) -> Page:
    """The page of a response with no whitelist, all of which is outlined."""
    data, path, finished = document.data, plan.rows, True
    if (trail := stream_in(data, ())) is not None:
        collector, path = Collector(plan, holding=call.holds), compile_path(path_text(trail))
        finished = all(map(collector.add, path.get(data)))
        data = with_value(data, trail, collector.rows)
    is_decoded = type(reply.body) in (bytes, str) and type(data) is not LazyList
    data = data if is_decoded else as_plain(data)
    page = _outlined(replace(document, data=data), path, reply, plan, call)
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
        page = _page(document, replace(layout, key=None, column_names=None), reply, plan, call)
        return replace(page, outline=found, inferred=layout)
    layout = declared_layout(data, path or compile_path("@"), plan)
    page = _page(document, layout, reply, plan, call)
    # A computed path has no head, and one with alternatives has several: the rows are at the first that is there.
    there = (trail for trail in layout.rows.heads or layout.rows.reads if follow(trail, data) is None)
    trail = next(there, layout.rows.heads[0] if layout.rows.heads else ())
    trail = trail[:-1] if trail[-1:] == (Wildcard.ITEMS,) else trail
    main = FoundTable(layout.rows.text, list(page.rows), trail, layout.rows.text, plan.key, plan.profile.columns)
    return replace(page, outline=found if page.is_record and found.is_record else around(found, main))


def with_value(data: Any, trail: Trail, value: Any) -> Any:
    """A copy of `data` with `value` at the end of a trail of keys."""
    return {**data, trail[0]: with_value(data[trail[0]], trail[1:], value)} if trail else value


def _page(document: Document, inferred: Layout | None, reply: Reply, plan: Plan, call: Call) -> Page:
    data, found, layout = document.data, document.rows, inferred or plan
    assert layout.rows
    # An iterator at the top is the rows themselves, and has no envelope to read.
    envelope = data if type(data) in _ENVELOPES else None
    total = to_count(shallow(layout.total.get(envelope))) if layout.total else None
    if found is None:
        found = shallow(layout.rows.get(data)) if envelope is data else data
    rows, finished = (
        (found, True)
        if type(found) is list and (found or found is document.rows)
        else _rows(found, data, layout, total, plan, call)
    )
    if layout.column_names and rows:
        rows = _with_names(rows, layout.column_names, data, plan)
    if rows and (document.rows is None or inferred) and (absent := absent_paths(rows, plan)):
        names = plan.words.listing([path.text for path in absent], 10)
        raise CallStopped("changed_shape", "no_fields", names=names, keys=keys_of(rows, plan))
    onward = layout.next if envelope is data else None
    if not rows and not inferred and type(data) is dict and not plan.profile.paging:
        # "No results" is denied by a total or a cursor, though the profile has not asked for either.
        signs = declared_layout(data, layout.rows, plan)
        total, onward = to_count(shallow(signs.total.get(data))) if signs.total else None, signs.next
    position = stated_position(data, len(rows), total, onward, reply.headers, finished)
    as_of = plan.timestamp.get(envelope) if plan.timestamp else None
    is_record = type(found) is dict and bool(rows) and not layout.key
    data = data if envelope is data else rows
    return Page(rows, position, data, is_record, as_of, document.notes, inferred, separator=document.separator)


def _rows(found: Any, data: Any, layout: Layout | Plan, total: int | None, plan: Plan, call: Call) -> tuple[Rows, bool]:
    """What the path found, as rows, and whether they were read to their end."""
    assert layout.rows
    if type(found) is dict and found:
        if not (key := layout.key):
            return [found], True
        pairs = list(found.items())
        return LazyList(len(pairs), lambda part: [_keyed(key, *pair) for pair in pairs[part]]), True
    if type(found) is LazyList:
        return found, True
    if is_blank(found):
        _confirm_empty(data, layout.rows, found, total, plan)
        return [], True
    if not isinstance(found, Iterator):
        raise CallStopped("changed_shape", "not_rows", path=layout.rows.text)
    collector = Collector(plan, holding=call.holds)
    return collector.rows, all(map(collector.add, found))


def _text_page(value: Any, plan: Plan) -> Page:
    if plan.columns:
        raise CallStopped("changed_shape", "not_rows", path="@")
    return Page([{"text": scalar_text(value)}], Position(1), value, is_record=True, is_text=True)


def absent_paths(rows: Rows, plan: Plan) -> list[Path]:
    """A path that a filter or sort needs and no row has, or all the whitelist if no row has any of it."""
    for path in plan.required:
        if not path.exists_in(rows):
            return [path]
    for path in plan.field_paths:
        if path.exists_in(rows):
            return []
    return plan.field_paths


def keys_of(value: Any, plan: Plan) -> str:
    """What a changed response has instead, by name alone."""
    value = shallow(value)
    items = value[:20] if isinstance(value, list | LazyList) else [value]
    keys = dict.fromkeys(key for item in map(shallow, items) if type(item) is dict for key in item)
    return plan.words.listing(list(keys), 20) or "-"


def _keyed(name: str, key: Any, value: Any) -> dict[str, Any]:
    value = shallow(value)
    return {**(value if type(value) is dict else {"value": value}), name: key_text(key)}


def _confirm_empty(data: Any, path: Path, found: Any, total: int | None, plan: Plan) -> None:
    """Raises unless the source really says that there is nothing, as opposed to having moved its rows."""
    if total == 0 or data is None or data == []:
        return
    gaps = [follow(trail, data, ends=_is_empty_container) for trail in path.reads]
    is_null = found is None and any(follow(trail, data, ends=lambda _value: False) is None for trail in path.reads)
    if (gaps and all(gaps)) or (total and is_null):
        holder = gaps[0][0] if gaps[0] and not is_blank(gaps[0][0]) else data
        raise CallStopped("changed_shape", "no_path", path=path.text, keys=keys_of(holder, plan))


def _is_empty_container(value: Any) -> bool:
    if type(value) is XmlElement:  # one with nothing but attributes
        return all(key.startswith("@") for key in value)
    return type(value) in (str, list) and not value


def _with_names(rows: Rows, path: Path, data: Any, plan: Plan) -> LazyList:
    listed = as_list(path.get(data))
    if not listed:
        raise CallStopped("changed_shape", "no_path", path=path.text, keys=keys_of(data, plan))
    names = distinct(key_text(child(name, "name") or name) for name in listed)

    def named(row: Any) -> Any:
        cells = as_list(row)
        if cells is not None and len(cells) != len(names):
            raise CallStopped("changed_shape", "ragged", path=path.text, names=len(names), cells=len(cells))
        return row if cells is None else dict(zip(names, cells, strict=True))

    return LazyList(len(rows), lambda part: list(map(named, rows[part])))
