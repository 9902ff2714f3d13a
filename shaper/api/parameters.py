"""An API tool's parameters: their description, signature and schema, and checking what a model sent."""

import inspect
import re
from collections.abc import Mapping
from datetime import date
from types import GenericAlias
from typing import Annotated, Any, Literal, cast

from pydantic import Field

from shaper.errors import nearest
from shaper.failures.failure import Failure
from shaper.profile.model import Profile
from shaper.profile.sections import Param
from shaper.redaction.forms import MASK
from shaper.values.dates import format_moment
from shaper.values.numbers import to_flag, to_number
from shaper.wording.words import Words, words_for

_PYTHON_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "date": str,
    "array": list[str],
}
_TAKES = {"date": "date (YYYY-MM-DD)", "array": "array of strings"}


def tool_name(profile: Profile) -> str:
    return name_key(profile.name or "tool")


def name_key(name: str) -> str:
    """The same for get-stock, get.stock and get_stock, and safe as a function's or a file's name."""
    return re.sub(r"\W", "_", name)


def describe_tool(profile: Profile) -> str:
    """The description that a model routes by."""
    words, tool = words_for(profile.language), profile.tool
    lines = [tool.description, tool.use_when and words("use_when", text=tool.use_when)]
    spell = name_key if profile.request else str  # a proxied tool keeps the name that its server gave it
    lines += [words("not_for", case=case, tool=spell(other)) for other, case in tool.not_for.items()]
    if profile.request and profile.writes and tool.preview:
        lines.append(words("previews"))
    return "\n".join(filter(None, lines))


def parameters_of(profile: Profile) -> dict[str, Param]:
    """Those declared, the required first, then those that paging and previews add."""
    words = words_for(profile.language)
    found = dict(sorted(profile.params.items(), key=lambda pair: not pair[1].required))
    added = dict.fromkeys(profile.paging.arguments if profile.paging else (), "paging_argument")
    if profile.writes and profile.tool.preview:
        added["confirm"] = "confirm_argument"
    for name, phrase in added.items():
        kind: Any = "string" if name in ("cursor", "confirm") else "integer"
        found[name] = Param(type=kind, optional=True, description=words(phrase))
    return found


def signature_of(parameters: Mapping[str, Param]) -> inspect.Signature:
    def parameter(name: str, param: Param) -> inspect.Parameter:
        kind = _PYTHON_TYPES[param.type]
        if param.enum:
            kind = cast(Any, Literal)[tuple(param.enum)]
            kind = GenericAlias(list, kind) if param.type == "array" else kind
        if not param.required and param.default is None:
            kind = kind | None
        if description := _description(param):
            kind = Annotated[kind, Field(description=description)]
        default = inspect.Parameter.empty if param.required else param.default
        return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=kind)

    return inspect.Signature([parameter(*pair) for pair in parameters.items()])


def schema_of(parameters: Mapping[str, Param]) -> dict[str, Any]:
    """JSON Schema, without the titles and null unions that cost tokens in every prompt."""
    properties = {}
    for name, param in parameters.items():
        values: dict[str, Any] = {"enum": param.enum} if param.enum else {}
        schema: dict[str, Any] = {
            "type": "string" if param.type == "date" else param.type,
            "description": _description(param) or None,
        }
        schema |= {"items": values or {"type": "string"}} if param.type == "array" else values
        schema["default"] = None if param.secret else _converted(param.default, param)
        properties[name] = {key: value for key, value in schema.items() if value is not None}
    required = [name for name, param in parameters.items() if param.required]
    return {"type": "object", "properties": properties, "required": required}


def _description(param: Param) -> str:
    return f"{param.description} (YYYY-MM-DD)".strip() if param.type == "date" else param.description


def check_arguments(
    given: Mapping[str, Any], parameters: Mapping[str, Param], words: Words
) -> dict[str, Any] | Failure:
    """Every parameter's value, or a failure that names each mistake."""
    mistakes, values = [], {}
    for name in given:
        if name not in parameters:
            mistakes.append(
                words(
                    "argument_unknown",
                    name=name,
                    known=nearest(name, parameters) or ", ".join(parameters) or "-",
                )
            )
    for name, param in parameters.items():
        sent = given.get(name)
        if sent is None or (sent == "" and param.type != "string"):
            sent = param.default
        values[name] = None if sent in (MASK, words("same_value")) else _converted(sent, param)
        if values[name] is None and (sent is not None or param.required):
            mistakes.append(
                words("argument_missing" if sent is None else "argument_wrong", name=name, takes=takes(param))
            )
    return Failure("bad_arguments", "; ".join(mistakes)) if mistakes else values


def takes(param: Param) -> str:
    kind = " | ".join(map(str, param.enum)) if param.enum else _TAKES.get(param.type, param.type)
    return f"{kind} ({param.description})" if param.description else kind


def _converted(value: Any, param: Param) -> Any:
    """None if `value` is not of the parameter's type. Models and shells send numbers as text, and back."""
    if value is None:
        return None
    if param.type == "array":
        items = [part.strip() for part in value.split(",")] if isinstance(value, str) else value
        is_flat = isinstance(items, list | tuple) and all(type(item) in (str, int, float) for item in items)
        return list(items) if is_flat and (not param.enum or set(items) <= set(param.enum)) else None
    value = _scalar(value, param.type)
    return value if not param.enum or str(value) in map(str, param.enum) else None


def _scalar(value: Any, kind: str) -> Any:
    if kind == "string":
        return value if isinstance(value, str) else str(value) if type(value) is int else None
    if kind == "boolean":
        return to_flag(value)
    if kind == "date":
        day = format_moment(value.isoformat() if isinstance(value, date) else value, None, date_only=True)
        return day if day and len(day) == len("YYYY-MM-DD") else None
    number = to_number(value)
    if kind == "integer" and number is not None:
        return int(number) if -(10**40) < number < 10**40 and number == int(number) else None
    return number
