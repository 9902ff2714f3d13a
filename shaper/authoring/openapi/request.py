"""An operation's inputs as a profile's [params] and [request]. The document's text is written as literals."""

import keyword
import math
import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

from shaper.authoring.importing import Unsupported
from shaper.authoring.importing.descriptions import (
    as_sentences,
    describe_parameter,
    describe_path_part,
    first_sentences,
)
from shaper.authoring.openapi.document import FORM, JSON, Node, PathOperation, media_essence, text
from shaper.authoring.openapi.inputs import Input
from shaper.authoring.openapi.schemas import SCALAR_TYPES, Schema, SchemaResolver
from shaper.profile.request import literal
from shaper.values.inline import scalar_text
from shaper.values.names import squashed
from shaper.values.plain import distinct
from shaper.wording.words import Words

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PATH_VARIABLE = re.compile(r"\{([^{}]+)\}")
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_NAME_CHARS = 60
_TEXT = Schema({"type": "string"})
_DEFAULT_CHARS = 40
# An argument's objects are spelt out as deep as this, and less deep where that would take more than so many properties.
_DEPTH = 4
_MOST_PROPERTIES = 40
_MOST_CHOICES = 60
_CHOICES_NAMED = 5
_GROUPS_CHARS = 400
_MACHINE_LIMIT = 2**31 - 1  # a bound from here on is the size of an integer, not a rule


class ParamWriter:
    def __init__(self, schemas: SchemaResolver, words: Words) -> None:
        self._schemas, self._words = schemas, words

    def declare(self, schema: Schema, description: str, *, is_required: bool) -> Node:
        """The keys of `[params.NAME]`."""
        depth = next(depth for depth in range(_DEPTH, -1, -1) if self._fits(schema, depth))
        return self._param(schema, description, is_required, depth)

    def items_of(self, schema: Schema) -> Schema:
        return self._inner(schema.keys.get("items"))

    def exclusive_keys_note(self, schema: Schema) -> str:
        """Which keys go together, since an object's parameter has those of all its forms."""
        groups = " | ".join(map(", ".join, schema.exclusive_keys))
        return self._words("one_group", groups=groups) if 0 < len(groups) <= _GROUPS_CHARS else ""

    def _param(self, schema: Schema, said: str, is_required: bool, depth: int) -> Node:
        keys = self._typed(schema, depth)
        if notes := as_sentences([said, *self._notes(schema, said)]):
            keys["description"] = notes
        if schema.keys.get("format") == "password":
            keys["secret"] = True
        return keys if is_required else keys | {"optional": True}

    def _typed(self, schema: Schema, depth: int) -> Node:
        kind = schema.type if schema.type in (*SCALAR_TYPES, "array", "object") else "any"
        if kind == "string" and schema.keys.get("format") == "date":
            return {"type": "date"}
        keys: Node = {} if kind == "string" else {"type": kind}
        if 0 < len(choices := choices_of(schema)) <= _MOST_CHOICES:
            keys["enum"] = choices
        elif kind in ("integer", "number"):
            keys |= bounds_of(schema)
        elif kind == "array" and (
            items := self._typed(self.items_of(schema), depth - 1) if depth >= 0 else {"type": "any"}
        ):
            keys["items"] = items
        elif kind == "object" and depth > 0 and (members := self._members(schema)):
            keys["properties"] = {
                name: self._param(
                    each, describe_parameter(each.description, name, is_inner=True), name in schema.required, depth - 1
                )
                for name, each in members.items()
            }
        return keys

    def _notes(self, schema: Schema, said: str) -> Iterator[str]:
        """What the schema says and the parameter's keys do not."""
        if len(choices := choices_of(schema)) > _MOST_CHOICES:
            yield self._words("such_as", values=", ".join(map(str, choices[:_CHOICES_NAMED])))
        yield self.exclusive_keys_note(schema)
        if schema.keys.get("format") == "date-time" and not any(mark in said for mark in ("8601", "3339", "YYYY")):
            yield "YYYY-MM-DDThh:mm:ssZ"
        # Stated and never sent: in an update, a default that was sent would overwrite what is there.
        default = schema.keys.get("default")
        if default and (default is True or text(default)) and "default" not in said.lower():
            yield self._words("by_default", value=first_sentences(scalar_text(default), _DEFAULT_CHARS))

    def _members(self, schema: Schema) -> dict[str, Schema]:
        members = {name: self._inner(member) for name, member in schema.members.items() if schema.properties}
        return {name: member for name, member in members.items() if not member.keys.get("readOnly")}

    def _inner(self, value: object) -> Schema:
        """A part whose `$ref` cannot be followed takes any value."""
        with suppress(Unsupported):
            return self._schemas.simple(value)
        return Schema()

    def _fits(self, schema: Schema, depth: int) -> bool:
        return next(islice(self._parts(schema, depth), _MOST_PROPERTIES, None), None) is None

    def _parts(self, schema: Schema, depth: int) -> Iterator[str]:
        if schema.type == "array" and depth > 0:
            yield from self._parts(self.items_of(schema), depth - 1)
        for name, member in self._members(schema).items() if depth > 0 else ():
            yield name
            yield from self._parts(member, depth - 1)


def choices_of(schema: Schema) -> list[Any]:
    """The values of a schema's enum, as its type has them."""
    if schema.type == "string":
        return list(
            dict.fromkeys(scalar_text(each) for each in schema.enum if each != "" and not isinstance(each, dict | list))
        )
    is_numeric = schema.type in ("integer", "number") and all(type(each) in (int, Decimal) for each in schema.enum)
    return list(dict.fromkeys(schema.enum)) if is_numeric else []


def bounds_of(schema: Schema) -> Node:
    """A number's minimum and maximum. For an integer, an exclusive bound becomes the nearest one inside it."""
    bounds = {}
    for key, inward, rounded in (("minimum", 1, math.floor), ("maximum", -1, math.ceil)):
        # OpenAPI 3.0 flags the bound as exclusive, and 3.1 gives the exclusive bound itself.
        exclusive = schema.keys.get(f"exclusive{key.title()}")
        bound: Any = exclusive if type(exclusive) in (int, Decimal) else schema.keys.get(key)
        if type(bound) in (int, Decimal) and -_MACHINE_LIMIT < bound < _MACHINE_LIMIT:
            is_open = schema.type == "integer" and (exclusive is True or exclusive is bound)
            bounds[key] = rounded(bound) + inward if is_open else int(bound) if bound == int(bound) else bound
    return bounds if bounds.get("minimum", -math.inf) <= bounds.get("maximum", math.inf) else {}


@dataclass(frozen=True)
class RequestKeys:
    params: Node
    request: Node


@dataclass(frozen=True)
class _RequestInput:
    """An input as the request writes it."""

    input: Input
    key: str
    template: str | int | Decimal
    param: Node | None  # None for a constant


def request_keys(
    operation: PathOperation,
    inputs: list[Input],
    body_type: str | None,
    taken: Collection[str],
    params: ParamWriter,
    words: Words,
) -> RequestKeys:
    """`taken` are the names of the arguments that shaper adds to the tool."""
    path, _, fixed_query = operation.path.partition("#")[0].partition("?")
    request: Node = {} if operation.method == "get" else {"method": operation.method.upper()}
    if operation.writes and (header := next(filter(_is_idempotency_key, inputs), None)):
        request["idempotency_header"], inputs = header.name, [each for each in inputs if each is not header]
    inputs = [*_path_inputs(path, inputs), *(each for each in inputs if each.place != "path")]
    names = distinct([*taken, *(_python_name(each.name or "body", taken) for each in inputs)])[len(taken) :]
    sent = [_sent(each, name, path, params, words) for each, name in zip(inputs, names, strict=True)]

    def at(*places: str) -> Node:
        return {each.key: each.template for each in sent if each.input.place in places}

    fixed = {key: literal(value) for key, value in parse_qsl(fixed_query, keep_blank_values=True) if "{" not in value}
    request |= {
        "url": _url(path, at("path")),
        "query": fixed | at("query"),
        "headers": _headers(at("header"), at("cookie")),
    }
    if body_type:
        request = _with_body(request, at("json", "form"), body_type)
    return RequestKeys(
        {name: each.param for name, each in zip(names, sent, strict=True) if each.param is not None}, request
    )


def _is_idempotency_key(each: Input) -> bool:
    return each.place == "header" and squashed(each.name).endswith("idempotencykey")


def _path_inputs(path: str, inputs: list[Input]) -> Iterator[Input]:
    """One for each variable of the path, whether or not the document declares it."""
    declared = {each.name: each for each in inputs if each.place == "path"}
    for name in dict.fromkeys(_PATH_VARIABLE.findall(path)):
        yield declared.get(name) or Input(name, "path", _TEXT, is_required=True, style="simple")


def _python_name(name: str, taken: Collection[str]) -> str:
    name = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name)))[:_NAME_CHARS]
    name = name if name.isidentifier() else f"arg_{name}" if f"arg_{name}".isidentifier() else "arg"
    return f"{name}_" if keyword.iskeyword(name) or name in taken else name


def _sent(each: Input, name: str, path: str, params: ParamWriter, words: Words) -> _RequestInput:
    before = {"label": ".", "matrix": f";{quote(each.name)}="}.get(each.style, "") if each.place == "path" else ""
    if each.is_required and each.name and len(choices := choices_of(each.schema)) == 1:
        return _RequestInput(each, each.name, _constant(choices[0], before, each.place), None)
    if each.place != "json" and each.name:
        each = _as_text(each, params, words)
    said = (
        describe_path_part(each.description, each.name, path)
        if each.place == "path"
        else describe_parameter(each.description, each.name)
    )
    param = params.declare(each.schema, said, is_required=each.is_required)
    key = each.name
    if each.place != "json" and each.schema.type == "array":
        if separator := _separator(each):
            param["join"] = separator
        elif each.style == "deepObject" and params.items_of(each.schema).type in SCALAR_TYPES:
            key = f"{key.removesuffix('[]')}[]"
    return _RequestInput(each, key, f"{before}{{{name}}}", param)


def _constant(value: str | int | Decimal, before: str, place: str) -> str | int | Decimal:
    if place == "json" and not isinstance(value, str):
        return value
    return before + literal(quote(str(value), safe="", errors="replace") if place == "path" else str(value))


def _as_text(each: Input, params: ParamWriter, words: Words) -> Input:
    """The input with a schema whose values can be written in a URL, a header or a form."""
    if each.style == "json":
        return replace(each, schema=_TEXT, description=f"{words('as_json')} {each.description}")
    takes_brackets = each.style == "deepObject" or each.place == "form"
    schema = each.schema.preferring("object", "array") if takes_brackets else each.schema.preferring("array")
    if schema.type == "object" and not takes_brackets:
        form = "key=value, …" if each.explode else "key, value, …"
        said = words("as_pairs", form=form, keys=", ".join(schema.properties) or "-")
        style = "simple" if each.explode and each.style == "form" else each.style
        return replace(each, schema=Schema({"type": "array", "items": _TEXT.keys}), description=said, style=style)
    if schema.type == "array" and not params.items_of(schema).type:
        schema = Schema(schema.keys | {"items": _TEXT.keys})
    is_known = schema.type in (*SCALAR_TYPES, "array", "object")
    return replace(each, schema=schema if is_known else Schema(schema.keys | _TEXT.keys))


def _separator(each: Input) -> str | None:
    """What stands between an array's items. None where its key is repeated."""
    if each.place in ("query", "form") and (each.explode or each.style == "deepObject"):
        return None
    if each.explode and each.style in ("label", "matrix"):
        return "." if each.style == "label" else f";{each.name}="
    return _SEPARATORS.get(each.style, ",")


def _url(path: str, variables: Node) -> str:
    if {".", ".."} & set(re.split(r"[/\\]", unquote(path))):
        raise Unsupported("its path has a . or .. part")
    # The leading slash keeps a path from running on from the host's name.
    pieces = _PATH_VARIABLE.split(f"/{path.removeprefix('/')}")
    return "".join(
        variables[piece] if index % 2 else literal(quote(piece, safe="/%:@!$&'()*+,;=", errors="replace"))
        for index, piece in enumerate(pieces)
    )


def _headers(headers: Node, cookies: Node) -> Node:
    for name in (*headers, *cookies):
        if not HEADER_NAME.fullmatch(name):
            raise Unsupported(f"{name} cannot be the name of a header or a cookie")
    line = "; ".join(f"{literal(name)}={value}" for name, value in cookies.items())
    return headers | ({"Cookie": line} if line else {})


def _with_body(request: Node, fields: Node, body_type: str) -> Node:
    kind = media_essence(body_type)
    body = {"body": fields.get("", fields)}
    if kind == FORM or "" in fields:
        body["body_format"] = "form" if kind == FORM else "json"
    is_usual = kind in (JSON, FORM) or "*" in kind
    return request | body | ({} if is_usual else {"headers": request["headers"] | {"Content-Type": literal(body_type)}})
