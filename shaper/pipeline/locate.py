"""Finding a response's rows, and their position in the source."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from shaper.decoding.body import Document
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.inference.layout import Layout, infer_layout
from shaper.inference.position import Position, stated_position
from shaper.paths.evaluate import child
from shaper.paths.path import Path
from shaper.paths.trails import follow
from shaper.pipeline.collector import Collector
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_blank, to_count
from shaper.values.plain import LazyList, Rows, XmlElement, as_list, distinct, key_text, shallow
from shaper.wording.call import Call


def locate(document: Document, reply: Reply, plan: Plan, call: Call) -> Page | CallStopped:
    """The rows and their position; or else why they are not as the profile says, for the verdict to weigh."""
    data = document.data
    try:
        if type(data) is not dict and not is_blank(data) and not isinstance(data, list | LazyList | Iterator):
            return _text_page(data, plan)
        inferred = None if plan.rows and plan.columns else infer_layout(data, plan)
        layout = inferred or plan
        is_stream = type(data) is not dict and type(data) is not list and isinstance(data, Iterator)
        total = to_count(shallow(layout.total.get(data))) if layout.total and not is_stream else None
        rows, is_record, finished = rows_in(data, layout, total, plan, holding=call.holds)
        if rows and (absent := _absent(rows, plan)):
            names = plan.words.listing([path.text for path in absent], 10)
            raise CallStopped("changed_shape", "no_fields", names=names, keys=keys_of(rows, plan))
    except CallStopped as mismatch:
        return mismatch
    position = stated_position(data, len(rows), total, None if is_stream else layout.next, reply.headers)
    return Page(
        rows,
        position if finished else replace(position, finished=False),
        rows if is_stream else data,
        is_record,
        inferred=inferred,
        guessed_path=layout.rows.text if layout.rows and not plan.rows else None,
        is_small=inferred is not None and inferred.is_small and not plan.columns,
        as_of=plan.timestamp.get(data) if plan.timestamp and not is_stream else None,
        notes=(plan.words("total_row"),) if document.has_total_row else (),
    )


def has_wanted_rows(data: Any, plan: Plan) -> bool:
    """Whether decoded data has rows where the profile says, with the keys that it needs."""
    try:
        first = rows_in(data, plan, None, plan, holding=False)[0][:1]
    except CallStopped:
        return False
    return bool(first) and not _absent(first, plan)


def rows_in(
    data: Any, layout: Layout | Plan, total: int | None, plan: Plan, *, holding: bool
) -> tuple[Rows, bool, bool]:
    """The rows; whether they are one record; and whether they were read to their end."""
    assert layout.rows
    # An iterator at the top is the rows themselves.
    found = shallow(layout.rows.get(data)) if type(data) in (dict, list, LazyList) else data
    rows: Rows
    is_record, finished = False, True
    if (type(found) is list and found) or type(found) is LazyList:
        rows = found
    elif is_blank(found):
        _confirm_empty(data, layout.rows, found, total, plan)
        rows = []
    elif type(found) is dict and (key := layout.key):
        pairs = list(found.items())
        rows = LazyList(len(pairs), lambda part: [_keyed(key, *pair) for pair in pairs[part]])
    elif type(found) is dict:
        rows, is_record = [found], True
    elif isinstance(found, Iterator):
        collector = Collector(plan, holding=holding)
        finished, rows = all(map(collector.add, found)), collector.rows
    else:
        raise CallStopped("changed_shape", "not_rows", path=layout.rows.text)
    if layout.column_names and rows:
        rows = _with_names(rows, layout.column_names, data, plan)
    return rows, is_record, finished


def _text_page(value: Any, plan: Plan) -> Page:
    if plan.columns:
        raise CallStopped("changed_shape", "not_rows", path="@")
    return Page([{"text": scalar_text(value)}], Position(1), value, is_record=True, is_text=True)


def _absent(rows: Rows, plan: Plan) -> list[Path]:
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
    if found is None and total:
        raise CallStopped(
            "changed_shape", "no_path", path=path.text, keys=keys_of(gaps[0][0] if gaps[0] else data, plan)
        )
    if gaps and all(gaps):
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
