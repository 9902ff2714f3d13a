"""A parameter as a pydantic type, which both gives its schema and checks its argument."""

import json
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache, partial
from types import GenericAlias
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    WithJsonSchema,
    with_config,
)
from pydantic_core import to_jsonable_python
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from shaper.profile.request import Param
from shaper.values.dates import format_moment
from shaper.values.exact_json import parse_json
from shaper.values.inline import scalar_text
from shaper.values.numbers import to_number
from shaper.wording.words import Words

_DATE_FORM = "YYYY-MM-DD"
_LARGEST = 10**40
_KEYS_OF_A_TYPE = {"type", "enum", "minimum", "maximum"}


def annotation_for(param: Param) -> Any:
    kind = _type_of(param)
    if param.may_be_absent:
        kind = kind | None
    return Annotated[kind, Field(description=description)] if (description := _description(param)) else kind


def schema_for(param: Param) -> dict[str, Any]:
    """The JSON Schema of the type that checks the parameter. It has no `$ref`, which some hosts drop."""
    if param.properties:
        members = param.members
        required = [name for name, member in members.items() if member.is_required]
        schema: dict[str, Any] = {
            "type": "object",
            "properties": {name: schema_for(member) for name, member in members.items()},
        }
        schema |= {"additionalProperties": False, **({"required": required} if required else {})}
    elif param.type == "array":
        schema = {"type": "array", "items": schema_for(param.item)}
    else:
        schema = json.loads(_schema_of_type(param.model_dump_json(include=_KEYS_OF_A_TYPE)))
    if description := _description(param):
        schema["description"] = description
    if param.default is not None and not param.secret:
        schema["default"] = to_jsonable_python(param.default)
    return schema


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
    return f"{kind} ({_DATE_FORM})" if param.type == "date" else kind


def _description(param: Param) -> str:
    return f"{param.description} ({_DATE_FORM})".strip() if param.type == "date" else param.description


@lru_cache(maxsize=1024)
def _schema_of_type(keys: str) -> str:
    """Cached, since pydantic takes two milliseconds a tool, and the tools of a folder have few types between them."""
    return json.dumps(TypeAdapter(_type_of(Param.model_validate_json(keys))).json_schema())


def _type_of(param: Param) -> Any:
    if param.type == "array":
        item = annotation_for(param.item) if param.items or param.enum else _UNTYPED_ITEM
        if param.join:
            item = Annotated[item, AfterValidator(partial(_without, param.join))]
        return Annotated[GenericAlias(list, item), BeforeValidator(partial(_items, param.join or ","))]
    if param.type == "object":
        return _object_of(param.members) if param.properties else _ANY_OBJECT
    if param.enum:
        return Annotated[cast(Any, Literal)[tuple(param.enum)], BeforeValidator(partial(_choice, param.enum))]
    if bounds := param.model_dump(include={"minimum", "maximum"}, exclude_none=True):
        schema = WithJsonSchema({"type": param.type, **bounds})
        return Annotated[_SCALARS[param.type], AfterValidator(partial(_within, param)), schema]
    return _SCALARS[param.type]


def _object_of(members: Mapping[str, Param]) -> Any:
    """A TypedDict, since its keys may be any text and a framework hands it over as plain data."""
    keys = {}
    for name, member in members.items():
        kind = annotation_for(member)
        if member.default is not None:
            kind = Annotated[kind, Field(default=member.default, validate_default=True)]
        keys[name] = kind if member.is_required else cast(Any, NotRequired)[kind]
    typed = with_config(extra="forbid")(cast(Any, TypedDict)("Object", keys))
    return Annotated[typed, BeforeValidator(partial(_members, members))]


def _text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _number(value: Any) -> Any:
    """Reads a number that came as text, as models and shells send it. A flag is not a number."""
    number = to_number(value)
    if number is None or not -_LARGEST < number < _LARGEST:
        raise ValueError
    return number


def _within(param: Param, number: int | Decimal) -> int | Decimal:
    least, most = (number if bound is None else Decimal(str(bound)) for bound in (param.minimum, param.maximum))
    if not least <= number <= most:
        raise ValueError
    return number


def _day(value: Any) -> str:
    day = format_moment(value.isoformat() if isinstance(value, date) else value, None, date_only=True)
    if not day or len(day) != len(_DATE_FORM):
        raise ValueError
    return day


def _choice(choices: list[str | int | float], value: Any) -> Any:
    return next((choice for choice in choices if str(choice) == str(value)), value)


def _opened(value: Any) -> Any:
    """Reads JSON that came as text, as models and shells send it."""
    try:
        return parse_json(value) if isinstance(value, str) else value
    except (ArithmeticError, RecursionError):
        raise ValueError from None


def _items(separator: str, value: Any) -> Any:
    is_listing = isinstance(value, str) and not value.lstrip().startswith(("[", "{"))
    return [part.strip() for part in value.split(separator)] if is_listing else _opened(value)


def _without(separator: str, item: Any) -> Any:
    """The source would read an item that holds the separator as two."""
    if isinstance(item, dict | list) or separator in scalar_text(item):
        raise ValueError
    return item


def _members(members: Mapping[str, Param], value: Any) -> Any:
    """A null is no value: a model under a strict schema must send one for each key that it leaves out."""
    if not isinstance(value := _opened(value), dict):
        return value
    return {key: item for key, item in value.items() if item is not None or key not in members}


def _data(value: Any) -> Any:
    """Any JSON, but for the `...` that stands where a mask was sent."""
    if value is ...:
        raise ValueError
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _data(inner)
    return value


_SCALARS: dict[str, Any] = {
    "string": Annotated[str, BeforeValidator(_text)],
    "integer": Annotated[int, BeforeValidator(_number)],
    "number": Annotated[int | Decimal, BeforeValidator(_number), WithJsonSchema({"type": "number"})],
    "boolean": bool,
    "date": Annotated[str, BeforeValidator(_day)],
    "file": dict[str, str],
    "any": Annotated[Any, AfterValidator(_data)],
}
_UNTYPED_ITEM = Annotated[str | int | Decimal, WithJsonSchema({"type": "string"})]
_ANY_OBJECT = Annotated[dict[str, Any], BeforeValidator(_opened), AfterValidator(_data)]
