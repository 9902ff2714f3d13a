"""JMESPath's functions. Those that compare or add go by values/compare.py, and the rest are jmespath's own."""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from functools import partial
from typing import Any

from jmespath import functions
from jmespath.exceptions import JMESPathError

from shaper.errors import Phrase, suggestion
from shaper.values.compare import Incomparable, amount, equal, extreme, ranked, total
from shaper.values.exact_json import parse_json
from shaper.values.inline import scalar_text
from shaper.values.kinds import ValueKind, read
from shaper.values.numbers import is_blank, number_text, to_number
from shaper.values.plain import dump_json
from shaper.values.quantities import quantity_text
from shaper.wording.words import words_for


class NotAPath(ValueError):
    """Its message is for a profile's author. A model that wrote the path is told `why`, in its own language."""

    def __init__(self, phrase: str, /, **values: object) -> None:
        self.why = Phrase(phrase, **values)
        super().__init__(words_for("en").say(self.why))


Getter = Callable[[Any], Any]

_AVERAGE_DIGITS = 17
_STOCK = functions.Functions()
_ADDED: dict[str, Any] = {name: {"signature": [{}]} for name in ("from_json", "zip_rows")}


def function_named(name: str, arguments: int) -> Callable[..., Any]:
    """The function, which takes plain values and, for an `&expression`, its getter. Raises NotAPath for a mistake."""
    table = _STOCK.FUNCTION_TABLE | _ADDED
    if name not in table:
        raise NotAPath("path_no_function", name=name, hint=suggestion(name, table))
    signature = table[name]["signature"]
    if arguments < len(signature) or (arguments > len(signature) and not signature[-1].get("variadic")):
        raise NotAPath("path_arguments", name=name, count=len(signature))
    function = _OWN.get(name) or (lambda *values: _STOCK.call_function(name, values))
    takes_null = name in ("not_null", "to_array", "to_string", "type", "contains")

    def call(*values: Any) -> Any:
        if None in values and not takes_null:
            return None  # length(null) has no value, just as null.key has none
        try:
            return function(*values)
        except (JMESPathError, TypeError):
            if any(map(is_blank, values)):
                return None
            raise Incomparable("wrong_argument", [value for value in values if not callable(value)]) from None

    return call


def _items(value: Any) -> list[Any]:
    """Sources built on XML send a list of one bare, and an empty one as an empty text."""
    return value if type(value) is list else [] if is_blank(value) else [value]


def _text(value: Any) -> str:
    if type(value) in (list, dict):
        raise TypeError
    return scalar_text(value)


def _with_unit(number: int | Decimal, unit: str) -> Any:
    if unit:
        return quantity_text(number_text(number), unit)
    return int(number) if type(number) is Decimal and number.as_tuple().exponent == 0 else number


def _sum(values: Any) -> Any:
    return None if None in (items := _items(values)) else _with_unit(*total(items))


def _average(values: Any) -> Any:
    if not (items := [item for item in _items(values) if not is_blank(item)]):
        return None
    number, unit = total(items)
    digits = max(_AVERAGE_DIGITS, len(number.as_tuple().digits) + len(str(len(items))) + 2)
    return _with_unit(Context(prec=digits).divide(number, len(items)), unit)


def _rounded(change: Callable[[Any], Any], value: Any) -> Any:
    if is_blank(value):
        return None
    number, unit = amount(value)
    return _with_unit(change(number), unit)


def _keys(items: list[Any], key: Getter | None) -> list[Any]:
    return items if key is None else list(map(key, items))


def _sorted(values: Any, key: Getter | None = None) -> list[Any]:
    items = _items(values)
    return [items[index] for index in ranked(_keys(items, key))]


def _extreme(values: Any, key: Getter | None = None, *, greatest: bool) -> Any:
    index = extreme(_keys(items := _items(values), key), greatest=greatest)
    return None if index is None else items[index]


def _contains(subject: Any, wanted: Any) -> bool | None:
    if type(subject) is list:
        return wanted in subject or any(equal(item, wanted) for item in subject)
    return None if subject is None or wanted is None else _text(wanted) in _text(subject)


def _to_number(value: Any) -> Any:
    """A word has no number. An amount such as "$5" has one, which this cannot give without losing its unit."""
    number = to_number(value)
    if number is None and read(value).kind in (ValueKind.NUMBER, ValueKind.UNCLEAR):
        raise Incomparable("not_a_number", (value,))
    return number


def _from_json(text: Any) -> Any:
    try:
        return parse_json(text)
    except (TypeError, ValueError, ArithmeticError):
        return None


def _zip_rows(columns: Any) -> list[dict[str, Any]] | None:
    """Rows from an object of lists, which must all be as long."""
    if type(columns) is not dict or set(map(type, columns.values())) != {list}:
        return None
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]
    return rows if all(len(column) == len(rows) for column in columns.values()) else None


_OWN: dict[str, Callable[..., Any]] = {
    "sum": _sum,
    "avg": _average,
    "abs": partial(_rounded, lambda number: number.copy_abs() if type(number) is Decimal else abs(number)),
    "ceil": partial(_rounded, math.ceil),
    "floor": partial(_rounded, math.floor),
    "sort": _sorted,
    "sort_by": _sorted,
    "min": partial(_extreme, greatest=False),
    "min_by": partial(_extreme, greatest=False),
    "max": partial(_extreme, greatest=True),
    "max_by": partial(_extreme, greatest=True),
    "map": lambda key, values: _keys(_items(values), key),
    "contains": _contains,
    "starts_with": lambda subject, start: _text(subject).startswith(_text(start)),
    "ends_with": lambda subject, end: _text(subject).endswith(_text(end)),
    "join": lambda separator, values: _text(separator).join(_text(item) for item in _items(values) if item is not None),
    "from_json": _from_json,
    "zip_rows": _zip_rows,
    "to_number": _to_number,
    "to_string": lambda value: value if isinstance(value, str) else dump_json(value),
    "type": lambda value: functions.TYPES_MAP.get(type(value).__name__, "number"),
}
