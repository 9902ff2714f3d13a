"""Trails: the steps from a value to a place inside it."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import Any

from shaper.values.numbers import is_blank
from shaper.values.plain import as_list, dump_json, shallow


class Wildcard(Enum):
    ITEMS = "[]"
    VALUES = "*"


Step = str | int | Wildcard


Trail = tuple[Step, ...]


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
