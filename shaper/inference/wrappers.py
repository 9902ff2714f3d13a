"""Objects and lists that only wrap a value."""

import re
from collections.abc import Collection
from datetime import date, datetime
from typing import Any

from shaper.inference.vocabulary import LABELS
from shaper.values.names import squashed
from shaper.values.richtext import is_notion_text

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
