"""Finding a response's rows, its total and its sign of more."""

import re
from collections.abc import Iterator
from typing import Any

from shaper.failures.failure import Failed
from shaper.inference.layout import Layout
from shaper.paths.evaluate import XmlElement, child, is_true
from shaper.paths.path import Path, follow
from shaper.pipeline.page import Page, Rows
from shaper.profile.columns import code_text
from shaper.profile.plan import Plan
from shaper.redaction.forms import mask_structure
from shaper.values.numbers import is_blank, to_count, to_flag
from shaper.values.plain import LazyList, as_list, distinct, dump_json, key_text, plain, shallow

# How far an iterator is read when a sort, summary, filter or store wants more than the rows shown.
SCAN_LIMIT = 10_000
_FLAG_NAME = re.compile(r"more|has_?next|truncated", re.IGNORECASE)


class Collector:
    """Takes rows from an iterator for as long as they can change the text."""

    def __init__(self, plan: Plan, *, holding: bool) -> None:
        query = plan.query
        self.rows: list[Any] = []
        self._where = query.where if query else None
        needs_all = holding or (query is not None and bool(query.sort or query.summary))
        self._wanted = (max(SCAN_LIMIT, plan.profile.max_rows) if needs_all else plan.profile.max_rows) + 1
        self._limit = max(SCAN_LIMIT + 1, self._wanted)

    def add(self, row: Any) -> bool:
        """Keeps `row`, and says whether to go on."""
        self.rows.append(row)
        self._wanted -= self._where is None or is_true(self._where.get(row))
        return self._wanted > 0 and len(self.rows) < self._limit


def read_page(data: Any, layout: Layout | Plan, plan: Plan, *, holding: bool) -> Page:
    """`data` is already shallow. An iterator at the top is the rows themselves."""
    assert layout.rows
    total = to_count(shallow(layout.total.get(data))) if layout.total else None
    is_stream = type(data) is not dict and type(data) is not list and isinstance(data, Iterator)
    found = data if is_stream or data is None else shallow(layout.rows.get(data))
    if type(found) is list and found:
        page = Page(found)
    elif is_blank(found):
        _confirm_empty(data, layout.rows, found, total, plan)
        page = Page([])
    else:
        page = _page_of(found, layout, plan, holding=holding)
    if layout.column_names and page.received:
        page.rows = _with_names(page.rows, layout.column_names, data, plan)
    # A total under the number of rows received counts something else, such as pages.
    if total is not None and total >= page.received:
        page.total = total
    if layout.next and not is_stream:
        _read_next(page, layout.next, data)
    if plan.timestamp and not is_stream:
        page.as_of = plan.timestamp.get(data)
    return page


def keys_of(value: Any, plan: Plan) -> str:
    """What a changed response has instead, by name alone."""
    value = shallow(value)
    items = value[:20] if isinstance(value, list | LazyList) else [value]
    keys = dict.fromkeys(key for item in map(shallow, items) if type(item) is dict for key in item)
    return plan.words.listing(list(keys), 20) or "-"


def _page_of(found: Any, layout: Layout | Plan, plan: Plan, *, holding: bool) -> Page:
    if isinstance(found, LazyList):
        return Page(found)
    if type(found) is dict and layout.key:
        key, pairs = layout.key, list(found.items())
        return Page(LazyList(len(pairs), lambda part: [_keyed(key, *pair) for pair in pairs[part]]))
    if type(found) is dict:
        page = Page([found])
        page.is_record = True
        return page
    if not isinstance(found, Iterator):
        raise Failed("changed_shape", "not_rows", path=layout.rows and layout.rows.text)
    collector = Collector(plan, holding=holding)
    finished = all(map(collector.add, found))
    page = Page(collector.rows)
    page.finished = finished
    return page


def _keyed(name: str, key: Any, value: Any) -> dict[str, Any]:
    value = shallow(value)
    return {**(value if type(value) is dict else {"value": value}), name: key_text(key)}


def _confirm_empty(data: Any, path: Path, found: Any, total: int | None, plan: Plan) -> None:
    """Raises unless the source really says that there is nothing, as opposed to having moved its rows."""
    if total == 0 or data is None or data == []:
        return
    gaps = [follow(trail, data, ends=_is_empty_container) for trail in path.reads]
    if found is None and total:
        raise Failed("changed_shape", "no_path", path=path.text, keys=keys_of(gaps[0][0] if gaps[0] else data, plan))
    if gaps and all(gaps):
        holder = gaps[0][0] if gaps[0] and not is_blank(gaps[0][0]) else data
        raise Failed("changed_shape", "no_path", path=path.text, keys=keys_of(holder, plan))


def _is_empty_container(value: Any) -> bool:
    if type(value) is XmlElement:  # one with nothing but attributes
        return all(key.startswith("@") for key in value)
    return type(value) in (str, list) and not value


def _with_names(rows: Rows, path: Path, data: Any, plan: Plan) -> LazyList:
    listed = as_list(path.get(data))
    if not listed:
        raise Failed("changed_shape", "no_path", path=path.text, keys=keys_of(data, plan))
    names = distinct(key_text(child(name, "name") or name) for name in listed)

    def named(row: Any) -> Any:
        cells = as_list(row)
        if cells is not None and len(cells) != len(names):
            raise Failed("changed_shape", "ragged", path=path.text, names=len(names), cells=len(cells))
        return row if cells is None else dict(zip(names, cells, strict=True))

    return LazyList(len(rows), lambda part: list(map(named, rows[part])))


def _read_next(page: Page, path: Path, data: Any) -> None:
    value = shallow(path.get(data))
    flag = to_flag(value)
    # A 1 is a flag under "has_more", and a page's number under "next".
    if flag is not None and not (flag and value is not True and str(value) == "1" and not _FLAG_NAME.search(path.text)):
        page.has_more = flag
    elif is_blank(value):
        # A key that is absent may have been renamed, so it does not outrank a total.
        is_absent = (page.total or 0) > page.received and not path.exists(data)
        page.has_more = None if is_absent else False
    else:
        page.has_more = True
        page.cursor = dump_json(mask_structure(plain(value))) if type(value) in (dict, list) else code_text(value)
