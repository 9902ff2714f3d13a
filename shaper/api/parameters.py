"""An API tool's parameters: their names, their schema, and the function's signature."""

import inspect
import keyword
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field, SkipValidation, WithJsonSchema
from pydantic_core import to_jsonable_python

from shaper.api.arguments import DATE_FORM, FILE_MEMBERS, ArgumentCheck, takes
from shaper.errors import CallStopped
from shaper.profile.folder import portable_name
from shaper.profile.model import Profile
from shaper.profile.request import Param, arguments_in
from shaper.redaction.credentials import is_credential
from shaper.values.plain import distinct, plain
from shaper.wording.call import arguments_text
from shaper.wording.words import Words, words_for

Schema = dict[str, Any]

_MISTAKES_NAMED = 5
_NAMES_LISTED = 30
_LONGEST_NAME = 64  # Anthropic refuses a whole request for one name that is longer, or is not ASCII
_ADDED_TYPES: dict[str, Any] = {"cursor": "string", "confirm": "string", "all_pages": "boolean"}
_PYTHON_TYPES = {"integer": int, "number": float, "boolean": bool, "array": list, "object": dict, "file": dict}


class Checked(NamedTuple):
    """A call's arguments, under the profile's names. One that is absent is not sent, and None is sent as null."""

    values: dict[str, Any]
    left_out: dict[str, Param]
    changed: dict[str, Any]


class ToolArguments:
    """The parameters that a profile declares, the required first, and then those that shaper adds."""

    def __init__(self, profile: Profile, *, holds: bool = False) -> None:
        self._profile, self._words = profile, words_for(profile.language)
        self._clearable = list(_clearable(profile.params))
        added = dict.fromkeys(profile.paging.arguments if profile.paging else (), "paging_argument")
        if profile.paging and holds:
            added["all_pages"] = "all_pages_argument"
        if profile.writes and profile.tool.preview:
            added["confirm"] = "confirm_argument"
        self.parameters = dict(sorted(profile.params.items(), key=lambda pair: not pair[1].is_required))
        self._clear = distinct([*profile.params, "clear"])[-1]
        if self._clearable:
            about = self._words("clear_argument")
            paths = Param(enum=[*self._clearable])
            self.parameters[self._clear] = Param(type="array", optional=True, items=paths, description=about)
        for name, phrase in added.items():
            kind = _ADDED_TYPES.get(name, "integer")
            self.parameters[name] = Param(type=kind, optional=True, description=self._words(phrase))
        self.offered_names = _offered_names(self.parameters)
        self._declared_names = {offered: name for name, offered in self.offered_names.items()}
        self._unused = profile.params.keys() - arguments_in(profile.request.templates if profile.request else [])

    @property
    def schema(self) -> Schema:
        schema = _Schemas(self._words, offers_null=False).of_object(self._offered)
        return schema | {"required": schema.get("required", [])}

    @property
    def signature(self) -> inspect.Signature:
        """Frameworks take their schema from it, and leave the check to the tool, which then sees what was asked."""
        schemas, parameters = _Schemas(self._words, offers_null=True), []
        for name, param in self._offered.items():
            schema = schemas.of(param)
            about = Field(description=schema.get("description"))
            schema.pop("default", None)
            kind = Annotated[_python_type(param), SkipValidation, WithJsonSchema(schema), about]  # type: ignore[valid-type]
            default = inspect.Parameter.empty if param.is_required else param.default
            parameters.append(
                inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=kind)
            )
        return inspect.Signature(parameters)

    @property
    def _offered(self) -> dict[str, Param]:
        """A parameter that goes by another name says its own in its description."""
        offered = {}
        for name, param in self.parameters.items():
            alias, about = self.offered_names[name], f"{name}: {param.description}".removesuffix(": ")
            offered[alias] = param if alias == name else param.model_copy(update={"description": about})
        return offered

    def check(self, given: Mapping[str, Any]) -> Checked:
        """Stops the call with a text that names each mistake by its path."""
        given = {self._declared_names.get(name, name): value for name, value in given.items()}
        check = ArgumentCheck(self._words, self._cleared(given))
        values = check.members("", given, self.parameters)
        if mistakes := list(dict.fromkeys(check.mistakes)):
            if (rest := len(mistakes) - _MISTAKES_NAMED) > 0:
                mistakes[_MISTAKES_NAMED:] = [self._words("and_more", count=rest)]
            raise CallStopped("bad_arguments", "as_sent", text="; ".join(mistakes))
        return Checked(values, check.left_out, check.changed)

    def _cleared(self, given: Mapping[str, Any]) -> list[str]:
        if not (self._clearable and given.get(self._clear)):
            return []
        name = self._clear  # a mistake in it is named by the check of all the arguments
        own = ArgumentCheck(self._words).members("", {name: given[name]}, {name: self.parameters[name]})
        return list(filter(None, own[name] or []))

    def notes(self, checked: Checked, empty: Sequence[str]) -> tuple[str, ...]:
        """Names what was asked and is not sent so. `empty` are the arguments that the request had no way to write.

        In a read, null for a parameter that cannot be null has only one meaning, and goes unsaid.
        """
        if not (checked.left_out or checked.changed or empty or self._unused):
            return ()
        words, profile, notes = self._words, self._profile, []
        own = self.parameters.keys() - profile.params.keys()  # shaper's, which the source never gets
        nulls = {path: param for path, param in checked.left_out.items() if param.nullable or profile.writes}
        nulls = {path: param for path, param in nulls.items() if path not in own}
        if names := list(dict.fromkeys([*sorted(nulls, key=lambda path: not nulls[path].nullable), *empty])):
            way = words("clear_hint", clear=self._clear) if any(param.nullable for param in nulls.values()) else ""
            notes.append(f"{words('left_out_arguments', names=words.listing(names, _NAMES_LISTED))} {way}".strip())
        if unused := [name for name in checked.values if name in self._unused and self._is_asked(name, checked.values)]:
            notes.append(words("unused_arguments", names=words.listing(unused, _NAMES_LISTED)))
        if changed := {path: value for path, value in checked.changed.items() if path not in own}:
            notes.append(words("changed_arguments", values=words.clip(arguments_text(changed), 200)))
        return tuple(notes)

    def to_repeat(self, values: Mapping[str, Any], echoed: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments with which a model asks the same again. `echoed` has them with credentials masked."""
        own = [name for name in values if name in self._profile.params or name == self._clear]
        given = {name: plain(values[name]) for name in own if self._is_asked(name, values)}
        return {
            self.offered_names[name]: value if name in echoed and echoed[name] == value else self._words("same_value")
            for name, value in given.items()
        }

    def _is_asked(self, name: str, values: Mapping[str, Any]) -> bool:
        return self.parameters[name].is_required or plain(values[name]) != plain(self.parameters[name].default)

    def secrets_among(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        """The credentials among the arguments, by their paths."""
        found = (
            _secrets(name, name, arguments.get(name, arguments.get(self.offered_names[name])), param)
            for name, param in self.parameters.items()
        )
        return {path: secret for each in found for path, secret in each}


class _Schemas(NamedTuple):
    """JSON Schema that every host loads.

    It has no `$ref`, which some hosts drop, and no `additionalProperties`: google-genai fails on a flag there, and
    OpenAI's strict mode on anything but false. Strict mode closes each object, so an open one may come as JSON text.
    """

    words: Words
    offers_null: bool  # for what is optional, so that a model in strict mode can leave it out

    def of(self, param: Param) -> Schema:
        forms = self._forms(param)
        if (param.nullable and param.is_required) or (self.offers_null and param.may_be_absent):
            forms.append({"type": "null"})
        schema: Schema = {"anyOf": forms} if len(forms) > 1 else forms[0]
        if description := f"{param.description} ({DATE_FORM})".strip() if param.type == "date" else param.description:
            schema["description"] = description
        if param.default is not None and not param.secret:
            schema["default"] = to_jsonable_python(param.default)
        return schema

    def of_object(self, members: Mapping[str, Param]) -> Schema:
        properties = {name: self.of(member) for name, member in members.items()}
        required = [name for name, member in members.items() if member.is_required]
        return {"type": "object", "properties": properties} | ({"required": required} if required else {})

    def _forms(self, param: Param) -> list[Schema]:
        if param.type == "array":
            return [{"type": "array", "items": self.of(param.item)}]
        if param.type == "file":
            return [self.of_object(FILE_MEMBERS)]
        if param.type == "object":
            return self._object_forms(param)
        if param.enum:
            return [_choices(param.enum)]
        if param.type == "any":
            plain_forms = [{"type": ["string", "number", "boolean"]}, self.of_object({})]
            return [*plain_forms, {"type": "array", "items": {"anyOf": plain_forms}}]
        bounds = param.model_dump(include={"minimum", "maximum"}, exclude_none=True)
        return [{"type": "string" if param.type == "date" else param.type, **bounds}]

    def _object_forms(self, param: Param) -> list[Schema]:
        schema = self.of_object(param.members)
        if (others := param.other_members) is None:
            return [schema]
        if param.properties or others.type != "any":
            schema["description"] = self.words("other_keys", takes=takes(others, self.words))
        return [schema, {"type": "string", "description": "JSON"}]


def _choices(choices: list[str | int | float]) -> Schema:
    if any(isinstance(choice, str) for choice in choices):
        return {"type": "string", "enum": list(map(str, choices))}
    return {"type": "integer" if all(isinstance(choice, int) for choice in choices) else "number", "enum": choices}


def _python_type(param: Param) -> Any:
    kind: Any = Any if param.type == "any" else _PYTHON_TYPES.get(param.type, str)
    return kind | None if param.may_be_absent or param.nullable else kind


def _offered_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that every host accepts."""
    fit = [name for name in names if name.isascii() and len(name) <= _LONGEST_NAME]
    unfit = [name for name in names if name not in fit]
    spelt = (portable_name(name, _LONGEST_NAME - len("arg__00")) for name in unfit)
    aliases = (name if name[0].isalpha() and not keyword.iskeyword(name) else f"arg_{name}" for name in spelt)
    return dict(zip([*fit, *unfit], distinct([*fit, *aliases]), strict=True))


def _clearable(members: Mapping[str, Param], prefix: str = "") -> Iterator[str]:
    """The paths of what is nullable and optional."""
    for name, param in members.items():
        path = prefix + name
        if param.nullable and not param.is_required:
            yield path
        while param.items:
            path, param = f"{path}[]", param.items
        yield from _clearable(param.members, f"{path}.")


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
