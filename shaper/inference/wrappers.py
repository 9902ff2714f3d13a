"""Objects and lists that only wrap a value, and the steps from a row to the value inside.

Each is taken for a whole column at once.
"""

import re
from collections.abc import Callable, Collection
from datetime import date, datetime
from enum import Enum
from itertools import chain, islice, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from shaper.decoding.embedded import json_in
from shaper.inference.vocabulary import LABELS
from shaper.values.names import squashed
from shaper.values.richtext import is_notion_text, to_text

# A tag for a value's type: "S" and "BOOL", "$oid", "v", "stringValue".
_TYPE_TAG = re.compile(r"[SNBML]|[SNB]S|BOOL|NULL|\$\w+|v|\w+Value|isNull")
_NULL_TAG = re.compile(r"null", re.IGNORECASE)
_VALUE_KEYS = ("#text", "value", "Value")
_LABEL_RANKS = {name: rank for rank, name in enumerate(LABELS)}


def is_typed_cell(value: Any) -> bool:
    """Whether an object is one value under a tag for its type, such as {"S": "text"}."""
    if not isinstance(value, dict) or not all(map(_TYPE_TAG.fullmatch, value)):
        return False
    return sum(item is not None for item in value.values()) <= 1


def typed_value(cell: Any) -> Any:
    if not is_typed_cell(cell):
        return cell
    return next((item for tag, item in cell.items() if item is not None and not _NULL_TAG.search(tag)), None)


def value_key(keys: Collection[str]) -> str | None:
    """The key of the value that an object with these keys stands for, as in {"value": 5, "source": "API"}."""
    return next((key for key in _VALUE_KEYS if key in keys), None)


def label_key(value: dict[str, Any]) -> str | None:
    """The key that names an object, as `login` does a user."""
    ranked = [
        (_LABEL_RANKS[squashed(key)], key)
        for key, item in value.items()
        if type(item) in (str, int) and squashed(key) in _LABEL_RANKS and key != "@type"
    ]
    return min(ranked)[1] if ranked else None


def pair_keys(item: Any) -> tuple[str, str] | None:
    """The two keys of an object such as {"Key": "env", "Value": "prod"}."""
    if not isinstance(item, dict) or len(item) != 2:
        return None
    name, value = sorted(item, key=lambda key: squashed(key).endswith(("value", "text")))
    is_pair = squashed(name).endswith(("key", "name")) and squashed(value).endswith(("value", "text"))
    return (name, value) if is_pair and type(item[name]) is str else None


def are_pairs(items: list[Any]) -> bool:
    """Whether a list is key and value pairs that lose nothing as an object: all alike, with no key twice."""
    keys = pair_keys(items[0]) if items else None
    if not keys or not all(isinstance(item, dict) and len(item) == 2 and keys[1] in item for item in items):
        return False
    names = [item.get(keys[0]) for item in items]
    return set(map(type, names)) == {str} and len(set(names)) == len(names)


def is_rich_text(value: Any) -> bool:
    """Whether a value is a list of styled spans, or a document of nodes."""
    is_a_document = isinstance(value, dict) and value.get("type") == "doc" and type(value.get("content")) is list
    return is_a_document or is_notion_text(value)


def date_from_parts(value: Any) -> str | None:
    """The ISO text of an object such as {"year": 2027, "month": 1, "day": 2}, with or without the time of day."""
    if not isinstance(value, dict) or "year" not in value:
        return None
    parts = {key: item for key, item in value.items() if not key.startswith("__")}
    try:
        return (date if len(parts) == 3 else datetime)(**parts).isoformat()
    except (TypeError, ValueError, OverflowError):
        return None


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
