"""Paths: JMESPath, parsed by jmespath and compiled for speed."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import repeat, takewhile
from operator import is_not
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from shaper.paths.evaluate import (
    MOST_COPIES,
    Node,
    child,
    compile_column,
    compile_condition,
    compile_node,
    copies,
    plain_steps,
    truths,
)
from shaper.paths.functions import Getter, NotAPath
from shaper.paths.trails import Trail, Wildcard, follow, keys_in
from shaper.values.compare import Incomparable
from shaper.values.plain import Rows

_MOST_SIGNS = 200  # each may cost a level of recursion
_ROWS_AT_ONCE = 1000
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`"""
_COMPARES = re.compile("[=<>(]")
_BARE = re.compile(rf"{_QUOTED}|([=<>]\s*)(-?\d+(?:\.\d+)?|true|false|null)(?![\w.])|(\w+)")


class Path:
    """A compiled path. Raises NotAPath, with advice, if `text` is not one.

    `heads` are the places in the data that the result comes from, and `reads` are all the places that the
    path looks at: enough to decode no more than that, and to tell a missing key from a null.
    """

    __slots__ = ("_leading_keys", "_tree", "column", "get", "heads", "keys", "reads", "steps", "text")

    def __init__(self, text: str, aliases: Callable[[str], Getter | None] | None = None) -> None:
        self.text = text
        if len(re.findall(r"[^\w\s]", re.sub(_QUOTED, "", text))) > _MOST_SIGNS:
            raise NotAPath("path_too_long", count=_MOST_SIGNS)
        try:
            tree: Any = jmespath.compile(_BARE.sub(_quote_bare, text)).parsed
        except JMESPathError:
            raise NotAPath("path_syntax", text=text) from None
        if copies(tree) > MOST_COPIES:
            raise NotAPath("path_copies", count=MOST_COPIES)
        if aliases:
            tree = _with_aliases(tree, aliases)
        self.get, self.column = compile_node(tree), compile_column(tree)
        if _COMPARES.search(text):
            self.get, self.column = _blaming(text, self.get), _blaming(text, self.column)
        self._tree = tree
        self.heads, others = _trails(tree, [()])
        self.reads = self.heads + others
        if tree["type"] == "literal":
            raise NotAPath("path_literal", text=text)
        self.keys = _plain_keys(tree)
        first_trail = next(iter(self.reads), ())
        self._leading_keys = [str(key) for key in takewhile(lambda step: isinstance(step, str), first_trail)]
        self.steps = plain_steps(tree)

    def as_filter(self) -> Callable[[list[Any]], list[Any]]:
        """A function that tells, for all rows at once, whether the path holds in each."""
        return compile_condition(self._tree, truths)

    @property
    def names(self) -> set[str]:
        """Every key that the path mentions."""
        return set(_names(self._tree))

    def exists(self, value: Any) -> bool:
        """Whether the keys are there, even if what they lead to is null or empty."""
        return not self.reads or any(follow(trail, value) is None for trail in self.reads)

    def exists_in(self, rows: Rows) -> bool:
        """Whether any of the rows has the keys."""
        if self.heads and rows and self.get(rows[:1][0]) is not None:
            return True
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            if self.keys and type(some[0]) is str:  # text has no keys, and asking each row why not is slow
                some = [row for row in some if type(row) is not str]
            if (self.steps and any(map(is_not, self.column(some), repeat(None)))) or any(map(self.exists, some)):
                return True
        return False

    def before_wildcard(self, value: Any) -> Any:
        """What the path's leading keys find."""
        for key in self._leading_keys:
            value = child(value, key)
        return value


compile_path = lru_cache(maxsize=4096)(Path)


def _blaming(text: str, function: Getter) -> Getter:
    """`function`, with the path's text in what it raises."""

    def blaming(data: Any) -> Any:
        try:
            return function(data)
        except Incomparable as error:
            raise error.at(text) from None

    return blaming


def _quote_bare(match: re.Match[str]) -> str:
    """Lets people write 품번 for "품번", and `stock < 10` with no backticks around the 10."""
    if match[2]:
        return f"{match[1]}`{match[2]}`"
    return f'"{match[3]}"' if match[3] and not match[3].isascii() else match[0]


def _with_aliases(node: Node, aliases: Callable[[str], Getter | None]) -> Node:
    keys = _plain_keys(node)
    starts_at_the_row = bool(keys and node["children"] and node["children"][0]["type"] == "current")  # as in @.amount
    if keys and not starts_at_the_row and (getter := aliases(".".join(keys))):
        return {"type": "alias", "children": [], "value": getter}
    if node["type"] in ("comparator", "and_expression", "or_expression", "not_expression", "function_expression"):
        return {**node, "children": [_with_aliases(operand, aliases) for operand in node["children"]]}
    return node


def _names(node: Node) -> Iterator[str]:
    if node["type"] == "field":
        yield node["value"]
    for part in node["children"]:
        yield from _names(part) if isinstance(part, dict) else ()


def _plain_keys(node: Node) -> tuple[str, ...] | None:
    steps = plain_steps(node)
    keys = keys_in(steps or ())
    return keys if keys == steps else None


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
