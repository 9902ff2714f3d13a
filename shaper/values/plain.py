"""Python objects as JSON-like data, and that data as exact JSON text.

Libraries are recognised by the shape of their classes, so that none has to be imported.
"""

import dataclasses
import json
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView, Sequence
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson

from shaper.values.numbers import number_text

MAX_DEPTH = 200
_NESTED_ITERATOR_LIMIT = 1000
FRACTIONS = frozenset({float, Decimal})
NUMBERS = FRACTIONS | {int}
SCALARS = NUMBERS | {str, bool, type(None)}
_NATIVE = SCALARS | {dict, list}


class LazyList:
    """A list whose items are costly to build, such as a frame's rows, and so are built a slice at a time."""

    __slots__ = ("_build", "_size")

    def __init__(self, size: int, build: Callable[[slice], list[Any]]) -> None:
        self._size = size
        self._build = build

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> list[Any]:
        return self._build(part)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, self._size, 1000):
            yield from self[start : start + 1000]


Rows = list[Any] | LazyList


def shallow(value: Any) -> Any:
    """`value` as a scalar, dict, list, LazyList or iterator. What it holds is left as it is."""
    kind: type = type(value)
    return value if kind in _NATIVE else _converter(kind)(value)


def as_list(value: Any) -> list[Any] | None:
    """The items of anything list-like, or None. An iterator may be endless, so its end may be a note."""
    value = shallow(value)
    if type(value) is list:
        return value
    if isinstance(value, LazyList):
        return list(value)
    if type(value) in _NATIVE:
        return None
    items = list(islice(value, _NESTED_ITERATOR_LIMIT + 1))
    if len(items) > _NESTED_ITERATOR_LIMIT:
        items[-1] = "…[+?]"  # the mark of a cut list, in no language and with no count, since the rest is not read
    return items


def plain(value: Any, depth: int = MAX_DEPTH) -> Any:
    """A deep copy made of JSON's types and Decimal. Raises RecursionError past `depth` levels."""
    value = shallow(value)
    kind = type(value)
    if kind is float or kind is Decimal:
        finite = math.isfinite(value) if kind is float else value.is_finite()
        return value if finite else number_text(value)
    if kind in SCALARS:
        return value
    if depth == 0:
        raise RecursionError
    if kind is dict:
        return {
            key if type(key) is str else key_text(key): item if type(item) is str else plain(item, depth - 1)
            for key, item in value.items()
        }
    return [plain(item, depth - 1) for item in as_list(value) or ()]


def as_plain(value: Any) -> Any:
    """`value` itself if it is plain data already, which is told a level at a time; and otherwise a plain copy."""
    level = [value]
    for _ in range(MAX_DEPTH):
        kinds = set(map(type, level))
        fractions = [each for each in level if type(each) in FRACTIONS] if kinds & FRACTIONS else []
        if not all(map(math.isfinite, fractions)):  # JSON has no NaN
            break
        if kinds <= SCALARS:
            return value
        objects = [each for each in level if isinstance(each, dict)]
        if not kinds <= _NATIVE or not {str}.issuperset(map(type, chain.from_iterable(objects))):
            break
        lists = [each for each in level if type(each) is list] if list in kinds else []
        level = [*chain.from_iterable(map(dict.values, objects)), *chain.from_iterable(lists)]
    return plain(value)


def as_object(value: Any) -> dict[str, Any]:
    """For data that should be an object and may be anything."""
    return value if isinstance(value, dict) else {}


def key_text(key: Any) -> str:
    return str(shallow(key))


def dump_json(value: Any) -> str:
    """Minified JSON of plain data, with every digit kept."""
    try:
        return orjson.dumps(value, default=lambda number: orjson.Fragment(number_text(number))).decode()
    except orjson.JSONEncodeError:
        # orjson refuses integers past 64 bits and lone surrogates: write around them.
        if isinstance(value, dict):
            return "{" + ",".join(f"{dump_json(key)}:{dump_json(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(dump_json, value)) + "]"
        if isinstance(value, str):
            return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
        return number_text(value)


def distinct(names: Iterable[str]) -> list[str]:
    """The names with repeats numbered, so that no column overwrites another."""
    used: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in used:
            used[name] += 1
            candidate = f"{name}_{used[name]}"
        used[candidate] = 1
    return list(used)


def _named(names: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(distinct(map(key_text, names)), values, strict=False))


def _attributes(value: Any, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(value, name, None) for name in names}


def _pandas_rows(frame: Any) -> LazyList:
    if frame.index.names != [None] or frame.index.dtype.kind != "i":
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct(map(str, frame.columns))

    def build(part: slice) -> list[Any]:
        columns = [_pandas_values(column) for _, column in frame.iloc[part].items()]
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]

    return LazyList(len(frame), build)


def _pandas_values(series: Any) -> list[Any]:
    # Iterating the array keeps float32 as itself; tolist() would widen 0.1 to 0.10000000149.
    return [None if absent else value for value, absent in zip(series.array, series.isna(), strict=True)]


def _numpy(value: Any) -> Any:
    if value.ndim:
        return list(value)
    if value.dtype.kind == "f":
        return Decimal(str(value))
    return str(value) if value.dtype.kind in "mM" else shallow(value.item())


def _cursor_rows(cursor: Any) -> Iterator[Any] | dict[str, int | None]:
    # A cursor that is kept on the server has a name, and may have no description until its first fetch.
    if cursor.description is None and not getattr(cursor, "name", None):
        return _rows_affected(cursor)
    names = [column[0] for column in cursor.description or ()]
    return (_named(names, row) if type(row) is tuple else row for row in cursor)


def _rows_affected(cursor: Any) -> dict[str, int | None]:
    """What a statement such as UPDATE has in place of rows. Drivers give -1 where there is no count."""
    return {"rows_affected": cursor.rowcount if cursor.rowcount >= 0 else None}


def _other(value: Any) -> Any:
    kind: Any = type(value)
    if kind.__str__ is object.__str__ and hasattr(value, "__dict__") and not callable(value):
        return {name: item for name, item in vars(value).items() if not name.startswith("_")}
    return str(value)


_BY_NAME: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("pandas", "DataFrame"): _pandas_rows,
    ("pandas", "Series"): lambda series: (
        _pandas_values(series) if series.index.dtype.kind == "i" else _named(series.index, _pandas_values(series))
    ),
    ("pandas", "NAType"): lambda _: None,
    ("pandas", "NaTType"): lambda _: None,
    ("polars", "DataFrame"): lambda frame: LazyList(frame.height, lambda part: frame[part].to_dicts()),
    ("polars", "LazyFrame"): lambda frame: shallow(frame.collect()),
    ("polars", "Series"): lambda series: series.to_list(),
    ("sqlite3", "Row"): lambda row: _named(row.keys(), row),
    ("sqlalchemy", "CursorResult"): lambda result: iter(result) if result.returns_rows else _rows_affected(result),
    ("numpy", "ndarray"): _numpy,
    ("numpy", "generic"): _numpy,
}

_BY_CLASS: list[tuple[type | tuple[type, ...], Callable[[Any], Any]]] = [
    (Enum, lambda member: shallow(member.value)),
    (str, str.__str__),
    (int, int),
    (float, float),
    (Decimal, Decimal),
    ((date, time), lambda moment: moment.isoformat()),
    ((bytes, bytearray, memoryview), lambda data: "0x" + data.hex()),
    (Mapping, dict),
    (LazyList, lambda items: items),
    (range, iter),
]

_BY_ATTRIBUTE: dict[str, Callable[[Any], Any]] = {
    "model_dump": lambda model: shallow(model.model_dump()),
    "_fields": lambda row: _named(row._fields, row),
    "__mapper__": lambda row: _attributes(row, row.__mapper__.column_attrs.keys()),
    "__dataclass_fields__": lambda item: _attributes(item, [f.name for f in dataclasses.fields(item)]),
    "__struct_fields__": lambda item: _attributes(item, item.__struct_fields__),
    "__attrs_attrs__": lambda item: _attributes(item, [field.name for field in item.__attrs_attrs__]),
    "executemany": _cursor_rows,
}


@lru_cache(maxsize=1024)
def _converter(kind: type) -> Callable[[Any], Any]:
    for base in kind.__mro__:
        if convert := _BY_NAME.get((base.__module__.partition(".")[0], base.__name__)):
            return convert
    for classes, convert in _BY_CLASS:
        if issubclass(kind, classes):
            return convert
    for attribute, convert in _BY_ATTRIBUTE.items():
        if hasattr(kind, attribute):
            return convert
    if issubclass(kind, Sequence | deque | MappingView):
        return list
    if issubclass(kind, set | frozenset):
        return lambda items: sorted(items, key=str)
    return iter if issubclass(kind, Iterable) and kind.__str__ is object.__str__ else _other
