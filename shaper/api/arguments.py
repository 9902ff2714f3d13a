"""Checking a call's arguments against the tool's parameters, and noting each that is left out or read another way."""

import re
from base64 import b64decode
from collections.abc import Callable, Collection, Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import TypeAdapter

from shaper.errors import nearest
from shaper.profile.request import Param
from shaper.redaction.forms import MASK
from shaper.values.dates import format_moment
from shaper.values.exact_json import parse_json
from shaper.values.inline import scalar_text
from shaper.values.numbers import to_number
from shaper.wording.words import Words

DATE_FORM = "YYYY-MM-DD"
FILE_MEMBERS = {name: Param(optional=True) for name in ("filename", "content_type", "text", "base64")}

_LARGEST = 10**40
_INDEX = re.compile(r"\[\d+\]")
_BOOLEAN = TypeAdapter(bool)


def takes(param: Param, words: Words) -> str:
    """What a parameter takes, for the message about a mistake."""
    if param.type == "array":
        return words("takes_array", items=takes(param.item, words))
    if param.enum:
        return " | ".join(map(str, param.enum))
    if param.properties:
        return f"{words('type_object')} {{{', '.join(param.properties)}}}"
    kind, limits = words(f"type_{param.type}"), {"at_least": param.minimum, "at_most": param.maximum}
    if bounds := [words(phrase, bound=bound) for phrase, bound in limits.items() if bound is not None]:
        return words("takes_within", kind=kind, bounds=", ".join(bounds))
    return f"{kind} ({DATE_FORM})" if param.type == "date" else kind


class ArgumentCheck:
    """One call's check. In the values that it gives, a key that is absent is not sent, and None is sent as null.

    A model under a strict schema must send null for each key that it leaves out. So for an optional parameter null
    means "not given", and only the paths in `clear` are sent as null.
    """

    def __init__(self, words: Words, clear: Collection[str] = ()) -> None:
        self._words, self._clear = words, clear
        self._stand_ins = (MASK, words("same_value"))  # copied from a result, and not the value itself
        self.mistakes: list[str] = []
        self.left_out: dict[str, Param] = {}
        self.changed: dict[str, Any] = {}

    def members(
        self, path: str, given: Mapping[str, Any], members: Mapping[str, Param], others: Param | None = None
    ) -> dict[str, Any]:
        """An object's values, in the order of its `members`. `others` is what any further key takes."""
        prefix = f"{path}." if path else ""
        checked: dict[str, Any] = {}
        further = [name for name in given if name not in members]
        for name in further if others is None else ():
            known = nearest(str(name), members) or ", ".join(members) or "-"
            self.mistakes.append(self._words("argument_unknown", name=f"{prefix}{name}", known=known))
        for name, param in members.items():
            checked |= self._member(prefix + name, name, given, param)
        if others:
            checked |= {name: self._value(f"{prefix}{name}", given[name], others) for name in further}
        return checked

    def _member(self, path: str, name: str, given: Mapping[str, Any], param: Param) -> dict[str, Any]:
        """The member under its name, or nothing where it is not sent."""
        value, is_cleared = given.get(name), bool(self._clear) and _INDEX.sub("[]", path) in self._clear
        if not (value is None or (value == "" and param.type not in ("string", "any"))):
            if is_cleared and "[" not in path:  # in a list, `clear` is for the items that give no value
                self.mistakes.append(self._words("argument_cleared", name=path))
            return {name: self._value(path, value, param)}
        if is_cleared or (param.nullable and param.is_required and name in given and value is None):
            return {name: None}
        if any(cleared.startswith(_INDEX.sub("[]", path) + ".") for cleared in self._clear):
            return {name: self._value(path, param.default or {}, param)}
        # There is no clearing in the items of a list that is not given.
        is_needed = param.default is None and any(cleared.startswith(f"{path}[]") for cleared in self._clear)
        if param.is_required or is_needed:
            self._mistake("argument_missing", path, param)
        elif name in given:
            self.left_out[path] = param
        # A default is checked as if sent, so that a mistake in one is named like any other.
        return {} if param.default is None else {name: self._value(path, param.default, param)}

    def _value(self, path: str, value: Any, param: Param) -> Any:
        if value is None and (param.nullable or param.type == "any"):
            return None
        try:
            if isinstance(value, str) and value in self._stand_ins:
                raise ValueError
            return self._typed(path, value.value if isinstance(value, Enum) else value, param)
        except (ValueError, ArithmeticError, RecursionError):
            self._mistake("argument_wrong", path, param)
            return None

    def _typed(self, path: str, value: Any, param: Param) -> Any:
        """Raises ValueError for a value that is not of the parameter's type."""
        if param.type == "array":
            return self._items(path, value, param)
        if param.type == "object":
            return self._object(path, value, param)
        if param.type == "file":
            return _file(self.members(path, _mapping(value), FILE_MEMBERS))
        if param.enum:
            return _choice(value, param.enum)
        if param.type == "any":
            return self._data(value)
        checked = _within(_SCALARS[param.type](value), param)
        if param.type == "date" and checked != str(value):
            self.changed[path] = checked
        return checked

    def _items(self, path: str, value: Any, param: Param) -> list[Any]:
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            value = parse_json(value)
        elif isinstance(value, str):  # as a shell sends it
            text, value = value, [part.strip() for part in value.split(param.join or ",")]
            self.changed |= {} if value == [text] or param.join else {path: value}
        if not isinstance(value, list | tuple | set):
            raise ValueError
        items, item_param = [], param.item
        for index, item in enumerate(value):
            is_free = isinstance(item, int | float | Decimal) and not (param.items or param.enum)
            items.append(item := item if is_free else self._value(f"{path}[{index}]", item, item_param))
            # The source would read an item that holds the separator as two.
            if param.join and (isinstance(item, dict | list) or param.join in scalar_text(item)):
                wanted = self._words("takes_without", kind=takes(item_param, self._words), text=repr(param.join))
                self.mistakes.append(self._words("argument_wrong", name=f"{path}[{index}]", takes=wanted))
        return items

    def _object(self, path: str, value: Any, param: Param) -> Any:
        if not param.properties and not isinstance(param.additional_properties, Param):
            return self._data(dict(_mapping(value)))
        return self.members(path, _mapping(value), param.members, param.other_members)

    def _data(self, value: Any) -> Any:
        """Any JSON that holds no stand-in."""
        if isinstance(value, str) and value in self._stand_ins:
            raise ValueError
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            self._data(inner)
        return value

    def _mistake(self, phrase: str, path: str, param: Param) -> None:
        wanted = takes(param, self._words)
        wanted = f"{wanted} ({param.description})" if param.description else wanted
        self.mistakes.append(self._words(phrase, name=path, takes=wanted))


def file_content(file: Mapping[str, str]) -> bytes:
    """Raises ValueError where the base64 is not well formed."""
    if "base64" not in file:
        return file["text"].encode()
    digits = "".join(file["base64"].split()).rstrip("=")
    return b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)


def _file(given: dict[str, Any]) -> dict[str, str]:
    """A file comes as its content. A path would let a model send any file of this machine."""
    file = {key: text for key, text in given.items() if text}
    if not ("base64" in file or given.get("text") is not None) or {"text", "base64"} <= file.keys():
        raise ValueError
    if not (file.get("filename", "").isprintable() and re.fullmatch(r"[ -~]*", file.get("content_type", ""))):
        raise ValueError
    file = file if "base64" in file else {"text": ""} | file
    file_content(file)
    return file


def _mapping(value: Any) -> Mapping[str, Any]:
    """Also reads JSON that came as text, as shells and models under a strict schema send it."""
    value = parse_json(value) if isinstance(value, str) else value
    if not isinstance(value, Mapping):
        raise ValueError
    return value


def _choice(value: Any, choices: list[str | int | float]) -> Any:
    for choice in choices:
        if str(choice) == str(value) or (choice == value and not isinstance(value, bool)):
            return choice
    raise ValueError


def _text(value: Any) -> str:
    if not isinstance(value, str) and type(value) is not int:
        raise ValueError
    return str(value)


def _number(value: Any) -> int | Decimal:
    """Also reads a number that came as text, as models and shells send it. A flag is not a number."""
    number = to_number(value)
    if number is None or not -_LARGEST < number < _LARGEST:
        raise ValueError
    return number


def _integer(value: Any) -> int:
    if (number := _number(value)) != int(number):
        raise ValueError
    return int(number)


def _within(value: Any, param: Param) -> Any:
    if param.minimum is not None and value < Decimal(str(param.minimum)):
        raise ValueError
    if param.maximum is not None and value > Decimal(str(param.maximum)):
        raise ValueError
    return value


def _day(value: Any) -> str:
    day = format_moment(value.isoformat() if isinstance(value, date) else value, None, date_only=True)
    if not day or len(day) != len(DATE_FORM):
        raise ValueError
    return day


_SCALARS: dict[str, Callable[[Any], Any]] = {
    "string": _text,
    "integer": _integer,
    "number": _number,
    "boolean": _BOOLEAN.validate_python,
    "date": _day,
}
