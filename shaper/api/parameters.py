"""An API tool's parameters as pydantic types, which both give their schema and check their arguments."""

import inspect
import json
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from functools import cached_property, lru_cache, partial
from types import GenericAlias
from typing import Annotated, Any, Literal, NotRequired, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    create_model,
    with_config,
)
from pydantic_core import ErrorDetails, to_jsonable_python
from typing_extensions import TypedDict  # pydantic refuses typing's before Python 3.12

from shaper.errors import CallStopped, nearest
from shaper.profile.model import Profile
from shaper.profile.request import Param
from shaper.redaction.credentials import is_credential
from shaper.redaction.forms import MASK
from shaper.values.dates import format_moment
from shaper.values.exact_json import parse_json
from shaper.values.inline import scalar_text
from shaper.values.numbers import to_number
from shaper.wording.words import Words, words_for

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


_MISTAKES_NAMED = 5


class ToolArguments:
    """The parameters that a profile declares, the required first, and then those that paging and previews add."""

    def __init__(self, profile: Profile, *, holds: bool = False) -> None:
        self._words = words_for(profile.language)
        self.parameters = dict(sorted(profile.params.items(), key=lambda pair: not pair[1].is_required))
        added = dict.fromkeys(profile.paging.arguments if profile.paging else (), "paging_argument")
        if profile.paging and holds:
            added["all_pages"] = "all_pages_argument"
        if profile.writes and profile.tool.preview:
            added["confirm"] = "confirm_argument"
        for name, phrase in added.items():
            kind: Any = {"cursor": "string", "confirm": "string", "all_pages": "boolean"}.get(name, "integer")
            self.parameters[name] = Param(type=kind, optional=True, description=self._words(phrase))
        self._defaults = {name: param.default for name, param in profile.params.items() if param.default is not None}

    @cached_property
    def _model(self) -> type[BaseModel]:
        # Under aliases, since a parameter may be named like one of a model's own attributes, such as `json`.
        fields: dict[str, Any] = {
            f"p{index}": (annotation_for(param), Field(... if param.is_required else param.default, alias=name))
            for index, (name, param) in enumerate(self.parameters.items())
        }
        return create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)

    @property
    def schema(self) -> dict[str, Any]:
        required = [name for name, param in self.parameters.items() if param.is_required]
        properties = {name: schema_for(param) for name, param in self.parameters.items()}
        return {"type": "object", "properties": properties, "required": required}

    @property
    def signature(self) -> inspect.Signature:
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        return inspect.Signature(
            [
                inspect.Parameter(
                    name, kind, default=empty if param.is_required else param.default, annotation=annotation_for(param)
                )
                for name, param in self.parameters.items()
            ]
        )

    def check(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter's value. Stops the call with a text that names each mistake by its path."""
        # Defaults are checked as if sent, so that a mistake in one is named like any other.
        sent = self._defaults | {name: value for name, value in given.items() if not self._is_left_out(name, value)}
        try:
            checked = self._model.model_validate(self._without_stand_ins(sent))
        except ValidationError as error:
            problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            mistakes = list(dict.fromkeys(map(self._mistake, problems)))
            if (rest := len(mistakes) - _MISTAKES_NAMED) > 0:
                mistakes[_MISTAKES_NAMED:] = [self._words("and_more", count=rest)]
            raise CallStopped("bad_arguments", "as_sent", text="; ".join(mistakes)) from None
        return dict(zip(self.parameters, vars(checked).values(), strict=True))

    def secrets_among(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        """The credentials among the arguments, by their paths."""
        found = (_secrets(name, name, arguments.get(name), param) for name, param in self.parameters.items())
        return {path: secret for each in found for path, secret in each}

    def _is_left_out(self, name: str, value: Any) -> bool:
        param = self.parameters.get(name)
        return param is not None and (value is None or (value == "" and param.type != "string"))

    def _without_stand_ins(self, value: Any) -> Any:
        """A mask or a stand-in was copied from a result, and is not the value itself. No type takes `...`."""
        if isinstance(value, dict):
            return {key: self._without_stand_ins(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._without_stand_ins, value))
        return ... if value in (MASK, self._words("same_value")) else value

    def _mistake(self, problem: ErrorDetails) -> str:
        path, param, separator = "", Param(type="object", properties=self.parameters), None
        for step in problem["loc"]:
            if isinstance(step, int) and param.type == "array":
                path, param, separator = f"{path}[{step}]", param.item, param.join
            elif param.properties is not None:
                path, members = f"{path}.{step}" if path else str(step), param.properties
                if step not in members:
                    known = nearest(str(step), members) or ", ".join(members) or "-"
                    return self._words("argument_unknown", name=path, known=known)
                param = members[str(step)]
        wanted = takes(param, self._words)
        wanted = self._words("takes_without", kind=wanted, text=repr(separator)) if separator else wanted
        phrase = "argument_missing" if problem["type"] == "missing" else "argument_wrong"
        return self._words(phrase, name=path, takes=f"{wanted} ({param.description})" if param.description else wanted)


def _secrets(path: str, name: str, value: Any, param: Param) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            member = param if param.secret else (param.properties or {}).get(key, param)
            yield from _secrets(f"{path}.{key}", str(key), item, member)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _secrets(f"{path}[{index}]", name, item, param if param.secret else param.items or param)
    elif value and (param.secret or is_credential(name, value)):
        yield path, str(value)
