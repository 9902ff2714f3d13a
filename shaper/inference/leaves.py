"""The values inside a set of rows, flattened into possible columns."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from shaper.inference import vocabulary as known
from shaper.inference.vocabulary import squashed
from shaper.profile.paths import Trail, Wildcard, children
from shaper.values.plain import shallow
from shaper.values.redact import could_be_secret, is_credential_name, words_of

_MAX_DEPTH = 6
_MAX_KEYS = 2000
_NATIVE = (str, int, bool, float, list)


class Leaf(NamedTuple):
    trail: Trail
    values: list[Any]
    first: Any  # the first value that is not null
    depth: int  # how far from the row's own facts, not counting wrappers
    is_label: bool = False  # names the object that holds it, as `login` does a user


def find_leaves(rows: list[Any], *, thorough: bool) -> Iterator[Leaf]:
    """Credentials are never among them. Unless `thorough`, a nested thing is reduced to its label."""
    rows = list(map(shallow, rows))
    kinds = set(map(type, rows)) - {type(None)}
    if kinds == {list} and all(type(cell) not in (dict, list) for cell in rows[0] or ()):
        for index in range(min(max(len(row or ()) for row in rows), _MAX_KEYS)):
            values = [row[index] if row and index < len(row) else None for row in rows]
            yield Leaf((index,), values, _first(values), 0)
    elif kinds == {dict} and any(rows) and all(type(key) is str for key in rows[0] or ()):
        yield from _within(rows, (), 0, thorough)
    else:
        yield Leaf((), rows, _first(rows), 0)


def _first(values: list[Any]) -> Any:
    for value in values:
        if value is not None:
            return value if type(value) in _NATIVE else shallow(value)
    return None


def _keys(objects: list[Any]) -> list[str]:
    keys = dict.fromkeys(chain.from_iterable(item for item in objects if type(item) is dict))
    return [key for key in islice(keys, _MAX_KEYS) if type(key) is str]


def _within(objects: list[Any], trail: Trail, depth: int, thorough: bool) -> Iterator[Leaf]:
    keys = _keys(objects)
    labelled_secret = _holds_named_secret(objects, keys)
    for key in keys:
        here, values = (*trail, key), children(objects, key)
        first = values[0] if type(values[0]) in _NATIVE else _first(values)
        if (is_credential_name(key) or (labelled_secret and key.lower() == "value")) and _looks_secret(key, values):
            continue
        if type(first) is dict and first and len(here) < _MAX_DEPTH:
            values = list(map(shallow, values))
            if all(type(value) is dict or value is None for value in values) and all(type(key) is str for key in first):
                yield from _nested(values, here, depth, thorough)
                continue
        if not thorough and type(first) is list and (label := _list_label(values)):
            yield Leaf(
                (*here, Wildcard.ITEMS, label),
                [_labels(items, label) for items in values],
                first,
                depth,
                True,
            )
        else:
            yield Leaf(here, values, first, depth)


def _looks_secret(key: str, values: list[Any]) -> bool:
    return any(map(could_be_secret, map(shallow, values)))


def _holds_named_secret(objects: list[Any], keys: list[str]) -> bool:
    """Rows such as {"name": "DB_PASSWORD", "value": ...}."""
    if "value" not in keys and "Value" not in keys:
        return False
    names = chain.from_iterable(children(objects, key) for key in keys if key.lower() in ("name", "key"))
    return any(type(name) is str and is_credential_name(name) for name in names)


def _nested(objects: list[Any], trail: Trail, depth: int, thorough: bool) -> Iterator[Leaf]:
    key, first = str(trail[-1]), _first(objects)
    if "#text" in first and not thorough:
        texts = children(objects, "#text")
        yield Leaf((*trail, "#text"), texts, _first(texts), depth)
    elif depth == 0 and _is_wrapper(trail, first):
        yield from _within(objects, trail, 0, thorough)
    elif thorough:
        yield from _within(objects, trail, depth + 1, thorough)
    elif not known.PLUMBING.isdisjoint(words_of(key)) or depth >= 2:
        yield Leaf(trail, objects, first, depth + 2)
    elif label := label_key(first):
        labels = children(objects, label)
        yield Leaf((*trail, label), labels, _first(labels), depth, True)
    else:
        yield from _within(objects, trail, depth + 1, thorough)


def _is_wrapper(trail: Trail, value: dict[str, Any]) -> bool:
    """Whether the row keeps its own facts one level down."""
    name = squashed(str(trail[-1]))
    if name in known.WRAPPERS and not str(trail[-1]).startswith("__"):
        return name not in ("status", "content") or label_key(value) is None
    return False


def label_key(value: dict[Any, Any]) -> str | None:
    """The key that names an object."""
    scalars = {squashed(key): key for key, item in value.items() if type(key) is str and type(item) in (str, int)}
    return next((scalars[name] for name in known.LABELS if name in scalars), None)


def _list_label(values: list[Any]) -> str | None:
    item = next((shallow(items[0]) for items in values if type(items) is list and items), None)
    return label_key(item) if type(item) is dict else None


def _labels(items: Any, key: str) -> list[Any] | None:
    return children(items, key) if type(items) is list else None
