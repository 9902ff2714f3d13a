"""An API tool's parameters: its schema and signature, and the check of a call's arguments."""

import inspect
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)
from pydantic_core import ErrorDetails

from shaper.api.parameter_types import annotation_for, schema_for, takes
from shaper.errors import CallStopped, nearest
from shaper.profile.model import Profile
from shaper.profile.request import Param
from shaper.redaction.credentials import is_credential
from shaper.redaction.forms import MASK
from shaper.wording.words import words_for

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
