"""Trails, the steps from a value to a place inside it, and the short column names that are made of them."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from typing import Any

from shaper.values.numbers import is_blank
from shaper.values.plain import as_list, distinct, dump_json, shallow


class Wildcard(Enum):
    ITEMS = "[]"
    VALUES = "*"


Step = str | int | Wildcard
Trail = tuple[Step, ...]
# The keys that are wanted under a value; None is the whole value.
Tree = dict[str | Wildcard, "Tree"] | None


def with_value_at(data: Any, trail: Trail, value: Any) -> Any:
    """A copy of `data` with `value` at the end of a trail of keys."""
    return {**data, trail[0]: with_value_at(data[trail[0]], trail[1:], value)} if trail else value


def follow(trail: Trail, value: Any, ends: Callable[[Any], bool] = is_blank) -> tuple[Any, Step] | None:
    """None if `trail` leads through `value` or meets something that `ends` it; else where it broke off."""
    if not trail:
        return None
    step, value = trail[0], shallow(value)
    inner: list[Any]
    if isinstance(step, str):
        if type(value) is not dict or step not in value:
            return None if step == "#text" and type(value) is str else (value, step)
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


def _key_text(key: str) -> str:
    return key if re.fullmatch(r"(?![0-9])\w+", key) else dump_json(key)


def leaves(value: Any, trail: Trail = ()) -> Iterator[tuple[Trail, Any]]:
    """Each scalar inside plain data, with the way to it."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*trail, step))
    else:
        yield trail, value


def keys_in(trail: Trail) -> tuple[str, ...]:
    """The trail without its steps into lists."""
    return tuple(step for step in trail if isinstance(step, str))


def tree_of(trails: Iterable[Trail]) -> Tree:
    """Lists are transparent: the same keys are wanted of a value and of its items."""
    by_key: dict[str | Wildcard, list[Trail]] = {}
    for trail in trails:
        steps = [step for step in trail if isinstance(step, str) or step is Wildcard.VALUES]
        if not steps:
            return None
        by_key.setdefault(steps[0], []).append(tuple(steps[1:]))
    if Wildcard.VALUES in by_key and len(by_key) > 1:
        return None
    return {key: tree_of(rest) for key, rest in by_key.items()}


_WRAPPERS = frozenset({"fields", "attributes", "properties", "metadata", "_source", "node", "data", "spec"})
_VAGUE_KEYS = frozenset(
    {"name", "value", "id", "key", "type", "code", "count", "total", "totalcount", "displayname", "ref"}
    | {"text", "title", "url", "href", "label", "login", "state", "status", "nodes", "email", "date"}
)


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
