"""The SQL type of a column of values, chosen so that comparing and adding them is exact."""

import re
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from decimal import Decimal, localcontext
from itertools import chain, filterfalse, islice, takewhile
from types import NoneType
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from shaper.values.dates import format_moment
from shaper.values.inline import scalar_text
from shaper.values.numbers import EXACT, Number
from shaper.values.plain import dump_json
from shaper.values.quantities import DECIMALS, SCALES, to_quantity

TEXT, JSON, NULL, DOUBLE, ZONED = "VARCHAR", "JSON", "NULL", "DOUBLE", "TIMESTAMPTZ"
TIMES = ("DATE", "TIMESTAMP", ZONED)
NUMBER_TYPES = ("BIGINT", "HUGEINT", "DECIMAL", DOUBLE)

_MOST_DIGITS = 38
_MOST_EXACT_DECIMALS_IN_A_PRODUCT = 8
_DEEPEST, _MOST_FIELDS = 8, 300
_NUMBERS = {int, Decimal}
_MOST_PLACEHOLDERS, _LONGEST_PLACEHOLDER = 3, 12
_DIGIT = re.compile(r"\d")
_FLAGS = {"true": True, "false": False}
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,100})(?:\.[0-9]+)?")
# The zeros of "007" are part of it, and "12e3" is more often a hash than twelve thousand.
_CODE = re.compile(r"\s*(?:[-+]?0[0-9]|[0-9]+[eE][0-9]+\s*$)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:?\d\d)?)?", re.ASCII)
_DATE_CHARS = len("2027-01-02")


class Typed(Struct, frozen=True):
    """A column as the engine is to load it."""

    structure: Any  # as from_json takes it: a type's name, a list of one structure, or a dict of them
    values: list[Any]
    meanings: dict[Any, Any] | None = None  # where it was sent as text: the number or time that each text means
    units: frozenset[str] = frozenset()
    odd_text: str | None = None  # what keeps a column of numbers or dates from being one
    placeholders: tuple[str, ...] = ()  # texts such as "N/A", which were taken for no value

    @property
    def is_number(self) -> bool:
        return type(self.structure) is str and self.structure.startswith(NUMBER_TYPES)


def typed(values: list[Any], *, computes: bool, computed_fields: Collection[str] | None = None) -> Typed:
    """Text becomes numbers or times only if the query `computes` with it, so that otherwise it stays as it was sent.

    The same goes for the fields of objects, whose names are in `computed_fields`. None stands for all of them.
    """
    return _typed(values, computes, computed_fields, _DEEPEST)


def as_json(values: list[Any]) -> Typed:
    """The values as JSON texts. The engine would round the numbers in anything that it parsed as JSON itself."""
    return Typed(JSON, [None if value is None else dump_json(value) for value in values])


def widened(column: Typed) -> Typed:
    """The column in a type whose products do not overflow. Long fractions lose their exactness for it."""
    decimals = re.fullmatch(r"DECIMAL\(\d+,(\d+)\)", str(column.structure))
    if decimals and int(decimals[1]) > _MOST_EXACT_DECIMALS_IN_A_PRODUCT:
        return replace(column, structure=DOUBLE)
    return replace(column, structure="HUGEINT") if column.structure == "BIGINT" else column


def type_text(structure: Any) -> str:
    """A type as SQL spells it."""
    if type(structure) is list:
        return f"{type_text(structure[0])}[]"
    if type(structure) is dict:
        return f"STRUCT({', '.join(f'{name} {type_text(inner)}' for name, inner in structure.items())})"
    return re.sub(r"\(.*", "", structure)


def unit_of(value: Any) -> str | None:
    return (quantity[1] or None) if type(value) is str and (quantity := to_quantity(value)) else None


def _typed(values: list[Any], computes: bool, fields: Collection[str] | None, depth: int) -> Typed:
    kinds = set(map(type, values)) - {NoneType}
    if not kinds:
        return Typed(NULL, values)
    if kinds == {bool}:
        return Typed("BOOLEAN", values)
    if kinds <= _NUMBERS:
        structure = _number_type(list(filter(None, values)))
        return _as_text(values) if structure == DOUBLE and not computes else Typed(structure, values)
    if kinds.isdisjoint((list, dict)):
        text = Typed(TEXT, values) if kinds == {str} else _as_text(values)
        return _converted(text) if computes else text
    if list in kinds and depth:
        return _lists(values, lambda items: _typed(items, computes, fields, depth - 1))
    return (kinds == {dict} and depth and _objects(values, fields, depth)) or _as_text(values)


def _as_text(values: list[Any]) -> Typed:
    texts = [
        None if value is None else dump_json(value) if type(value) in (list, dict) else scalar_text(value)
        for value in values
    ]
    return Typed(TEXT, texts)


def _lists(values: list[Any], type_items: Callable[[list[Any]], Typed]) -> Typed:
    """A lone value among lists is a list of one, as XML sends it."""
    lists = [value if type(value) is list or value is None else [] if value == "" else [value] for value in values]
    flat = list(chain.from_iterable(filter(None, lists)))
    items = _without_mixed_units(type_items(flat), flat)
    rest = iter(items.values)
    regrouped = [each and list(islice(rest, len(each))) for each in lists]
    return Typed([items.structure], regrouped, odd_text=items.odd_text, placeholders=items.placeholders)


def _objects(values: list[Any], fields: Collection[str] | None, depth: int) -> Typed | None:
    """None where the keys cannot be the fields of a STRUCT, which ignores letter case."""
    keys = list(dict.fromkeys(chain.from_iterable(filter(None, values))))
    if not 0 < len(keys) <= _MOST_FIELDS or len(set(map(str.lower, filter(None, keys)))) < len(keys):
        return None
    columns = []
    for key in keys:
        cells = [value.get(key) if value else None for value in values]
        inner = _typed(cells, fields is None or key.lower() in fields, fields, depth - 1)
        columns.append(_without_mixed_units(inner, cells))
    rows = zip(values, zip(*(column.values for column in columns), strict=True), strict=True)
    return Typed(
        {key: column.structure for key, column in zip(keys, columns, strict=True)},
        [None if value is None else dict(zip(keys, cells, strict=True)) for value, cells in rows],
        odd_text=next(filter(None, (column.odd_text for column in columns)), None),
        placeholders=tuple(chain.from_iterable(column.placeholders for column in columns)),
    )


def _without_mixed_units(column: Typed, values: list[Any]) -> Typed:
    """Inside a list or an object there is no column of units beside the numbers, so these stay text."""
    if len(column.units) < 2:
        return column
    return replace(_as_text(values), odd_text=next(filter(unit_of, values)))


def _number_type(numbers: Sequence[Number]) -> str:
    largest = Decimal(max(numbers, default=0)).copy_abs().max(Decimal(min(numbers, default=0)).copy_abs(), EXACT)
    with localcontext(EXACT):
        exponent = Decimal(sum(numbers)).as_tuple().exponent  # a sum has as many decimals as its longest term
    if type(exponent) is not int or max(largest.adjusted() + 1, 1) - min(exponent, 0) > _MOST_DIGITS:
        return DOUBLE
    return f"DECIMAL({_MOST_DIGITS},{-exponent})" if exponent < 0 else "BIGINT" if largest < 2**63 else "HUGEINT"


def _converted(column: Typed) -> Typed:
    """The column as numbers, times or flags, if all its texts are of that one kind. Blank text is no value."""
    texts = [text for text in dict.fromkeys(column.values) if text and not text.isspace()]
    if not texts:
        return Typed(NULL, [None] * len(column.values))
    if len(texts) <= 4 and all(text.lower() in _FLAGS for text in texts):
        return Typed("BOOLEAN", [text and _FLAGS.get(text.lower()) if text else None for text in column.values])
    found = _numbers(column.values, texts) or _times(column.values, texts)
    return found or _without_placeholders(column.values, texts) or replace(column, odd_text=_odd_text(texts))


def _without_placeholders(values: list[Any], texts: list[str]) -> Typed | None:
    """Numbers or times among which a few short texts with no digit, such as "-" or "N/A", stand for none."""
    words = tuple(islice(filterfalse(_DIGIT.search, texts), _MOST_PLACEHOLDERS + 1))
    if not 0 < len(words) <= min(_MOST_PLACEHOLDERS, len(texts) / 2) or max(map(len, words)) > _LONGEST_PLACEHOLDER:
        return None
    others = [text for text in texts if text not in words]
    found = _numbers(values, others) or _times(values, others)
    return replace(found, placeholders=words) if found else None


def _numbers(values: list[Any], texts: list[str]) -> Typed | None:
    units: frozenset[str] = frozenset()
    if all(map(_PLAIN_NUMBER.fullmatch, texts)):
        numbers: list[Number] = list(map(Decimal, texts))
    elif quantities := _all_read(_quantity, texts):
        numbers, units = [number for number, _ in quantities], frozenset(unit for _, unit in quantities)
        if len(units) > 1 and not any(unit in DECIMALS or unit in SCALES or not unit.isalpha() for unit in units):
            return None  # "1 Elm" and "2 Oak" are only text
    else:
        return None
    structure = _number_type(numbers)
    meanings = dict(zip(texts, numbers, strict=True))
    return Typed(structure, list(map(meanings.get, values)), meanings, units if any(units) else frozenset())


def _all_read(read: Callable[[str], Any], texts: list[str]) -> list[Any]:
    """What `read` makes of each text; nothing if it refuses any."""
    found = list(takewhile(bool, map(read, texts)))
    return found if len(found) == len(texts) else []


def _quantity(text: str) -> tuple[Number, str] | None:
    return None if _CODE.match(text) else to_quantity(text)


def _times(values: list[Any], texts: list[str]) -> Typed | None:
    spellings = texts if all(map(_ISO.fullmatch, texts)) else _all_read(_time, texts)
    if not spellings:
        return None
    try:
        moments = list(map(datetime.fromisoformat, spellings))
    except ValueError:  # such as 0000-00-00
        return None
    is_zoned = any(moment.tzinfo for moment in moments)
    structure = ZONED if is_zoned else "DATE" if max(map(len, spellings)) == _DATE_CHARS else "TIMESTAMP"
    meanings = dict(zip(texts, moments, strict=True))
    return Typed(structure, list(map(meanings.get, values)), meanings)


def _time(text: str) -> str | None:
    return None if _PLAIN_NUMBER.fullmatch(text) else format_moment(text, None, date_only=False)


def _odd_text(texts: list[str]) -> str | None:
    """The first text that is no number or time, where others are. Codes such as "007" are in order as text."""
    sample = texts[:200] + texts[-200:]
    kind = next((kind for kind in (_quantity, _time) if 2 * sum(map(bool, map(kind, sample))) >= len(sample)), None)
    return kind and next((text for text in texts if not kind(text)), None)
