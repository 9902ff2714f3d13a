"""Objects and lists that only wrap a value, and the steps from a row to the value inside."""

from collections.abc import Callable, Collection
from enum import Enum
from functools import lru_cache
from itertools import chain, islice, repeat
from types import NoneType
from typing import Any, NamedTuple

from shaper.decoding.embedded import json_in
from shaper.inference.vocabulary import LABELS
from shaper.values.names import names, squashed
from shaper.values.richtext import is_notion_text, to_text

# Keys that only give a value's type, as DynamoDB, BigQuery, MongoDB's Extended JSON and protobuf's Value define them.
# Others that look alike, such as `minValue` and `$gt`, carry meaning.
TYPE_TAGS = names(
    """S N B BOOL M L SS NS BS v $oid $date $numberInt $numberLong $numberDouble $numberDecimal
    stringValue numberValue integerValue intValue longValue doubleValue boolValue booleanValue timestampValue
    ScalarValue VarCharValue"""
)
_NULL_TAGS = names("NULL nullValue NullValue isNull")
XML_TEXT = "#text"
_VALUE_KEYS = (XML_TEXT, "value", "Value")
_LABEL_RANKS = {name: rank for rank, name in enumerate(LABELS)}


def value_key(keys: Collection[str], objects: list[dict[str, Any]]) -> str | None:
    """The key of the value that objects with these keys stand for: {"value": 5, "source": "API"}, {"S": "a"}."""
    if not TYPE_TAGS.isdisjoint(keys):  # some clients write every tag, and null under those that do not apply
        used = {key for each in objects for key, item in each.items() if item is not None} - _NULL_TAGS
        if len(tags := used or TYPE_TAGS.intersection(keys)) == 1 and tags <= TYPE_TAGS:
            return min(tags)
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
    keys = _as_name_and_value(*item) if isinstance(item, dict) and len(item) == 2 else None
    return keys if keys and type(item[keys[0]]) is str else None


@lru_cache(maxsize=1024)
def _as_name_and_value(*keys: str) -> tuple[str, str] | None:
    name, value = sorted(keys, key=lambda key: squashed(key).endswith(("value", "text")))
    is_pair = squashed(name).endswith(("key", "name")) and squashed(value).endswith(("value", "text"))
    return (name, value) if is_pair else None


def are_pairs(items: list[Any]) -> bool:
    """Whether a list is key and value pairs that lose nothing as an object: all alike, with no key twice."""
    keys = pair_keys(items[0]) if items else None
    if not keys or not all(isinstance(item, dict) and len(item) == 2 and keys[1] in item for item in items):
        return False
    own_names = [item.get(keys[0]) for item in items]
    return set(map(type, own_names)) == {str} and len(set(own_names)) == len(own_names)


def is_rich_text(value: Any) -> bool:
    """Whether a value is a list of styled spans, or a document of nodes."""
    is_a_document = isinstance(value, dict) and value.get("type") == "doc" and type(value.get("content")) is list
    return is_a_document or is_notion_text(value)


class Missing:
    """Stands where a row does not have the key at all, as opposed to having null there."""

    def __bool__(self) -> bool:
        return False


MISSING = Missing()
NO_VALUE = frozenset({Missing, NoneType})


class Unwrap(Enum):
    JSON = "the JSON inside a string"
    TAGGED = "the value under the key that `type` names"
    RICH_TEXT = "the words of rich text"
    PAIRS = "a list of key and value pairs, as an object"
    LISTED = "a lone object as a list of one, as sources built on XML send it"
    ELEMENT = "bare text as an XML element with no attributes"
    SCALAR = "the value itself, unless it is an object or a list"
    CONTAINER = "the value itself, if it is one"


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
    """One step, for a whole column at once."""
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
    return {pair[keys[0]]: pair.get(keys[1]) for pair in pairs} if keys else {}


_UNWRAPPERS: dict[Unwrap, Callable[[Any], Any]] = {
    Unwrap.JSON: _opened,
    Unwrap.TAGGED: _tagged,
    Unwrap.RICH_TEXT: lambda value: value if (text := to_text(value)) is None else text,
    Unwrap.PAIRS: _pivoted,
    Unwrap.LISTED: lambda value: [value] if isinstance(value, dict) else value,
    Unwrap.ELEMENT: lambda value: value if isinstance(value, dict) else {XML_TEXT: value},
    Unwrap.SCALAR: lambda value: MISSING if isinstance(value, dict | list) else value,
    Unwrap.CONTAINER: lambda value: value if isinstance(value, dict | list) else MISSING,
}
