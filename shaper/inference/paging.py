"""Where a response says how many rows there are, and whether more follow. In doubt, nowhere."""

from typing import Any

from shaper.failures.statements import is_identified
from shaper.inference import vocabulary as known
from shaper.paths.evaluate import child
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.values.names import names, squashed, words_of
from shaper.values.numbers import exact_sum, is_blank, to_count, to_flag, to_number
from shaper.values.plain import LazyList, shallow

# An object that may hold paging facts: its squashed keys, each with its trail and value.
Holder = dict[str, tuple[Trail, Any]]

_LARGEST_PAGE = 10_000
_LEAST_FULL_PAGE = 10
_MONEY = names("currency subtotal tax vat amount discount shipping paid")
_PLACES = names("page pages offset limit start skip cursor next more")
_POSITIONS = _PLACES | names("id key token after before since until from marker uri link path")
_AMOUNTS = names(
    "amount amt price cost total subtotal fee qty quantity count size bytes score points votes hours 금액 단가 수량"
)


def paging_holders(along: list[tuple[Trail, Any]]) -> list[Holder]:
    """The objects on the way to the rows, nearest first, each followed by its paging sections."""
    found: list[Holder] = []
    for trail, value in reversed(along):
        if any(isinstance(step, Wildcard) for step in trail):
            continue
        if isinstance(value, dict):
            _collect(trail, value, found)
        elif len(value) <= 3 and any(isinstance(item, list | LazyList) for item in value):
            for index, item in enumerate(value):
                _collect((*trail, index), item, found)
    return found


def _collect(trail: Trail, value: Any, found: list[Holder], depth: int = 2) -> None:
    value = shallow(value)
    if not isinstance(value, dict) or len(value) > 100:
        return
    holder = {squashed(key): ((*trail, key), item) for key, item in value.items() if type(key) is str}
    found.append(holder)
    for name, (inner, item) in holder.items():
        if depth and name in known.PAGING_HOLDERS:
            _collect(inner, item, found, depth - 1)


def find_total(holders: list[Holder], received: int) -> Path | None:
    for holder in holders:
        for name in known.TOTALS:
            if name in holder:
                trail, value = holder[name]
                if child(value, "relation") == "eq":
                    trail, value = (*trail, "value"), child(value, "value")
                count = to_count(value) if type(value) in (int, str) and "." not in str(value) else None
                if count is not None and (count == received or not _may_be_an_amount(name, count, holder, received)):
                    return compile_path(path_text(trail))
    # "count" is as often the size of the page, so it is trusted only where it cannot be that.
    for place, holder in enumerate(holders):
        count = to_count(holder["count"][1]) or 0 if "count" in holder else 0
        if count > max(received, _LARGEST_PAGE if place or "limit" in holder else 0):
            return compile_path(path_text(holder["count"][0]))
    return None


def counts_matches(holders: list[Holder]) -> bool:
    """Whether a total, exact or not, says that something matched."""
    totals = (holder[name][1] for holder in holders for name in known.TOTALS if name in holder)
    return any(to_count(child(total, "value") if isinstance(total, dict) else total) for total in totals)


def _may_be_an_amount(name: str, total: int, holder: Holder, received: int) -> bool:
    """Whether a total may be that of the rows' money or quantities, as an order's is, rather than their number."""
    keys = [str(trail[-1]) for trail, _ in holder.values()]
    if not _PLACES.isdisjoint(word for key in keys for word in words_of(key)):
        return False
    rows = next((value for _, value in holder.values() if type(value) is list and len(value) == received), [])
    first = rows[0] if rows and isinstance(rows[0], dict) else {}
    amounts = [key for key in first if type(key) is str and not _AMOUNTS.isdisjoint(words_of(key)[-1:])]
    if any(exact_sum(to_number(child(row, key)) or 0 for row in rows) == total for key in amounts):
        return True
    is_of_a_record = not _MONEY.isdisjoint(holder) or is_identified(keys)
    has_lines = any("lines" in words_of(key) or "line" in words_of(key) for key in keys)
    return name == "total" and (is_of_a_record or ((has_lines or bool(amounts)) and received < _LEAST_FULL_PAGE))


def find_next(holders: list[Holder], *, has_total: bool) -> Path | None:
    flag = _flag(holders)
    cursor = _cursor(holders, (*known.CURSORS, *known.FLAGGED_CURSORS) if flag else known.CURSORS)
    if flag and cursor:
        return compile_path(f"{flag} && ({cursor} || {flag})")
    text = flag or cursor or (None if has_total else _other_sign(holders))
    return compile_path(text) if text else None


def _flag(holders: list[Holder]) -> str | None:
    for holder in holders:
        for name, (trail, value) in holder.items():
            if name in known.MORE_FLAGS and to_flag(value) is not None:
                return path_text(trail) + {bool: "", str: " == `true`"}.get(type(value), " == `1`")
            if name in known.LAST_FLAGS and type(value) is bool:
                return f"{path_text(trail)} == `false`"
    return None


def _cursor(holders: list[Holder], cursor_names: tuple[str, ...]) -> str | None:
    """The path to a cursor that has a value, or else to one that is blank."""
    # Beside "before", "after" marks this page's edge even where nothing follows.
    has_only_edges = any("cursors" in holder and "next" not in holder for holder in holders)
    wanted = [name for name in cursor_names if not (name == "after" and has_only_edges)]
    blank = None
    for name, (trail, value) in ((name, holder[name]) for name in wanted for holder in holders if name in holder):
        if is_blank(value):
            blank = blank or path_text(trail)
        elif not isinstance(value, dict) or name == "lastevaluatedkey":
            return path_text(trail)
        elif inner := next((key for key in ("after", "cursor", "href", "url", "offset") if key in value), None):
            return path_text((*trail, inner))
        elif any(not _POSITIONS.isdisjoint(words_of(str(key))) for key in value):  # any other object is data
            return path_text(trail)
    return next(filter(None, map(_opaque_offset_or_link, holders)), blank)


def _opaque_offset_or_link(holder: Holder) -> str | None:
    trail, offset = holder.get("offset") or ((), None)
    if type(offset) is str and offset and to_count(offset) is None:  # opaque, so not this page's own place
        return path_text(trail)
    trail, links = holder.get("link") or holder.get("links") or ((), None)
    for link in links if type(links) is list else ():
        for prefix in ("", "@"):
            if child(link, f"{prefix}rel") == "next":
                return f'{path_text(trail)}[?"{prefix}rel" == \'next\'] | [0]."{prefix}href"'
    return None


def _other_sign(holders: list[Holder]) -> str | None:
    for holder in holders:
        if "total" in holder and child(holder["total"][1], "relation") == "gte":
            return f"{path_text(holder['total'][0])}.relation == 'gte'"
        page = holder.get("page") or holder.get("currentpage")
        pages = holder.get("totalpages") or holder.get("pages") or holder.get("lastpage")
        if page and pages and to_count(page[1]) and to_count(pages[1]) is not None:
            return f"{path_text(page[0])} < {path_text(pages[0])}"
    return None
