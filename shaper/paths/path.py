"""Paths: JMESPath, parsed by jmespath and compiled for speed."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import lru_cache
from itertools import repeat
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from shaper.paths.evaluate import Getter, Node, child, compile_node
from shaper.values.numbers import is_blank
from shaper.values.plain import as_list, distinct, dump_json, shallow


class Wildcard(Enum):
    ITEMS = "[]"
    VALUES = "*"


Step = str | int | Wildcard
Trail = tuple[Step, ...]

_MOST_SIGNS = 200  # each may cost a level of recursion
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`(?:\\.|[^`\\])*`"""
_BARE = re.compile(rf"{_QUOTED}|([=<>]\s*)(-?\d+(?:\.\d+)?|true|false|null)(?![\w.])|(\w+)")
_WRAPPERS = frozenset({"fields", "attributes", "properties", "metadata", "_source", "node", "data", "spec"})
_VAGUE_KEYS = frozenset(
    {"name", "value", "id", "key", "type", "code", "count", "total", "totalcount", "displayname", "ref"}
    | {"text", "title", "url", "href", "label", "login", "state", "status", "nodes", "email", "date"}
)


class Path:
    """A compiled path. Raises ValueError, with advice, if `text` is not one.

    `heads` are the places in the data that the result comes from, and `reads` are all the places that the
    path looks at: enough to decode no more than that, and to tell a missing key from a null.
    """

    __slots__ = ("get", "heads", "keys", "reads", "text")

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


compile_path = lru_cache(maxsize=4096)(Path)


def children(values: list[Any], key: str) -> list[Any]:
    try:
        return list(map(dict.get, values, repeat(key)))
    except TypeError:
        return [child(value, key) for value in values]


def follow(trail: Trail, value: Any, ends: Callable[[Any], bool] = is_blank) -> tuple[Any, Step] | None:
    """None if `trail` leads through `value` or meets something that `ends` it; else where it broke off."""
    if not trail:
        return None
    step, value = trail[0], shallow(value)
    inner: list[Any]
    if isinstance(step, str):
        if type(value) is not dict or step not in value:
            return value, step
        inner = [value[step]]
    elif step is Wildcard.VALUES:
        if type(value) is not dict:
            return value, step
        inner = list(value.values())
    else:
        items = as_list(value)
        inner = [value] if items is None else items
        if isinstance(step, int) and inner:
            if items is None and len(trail) == 1 and type(value) is dict:
                return value, step
            if not -len(inner) <= step < len(inner):
                return value, step
            inner = [inner[step]]
    gap = None
    for item in inner:
        if ends(item) or (gap := follow(trail[1:], item, ends)) is None:
            return None
    return gap


def path_text(trail: Iterable[Step]) -> str:
    """The path that takes these steps."""
    text = ""
    for step in trail:
        if isinstance(step, int):
            text += f"[{step}]"
        elif step is Wildcard.ITEMS:
            text += "[]"
        else:
            key = "*" if step is Wildcard.VALUES else _key_text(step)
            text += f".{key}" if text else key
    return text or "@"


def column_names(trails: Sequence[Trail]) -> list[str]:
    """A short name for each trail: its last key, with those before it where that is vague or taken."""
    keys = [_naming_keys(trail) for trail in trails]
    lengths = [2 if _needs_parent(own) else 1 for own in keys]
    while True:
        names = [".".join(own[-length:]) for own, length in zip(keys, lengths, strict=True)]
        counts = dict.fromkeys(names, 0)
        for name in names:
            counts[name] += 1
        clashes = [i for i, name in enumerate(names) if counts[name] > 1 and lengths[i] < len(keys[i])]
        if not clashes:
            return distinct(names)
        for index in clashes:
            lengths[index] += 1


def _needs_parent(keys: list[str]) -> bool:
    vague = keys[-1].lower().replace("_", "") in _VAGUE_KEYS or keys[-1] in ("S", "N", "BOOL")
    return vague and len(keys) > 1 and keys[-2] not in _WRAPPERS


def _naming_keys(trail: Trail) -> list[str]:
    # XML's namespace prefixes and "#text" say nothing about the value.
    keys = [re.sub(r"^@?[a-z]{1,4}:(?=\w)|^@", "", step) for step in trail if isinstance(step, str) and step != "#text"]
    if trail and isinstance(trail[-1], int):
        return [*keys[:-1], f"{keys[-1]}[{trail[-1]}]" if keys else f"col{trail[-1]}"]
    return keys or ["value"]


def _key_text(key: str) -> str:
    return key if re.fullmatch(r"(?![0-9])\w+", key) else dump_json(key)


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
