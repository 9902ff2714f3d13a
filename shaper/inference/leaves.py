"""The values inside a set of rows, flattened into possible columns."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from shaper.inference import vocabulary as known
from shaper.paths.path import children
from shaper.paths.trails import Trail, Wildcard
from shaper.redaction.credentials import LABELLED_VALUES, is_credential, is_credential_name, label_of
from shaper.values.names import squashed, words_of
from shaper.values.plain import shallow

_MAX_DEPTH = 6
_MAX_KEYS = 2000
_NATIVE = frozenset({str, int, bool, float, list})
_OBJECTS = frozenset({dict, type(None)})
_LABEL_RANKS = {name: rank for rank, name in enumerate(known.LABELS)}


class Leaf(NamedTuple):
    trail: Trail
    values: list[Any]
    first: Any  # the first value that is not null
    depth: int  # how far from the row's own facts, not counting wrappers
    is_label: bool = False  # names the object that holds it, as `login` does a user


def find_leaves(rows: list[Any], *, thorough: bool, passed_over: list[Trail] | None = None) -> Iterator[Leaf]:
    """Credentials are never among them. Unless `thorough`, a nested thing is reduced to its label.

    Whatever no leaf covers is added to `passed_over`.
    """
    rows = list(map(shallow, rows))
    kinds = set(map(type, rows)) - {type(None)}
    if kinds == {list} and all(type(cell) not in (dict, list) for cell in rows[0] or ()):
        width = max(len(row or ()) for row in rows)
        if 0 < width <= _MAX_KEYS:
            for index in range(width):
                values = [row[index] if row and index < len(row) else None for row in rows]
                yield Leaf((index,), values, _first(values), 0)
            return
    if kinds == {dict} and (keys := _keys(rows)):
        yield from _Walk(thorough, [] if passed_over is None else passed_over).within(rows, keys, (), 0)
    else:
        yield Leaf((), rows, _first(rows), 0)


def _first(values: list[Any]) -> Any:
    for value in values:
        if value is not None:
            return value if type(value) in _NATIVE else shallow(value)
    return None


def _keys(objects: list[Any]) -> list[str]:
    """Empty where the objects cannot be split into columns, and so must be shown whole."""
    keys = list(islice(dict.fromkeys(chain.from_iterable(filter(None, objects))), _MAX_KEYS + 1))
    return keys if len(keys) <= _MAX_KEYS and set(map(type, keys)) == {str} else []


class _Walk(NamedTuple):
    thorough: bool
    passed_over: list[Trail]

    def within(self, objects: list[Any], keys: list[str], trail: Trail, depth: int) -> Iterator[Leaf]:
        for key in keys:
            here, values = (*trail, key), children(objects, key)
            first = values[0] if type(values[0]) in _NATIVE else _first(values)
            if (is_credential_name(key) or key in LABELLED_VALUES) and _holds_credentials(key, objects, values):
                self.passed_over.append(here)
            elif type(first) is dict and first and len(here) < _MAX_DEPTH:
                yield from self._nested(values, first, here, depth, len(keys))
            elif type(first) is list and not self.thorough and (label := _list_label(values)):
                self.passed_over.append((*here, Wildcard.ITEMS, Wildcard.VALUES))
                labels = [children(items, label) if type(items) is list else None for items in values]
                yield Leaf((*here, Wildcard.ITEMS, label), labels, first, depth, True)
            else:
                yield Leaf(here, values, first, depth)

    def _nested(self, values: list[Any], first: Any, trail: Trail, depth: int, siblings: int) -> Iterator[Leaf]:
        objects = values if set(map(type, values)) <= _OBJECTS else list(map(shallow, values))
        is_wrapper = depth == 0 and _is_wrapper(trail, first, siblings)
        is_remote = depth >= 2 or not known.PLUMBING.isdisjoint(words_of(str(trail[-1])))
        if objects is not values and not set(map(type, objects)) <= _OBJECTS:
            yield Leaf(trail, values, first, depth)
        elif not self.thorough and not is_wrapper and is_remote:
            yield Leaf(trail, objects, first, depth + 2)
        elif not self.thorough and not is_wrapper and (label := label_key(first)):
            if len(first) > 1 and label != "#text":
                self.passed_over.append((*trail, Wildcard.VALUES))
            labels = children(objects, label)
            yield Leaf((*trail, label), labels, _first(labels), depth, label != "#text")
        elif keys := _keys(objects):
            yield from self.within(objects, keys, trail, depth + (not is_wrapper))
        else:
            yield Leaf(trail, objects, first, depth)


def _holds_credentials(key: str, objects: list[Any], values: list[Any]) -> bool:
    names = [label_of(item or {}) for item in objects] if key in LABELLED_VALUES else [key] * len(values)
    return any(map(is_credential, names, map(shallow, values)))


def _is_wrapper(trail: Trail, value: dict[str, Any], siblings: int) -> bool:
    """Whether the row keeps its own facts in this object: by its name, or since the rest is so little."""
    key = str(trail[-1])
    if key.startswith("__") or "#text" in value:
        return False
    if squashed(key) in known.WRAPPERS:
        return squashed(key) not in ("status", "content") or label_key(value) is None
    return len(trail) == 1 and len(value) > 1 and (siblings <= 2 or len(value) >= max(2 * siblings, 6))


def label_key(value: dict[Any, Any]) -> str | None:
    """The key that names an object."""
    if "#text" in value:
        return "#text"
    if len(value) == 1 and type(key := next(iter(value))) is str and len(key) <= 4 and key.isupper():
        return key  # a tag for the value's type, as in {"S": "text"}
    best, best_rank = None, len(_LABEL_RANKS)
    for key, item in value.items():
        if type(item) in (str, int) and type(key) is str and (rank := _LABEL_RANKS.get(squashed(key), 99)) < best_rank:
            best, best_rank = (key, rank) if key != "@type" else (best, best_rank)
    return best


def _list_label(values: list[Any]) -> str | None:
    item = next((shallow(items[0]) for items in values if type(items) is list and items), None)
    return label_key(item) if type(item) is dict else None
