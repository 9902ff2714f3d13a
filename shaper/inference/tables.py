"""The forms that a table takes in a response. Each is told by its structure, and gives plain rows."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice, takewhile
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference.wrappers import is_typed_cell, take, typed_value, value_key
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.values.names import squashed, words_of
from shaper.values.numbers import to_number
from shaper.values.plain import OBJECTS, SCALARS, distinct

_SAMPLE = 20
_SHARED_KEYS = 0.6
_USES_OF_A_KEY = 2
_LEAST_MAP = 3
_LEAST_GRID = 12
_LEAST_INDEX = 10
_LEAST_MAP_OF_VALUES = 25
_NAME_KEYS = ("name", "columnname", "label", "title", "id", "key", "field")


class FoundTable(Struct, frozen=True):
    name: str  # its place in the response, as the text names it
    rows: list[Any]
    trail: Trail
    path: str  # a profile's `rows` for it, which `key` and `column_names` complete
    key: str | None = None
    column_names: str | None = None
    labels: tuple[str, ...] = ()  # the keys that were added to tell its rows apart
    moved: tuple[tuple[str, ...], ...] = ()  # the lists in its rows that are tables of their own
    paging_from: int = 0  # the steps of its trail before which a total counts something else
    zipped: tuple[Trail, ...] = ()  # the lists that are its columns

    def is_inside(self, outer: "FoundTable") -> bool:
        """Whether it lies in the rows of another."""
        depth = len(outer.trail)
        return self.trail[:depth] == outer.trail and len(self.trail) > depth and not outer.zipped


def table_at(trail: Trail, rows: list[Any]) -> FoundTable:
    path = path_text(trail)
    return FoundTable(path, rows, trail, path + "[]" * any(isinstance(step, Wildcard) for step in trail))


def is_flat(items: list[Any]) -> bool:
    return SCALARS.issuperset(map(type, items))


def keyed_table(value: dict[str, Any], trail: Trail) -> FoundTable | None:
    """Rows keyed by their id, lists keyed by their group, or many like values keyed by their name."""
    if len(value) < _LEAST_MAP:
        return None
    sample, kinds = list(islice(value.values(), _SAMPLE)), set(map(type, value.values()))
    if kinds <= OBJECTS:
        shared, widest = set(sample[0]).intersection(*sample), max(map(len, sample))
        keys_recur = sum(map(len, sample)) >= _USES_OF_A_KEY * len(set(chain.from_iterable(sample)))
        is_long = len(value) > _SAMPLE and widest > 0
        is_map = (shared and len(shared) >= _SHARED_KEYS * widest) or (is_long and (widest <= 2 or keys_recur))
    elif kinds == {list}:
        is_map = (len(value) > _LEAST_MAP and _hold_like_rows(sample)) or len(value) >= _LEAST_MAP_OF_VALUES
    else:
        is_map = len(value) >= _LEAST_MAP_OF_VALUES and (
            kinds <= {int, float, Decimal} or len(value) > 10 * _LEAST_MAP_OF_VALUES
        )
    if not is_map:
        return None
    taken = set(chain.from_iterable(value.values())) if kinds <= OBJECTS else {"value"}
    key = distinct([*taken, "key" if "key" not in taken else "map_key"])[-1]
    rows = [{key: name, **item} if kinds <= OBJECTS else {key: name, "value": item} for name, item in value.items()]
    return replace(table_at(trail, rows), key=key, labels=(key,))


def _hold_like_rows(lists: list[Any]) -> bool:
    firsts = [items[0] for items in lists if items]
    return len(firsts) > 1 and all(isinstance(row, dict) and row.keys() == firsts[0].keys() for row in firsts)


def zipped_table(arrays: dict[Trail, list[Any]]) -> FoundTable:
    """Lists of one length, as the columns of a table."""
    holders = [each[:-1] for each in arrays]
    trail = tuple(steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, zip(*holders, strict=False)))
    names = distinct(
        ".".join(step for step in each[len(trail) :] if isinstance(step, str)) or "value" for each in arrays
    )
    rows = [dict(zip(names, row, strict=True)) for row in zip(*arrays.values(), strict=True)]
    columns = ", ".join(f"{path_text([name])}: {path_text(each)}" for name, each in zip(names, arrays, strict=True))
    return replace(table_at(trail, rows), path=f"zip_rows({{{columns}}})", zipped=tuple(arrays))


def columns_table(value: dict[str, Any], trail: Trail) -> FoundTable | None:
    """Columns that each map the same many numbers or dates to their cells, as a data frame is dumped."""
    first = next(iter(value.values()))
    if (
        not isinstance(first, dict)
        or len(first) < max(_LEAST_INDEX, len(value))
        or not all(map(_opens_with_a_digit, first))
    ):
        return None
    index = list(first)
    if not all(
        isinstance(each, dict) and list(each) == index and is_flat(list(each.values())) for each in value.values()
    ):
        return None
    key, places = distinct([*value, "key"])[-1], {name: (*trail, name) for name in value}
    lines = zip(index, *(each.values() for each in value.values()), strict=True)
    rows = [dict(zip((key, *value), line, strict=True)) for line in lines]
    columns = [f"{key}: keys({path_text(next(iter(places.values())))})"]
    columns += [f"{path_text([name])}: values({path_text(place)})" for name, place in places.items()]
    path = f"zip_rows({{{', '.join(columns)}}})"
    return replace(table_at(trail, rows), path=path, labels=(key,), zipped=tuple(places.values()))


def _opens_with_a_digit(key: str) -> bool:
    return key[:1].isdigit()


def with_index(tables: list[FoundTable], trail: Trail, labels: list[Any]) -> list[FoundTable] | None:
    """The tables, where a list beside positional rows has a label for each: that table then has it as a column."""
    name = str(trail[-1])
    for table in tables:
        is_beside = table.trail[:-1] == trail[:-1] and len(table.rows) == len(labels)
        if is_beside and table.column_names and not any(name in row for row in table.rows):
            rows = [{name: label, **row} for label, row in zip(labels, table.rows, strict=True)]
            return [replace(table, rows=rows, labels=(name,)) if each is table else each for each in tables]
    return None


def shared_header(parents: list[Any], way: Trail, width: int) -> tuple[str, list[str]] | None:
    """The path in each parent to the names of its positional rows, and those names, if all have the same."""
    found = [
        next(((path, names) for _, path, names in _headers(parent, (), way) if len(names) == width), None)
        for parent in parents
    ]
    return found[0] if found.count(found[0]) == len(found) else None


def headed_table(table: FoundTable, envelope: Any) -> tuple[FoundTable, Trail | None]:
    """Positional rows under their header, and where in the envelope that is. Other rows stay as they are."""
    first, path = table.rows[0], table.path
    # A row may be {"Data": [...]} or {"f": [...]}, with typed cells.
    inner = next(iter(first)) if isinstance(first, dict) and len(first) == 1 else None
    lines = take(table.rows, inner) if inner else table.rows
    if set(map(type, lines)) != {list} or not lines[0]:
        return table, None
    if inner and set(map(len, table.rows)) != {1}:
        return table, None
    if is_typed := any(lines[0]) and all(map(is_typed_cell, lines[0])):
        lines = [list(map(typed_value, line)) for line in lines]
    elif inner and not is_flat(lines[0]):
        return table, None
    if inner or is_typed:
        path = f"{path}[*]{f'.{path_text([inner])}' if inner else ''}" + "[*].not_null(* | [0], '')" * is_typed
    width = max(map(len, lines))
    for trail, names_path, names in _headers(envelope, (), table.trail):
        if len(names) == width:
            return replace(table, rows=rows_under(names, lines), path=path, column_names=names_path), trail
    if _opens_with_its_header(lines, width):
        return replace(
            table, rows=rows_under(lines[0], lines[1:]), path=f"{path} | [1:]", column_names=f"{path} | [0]"
        ), None
    return (replace(table, rows=lines, path=path) if is_typed else table), None


def rows_under(names: list[str], lines: list[list[Any]]) -> list[dict[str, Any]]:
    names = distinct(names)
    return [dict(zip(names, line, strict=False)) for line in lines]


def _headers(value: Any, trail: Trail, rows: Trail) -> Iterator[tuple[Trail, str, list[str]]]:
    """Each list that could name columns: its trail, the path to its names, and the names. The nearest come first."""
    if type(value) is list and trail != rows[: len(trail)]:
        if not value or len(value) > 2000:
            return
        # Other lists of words, such as the labels of the rows, may have the same length by chance.
        if set(map(type, value)) == {str} and not known.HEADER_WORDS.isdisjoint(words_of(str(trail[-1]))):
            yield trail, path_text(trail), value
        keys = {squashed(key): key for key in value[0]} if isinstance(value[0], dict) else {}
        key = next((keys[name] for name in _NAME_KEYS if name in keys), None)
        if key and set(map(type, names := take(value, key))) == {str}:
            yield trail, path_text((*trail, Wildcard.ITEMS, key)), names
    elif trail != rows and isinstance(value, dict | list):
        onward = rows[len(trail)] if trail == rows[: len(trail)] else None
        if isinstance(onward, str | int):
            yield from _headers(value[onward], (*trail, onward), rows)  # type: ignore[index]
        for key in value if isinstance(value, dict) and len(trail) < len(rows) + 2 else ():
            yield from _headers(value[key], (*trail, key), rows) if key != onward else ()


def _opens_with_its_header(lines: list[list[Any]], width: int) -> bool:
    """Whether the first line is distinct words, and one of them stands above numbers alone, as in a spreadsheet."""
    first, others = lines[0], lines[1 : _SAMPLE + 1]
    is_words = all(type(name) is str and name and to_number(name) is None for name in first)
    if not (others and is_words and len(set(first)) == len(first) == width):
        return False
    return any(all(to_number(cell) is not None for cell in take(others, index)) for index in range(width))


def as_a_grid(table: FoundTable) -> FoundTable:
    """Cells that each give their row and column, laid out so. Any other table stays as it is."""
    first = table.rows[0] if table.rows else None
    if not isinstance(first, dict) or len(table.rows) < _LEAST_GRID or value_key(first) is None:
        return table
    keys = {squashed(key).removesuffix("index"): key for key in first}
    row_key, column_key = keys.get("row"), keys.get("column") or keys.get("col")
    if not (row_key and column_key):
        return table
    places = list(zip(take(table.rows, row_key), take(table.rows, column_key), strict=True))
    if set(map(type, chain.from_iterable(places))) != {int} or len(set(places)) < len(places):
        return table
    grid: dict[int, dict[str, Any]] = {}
    for (row, column), cell in zip(places, table.rows, strict=True):
        rest = {key: value for key, value in cell.items() if key not in (row_key, column_key)}
        grid.setdefault(row, {row_key: row})[f"{column_key}{column}"] = rest
    # A total beside it counts cells, not these rows.
    return replace(table, rows=list(grid.values()), labels=(row_key,), paging_from=len(table.trail) + 1)
