"""A response as a few named tables, and the values beside them. Each key of it is in one or the other."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.embedded import json_in
from shaper.inference import vocabulary as known
from shaper.inference.nesting import branch_key, only_wraps, subject_keys, with_inner_tables
from shaper.inference.paging import counts_matches, paging_holders
from shaper.inference.tables import (
    FoundTable,
    Header,
    Headers,
    headed_table,
    headers_in,
    is_flat,
    keyed_objects,
    keyed_table,
    table_at,
    zipped_table,
)
from shaper.inference.wrappers import are_pairs, is_rich_text
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, Wildcard, keys_in, path_text
from shaper.profile.plan import Plan
from shaper.tokens import rough_size
from shaper.values.identifiers import is_id_name
from shaper.values.names import squashed, words_of

_DEEPEST = 8
_MOST_PARTS = 3
_SHORT_LIST = 300  # characters; a list of scalars that is no longer is a value
_SURE_SERIES = 10  # lists that are this long do not agree in length by chance
_DOMINANT_SHARE, _DOMINANT_ROWS = 0.8, 10
_RECORD_KEYS = 6
_SMALL_RECORD = 2000  # characters

# A table's merit as the main one is its size, times these.
_NAMED_AS_ROWS, _OF_SCALARS, _ONLY_WRAPS, _HAS_INNER_TABLES, _MATCHING_THE_WHITELIST = 3, 0.3, 0.01, 4, 1000
# The merit of a list of facets or links is at most this, whatever its size, and that of an empty list is fixed.
_AN_ASIDE, _EMPTY, _EMPTY_AND_NAMED_AS_ROWS = 20, 40, 500


class Value(NamedTuple):
    trail: Trail
    value: Any


class Outline(Struct, frozen=True):
    tables: tuple[FoundTable, ...]  # the main one first
    values: tuple[Value, ...]
    is_record: bool  # the response is one thing, whose tables are only parts of it
    headers: frozenset[Trail] = frozenset()  # the values that name columns
    data: Any = None  # the response, where it may be shown as it came
    is_csv: bool = False
    is_masked: bool = False  # it has masks where the response has credentials

    @property
    def main(self) -> FoundTable | None:
        return None if self.is_record else self.tables[0]


def outline(data: Any, plan: Plan) -> Outline:
    """Outlines plain data."""
    parts = list(_parts(data, (), {}, plan))
    headers = frozenset(part.trail for part in parts if isinstance(part, Header))
    tables, values = _with_series(parts, headers)
    values += [Value(trail, compile_path(path_text(trail)).get(data)) for trail in sorted(headers, key=str)]
    main = _main_table(data, tables, values, plan)
    if main is None:
        return Outline(tuple(sorted(tables, key=lambda table: -_merit(table, plan))), tuple(values), True, headers)
    others = [table for table in tables if table is not main]
    return Outline((main, *others), tuple(value for value in values if value.trail), False, headers)


def _main_table(data: Any, tables: list[FoundTable], values: list[Value], plan: Plan) -> FoundTable | None:
    """None where the response is one record."""
    candidates = tables
    if plan.columns or all(table.is_aside for table in tables):  # beside rows, "no results" would be only a guess
        candidates = tables + [table_at(each.trail, []) for each in values if _is_no_rows(each)]
    main = max(candidates, key=lambda table: _merit(table, plan), default=None)
    if main is None or plan.columns:
        return main
    if not main.rows and not plan.profile.paging and _only_sums_up(data, main, tables):
        return None
    return None if main.trail and values and _is_record(data, main, tables) else main


_Part = FoundTable | Header | Value


def _parts(value: Any, trail: Trail, headers: Headers, plan: Plan) -> Iterator[_Part]:
    """The tables and the values under a place of the envelope. `headers` are those on the way to it."""
    if type(value) is str and value[:1] in ("{", "[") and (inner := json_in(value)):
        value = inner
    if type(value) not in (list, dict) or not value or len(trail) >= _DEEPEST or is_rich_text(value):
        yield Value(trail, value)
    elif type(value) is list:
        yield from _parts_of_list(value, trail, headers, plan)
    elif _is_lone_row(value, trail):
        yield table_at(trail, [value])
    elif table := keyed_table(value, trail):
        yield from with_inner_tables(table)
    elif not plan.columns and (table := keyed_objects(value, trail)):
        yield table
        yield from (Value((*trail, key), item) for key, item in value.items() if type(item) is not dict)
    else:
        headers = headers | headers_in(value, trail)
        inside = [part for key, item in value.items() for part in _parts(item, (*trail, key), headers, plan)]
        # An object with no list in it stays whole, so that its wrappers and labels are seen as such.
        has_lists = any(type(part) is not Value or type(part.value) is list or _is_no_rows(part) for part in inside)
        yield from inside if has_lists or not trail else [Value(trail, value)]


def _parts_of_list(items: list[Any], trail: Trail, headers: Headers, plan: Plan) -> Iterator[_Part]:
    if trail and (is_flat(items) or (len(items) < _SURE_SERIES and are_pairs(items))):
        yield Value(trail, items)
        return
    is_tree = isinstance(items[0], dict) and branch_key(items[:1]) is not None
    if len(items) <= _MOST_PARTS and not is_tree and (len(items) == 1 or _are_unlike(items)):
        inside = [part for at, item in enumerate(items) for part in _parts(item, (*trail, at), headers, plan)]
        tables, _ = _with_series(inside, ())
        if tables and len(items) > 1:
            yield from inside
            return
        if _has_a_dominant(tables, items):  # a total above this one item counts such items, and not the rows inside
            for part in inside:
                if isinstance(part, FoundTable):
                    part = replace(part, paging_from=max(part.paging_from, len(trail) + 1))
                yield part
            return
    table, header = headed_table(table_at(trail, items), headers)
    yield from [header] if header else []
    yield from with_inner_tables(table)


def _are_unlike(items: list[Any]) -> bool:
    """Whether a few items are parts of one whole, such as [paging, rows] or [{"head": ...}, {"row": ...}]."""
    if all(isinstance(item, dict) and len(item) == 1 for item in items):
        return len({key for item in items for key in item}) == len(items)
    return len(set(map(type, items))) > 1


def _is_lone_row(value: dict[str, Any], trail: Trail) -> bool:
    """Whether an object is the one item of a list, as sources built on XML send it."""
    has_rows = any(type(item) is list and squashed(key) in known.COLLECTIONS for key, item in value.items())
    return bool(trail) and squashed(str(trail[-1])) in known.LONE_ROWS and len(value) > 1 and not has_rows


def _with_series(parts: list[_Part], headers: Collection[Trail]) -> tuple[list[FoundTable], list[Value]]:
    """The tables and the values. Lists of scalars become tables: parallel ones together, and each long one alone."""
    tables = [part for part in parts if isinstance(part, FoundTable) and part.trail not in headers]
    values = [part for part in parts if isinstance(part, Value) and part.trail not in headers]
    siblings = Counter(trail[:-1] for trail, _ in values)
    groups: dict[tuple[Trail, int], dict[Trail, list[Any]]] = defaultdict(dict)
    for trail, value in values:
        if type(value) is list and len(value) > 1 and is_flat(value):
            groups[trail[:-1], len(value)][trail] = value
    used: set[Trail] = set()
    for (parent, length), arrays in groups.items():
        are_parallel = length >= _SURE_SERIES or (length > 2 and len(arrays) == siblings[parent])
        if len(arrays) > 1 and are_parallel:
            tables.append(zipped_table(arrays))
            used.update(arrays)
            continue
        for trail, items in arrays.items():
            if rough_size(items) > _SHORT_LIST or _is_named_as_rows(trail):
                tables.append(table_at(trail, items))
                used.add(trail)
    return tables, [value for value in values if value.trail not in used]


def _is_named_as_rows(trail: Trail) -> bool:
    keys = keys_in(trail)
    return not keys or squashed(keys[-1]) in known.COLLECTIONS


def _is_no_rows(place: Value) -> bool:
    """Whether this is where the rows would be. XML spells an empty list as empty text."""
    trail, value = place
    is_empty = value == [] or (value == "" and bool(trail) and _is_named_as_rows(trail))
    return is_empty and not table_at(trail[-1:], []).is_aside


def _merit(table: FoundTable, plan: Plan) -> float:
    """How likely a table is to be what was asked for."""
    rows, is_named = table.rows, _is_named_as_rows(table.trail)
    if not rows:
        return _EMPTY_AND_NAMED_AS_ROWS if is_named else _EMPTY
    score = float(rough_size(rows)) * (_NAMED_AS_ROWS if is_named else 1)
    if table.moved:
        score *= _ONLY_WRAPS if only_wraps(table) else _HAS_INNER_TABLES
    if not isinstance(rows[0], dict | list):
        score *= _OF_SCALARS
    if table.is_aside:
        score = _AN_ASIDE * score / (score + 1)
    return score * _MATCHING_THE_WHITELIST ** share_matched(rows[0], plan) if plan.columns else score


def share_matched(row: Any, plan: Plan) -> float:
    return sum(path.exists(row) for path in plan.field_paths) / len(plan.columns)


def _has_a_dominant(tables: list[FoundTable], holder: Any) -> bool:
    bulks = [rough_size(table.rows) for table in tables if len(table.rows) >= _DOMINANT_ROWS]
    return bool(bulks) and max(bulks) > _DOMINANT_SHARE * rough_size(holder)


def _only_sums_up(data: Any, empty: FoundTable, tables: list[FoundTable]) -> bool:
    """Whether a search matched rows and sent only their aggregates, as one with a page size of 0 does."""
    has_aggregates = any(squashed(str(step)) in known.AGGREGATES for table in tables for step in table.trail)
    return has_aggregates and counts_matches(paging_holders(list(along(data, empty.trail))))


def _is_record(data: Any, main: FoundTable, tables: list[FoundTable]) -> bool:
    """Whether the table is a part of a thing, such as an order's lines, rather than the list in an envelope."""
    holders = [holder for _, holder in along(data, main.trail) if isinstance(holder, dict)]
    is_dominant = _has_a_dominant([table for table in tables if table.trail[:1] == main.trail[:1]], data)
    if not holders or is_dominant or squashed(str(main.trail[-1])) in known.LONE_ROWS:
        return False
    if not known.PAGING.isdisjoint(map(squashed, holders[-1])):
        return False
    is_small = rough_size(data) < _SMALL_RECORD
    for holder in holders:
        subject = subject_keys(holder)
        is_identified = any(is_id_name(key) or words_of(key)[-1:] in (("name",), ("title",)) for key in subject)
        if (is_identified and (len(subject) > 1 or is_small)) or len(subject) >= _RECORD_KEYS:
            return True
    # No one list stands out, as in a configuration.
    asides = sum(rough_size(table.rows) for table in tables if table.is_aside)
    return (
        bool(main.rows)
        and not _is_named_as_rows(main.trail)
        and rough_size(main.rows) < (rough_size(data) - asides) / 4
    )


def along(data: Any, trail: Trail) -> Iterator[tuple[Trail, Any]]:
    """Each container on the way to a place. Past a wildcard, the first one stands for them all."""
    for depth, step in enumerate(trail):
        if not isinstance(data, dict | list) or not data:
            return
        yield trail[:depth], data
        if isinstance(data, dict):
            data = next(iter(data.values())) if step is Wildcard.VALUES else data.get(step)
        else:
            data = data[step] if isinstance(step, int) and -len(data) <= step < len(data) else data[0]
