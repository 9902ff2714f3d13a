"""The steps from a row to a field's value. Each is taken for a whole column at once."""

from collections.abc import Callable
from enum import Enum
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from shaper.decoding.embedded import json_in
from shaper.inference.wrappers import date_from_parts, pair_keys, typed_value
from shaper.values.richtext import to_text


class Missing:
    """Stands where a row does not have the key at all, as opposed to having null there."""


MISSING = Missing()
NOTHING = frozenset({Missing, type(None)})
_NO_KEYS: dict[str, Any] = {}


class Unwrap(Enum):
    JSON = "the JSON inside a string"
    TYPED = "the one value of a typed cell"
    TAGGED = "the value under the key that `type` names"
    RICH_TEXT = "the words of rich text"
    DATE_PARTS = "a date that was sent as its year, month and day"
    PAIRS = "a list of key and value pairs, as an object"
    LISTED = "a lone object as a list of one, as sources built on XML send it"
    ELEMENT = "bare text as an XML element with no attributes"
    NO_OBJECT = "the value itself, unless it is an object"
    LENGTH = "the length of a list"


class EachItem(NamedTuple):
    """These steps, taken in each item of a list."""

    steps: "Steps"


Step = str | int | Unwrap | EachItem
Steps = tuple[Step, ...]


def take_all(values: list[Any], steps: Steps) -> list[Any]:
    for step in steps:
        values = take(values, step)
    return values


def take(values: list[Any], step: Step) -> list[Any]:
    if isinstance(step, str):
        try:
            return list(map(dict.get, values, repeat(step), repeat(MISSING)))
        except TypeError:
            return [each.get(step, MISSING) if isinstance(each, dict) else MISSING for each in values]
    if isinstance(step, int):
        return [each[step] if type(each) is list and step < len(each) else MISSING for each in values]
    if isinstance(step, EachItem):
        return regroup(take_all(items_of(values), step.steps), values)
    unwrap = _UNWRAPPERS[step]
    return [each if each is None or each is MISSING else unwrap(each) for each in values]


def columns_of_like(objects: list[Any]) -> dict[str, list[Any]] | None:
    """Each key's values, where all the objects have the same keys. This reads each object once, not once a key."""
    keys = list(objects[0])
    if len(keys) < 2 or sum(map(len, objects)) != len(keys) * len(objects):
        return None
    try:
        cells = list(chain.from_iterable(map(itemgetter(*keys), objects)))
    except KeyError:
        return None
    return {key: cells[index :: len(keys)] for index, key in enumerate(keys)}


def items_of(lists: list[Any]) -> list[Any]:
    return list(chain.from_iterable(each for each in lists if type(each) is list))


def regroup(items: list[Any], lists: list[Any]) -> list[Any]:
    """A value for each item of the lists, as lists again. A null keeps an item's place."""
    rest = iter(without_missing(items))
    return [list(islice(rest, len(each))) if type(each) is list else each for each in lists]


def without_missing(values: list[Any]) -> list[Any]:
    return [None if each is MISSING else each for each in values] if Missing in map(type, values) else values


def _opened(text: Any) -> Any:
    inner = json_in(text) if type(text) is str else None
    return text if inner is None else inner


def _tagged(value: Any) -> Any:
    return value.get(tag, MISSING) if isinstance(value, dict) and type(tag := value.get("type")) is str else MISSING


def _pivoted(pairs: Any) -> Any:
    keys = pair_keys(pairs[0]) if type(pairs) is list and pairs else None
    return {pair[keys[0]]: pair.get(keys[1]) for pair in pairs} if keys else _NO_KEYS


_UNWRAPPERS: dict[Unwrap, Callable[[Any], Any]] = {
    Unwrap.JSON: _opened,
    Unwrap.TYPED: typed_value,
    Unwrap.TAGGED: _tagged,
    Unwrap.RICH_TEXT: lambda value: value if (text := to_text(value)) is None else text,
    Unwrap.DATE_PARTS: lambda parts: date_from_parts(parts) or parts,
    Unwrap.PAIRS: _pivoted,
    Unwrap.LISTED: lambda value: [value] if isinstance(value, dict) else value,
    Unwrap.ELEMENT: lambda value: value if isinstance(value, dict) else {"#text": value},
    Unwrap.NO_OBJECT: lambda value: MISSING if isinstance(value, dict) else value,
    Unwrap.LENGTH: lambda items: len(items) if type(items) is list else MISSING,
}
