"""Turns a JMESPath syntax tree into a function.

jmespath's own interpreter reads only dicts and lists, is many times slower than direct access, and compares "120" with
10 as nothing. Its parser is used as it is.

XML, and JSON that was made from it, sends a list of one as the bare item. So brackets after a key take any value for a
list. Brackets at the start of a path do not: `[0]` of a row that has become an object would show all of it.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import compress, repeat
from math import prod
from typing import Any

from shaper.paths.functions import Getter, NotAPath, function_named
from shaper.values.compare import check_one_unit, equal, is_only_text, order
from shaper.values.names import names
from shaper.values.numbers import is_blank, to_flag
from shaper.values.plain import as_list, plain, shallow

Node = dict[str, Any]
ColumnGetter = Callable[[list[Any]], list[Any]]

MOST_COPIES = 64
_IN_TURN = names("pipe subexpression index_expression projection value_projection filter_projection")
_NEVER_LISTS = frozenset({dict, str, int})
_ORDERINGS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}


def child(value: Any, key: str) -> Any:
    if type(value) is not dict and (value is None or type(value := shallow(value)) is not dict):
        return value if key == "#text" and type(value) is str else None  # an element that came with no attribute
    return value.get(key)


def is_true(value: Any) -> bool:
    """JMESPath's truth, except that the text "false" is false, as it is in XML and CSV."""
    if value is True:
        return True
    value = shallow(value)
    return not (value is False or is_blank(value) or (type(value) is str and value.lower() == "false"))


def truths(values: list[Any]) -> list[bool]:
    """Whether each value passes a filter. In a column of flags alone, 0 and "N" are false too."""
    flags = [False if is_blank(value) else to_flag(value) for value in map(shallow, values)]
    return list(map(is_true, values)) if None in flags else list(map(bool, flags))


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
    if kind.endswith("projection"):
        source, each, *condition = node["children"]
        items = _members(compile_node(source)) if kind == "value_projection" else _items(source)
        return _projection(items, compile_column(each), *map(compile_condition, condition))
    if kind == "flatten":
        return _flatten(_items(node["children"][0]))
    parts = [compile_node(part) for part in node["children"]]
    match kind:
        case "alias":
            getter: Getter = node["value"]
            return getter
        case "literal":
            literal = Decimal(repr(value)) if isinstance(value, float) else value
            return lambda _: literal
        case "index_expression" if not _is_the_start(node["children"][0]):
            return _chain([parts[0], _listed, *parts[1:]])
        case "pipe" if _opens_with_brackets(node["children"][1]):
            return _chain([parts[0], _listed, parts[1]])
        case "subexpression" | "index_expression" | "pipe" | "key_val_pair":
            return _chain(parts)
        case "comparator":
            compare = _comparison(node["value"])
            return lambda data: compare(parts[0](data), parts[1](data))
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
            return lambda _: parts[0]
        case "function_expression":
            return _function(node, parts)
    return lambda data: data


def _chain(parts: list[Getter]) -> Getter:
    def get(data: Any) -> Any:
        for part in parts:
            data = part(data)
        return data

    return get


def compile_column(node: Node) -> ColumnGetter:
    """Gives the node's value in each row. A comparison sees them all, since their units must agree."""
    if node["type"] == "comparator":
        return _column_comparison(node)
    get, steps = compile_node(node), plain_steps(node)
    if steps is None:
        return lambda rows: [*map(get, rows)]
    takes: list[Any] = [(dict.get if type(step) is str else list.__getitem__, repeat(step)) for step in steps]

    def column(rows: list[Any]) -> list[Any]:
        values: Iterable[Any] = rows
        for take, step in takes:
            values = map(take, values, step)
        try:
            return [*values]
        except (TypeError, IndexError):  # dict's and list's own methods refuse any other value
            return [*map(get, rows)]

    return column


def compile_condition(node: Node, truth: ColumnGetter = lambda values: list(map(is_true, values))) -> ColumnGetter:
    """Gives a true or false value for each row. `truth` judges a column of values that are no comparison's."""
    if node["type"] == "comparator":
        return _column_comparison(node)
    if node["type"] not in ("not_expression", "and_expression", "or_expression"):
        column = compile_column(node)
        return lambda rows: truth(column(rows))
    first, *second = (compile_condition(part, truth) for part in node["children"])
    if not second:
        return lambda rows: list(map(operator.not_, first(rows)))
    settles = node["type"] == "or_expression"

    def both(rows: list[Any]) -> list[Any]:
        is_open = [bool(holds) is not settles for holds in first(rows)]
        rest = iter(second[0](list(compress(rows, is_open))))
        return [next(rest) if each else settles for each in is_open]

    return both


def _column_comparison(node: Node) -> ColumnGetter:
    left, right = node["children"]
    lefts, rights, compare = compile_column(left), compile_column(right), _comparison(node["value"])
    if node["value"] == "eq" and is_only_text(text := _literal(right)):
        return lambda rows: [each == text if type(each) is str else equal(each, text) for each in lefts(rows)]
    if node["value"] == "ne" and is_only_text(text := _literal(right)):
        return lambda rows: [each != text if type(each) is str else compare(each, text) for each in lefts(rows)]

    def column(rows: list[Any]) -> list[Any]:
        firsts, seconds = lefts(rows), rights(rows)
        check_one_unit(firsts, _literal(right))
        check_one_unit(seconds, _literal(left))
        return list(map(compare, firsts, seconds))

    return column


def _comparison(name: str) -> Callable[[Any, Any], bool | None]:
    if name in ("eq", "ne"):
        return equal if name == "eq" else lambda left, right: not equal(left, right)
    test = _ORDERINGS[name]
    return lambda left, right: None if (sign := order(left, right)) is None else test(sign, 0)


def _literal(node: Node) -> Any:
    return node["value"] if node["type"] == "literal" else None


def _walk(steps: tuple[Any, ...]) -> Getter:
    if len(steps) == 1 and type(key := steps[0]) is str:
        return lambda data: data.get(key) if type(data) is dict else child(data, key)

    if steps and type(index := steps[0]) is int:
        rest = _walk(steps[1:])
        return lambda data: rest(_item(data if type(data) is list else as_list(data), index))

    def get(data: Any) -> Any:
        for step in steps:
            if type(step) is int:
                data = _item(data if type(data) is list else _listed(data), step)
            else:
                data = data.get(step) if type(data) is dict else child(data, step)
        return data

    return get


def _item(items: list[Any] | None, index: int) -> Any:
    return items[index] if items and -len(items) <= index < len(items) else None


def _slice(part: slice) -> Getter:
    if part.step == 0:
        raise NotAPath("path_zero_step")
    return lambda data: None if (items := as_list(data)) is None else items[part]


def _is_the_start(node: Node) -> bool:
    return node["type"] in ("identity", "current")


def _opens_with_brackets(node: Node) -> bool:
    if node["type"] in ("index_expression", "projection", "filter_projection", "flatten", "subexpression"):
        return bool(node["children"][0]["type"] == "identity" or _opens_with_brackets(node["children"][0]))
    return False


def _listed(value: Any) -> list[Any] | None:
    if (items := value if type(value) is list else as_list(value)) is not None:
        return items
    return None if is_blank(value) else [value]


def _items(source: Node) -> Getter:
    """Gives the list that brackets after `source` work on, or None."""
    if source["type"] == "flatten":
        return compile_node(source)
    get, listed = compile_node(source), as_list if _is_the_start(source) else _listed
    return lambda data: found if type(found := get(data)) is list else listed(found)


def _members(source: Getter) -> Getter:
    return lambda data: list(found.values()) if type(found := shallow(source(data))) is dict else None


def _flatten(source: Getter) -> Getter:
    def get(data: Any) -> Any:
        items = source(data)
        if not items or _NEVER_LISTS.issuperset(map(type, items)):
            return items
        flat = []
        for item in items:
            if type(item) is dict or (inner := as_list(item)) is None:
                flat.append(item)
            else:
                flat += inner
        return flat

    return get


def _projection(source: Getter, each: Getter, condition: Getter | None = None) -> Getter:
    def get(data: Any) -> Any:
        if not (items := source(data)):
            return items
        if condition:
            items = list(compress(items, condition(items)))
        return [value for value in each(items) if value is not None]

    return get


def _function(node: Node, arguments: list[Getter]) -> Getter:
    function = function_named(node["value"], len(arguments))
    is_expression = [part["type"] == "expref" for part in node["children"]]
    pairs = list(zip(arguments, is_expression, strict=True))
    return lambda data: function(*[get(data) if as_it_is else plain(get(data)) for get, as_it_is in pairs])


def copies(node: Node) -> int:
    """The most copies of any one part of its input that the node can build. Each `|[@, @]` doubles it."""
    kind, name = node["type"], node.get("value")
    parts = [part for part in node["children"] if isinstance(part, dict)]
    if kind.startswith("multi_select") or (kind == "function_expression" and name == "merge"):
        by_key: Counter[object] = Counter()
        for part in parts:
            by_key[_first_key(part)] += copies(part)
        return by_key.pop(None, 0) + max(by_key.values(), default=0)
    if kind == "function_expression" and name == "join" and parts[0]["type"] != "literal":
        return MOST_COPIES * prod(map(copies, parts))  # once for each item
    if kind == "function_expression" and name == "to_string":
        return 2 * copies(parts[0])  # every backslash is doubled
    if kind in _IN_TURN or (kind == "function_expression" and name == "map"):
        return prod(map(copies, parts))
    return max(map(copies, parts), default=1)


def _first_key(node: Node) -> object:
    """The one member of its input that the node reads, or None where it may read any."""
    if node["type"] in ("field", "index"):
        return node["value"]
    if node["type"] == "literal":
        return id(node)
    parts = [part for part in node["children"] if isinstance(part, dict)]
    if node["type"] == "index_expression" and parts[0]["type"] == "identity":
        return _first_key(parts[1])
    if node["type"] in _IN_TURN:
        return _first_key(parts[0])
    keys = {_first_key(part) for part in parts if part["type"] not in ("literal", "expref")}
    return keys.pop() if len(keys) == 1 else None
