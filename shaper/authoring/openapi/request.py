"""An operation's inputs as a profile's [params] and [request]. The document's text is written as literals."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from urllib.parse import parse_qsl, quote, unquote

from shaper.authoring.openapi import media
from shaper.authoring.openapi.document import Node, Unusable
from shaper.authoring.openapi.inputs import Input
from shaper.authoring.openapi.operations import READS, Operation
from shaper.authoring.openapi.params import Params, choices_of
from shaper.authoring.openapi.prose import describe_parameter, describe_path_part
from shaper.authoring.openapi.schemas import SCALAR_TYPES, Schema
from shaper.profile.request import literal
from shaper.values.names import squashed
from shaper.values.plain import distinct
from shaper.wording.words import Words

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

_PATH_VARIABLE = re.compile(r"\{([^{}]+)\}")
_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_NAME_CHARS = 60
_TEXT = Schema({"type": "string"})


@dataclass(frozen=True)
class RequestKeys:
    params: Node
    request: Node


@dataclass(frozen=True)
class _Sent:
    """An input as the request writes it."""

    input: Input
    key: str
    template: str | int | Decimal
    param: Node | None  # None for a constant


def request_keys(
    operation: Operation,
    inputs: list[Input],
    body_type: str | None,
    taken: Collection[str],
    params: Params,
    words: Words,
) -> RequestKeys:
    """`taken` are the names of the arguments that shaper adds to the tool."""
    path, _, fixed_query = operation.path.partition("#")[0].partition("?")
    request: Node = {} if operation.method == "get" else {"method": operation.method.upper()}
    if operation.method not in READS and (header := next(filter(_is_idempotency_key, inputs), None)):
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


def _sent(each: Input, name: str, path: str, params: Params, words: Words) -> _Sent:
    before = {"label": ".", "matrix": f";{quote(each.name)}="}.get(each.style, "") if each.place == "path" else ""
    if each.is_required and each.name and len(choices := choices_of(each.schema)) == 1:
        return _Sent(each, each.name, _constant(choices[0], before, each.place), None)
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
    return _Sent(each, key, f"{before}{{{name}}}", param)


def _constant(value: str | int | Decimal, before: str, place: str) -> str | int | Decimal:
    if place == "json" and not isinstance(value, str):
        return value
    return before + literal(quote(str(value), safe="", errors="replace") if place == "path" else str(value))


def _as_text(each: Input, params: Params, words: Words) -> Input:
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
        raise Unusable("its path has a . or .. part")
    # The leading slash keeps a path from running on from the host's name.
    pieces = _PATH_VARIABLE.split(f"/{path.removeprefix('/')}")
    return "".join(
        variables[piece] if index % 2 else literal(quote(piece, safe="/%:@!$&'()*+,;=", errors="replace"))
        for index, piece in enumerate(pieces)
    )


def _headers(headers: Node, cookies: Node) -> Node:
    for name in (*headers, *cookies):
        if not HEADER_NAME.fullmatch(name):
            raise Unusable(f"{name} cannot be the name of a header or a cookie")
    line = "; ".join(f"{literal(name)}={value}" for name, value in cookies.items())
    return headers | ({"Cookie": line} if line else {})


def _with_body(request: Node, fields: Node, body_type: str) -> Node:
    kind = media.essence(body_type)
    body = {"body": fields.get("", fields)}
    if kind == media.FORM or "" in fields:
        body["body_format"] = "form" if kind == media.FORM else "json"
    is_usual = kind in (media.JSON, media.FORM) or "*" in kind
    return request | body | ({} if is_usual else {"headers": request["headers"] | {"Content-Type": literal(body_type)}})
