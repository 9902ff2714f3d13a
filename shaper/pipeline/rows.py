"""The rows at a known path, or why they are not there."""

from collections.abc import Iterator
from typing import Any

from shaper.decoding.body import Document
from shaper.decoding.position import Layout, stated_position
from shaper.decoding.reply import Reply
from shaper.errors import CallStopped
from shaper.failures.statements import names_a_status
from shaper.paths.evaluate import child
from shaper.paths.path import Path
from shaper.paths.trails import follow
from shaper.pipeline.page import Page
from shaper.profile.plan import Plan
from shaper.values.compare import Incomparable
from shaper.values.numbers import is_blank, to_count
from shaper.values.plain import LazyList, Rows, as_list, distinct, key_text, shallow
from shaper.wording.call import Call

# How far an iterator is read when a sort, summary, filter or store wants more than the rows shown.
SCAN_LIMIT = 10_000


class Collector:
    """Takes rows from an iterator for as long as they can change the text."""

    def __init__(self, plan: Plan, *, holding: bool) -> None:
        query = plan.query
        self.rows: list[Any] = []
        self._passes = query.passes if query else None
        needs_all = holding or (query is not None and bool(query.sort or query.summary))
        self._wanted = (max(SCAN_LIMIT, plan.max_rows) if needs_all else plan.max_rows) + 1
        self._limit = max(SCAN_LIMIT + 1, self._wanted)

    def add(self, row: Any) -> bool:
        """Keeps `row`, and says whether to go on."""
        self.rows.append(row)
        try:
            self._wanted -= self._passes is None or bool(self._passes([row])[0])
        except Incomparable:
            return False  # the filter meets this row again, and says what is wrong with it
        return self._wanted > 0 and len(self.rows) < self._limit


_ENVELOPES = frozenset({dict, list, LazyList})


def page_of(document: Document, inferred: Layout | None, reply: Reply, plan: Plan, call: Call) -> Page:
    data, found, layout = document.data, document.rows, inferred or plan
    assert layout.rows
    # An iterator at the top is the rows themselves, and has no envelope to read.
    envelope = data if type(data) in _ENVELOPES else None
    total = to_count(shallow(layout.total.get(envelope))) if layout.total else None
    if found is None:
        found = shallow(layout.rows.get(data)) if envelope is data else data
    rows: Rows
    if type(found) is list and (found or found is document.rows):
        rows, finished = found, True
    else:
        rows, finished = _rows(found, document, layout, total, plan, call)
    onward = layout.next if envelope is data else None
    if not rows:
        if not inferred and type(data) is dict and not plan.profile.paging:
            total, onward = _undeclared_signs(data, layout.rows, plan)
    elif document.rows is None or inferred:  # or else pruning has found them to be as the profile says
        rows = _as_declared(rows, layout.column_names, data, plan)
    position = stated_position(data, len(rows), total, onward, reply.headers, finished)
    as_of = plan.timestamp.get(envelope) if plan.timestamp else None
    is_record = type(found) is dict and bool(rows) and not layout.key
    data = data if envelope is data else rows
    return Page(rows, position, data, is_record, as_of, document.notes, inferred, separator=document.separator)


def _undeclared_signs(data: dict[str, Any], rows: Path, plan: Plan) -> tuple[int | None, Path | None]:
    """A total, and the path to a cursor. Either denies "no results", though the profile has not asked for it."""
    from shaper.inference.layout import declared_layout

    signs = declared_layout(data, rows, plan)
    return to_count(shallow(signs.total.get(data))) if signs.total else None, signs.next


def _as_declared(rows: Rows, column_names: Path | None, data: Any, plan: Plan) -> Rows:
    """The rows under their columns' names. Raises if they lack what the profile reads."""
    rows = _with_names(rows, column_names, data, plan) if column_names else rows
    if absent := absent_paths(rows, plan):
        names = plan.words.listing([path.text for path in absent], 10)
        raise CallStopped("changed_shape", "no_fields", names=names, keys=keys_of(rows, plan))
    return rows


def _rows(
    found: Any, document: Document, layout: Layout | Plan, total: int | None, plan: Plan, call: Call
) -> tuple[Rows, bool]:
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
        _confirm_empty(document, layout.rows, found, total, plan)
        return [], True
    if not isinstance(found, Iterator):
        raise CallStopped("changed_shape", "not_rows", path=layout.rows.text)
    collector = Collector(plan, holding=call.needs_every_row)
    return collector.rows, all(map(collector.add, found))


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


def _confirm_empty(document: Document, path: Path, found: Any, total: int | None, plan: Plan) -> None:
    """Raises unless the source really says that there is nothing, as opposed to having moved its rows."""
    data = document.data
    if total == 0 or data is None or data == []:
        return
    gaps = [follow(trail, data, ends=_is_empty_container) for trail in path.reads]
    if document.kind == "xml" and any(gap and _lacks_only_its_rows(gap[0]) for gap in gaps):
        return
    is_null = found is None and any(follow(trail, data, ends=lambda _value: False) is None for trail in path.reads)
    if (gaps and all(gaps)) or (total and is_null):
        holder = gaps[0][0] if gaps[0] and not is_blank(gaps[0][0]) else data
        raise CallStopped("changed_shape", "no_path", path=path.text, keys=keys_of(holder, plan))


def _is_empty_container(value: Any) -> bool:
    if type(value) is dict and value:  # an XML element with nothing but attributes
        return all(str(key).startswith("@") for key in value)
    return type(value) in (str, list) and not value


def _lacks_only_its_rows(element: Any) -> bool:
    """XML writes an empty list as nothing, which leaves its holder nil, or with only the call's status."""
    if type(element) is not dict:
        return element is None
    return all(key.startswith("@") or (type(value) is str and names_a_status(key)) for key, value in element.items())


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
