"""Finding where a response keeps its rows, its total and its sign of more."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from shaper.decoding.position import Layout
from shaper.inference import vocabulary as known
from shaper.inference.nesting import subject_keys
from shaper.inference.outline import Outline, along, outline, share_matched
from shaper.inference.paging import find_next, find_total, paging_holders
from shaper.inference.tables import FoundTable
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, Wildcard, follow, path_text
from shaper.profile.plan import Plan
from shaper.redaction.credentials import is_credential_name
from shaper.values.names import squashed
from shaper.values.plain import LazyList, as_plain, shallow

_DEEPEST_ENVELOPE = 8


def infer_layout(data: Any, plan: Plan) -> Layout:
    """The layout of any data. Whatever the profile declares is kept."""
    if plan.rows:
        return declared_layout(data, plan.rows, plan)
    if not isinstance(data, dict) and _matches_the_whitelist(data, plan):
        return Layout(compile_path("@"), plan.column_names, plan.key, plan.total, plan.next)
    if (stream := stream_in(data, ())) is not None:
        return declared_layout(data, compile_path(path_text(stream)), plan)
    data = as_plain(data)
    return _layout_of(outline(data, plan), data, plan)


def find_tables(data: Any, rows: Path | None, plan: Plan) -> tuple[Outline, Layout]:
    """The outline of plain data that has no whitelist, and where its rows are, unless `rows` says so."""
    found = outline(data, plan)
    if rows is None and data is not None:
        return found, _layout_of(found, data, plan)
    return found, declared_layout(data, rows or compile_path("@"), plan)


def with_declared_rows(found: Outline, path: Path, rows: list[Any], data: Any, plan: Plan) -> Outline:
    """The outline with the rows that a profile names as its main table, in place of what was found there."""
    # A computed path has no head, and one with alternatives has several: the rows are at the first that is there.
    there = (trail for trail in path.heads or path.reads if follow(trail, data) is None)
    trail = next(there, path.heads[0] if path.heads else ())
    trail = trail[:-1] if trail[-1:] == (Wildcard.ITEMS,) else trail
    own = next((table for table in found.tables if table.trail == trail and len(table.rows) == len(rows)), None)

    def is_elsewhere(other: Trail) -> bool:
        return other[: len(trail)] != trail or (own is not None and other != trail)

    declared = FoundTable(path.text, rows, trail, path.text, plan.key, plan.profile.columns)
    main = own if own and not (declared.key or declared.column_names) else declared
    tables = (main, *(table for table in found.tables if is_elsewhere(table.trail)))
    return Outline(tables, tuple(value for value in found.values if is_elsewhere(value.trail)), False, found.headers)


def _layout_of(found: Outline, data: Any, plan: Plan) -> Layout:
    main = None if found.is_record else found.tables[0]
    record = compile_path(path_text(_record_trail(data, plan)))
    if main and plan.columns and isinstance(data, dict):
        own = share_matched(record.get(data), plan)
        main = None if own and (not main.rows or own >= share_matched(main.rows[0], plan)) else main
    if main is None:
        return Layout(record, plan.column_names, plan.key, plan.total, plan.next)
    names = plan.column_names or (compile_path(main.column_names) if main.column_names else None)
    layout = Layout(compile_path(main.path), names, plan.key or main.key, plan.total, plan.next)
    return _with_paging(layout, data, main.trail, len(main.rows), main.paging_from)


def declared_layout(data: Any, path: Path, plan: Plan) -> Layout:
    """The rows at a known path, with the total and the cursor found in the data."""
    layout = Layout(path, plan.column_names, plan.key, plan.total, plan.next)
    trail, rows = path.heads[0] if path.heads else (), shallow(path.before_wildcard(data))
    is_record = type(rows) is dict and path.keys is not None and not plan.key
    if not trail or (is_record and squashed(str(trail[-1])) not in known.LONE_ROWS):
        return layout
    return _with_paging(layout, data, trail, len(rows) if isinstance(rows, list | LazyList) else 0, 0)


def _with_paging(layout: Layout, data: Any, trail: Trail, received: int, paging_from: int) -> Layout:
    holders = list(along(data, trail))
    own = [(place, holder) for place, holder in holders if len(place) >= paging_from]
    total = layout.total or find_total(paging_holders(own), received)
    return replace(
        layout, total=total, next=layout.next or find_next(paging_holders(holders), has_total=total is not None)
    )


def _matches_the_whitelist(data: Any, plan: Plan) -> bool:
    """Whether a bare list is the rows that the whitelist is for, which spares looking inside it."""
    return (
        isinstance(data, list | LazyList) and bool(plan.columns) and any(share_matched(row, plan) for row in data[:1])
    )


def stream_in(value: Any, trail: Trail) -> Trail | None:
    """The way to an iterator. Looking inside it would use it up, so it is taken to be the rows."""
    if isinstance(value, Iterator):
        return trail
    if type(value) is not dict or len(trail) > 2:
        return None
    found = (stream_in(item, (*trail, key)) for key, item in value.items() if type(key) is str)
    return next((each for each in found if each is not None), None)


def _record_trail(data: Any, plan: Plan) -> Trail:
    """Steps inside envelopes such as {"data": {"user": ...}}."""
    trail: Trail = ()
    while isinstance(data, dict) and len(trail) < _DEEPEST_ENVELOPE:
        inner = [
            key
            for key, item in data.items()
            if isinstance(item, dict) and item and squashed(key) not in known.PAGING_HOLDERS - {"metadata", "info"}
        ]
        if (
            len(inner) != 1
            or is_credential_name(inner[0])
            or (share_matched(data, plan) if plan.columns else subject_keys(data))
        ):
            break
        trail, data = (*trail, inner[0]), data[inner[0]]
    return trail
