"""Turns a JMESPath syntax tree into a function.

jmespath's own interpreter reads only dicts and lists, is many times slower than direct access, and
compares "120" with 10 as nothing. Its parser and its functions are used as they are.
"""

import json
import operator
from collections.abc import Callable
from decimal import Decimal
from itertools import repeat
from types import NoneType
from typing import Any

from jmespath import functions
from jmespath.exceptions import JMESPathError

from shaper.errors import suggest
from shaper.values.dates import sortable
from shaper.values.numbers import is_blank, to_flag, to_number, to_quantity
from shaper.values.plain import XmlElement, as_list, dump_json, plain, shallow

Node = dict[str, Any]
Getter = Callable[[Any], Any]

_NEVER_LISTS = frozenset({dict, str, int})
_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


def child(value: Any, key: str) -> Any:
    if type(value) is not dict:
        if value is None:
            return None
        if type(value) is not XmlElement and type(value := shallow(value)) is not dict:
            return None
    return value.get(key)


def is_true(value: Any) -> bool:
    """JMESPath's truth, except that the text "false" is false, as it is in XML and CSV."""
    if value is True:
        return True
    value = shallow(value)
    return not (value is False or is_blank(value) or (type(value) is str and value.lower() == "false"))


def equal(left: Any, right: Any) -> bool:
    """Equality across the ways a value is sent: "143" is 143 and "false" is false, but "007" is not "7"."""
    if type(left) is str and type(right) is str:
        return left == right
    left, right = plain(left), plain(right)
    if type(left) is bool or type(right) is bool:
        return type(left) is not int and type(right) is not int and to_flag(left) is to_flag(right)
    if type(left) is not type(right) and (pair := _as_numbers(left, right)):
        return bool(pair[0] == pair[1])
    return bool(left == right)


def order(test: Callable[[Any, Any], Any], left: Any, right: Any) -> bool | None:
    """`test` on two numbers or two texts; None where they cannot be compared."""
    left, right = shallow(left), shallow(right)
    if pair := _as_numbers(left, right):
        return bool(test(*pair))
    return bool(test(sortable(left), sortable(right))) if type(left) is type(right) is str and left and right else None


def _as_numbers(left: Any, right: Any) -> tuple[Any, Any] | None:
    first, second = to_quantity(left), to_quantity(right)
    if first and second and (first[1] == second[1] or not first[1] or not second[1]):
        return first[0], second[0]
    return None


class _Functions(functions.Functions):
    """jmespath's functions, with Decimal as a number."""

    def _get_allowed_pytypes(self, types: Any) -> Any:
        allowed, inner = super()._get_allowed_pytypes(types)  # type: ignore[misc]
        return _with_decimal(allowed), [_with_decimal(names) for names in inner]

    @functions.signature({"types": []})
    def _func_to_number(self, value: Any) -> Any:
        return to_number(value)

    @functions.signature({"types": []})
    def _func_to_string(self, value: Any) -> Any:
        return value if isinstance(value, str) else dump_json(value)

    @functions.signature({"types": []})
    def _func_type(self, value: Any) -> Any:
        return functions.TYPES_MAP.get(type(value).__name__, "number")

    @functions.signature({"types": ["string"]})
    def _func_from_json(self, text: str) -> Any:
        return json.loads(text, parse_float=Decimal)

    @functions.signature({"types": ["object"]})
    def _func_zip_rows(self, columns: dict[str, Any]) -> Any:
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _with_decimal(names: Any) -> list[str]:
    return [*names, "Decimal"] if "float" in names else list(names)


class _Expression:
    """An `&expression` argument, under the name and with the members that jmespath's functions expect."""

    def __init__(self, expression: Getter) -> None:
        self.expression = expression

    def visit(self, expression: Getter, value: Any) -> Any:
        return expression(value)


_FUNCTIONS = _Functions()


def plain_steps(node: Node) -> tuple[str | int, ...] | None:
    """The keys and indexes of a path that has nothing else."""
    if node["type"] in ("field", "index"):
        return (node["value"],)
    if node["type"] not in ("subexpression", "index_expression", "identity", "current"):
        return None
    parts = list(map(plain_steps, node["children"]))
    return None if None in parts else tuple(step for part in parts for step in part or ())


def compile_node(node: Node) -> Getter:
    if (steps := plain_steps(node)) is not None:
        return _walk(steps)
    kind, value = node["type"], node.get("value")
    if kind == "slice":
        return _slice(slice(*node["children"]))
    parts = [compile_node(part) for part in node["children"]]
    match kind:
        case "alias":
            getter: Getter = node["value"]
            return getter
        case "literal":
            literal = Decimal(repr(value)) if isinstance(value, float) else value
            return lambda _: literal
        case "subexpression" | "index_expression" | "pipe" | "key_val_pair":
            return _chain(parts)
        case "flatten":
            return _flatten(parts[0], lone_item=node["children"][0]["type"] not in ("identity", "current"))
        case "projection" | "filter_projection" | "value_projection":
            return _projection(kind, parts[0], *map(compile_column, node["children"][1:]))
        case "comparator":
            return _comparison(node["value"], *parts)
        case "or_expression":
            return lambda data: found if is_true(found := parts[0](data)) else parts[1](data)
        case "and_expression":
            return lambda data: parts[1](data) if is_true(found := parts[0](data)) else found
        case "not_expression":
            return lambda data: not is_true(parts[0](data))
        case "multi_select_list":
            return lambda data: None if data is None else [part(data) for part in parts]
        case "multi_select_dict":
            named = [(pair["value"], part) for pair, part in zip(node["children"], parts, strict=True)]
            return lambda data: None if data is None else {name: part(data) for name, part in named}
        case "expref":
            return lambda _: _Expression(parts[0])
        case "function_expression":
            return _function(node["value"], parts)
    return lambda data: data


def _chain(parts: list[Getter]) -> Getter:
    def get(data: Any) -> Any:
        for part in parts:
            data = part(data)
        return data

    return get


def compile_column(node: Node) -> Callable[[list[Any]], list[Any]]:
    """Gives the node's value in each row. Where plain steps meet dicts and lists, each is taken for all at once."""
    if node["type"] == "comparator" and node["value"] == "eq" and type(text := _literal(node["children"][1])) is str:
        left = compile_column(node["children"][0])
        return lambda rows: [each == text if type(each) is str else equal(each, text) for each in left(rows)]
    get, steps = compile_node(node), plain_steps(node)
    takes: list[tuple[Any, Any]] = [
        (dict.get if type(step) is str else list.__getitem__, repeat(step)) for step in steps or ()
    ]

    def column(rows: list[Any]) -> list[Any]:
        values: Any = rows
        for take, step in takes:
            values = map(take, values, step)
        try:
            return list(values)
        except (TypeError, IndexError):
            return list(map(get, rows))

    return column if steps is not None else lambda rows: list(map(get, rows))


def _literal(node: Node) -> Any:
    return node["value"] if node["type"] == "literal" else None


def _walk(steps: tuple[str | int, ...]) -> Getter:
    if len(steps) == 1 and type(key := steps[0]) is str:
        return lambda data: data.get(key) if type(data) is dict else child(data, key)

    def get(data: Any) -> Any:
        for step in steps:
            if isinstance(step, str):
                data = data.get(step) if type(data) is dict else child(data, step)
            else:
                items = data if type(data) is list else _items(data)
                data = items[step] if items and -len(items) <= step < len(items) else None
        return data

    return get


def _slice(part: slice) -> Getter:
    if part.step == 0:
        raise ValueError("a slice's step cannot be 0")
    return lambda data: None if (items := _items(data)) is None else items[part]


def _items(data: Any) -> list[Any] | None:
    return [data] if type(data) is XmlElement else as_list(data)


def _flatten(source: Getter, *, lone_item: bool) -> Getter:
    def get(data: Any) -> Any:
        found = source(data)
        items = found if type(found) is list else as_list(found)
        if items is None:
            # `tags[]` says that a list is expected, and sources built on XML send a list of one bare.
            return None if not lone_item or is_blank(found) else [found]
        if _NEVER_LISTS.issuperset(map(type, items)):
            return items
        flat = []
        for item in items:
            if type(item) is dict or (inner := as_list(item)) is None:
                flat.append(item)
            else:
                flat += inner
        return flat

    return get


def _projection(kind: str, source: Getter, each: Getter, condition: Getter | None = None) -> Getter:
    def get(data: Any) -> Any:
        items = source(data)
        if kind == "value_projection":
            items = list(found.values()) if type(found := shallow(items)) is dict else None
        elif type(items) is not list:
            items = _items(items)
        if not items:
            return items
        if condition:
            items = [
                item
                for item, holds in zip(items, condition(items), strict=True)
                if holds is not False and is_true(holds)
            ]
        values = each(items)
        return [value for value in values if value is not None] if NoneType in map(type, values) else values

    return get


def _comparison(name: str, left: Getter, right: Getter) -> Getter:
    if name in ("eq", "ne"):
        wanted = name == "eq"
        return lambda data: equal(left(data), right(data)) is wanted
    test = _ORDERINGS[name]
    return lambda data: order(test, left(data), right(data))


def _function(name: str, arguments: list[Getter]) -> Getter:
    table = _FUNCTIONS.FUNCTION_TABLE
    if name not in table:
        raise ValueError(f"no function {name}(){suggest(name, table)}")
    signature = table[name]["signature"]
    if len(arguments) < len(signature) or (len(arguments) > len(signature) and not signature[-1].get("variadic")):
        raise ValueError(f"{name}() takes {len(signature)} argument(s)")

    def get(data: Any) -> Any:
        values = [argument(data) for argument in arguments]
        values = [value if isinstance(value, _Expression) else plain(value) for value in values]
        try:
            return _FUNCTIONS.call_function(name, values)
        except (JMESPathError, TypeError, ValueError, ArithmeticError):
            return None  # length(null) has no value, just as null.key has none

    return get
