"""An API tool's parameters, as one pydantic model that gives their schema and checks what a model sent."""

import inspect
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from types import GenericAlias
from typing import Annotated, Any, Literal, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, WithJsonSchema, create_model
from pydantic_core import ErrorDetails

from shaper.errors import CallStopped, nearest
from shaper.profile.model import Profile
from shaper.profile.params import Param
from shaper.profile.schema import LeanSchema
from shaper.redaction.credentials import is_credential
from shaper.redaction.forms import MASK
from shaper.values.dates import format_moment
from shaper.values.numbers import to_number
from shaper.wording.words import words_for


def _text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _number(value: Any) -> Any:
    """Reads a number that came as text, as models and shells send it. A flag is not a number."""
    number = to_number(value)
    if number is None or not -(10**40) < number < 10**40:
        raise ValueError
    return number


def _day(value: Any) -> str:
    day = format_moment(value.isoformat() if isinstance(value, date) else value, None, date_only=True)
    if not day or len(day) != len("YYYY-MM-DD"):
        raise ValueError
    return day


def _items(value: Any) -> Any:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value


_TYPES: dict[str, Any] = {
    "string": Annotated[str, BeforeValidator(_text)],
    "integer": Annotated[int, BeforeValidator(_number)],
    "number": Annotated[int | Decimal, BeforeValidator(_number), WithJsonSchema({"type": "number"})],
    "boolean": bool,
    "date": Annotated[str, BeforeValidator(_day)],
    "array": Annotated[str | int | float, WithJsonSchema({"type": "string"})],  # an item of it
}
_TAKES = {"date": "date (YYYY-MM-DD)", "array": "array of strings"}


class ToolArguments:
    """The parameters that a profile declares, the required first, and then those that paging and previews add."""

    def __init__(self, profile: Profile) -> None:
        self._words = words_for(profile.language)
        self.parameters = dict(sorted(profile.params.items(), key=lambda pair: not pair[1].is_required))
        added = dict.fromkeys(profile.paging.arguments if profile.paging else (), "paging_argument")
        if profile.writes and profile.tool.preview:
            added["confirm"] = "confirm_argument"
        for name, phrase in added.items():
            kind: Any = "string" if name in ("cursor", "confirm") else "integer"
            self.parameters[name] = Param(type=kind, optional=True, description=self._words(phrase))

    @cached_property
    def _model(self) -> type[BaseModel]:
        # Under aliases, since a parameter may be named like one of a model's own attributes, such as `json`.
        fields: dict[str, Any] = {
            f"p{index}": (_annotation(param), Field(... if param.is_required else param.default, alias=name))
            for index, (name, param) in enumerate(self.parameters.items())
        }
        return create_model("Arguments", __config__=ConfigDict(extra="forbid", validate_default=True), **fields)

    @property
    def schema(self) -> dict[str, Any]:
        schema = self._model.model_json_schema(schema_generator=LeanSchema)
        for name, param in self.parameters.items():
            if param.secret:
                schema["properties"][name].pop("default", None)
        return {"type": "object", "properties": schema["properties"], "required": schema.get("required", [])}

    @property
    def signature(self) -> inspect.Signature:
        kind, empty = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.empty
        return inspect.Signature(
            [
                inspect.Parameter(
                    name, kind, default=empty if param.is_required else param.default, annotation=_annotation(param)
                )
                for name, param in self.parameters.items()
            ]
        )

    def check(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter's value. Stops the call with a text that names each mistake."""
        sent = {name: value for name, value in given.items() if not self._is_left_out(name, value)}
        # A mask or a stand-in was copied from a result, and is not the value itself.
        sent |= {name: ... for name, value in sent.items() if value in (MASK, self._words("same_value"))}
        try:
            return dict(zip(self.parameters, vars(self._model.model_validate(sent)).values(), strict=True))
        except ValidationError as error:
            problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            mistakes = "; ".join(dict.fromkeys(map(self._mistake, problems)))
            raise CallStopped("bad_arguments", "as_sent", text=mistakes) from None

    def secrets_among(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        return {
            name: str(value)
            for name, param in self.parameters.items()
            if (value := arguments.get(name)) and (param.secret or is_credential(name, value))
        }

    def _is_left_out(self, name: str, value: Any) -> bool:
        param = self.parameters.get(name)
        return param is not None and (value is None or (value == "" and param.type != "string"))

    def _mistake(self, problem: ErrorDetails) -> str:
        name = str(problem["loc"][0])
        if (param := self.parameters.get(name)) is None:
            known = nearest(name, self.parameters) or ", ".join(self.parameters) or "-"
            return self._words("argument_unknown", name=name, known=known)
        takes = " | ".join(map(str, param.enum)) if param.enum else _TAKES.get(param.type, param.type)
        phrase = "argument_missing" if problem["type"] == "missing" else "argument_wrong"
        return self._words(phrase, name=name, takes=f"{takes} ({param.description})" if param.description else takes)


def _annotation(param: Param) -> Any:
    kind = _TYPES[param.type]
    if param.enum:
        kind = Annotated[cast(Any, Literal)[tuple(param.enum)], BeforeValidator(partial(_choice, param.enum))]
    if param.type == "array":
        kind = Annotated[GenericAlias(list, kind), BeforeValidator(_items)]
    if not param.is_required and param.default is None:
        kind = kind | None
    description = f"{param.description} (YYYY-MM-DD)".strip() if param.type == "date" else param.description
    return Annotated[kind, Field(description=description)] if description else kind


def _choice(choices: list[str | int | float], value: Any) -> Any:
    return next((choice for choice in choices if str(choice) == str(value)), value)
