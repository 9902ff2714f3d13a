"""Refusing a path that multiplies its data. Each `|[@, @]` doubles it, so thirty of them would never finish."""

from collections import Counter
from math import prod

from shaper.paths.evaluate import Node

MOST_COPIES = 64

_IN_TURN = frozenset(
    {"pipe", "subexpression", "index_expression", "projection", "value_projection", "filter_projection"}
)


def copies(node: Node) -> int:
    """The most copies of any one part of its input that the node can build."""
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
