"""The forms that a table takes in a response. Each is told by its structure, and gives plain rows."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from shaper.inference import vocabulary as known
from shaper.inference.wrappers import TYPE_TAGS, take, value_key
from shaper.paths.trails import Trail, Wildcard, keys_in, path_text
from shaper.values.names import squashed, words_of
from shaper.values.numbers import to_number
from shaper.values.plain import NUMBERS, SCALARS, distinct

_SAMPLE = 20
_SHARED_KEYS = 0.6
_USES_OF_A_KEY = 2
_LEAST_MAP = 3
_LEAST_MAP_OF_VALUES = 25
_LEAST_OBJECTS_FOR_EACH_OTHER = 8
_DEEPEST_HEADER = 3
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

    @property
    def is_aside(self) -> bool:
        """Whether it only describes or accompanies the rows, as facets and links do."""
        return any(squashed(key) in known.ASIDES for key in keys_in(self.trail))


def table_at(trail: Trail, rows: list[Any]) -> FoundTable:
    path = path_text(trail)
    return FoundTable(path, rows, trail, path + "[]" * any(isinstance(step, Wildcard) for step in trail))


def is_flat(items: list[Any]) -> bool:
    return SCALARS.issuperset(map(type, items))


def keyed_table(value: dict[str, Any], trail: Trail) -> FoundTable | None:
    """Rows keyed by their id, lists keyed by their group, or many like values keyed by their name."""
    kinds = set(map(type, value.values()))
    if len(value) < _LEAST_MAP or not _is_a_map(value, kinds):
        return None
    if kinds != {dict}:
        value = {name: {"value": item} for name, item in value.items()}
    taken = set(chain.from_iterable(value.values()))
    key = distinct([*taken, "key" if "key" not in taken else "map_key"])[-1]
    return replace(table_at(trail, [{key: name, **item} for name, item in value.items()]), key=key, labels=(key,))


def _is_a_map(value: dict[str, Any], kinds: set[type]) -> bool:
    sample = list(islice(value.values(), _SAMPLE))
    if kinds == {dict}:
        shared, widest = set(sample[0]).intersection(*sample), max(map(len, sample))
        keys_recur = sum(map(len, sample)) >= _USES_OF_A_KEY * len(set(chain.from_iterable(sample)))
        is_long = len(value) > _SAMPLE and widest > 0
        return (bool(shared) and len(shared) >= _SHARED_KEYS * widest) or (is_long and (widest <= 2 or keys_recur))
    if kinds == {list}:
        return len(value) >= _LEAST_MAP_OF_VALUES or (len(value) > _LEAST_MAP and _hold_like_rows(sample))
    return len(value) >= (_LEAST_MAP_OF_VALUES if kinds <= NUMBERS else 10 * _LEAST_MAP_OF_VALUES)


def _hold_like_rows(lists: list[Any]) -> bool:
    firsts = [items[0] for items in lists if items]
    return len(firsts) > 1 and all(isinstance(row, dict) and row.keys() == firsts[0].keys() for row in firsts)


def keyed_objects(value: dict[str, Any], trail: Trail) -> FoundTable | None:
    """The like objects of a map that has a few other values too, such as its date."""
    objects = {key: item for key, item in value.items() if type(item) is dict}
    others = len(value) - len(objects)
    table = keyed_table(objects, trail) if 0 < others * _LEAST_OBJECTS_FOR_EACH_OTHER <= len(objects) else None
    at = path_text(trail)
    path = f"zip_rows({{key: keys({at}), value: values({at})}})[?type(value) == 'object']"
    return table and replace(table, path=path, key=None)


def zipped_table(arrays: dict[Trail, list[Any]]) -> FoundTable:
    """Lists of one length under one parent, as the columns of a table."""
    names = [str(trail[-1]) for trail in arrays]
    rows = [dict(zip(names, row, strict=True)) for row in zip(*arrays.values(), strict=True)]
    columns = ", ".join(f"{path_text([name])}: {path_text(each)}" for name, each in zip(names, arrays, strict=True))
    return replace(table_at(next(iter(arrays))[:-1], rows), path=f"zip_rows({{{columns}}})", zipped=tuple(arrays))


class Header(NamedTuple):
    """A list that could name the columns of positional rows."""

    trail: Trail
    path: str  # to the names in it
    names: list[str]

    @property
    def is_plainly_one(self) -> bool:
        """True under `columnHeaders`, and false under `sort_fields` or `hidden_columns`."""
        return (known.HEADER_WORDS | known.HEADER_QUALIFIERS).issuperset(words_of(keys_in(self.trail)[-1]))


Headers = dict[int, list[Header]]  # by their width


def headers_in(holder: dict[str, Any], trail: Trail) -> Headers:
    """Those under the keys of an object that say so. Other lists of words may have the same length by chance."""
    found: Headers = {}
    for key, item in holder.items():
        if type(item) in (list, dict) and _names_a_header(key):
            for header in _headers_under(item, (*trail, key), _DEEPEST_HEADER):
                found.setdefault(len(header.names), []).append(header)
    return found


def _headers_under(value: Any, trail: Trail, depth: int) -> Iterator[Header]:
    if type(value) is dict and depth:
        for key, item in value.items():
            yield from _headers_under(item, (*trail, key), depth - 1)
    elif type(value) is list and value and type(value[0]) is dict:
        keys = {squashed(key): key for key in value[0]}
        key = next((keys[name] for name in _NAME_KEYS if name in keys), "")
        if key and set(map(type, names := take(value, key))) == {str}:
            yield Header(trail, path_text((*trail, Wildcard.ITEMS, key)), names)
    elif type(value) is list and set(map(type, value)) == {str} and _names_a_header(str(trail[-1])):
        yield Header(trail, path_text(trail), value)


def _names_a_header(key: str) -> bool:
    return not known.HEADER_WORDS.isdisjoint(words_of(key))


def header_of(lines: list[Any], trail: Trail, headers: Headers) -> Header | None:
    """The one header that fits these lines. Where two do, a choice could put a value under the wrong name."""
    is_named_as_rows = any(not known.COLLECTIONS.isdisjoint(words_of(key)) for key in keys_in(trail)[-1:])
    if not is_named_as_rows or set(map(type, lines)) != {list} or len(set(map(len, lines))) > 1:
        return None
    fitting = [header for header in headers.get(len(lines[0]), []) if header.is_plainly_one]
    return fitting[0] if fitting and all(header.names == fitting[0].names for header in fitting) else None


def headed_table(table: FoundTable, headers: Headers) -> tuple[FoundTable, Header | None]:
    """Positional rows under their header, and that header if it stands elsewhere. Other rows stay as they are."""
    lines, path = table.rows, table.path
    if type(lines[0]) is dict and len(lines[0]) == 1 and all(type(row) is dict and len(row) == 1 for row in lines):
        [key] = lines[0]  # a row may be {"Data": [...]} or {"f": [...]}
        lines, path = take(lines, key), f"{path}[*].{path_text([key])}"
    if set(map(type, lines)) != {list} or not lines[0]:
        return table, None
    if header := header_of(lines, table.trail, headers):
        rows = rows_under(header.names, lines)
        return replace(table, rows=rows, path=_to_the_values(path, lines[0]), column_names=header.path), header
    if _opens_with_its_header(lines):
        rows = rows_under(lines[0], lines[1:])
        return replace(table, rows=rows, path=f"{path} | [1:]", column_names=f"{path} | [0]"), None
    return table, None


def _to_the_values(path: str, line: list[Any]) -> str:
    """Where the cells are typed, as {"v": 1} is, the path that takes each one's value."""
    cells = [cell for cell in line if type(cell) is dict]
    tag = value_key({key for cell in cells for key in cell}, cells) if len(cells) == len(line) else None
    if tag is None or tag not in TYPE_TAGS:
        return path
    return f"{path if '[*]' in path else f'{path}[*]'}[*].not_null({path_text([tag])}, '')"


def rows_under(names: list[str], lines: list[list[Any]]) -> list[dict[str, Any]]:
    names = distinct(names)
    return [dict(zip(names, line, strict=False)) for line in lines]


def _opens_with_its_header(lines: list[list[Any]]) -> bool:
    """Whether the first line is distinct words, and one of them stands above numbers alone, as in a spreadsheet."""
    first, others = lines[0], lines[1 : _SAMPLE + 1]
    is_words = all(type(name) is str and name and to_number(name) is None for name in first)
    if not (others and is_words and len(set(first)) == len(first) == max(map(len, lines))):
        return False
    return any(all(to_number(cell) is not None for cell in take(others, index)) for index in range(len(first)))
