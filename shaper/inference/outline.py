"""A response as a few named tables, and the values beside them. Each key of it is in one or the other."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.decoding.embedded import json_in
from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.nesting import branch_key, only_wraps, subject_keys, with_inner_tables
from shaper.inference.paging import counts_matches, paging_holders
from shaper.inference.tables import (
    FoundTable,
    as_a_grid,
    columns_table,
    headed_table,
    is_flat,
    keyed_table,
    table_at,
    with_index,
    zipped_table,
)
from shaper.inference.wrappers import are_pairs, is_rich_text
from shaper.paths.path import compile_path
from shaper.paths.trails import Trail, Wildcard, keys_in, path_text
from shaper.profile.plan import Plan
from shaper.tokens import rough_size
from shaper.values.names import squashed, words_of

_DEEPEST = 8
_MOST_PARTS = 3
_SHORT_LIST = 300  # characters; a list of scalars that is no longer is a value
_SURE_SERIES = 10  # lists that are this long do not agree in length by chance
_DOMINANT_SHARE, _DOMINANT_ROWS = 0.8, 10
_RECORD_KEYS = 6
_SMALL_RECORD = 2000  # characters

Value = tuple[Trail, Any]


class Header(Struct, frozen=True):
    """The place of a list that names a table's columns."""

    trail: Trail


class Outline(Struct, frozen=True):
    tables: tuple[FoundTable, ...]  # the main one first
    values: tuple[Value, ...]
    is_record: bool  # the response is one thing, whose tables are only parts of it
    headers: frozenset[Trail] = frozenset()  # the values that name columns


def outline(data: Any, plan: Plan) -> Outline:
    """Outlines plain data."""
    parts = list(_parts(data, (), data))
    headers = frozenset(part.trail for part in parts if isinstance(part, Header))
    tables, values = _with_series(parts, headers)
    if not (plan.columns or plan.rows or plan.query):
        tables = list(map(as_a_grid, tables))
    values += [(trail, compile_path(path_text(trail)).get(data)) for trail in sorted(headers, key=str)]
    empty = [table_at(trail, []) for trail, value in values if _is_no_rows(trail, value)]
    if not plan.columns and not all(is_aside(table.trail) for table in tables):
        empty = []  # beside a list that has rows, "no results" would be only a guess
    main = max(tables + empty, key=lambda table: merit(table, plan), default=None)
    if main and not main.rows and not (plan.columns or plan.profile.paging) and _only_sums_up(data, main, tables):
        main = None
    if main is None or (main.trail and values and _is_record(data, main, tables) and not plan.columns):
        return Outline(tuple(sorted(tables, key=lambda table: -merit(table, plan))), tuple(values), True, headers)
    others = [table for table in tables if table is not main]
    return Outline((main, *others), tuple(value for value in values if value[0]), False, headers)


def around(found: Outline, main: FoundTable) -> Outline:
    """The outline with the rows that a profile names as its main table, in place of what was found there."""
    own = next(
        (table for table in found.tables if table.trail == main.trail and len(table.rows) == len(main.rows)), None
    )

    def is_elsewhere(trail: Trail) -> bool:
        return trail[: len(main.trail)] != main.trail or (own is not None and trail != main.trail)

    tables = [table for table in found.tables if is_elsewhere(table.trail)]
    values = [value for value in found.values if is_elsewhere(value[0])]
    is_as_found = own and not (main.key or main.column_names)
    return Outline((own if own and is_as_found else main, *tables), tuple(values), False, found.headers)


def _parts(value: Any, trail: Trail, data: Any) -> Iterator[FoundTable | Header | Value]:
    """The tables and the values under a place of the envelope."""
    if type(value) is str and len(trail) < _DEEPEST and value[:1] in ("{", "[") and (inner := json_in(value)):
        value = inner
    if type(value) is list and value and len(trail) < _DEEPEST:
        yield from _parts_of_list(value, trail, data)
    elif not isinstance(value, dict) or not value or len(trail) >= _DEEPEST or is_rich_text(value):
        yield trail, value
    elif _is_lone_row(value, trail):
        yield table_at(trail, [value])
    elif table := columns_table(value, trail):
        yield table
    elif table := keyed_table(value, trail):
        yield from with_inner_tables(table)
    else:
        inside = [part for key, item in value.items() for part in _parts(item, (*trail, key), data)]
        # An object with no list in it stays whole, so that its wrappers and labels are seen as such.
        has_lists = any(not isinstance(part, tuple) or type(part[1]) is list or _is_no_rows(*part) for part in inside)
        yield from inside if has_lists or not trail else [(trail, value)]


def _parts_of_list(items: list[Any], trail: Trail, data: Any) -> Iterator[FoundTable | Header | Value]:
    if trail and (is_flat(items) or (are_pairs(items) and len(items) < _SURE_SERIES) or is_rich_text(items)):
        yield trail, items
        return
    is_tree = isinstance(items[0], dict) and branch_key(items[:1]) is not None
    if len(items) <= _MOST_PARTS and not is_tree and (len(items) == 1 or _are_unlike(items)):
        inside = [part for index, item in enumerate(items) for part in _parts(item, (*trail, index), data)]
        tables, _ = _with_series(inside, ())
        if tables and (len(items) > 1 or _has_a_dominant(tables, items)):
            is_one_of_many = len(items) == 1  # so a total above it counts such items, and not the rows inside
            for part in inside:
                if isinstance(part, FoundTable) and is_one_of_many:
                    part = replace(part, paging_from=max(part.paging_from, len(trail) + 1))
                yield part
            return
    table, header = headed_table(table_at(trail, items), data)
    yield from [Header(header)] if header else []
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


def _with_series(
    parts: list[FoundTable | Header | Value], headers: Collection[Trail]
) -> tuple[list[FoundTable], list[Value]]:
    """The tables and the values. Lists of scalars become tables: parallel ones together, and each long one alone."""
    tables = [part for part in parts if isinstance(part, FoundTable) and part.trail not in headers]
    values = [part for part in parts if isinstance(part, tuple) and part[0] not in headers]
    groups: dict[tuple[int, Trail], dict[Trail, list[Any]]] = defaultdict(dict)
    for trail, value in values:
        if type(value) is list and len(value) > 1 and is_flat(value):
            groups[len(value), () if len(value) >= _SURE_SERIES else trail[:-1]][trail] = value
    series: list[FoundTable] = []
    used: set[Trail] = set()
    for (length, holder), arrays in groups.items():
        siblings = sum(trail[:-1] == holder for trail, _ in values)
        if len(arrays) > 1 and (length >= _SURE_SERIES or (length > 2 and len(arrays) == siblings)):
            series.append(zipped_table(arrays))
            used.update(arrays)
        elif length >= _SURE_SERIES and (indexed := with_index(tables, *next(iter(arrays.items())))):
            tables = indexed
            used.update(arrays)
        else:
            long = {
                trail: items
                for trail, items in arrays.items()
                if rough_size(items) > _SHORT_LIST or _is_named_as_rows(trail)
            }
            series += [table_at(trail, items) for trail, items in long.items()]
            used.update(long)
    return tables + series, [value for value in values if value[0] not in used]


def _is_named_as_rows(trail: Trail) -> bool:
    keys = keys_in(trail)
    return not keys or squashed(keys[-1]) in known.COLLECTIONS


def is_aside(trail: Trail) -> bool:
    """Whether a list only describes or accompanies the rows, as facets and links do."""
    return any(isinstance(step, str) and squashed(step) in known.ASIDES for step in trail)


def _is_no_rows(trail: Trail, value: Any) -> bool:
    """Whether this is where the rows would be. XML spells an empty list as empty text."""
    is_empty = (type(value) is list and not value) or (value == "" and bool(trail) and _is_named_as_rows(trail))
    return is_empty and not is_aside(trail[-1:])


def merit(table: FoundTable, plan: Plan) -> float:
    """How likely a table is to be what was asked for."""
    rows, is_named = table.rows, _is_named_as_rows(table.trail)
    if not rows:
        return weights.EMPTY_AND_NAMED_AS_ROWS if is_named else weights.EMPTY
    score = float(rough_size(rows)) * (weights.NAMED_AS_ROWS if is_named else 1)
    if table.moved:
        score *= weights.ONLY_WRAPS if only_wraps(table) else weights.HAS_INNER_TABLES
    if not isinstance(rows[0], dict | list):
        score *= weights.OF_SCALARS
    if is_aside(table.trail):
        score = weights.AN_ASIDE * score / (score + 1)
    return score * weights.MATCHING_THE_WHITELIST ** share_matched(rows[0], plan) if plan.columns else score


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
        is_identified = any(words_of(key)[-1:] in _IDENTITY_WORDS for key in subject)
        if (is_identified and (len(subject) > 1 or is_small)) or len(subject) >= _RECORD_KEYS:
            return True
    # No one list stands out, as in a configuration.
    asides = sum(rough_size(table.rows) for table in tables if is_aside(table.trail))
    return (
        bool(main.rows)
        and not _is_named_as_rows(main.trail)
        and rough_size(main.rows) < (rough_size(data) - asides) / 4
    )


_IDENTITY_WORDS = {(word,) for word in ("name", "title", *known.IDENTITIES)}


def along(data: Any, trail: Trail) -> Iterator[Value]:
    """Each container on the way to a place. Past a wildcard, the first one stands for them all."""
    for depth, step in enumerate(trail):
        if not isinstance(data, dict | list) or not data:
            return
        yield trail[:depth], data
        if isinstance(data, dict):
            data = next(iter(data.values())) if step is Wildcard.VALUES else data.get(step)
        else:
            data = data[step] if isinstance(step, int) and -len(data) <= step < len(data) else data[0]
