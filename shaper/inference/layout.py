"""Where a response keeps its rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import orjson

from shaper.inference import vocabulary as known
from shaper.inference.paging import find_next, find_total, paging_holders
from shaper.inference.vocabulary import squashed
from shaper.profile.paths import Path, Trail, Wildcard, compile_path, path_text
from shaper.profile.plan import Plan
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, shallow
from shaper.values.redact import is_credential_name, words_of

SMALL_BYTES = 2000
_MAX_DEPTH = 8
_MAX_KEYS = 2000
_UNKNOWN_SIZE = 1_000_000


@dataclass
class Layout:
    """The parts of a profile that say where things are, and what else the response holds."""

    rows: Path | None
    column_names: Path | None = None
    key: str | None = None
    total: Path | None = None
    next: Path | None = None
    is_small: bool = False
    others: list[str] = field(default_factory=list)  # the path of everything outside the rows
    notable: list[str] = field(default_factory=list)  # of those, all but the envelope's own bookkeeping
    context: list[str] = field(default_factory=list)  # of those, the short facts about the subject


class _Candidate(NamedTuple):
    trail: Trail
    length: int
    size: int
    merit: float
    first: Any = None
    is_map: bool = False


def infer_layout(data: Any, plan: Plan) -> Layout:
    """Whatever the profile declares is kept."""
    candidates, size = _survey(data, (), plan)
    layout = Layout(plan.rows, plan.column_names, plan.key, plan.total, plan.next, size <= SMALL_BYTES)
    if plan.rows:
        trail = plan.rows.heads[0] if plan.rows.heads else ()
    else:
        best = _choose(data, candidates, plan)
        trail = best.trail if best else _record_trail(data, plan)
        flattened = any(isinstance(step, Wildcard) for step in trail)
        layout.rows = compile_path(path_text(trail) + ("[]" if flattened else ""))
        if best and best.is_map:
            layout.key = plan.key or ("key" if "key" not in best.first else "map_key")
        if best and type(best.first) is list:
            layout.column_names = plan.column_names or _find_names(data, trail, len(best.first))
    holders = list(_along(data, trail))
    if holders:
        assert layout.rows
        searched = paging_holders(holders)
        rows = shallow(layout.rows.get(data))
        if type(rows) is not dict or layout.key or squashed(str(trail[-1])) in known.LONE_ROWS:
            layout.total = layout.total or find_total(searched, len(rows) if isinstance(rows, list) else 0)
            layout.next = layout.next or find_next(searched, has_total=layout.total is not None)
        _list_others(layout, holders, trail)
    return layout


def size_of(value: Any) -> int:
    """Roughly the bytes of `value` as JSON, without reading any iterator in it."""
    try:
        return len(orjson.dumps(value, default=_sized, option=orjson.OPT_NON_STR_KEYS))
    except orjson.JSONEncodeError:
        return len(repr(value))


def _sized(value: Any) -> Any:
    value = shallow(value)
    return (
        value
        if type(value) in (dict, list, str)
        else "x" * (SMALL_BYTES if isinstance(value, Iterator | LazyList) else 4)
    )


def _survey(value: Any, trail: Trail, plan: Plan, *, may_be_record: bool = True) -> tuple[list[_Candidate], int]:
    """Every list under `value` that could be the rows, and the size of `value`."""
    value = shallow(value)
    if isinstance(value, list | LazyList):
        return _survey_list(value, trail, plan)
    if type(value) is not dict:
        if isinstance(value, Iterator):
            return [_Candidate(trail, 2, _UNKNOWN_SIZE, _UNKNOWN_SIZE)], _UNKNOWN_SIZE
        size = len(value) + 2 if type(value) is str else 5
        is_empty_rows = is_blank(value) and trail and squashed(str(trail[-1])) in known.COLLECTIONS
        return [_Candidate(trail, 0, size, 1)] if is_empty_rows else [], size
    if len(trail) >= _MAX_DEPTH:
        return [], size_of(value)
    if trail and squashed(str(trail[-1])) in known.LONE_ROWS and len(value) > 1 and not _has_rows_key(value):
        return [_weighed(trail, 1, size := size_of(value), value, plan)], size
    if len(value) > 2 and (as_map := _survey_map(value, trail, plan)):
        return [as_map], as_map.size
    found, size = [], 2
    for key, item in islice(value.items(), _MAX_KEYS):
        inner, inner_size = _survey(item, (*trail, key), plan) if type(key) is str else ([], 5)
        found += inner
        size += len(str(key)) + 4 + inner_size
    return (found if plan.columns or not may_be_record or not _is_record(value, trail, found, size) else []), size


def _has_rows_key(value: dict[str, Any]) -> bool:
    return any(type(item) is list and squashed(str(key)) in known.COLLECTIONS for key, item in value.items())


def _survey_list(items: list[Any] | LazyList, trail: Trail, plan: Plan) -> tuple[list[_Candidate], int]:
    count = len(items)
    if not count:
        return [_weighed(trail, 0, 2, None, plan)], 2
    first = shallow(items[:1][0])
    size = size_of(first) * count
    if size <= 4 * SMALL_BYTES or count <= 3:  # near the line between small and large, measure it all
        size = size_of(items[:SMALL_BYTES])
    # An envelope may be an array, as in [paging, [rows]], or each item may only wrap the real rows.
    if count <= 3 and len(trail) < _MAX_DEPTH and not all(type(shallow(item)) is type(first) for item in items):
        inner = [each for index, item in enumerate(items) for each in _survey(item, (*trail, index), plan)[0]]
        if inner := [each for each in inner if type(each.first) is dict or not each.length]:
            return inner, size
    if type(first) is dict and len(first) < 12 and len(trail) < _MAX_DEPTH and _only_wraps(first):
        inner, first_size = _survey(first, (*trail, 0 if count == 1 else Wildcard.ITEMS), plan, may_be_record=False)
        best = max(inner, key=lambda each: each.merit, default=None)
        if best and type(best.first) is dict and best.size > 0.7 * first_size and not best.is_map:
            named_as_rows = squashed(str(best.trail[-1])) in known.COLLECTIONS and not _subject_keys(first)
            if named_as_rows or len(best.first) >= 3 * len(first):
                return [best._replace(size=best.size * count, merit=best.merit * count)], size
    return [_weighed(trail, count, size, first, plan)], size


def _only_wraps(item: dict[str, Any]) -> bool:
    subject = _subject_keys(item)
    return len(subject) <= 2 and all(words_of(key)[-1:] == ("id",) for key in subject)


def _survey_map(value: dict[Any, Any], trail: Trail, plan: Plan) -> _Candidate | None:
    """Rows keyed by their id, or lists of rows keyed by their group."""
    items = []
    for item in islice(value.values(), _MAX_KEYS):
        if type(item := shallow(item)) is not dict:
            return None
        items.append(item)
    if max(map(len, items)) <= 2 and len(items) > 4:
        for item in items:
            for key, inner in item.items():
                if type(inner) is list and inner and type(inner[0]) is dict and type(key) is str:
                    return _weighed((*trail, Wildcard.VALUES, key), len(inner), size_of(items), inner[0], plan)
    shared = set(items[0]).intersection(*items[1:20])
    if not shared or len(shared) < 0.6 * max(map(len, items[:20])):
        return None
    size = size_of(items[:20]) * len(value) // len(items[:20]) + sum(len(str(key)) + 3 for key in islice(value, 200))
    return _weighed(trail, len(value), size, items[0], plan)._replace(is_map=True)


def _weighed(trail: Trail, count: int, size: int, first: Any, plan: Plan) -> _Candidate:
    steps = [squashed(step) for step in trail if isinstance(step, str)]
    named_as_rows = not steps or steps[-1] in known.COLLECTIONS
    merit = float(size) if count else 40.0
    merit *= 1 if type(first) in (dict, list) or not count else 0.1
    merit *= 3 if named_as_rows else 1
    if not known.ASIDES.isdisjoint(steps):
        merit = min(merit, 1000) / 100
    elif not count and named_as_rows:
        merit = 500
    if plan.columns and first is not None:
        merit *= 1000 ** _share_matched(first, plan)
    return _Candidate(trail, count, size, merit, first)


def _share_matched(row: Any, plan: Plan) -> float:
    return sum(bool(column.path and column.path.exists(row)) for column in plan.columns) / len(plan.columns)


def _subject_keys(value: dict[Any, Any]) -> list[str]:
    """The keys of the scalars that speak of a subject, as opposed to the response that carries it."""
    return [
        key
        for key, item in value.items()
        if type(key) is str
        and type(item) not in (dict, list)
        and not isinstance(item, dict | LazyList | Iterator)
        and not is_blank(item)
        and not key.startswith("@")
        and known.ENVELOPE_WORDS.isdisjoint(words_of(key))
    ]


def _is_record(value: dict[Any, Any], trail: Trail, inside: list[_Candidate], size: int) -> bool:
    """Whether an object is a thing that has lists, such as an order, rather than a list's envelope."""
    if not inside:
        return False
    best = max(inside, key=lambda each: each.merit)
    keys = {squashed(key) for key in value if type(key) is str}
    is_direct = len(best.trail) == len(trail) + 1
    way = [squashed(step) for step in best.trail[len(trail) :] if isinstance(step, str)]
    named_as_rows = way[-1] in known.COLLECTIONS or (Wildcard.VALUES in best.trail and way[0] in known.COLLECTIONS)
    if (is_direct and not known.PAGING.isdisjoint(keys)) or way[-1] in known.LONE_ROWS:
        return False
    share = best.size / size
    if share > 0.8 and best.length >= 10 and size > SMALL_BYTES:
        return False
    subject = _subject_keys(value)
    identified = any(words_of(key)[-1] in ("name", "title", *known.IDENTITIES) for key in subject if words_of(key))
    if identified and (len(subject) >= 2 or size <= SMALL_BYTES or (not is_direct and not named_as_rows)):
        return True
    if len(subject) >= 6 or (subject and type(best.first) not in (dict, list) and share < 0.5 and not named_as_rows):
        return True
    # No one list stands out, as in a configuration, or a resource whose parts each have lists.
    return not trail and not is_direct and share < 0.4 and best.length > 0 and not named_as_rows


def _choose(data: Any, candidates: list[_Candidate], plan: Plan) -> _Candidate | None:
    best = max(candidates, key=lambda each: each.merit, default=None)
    if best and plan.columns and type(data) is dict:
        own = _share_matched(compile_path(path_text(_record_trail(data, plan))).get(data), plan)
        if own and (best.first is None or own >= _share_matched(best.first, plan)):
            return None
    return best


def _record_trail(data: Any, plan: Plan) -> Trail:
    """Steps inside envelopes such as {"data": {"user": ...}}."""
    trail: Trail = ()
    while type(data) is dict and len(trail) < _MAX_DEPTH:
        objects = {key: shallow(item) for key, item in data.items() if type(key) is str}
        objects = {key: item for key, item in objects.items() if type(item) is dict and item}
        inner = [key for key in objects if squashed(key) not in known.PAGING_HOLDERS - {"metadata", "info"}]
        if len(inner) != 1 or is_credential_name(inner[0]):
            break
        if _share_matched(data, plan) if plan.columns else _subject_keys(data):
            break
        trail, data = (*trail, inner[0]), objects[inner[0]]
    return trail


def _along(data: Any, trail: Trail) -> Iterator[tuple[Trail, Any]]:
    """Each container on the way to the rows. Past a wildcard, the first one stands for them all."""
    for depth, step in enumerate(trail):
        data = shallow(data)
        if type(data) not in (dict, list) or not data:
            return
        yield trail[:depth], data
        if type(data) is dict:
            data = next(iter(data.values())) if step is Wildcard.VALUES else data.get(step)
        else:
            data = data[step] if isinstance(step, int) and -len(data) <= step < len(data) else data[0]


def _find_names(data: Any, trail: Trail, width: int) -> Path | None:
    for place, holder in _along(data, trail):
        for key, item in holder.items() if type(holder) is dict else ():
            if type(item) is list and len(item) == width and key != trail[len(place)]:
                if all(type(name) is str for name in item):
                    return compile_path(path_text((*place, key)))
                for name in ("name", "label", "title", "id"):
                    if all(type(each) is dict and type(each.get(name)) is str for each in item):
                        return compile_path(path_text((*place, key, Wildcard.ITEMS, name)))
    return None


def _is_about_the_response(key: str) -> bool:
    name = squashed(key)
    is_known = name in known.PAGING_HOLDERS or not known.ENVELOPE_WORDS.isdisjoint(words_of(key))
    return (is_known or key.startswith(("@", "_"))) and name not in ("message", "msg")


def _list_others(layout: Layout, holders: list[tuple[Trail, Any]], trail: Trail) -> None:
    used = [read for path in (layout.total, layout.next, layout.column_names) if path for read in path.reads]
    room = 200
    for place, holder in holders:
        step = trail[len(place)]
        if isinstance(step, Wildcard):
            continue
        subject = _subject_keys(holder) if type(holder) is dict and Wildcard.ITEMS not in place else []
        for key, item in islice(holder.items() if type(holder) is dict else enumerate(holder), _MAX_KEYS):
            here = (*place, key)
            if (
                key == step
                or here in used
                or type(key) not in (str, int)
                or (type(key) is int) != (type(holder) is list)
            ):
                continue
            layout.others.append(path_text(here))
            if type(item) is list or (type(key) is str and not _is_about_the_response(key)):
                layout.notable.append(path_text(here))
            if key in subject and (room := room - len(key) - len(str(item))) > 0:
                layout.context.append(path_text(here))
