"""Paths: JMESPath, parsed by jmespath and compiled for speed."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import repeat, takewhile
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from shaper.paths.evaluate import Getter, Node, child, compile_node
from shaper.paths.trails import Step, Trail, Wildcard, follow
from shaper.values.plain import Rows, shallow

_MOST_SIGNS = 200  # each may cost a level of recursion
_ROWS_AT_ONCE = 20
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`"""
_BARE = re.compile(rf"{_QUOTED}|([=<>]\s*)(-?\d+(?:\.\d+)?|true|false|null)(?![\w.])|(\w+)")


class Path:
    """A compiled path. Raises ValueError, with advice, if `text` is not one.

    `heads` are the places in the data that the result comes from, and `reads` are all the places that the
    path looks at: enough to decode no more than that, and to tell a missing key from a null.
    """

    __slots__ = ("_leading_keys", "get", "heads", "keys", "reads", "text")

    def __init__(self, text: str, aliases: Callable[[str], Getter | None] | None = None) -> None:
        self.text = text
        if len(re.findall(r"[^\w\s]", re.sub(_QUOTED, "", text))) > _MOST_SIGNS:
            raise ValueError(f"a path may have at most {_MOST_SIGNS} dots, brackets and operators")
        try:
            tree: Any = jmespath.compile(_BARE.sub(_quote_bare, text)).parsed
        except JMESPathError:
            raise ValueError(
                f"{text!r} is not a JMESPath path; put a key with spaces or signs in double quotes"
            ) from None
        if aliases:
            tree = _with_aliases(tree, aliases)
        self.get = compile_node(tree)
        self.heads, others = _trails(tree, [()])
        self.reads = self.heads + others
        if tree["type"] == "literal":
            raise ValueError(f"{text} is a literal, not a key: drop the quotes or use double ones")
        self.keys = _plain_keys(tree)
        self._leading_keys = [step for step in takewhile(_is_key, next(iter(self.reads), ())) if isinstance(step, str)]

    def column(self, rows: list[Any]) -> list[Any]:
        """The path's value in each row."""
        if self.keys is None:
            return list(map(self.get, rows))
        for key in self.keys:
            rows = children(rows, key)
        return rows

    def exists(self, value: Any) -> bool:
        """Whether the keys are there, even if what they lead to is null or empty."""
        return not self.reads or any(follow(trail, value) is None for trail in self.reads)

    def exists_in(self, rows: Rows) -> bool:
        """Whether any of the rows has the keys."""
        for first in rows[:1]:
            if self.get(first) is not None and self.heads:
                return True
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            if self._may_be_in(some) and any(map(self.exists, some)):
                return True
        return False

    def before_wildcard(self, value: Any) -> Any:
        """What the path's leading keys find."""
        for key in self._leading_keys:
            value = child(value, key)
        return value

    def _may_be_in(self, rows: list[Any]) -> bool:
        """A quick test that is false only where no row has even the first key."""
        if len(self.reads) > 1 or not self._leading_keys:
            return True
        return self._leading_keys[0] in set().union(*(row for row in map(shallow, rows) if type(row) is dict))


compile_path = lru_cache(maxsize=4096)(Path)


def _is_key(step: Step) -> bool:
    return isinstance(step, str)


def children(values: list[Any], key: str) -> list[Any]:
    try:
        return list(map(dict.get, values, repeat(key)))
    except TypeError:
        return [child(value, key) for value in values]


def _quote_bare(match: re.Match[str]) -> str:
    """Lets people write 품번 for "품번", and `stock < 10` with no backticks around the 10."""
    if match[2]:
        return f"{match[1]}`{match[2]}`"
    return f'"{match[3]}"' if match[3] and not match[3].isascii() else match[0]


def _with_aliases(node: Node, aliases: Callable[[str], Getter | None]) -> Node:
    keys = _plain_keys(node)
    if keys and (getter := aliases(".".join(keys))):
        return {"type": "alias", "children": [], "value": getter}
    if node["type"] in (
        "comparator",
        "and_expression",
        "or_expression",
        "not_expression",
        "function_expression",
    ):
        return {**node, "children": [_with_aliases(operand, aliases) for operand in node["children"]]}
    return node


def _plain_keys(node: Node) -> tuple[str, ...] | None:
    parts = node["children"] if node["type"] == "subexpression" else [node]
    if node["type"] == "current":
        return ()
    return tuple(part["value"] for part in parts) if all(part["type"] == "field" for part in parts) else None


def _trails(node: Node, bases: list[Trail]) -> tuple[list[Trail], list[Trail]]:
    """Where the result of `node` comes from, and what else it reads, when it starts from `bases`."""
    kind, parts = node["type"], node["children"]
    if kind in ("field", "index"):
        return [(*base, node["value"]) for base in bases], []
    if kind in ("current", "identity", "slice"):
        return bases, []
    others: list[Trail] = []
    if kind in ("subexpression", "index_expression", "pipe", "flatten") or kind.endswith("projection"):
        heads = bases
        for position, part in enumerate(parts[:2] if kind.endswith("projection") else parts):
            heads, read = _trails(part, heads)
            others += read
            if position == 0 and kind.endswith("projection"):
                step = Wildcard.VALUES if kind == "value_projection" else Wildcard.ITEMS
                heads = [(*head, step) for head in heads]
                for found in _trails(parts[2], heads) if kind == "filter_projection" else ():
                    others += found
        return heads, others
    # An expression reference reads inside its function's other argument, which is read whole.
    for part in parts if kind != "expref" else ():
        for found in _trails(part, bases):
            others += found
    return [], others
