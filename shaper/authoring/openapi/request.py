"""An operation's inputs as a profile's [params] and [request]. The document's text is written as literals."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from urllib.parse import parse_qsl, quote, unquote
from xml.sax.saxutils import escape

from shaper.authoring.importing import Unsupported
from shaper.authoring.importing.descriptions import argument_name, as_sentences, describe_parameter, describe_path_part
from shaper.authoring.openapi.document import FORM, JSON, Node, PathOperation, json_among, media_essence, text
from shaper.authoring.openapi.inputs import Input, RequestBody
from shaper.authoring.openapi.params import ParamWriter, choices_of, xml_node
from shaper.authoring.openapi.schemas import SCALAR_TYPES, TEXT, Schema, SchemaResolver
from shaper.profile.request import literal
from shaper.values.names import squashed
from shaper.values.plain import distinct
from shaper.wording.words import Words

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)

_PATH_VARIABLE = re.compile(r"\{([^{}]+)\}")
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(?:;[ -+\--~]*)?", re.ASCII)  # one, with no wildcard
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


@dataclass(frozen=True)
class _RequestInput:
    """An input as the request writes it."""

    input: Input
    template: str | int | Decimal
    param: Node | None = None  # None for a constant, and for what paging fills


class RequestWriter:
    """Writes the keys of one operation's request."""

    def __init__(
        self, operation: PathOperation, body: RequestBody | None, schemas: SchemaResolver, words: Words
    ) -> None:
        self._operation, self._body, self._words = operation, body, words
        self._path, _, self._fixed_query = operation.path.partition("#")[0].partition("?")
        self._url_params = ParamWriter(schemas, words)
        self._body_params = ParamWriter(schemas, words, body.format) if body else self._url_params
        self._root = (
            self._body_params.xml_name(body.name, body.schema, is_root=True) if body and body.format == "xml" else ""
        )

    def keys(
        self, inputs: list[Input], filled: Sequence[tuple[Input, str]], taken: Collection[str]
    ) -> tuple[Node, Node]:
        """[params] and [request]. `filled` are inputs with their templates, and `taken` shaper's own arguments."""
        method = self._operation.method
        request: Node = {} if method == "get" else {"method": method.upper()}
        if self._operation.writes and (header := next(filter(_is_idempotency_key, inputs), None)):
            request["idempotency_header"], inputs = header.name, [each for each in inputs if each is not header]
        inputs = [*_path_inputs(self._path, inputs), *(each for each in inputs if each.place != "path")]
        names = distinct([*taken, *(argument_name(each.name or "body", taken) for each in inputs)])[len(taken) :]
        sent = list(map(self._sent, inputs, names))
        params = {name: each.param for name, each in zip(names, sent, strict=True) if each.param is not None}
        sent += [_RequestInput(each, template) for each, template in filled]

        def at(place: str) -> Node:
            return {each.input.name: each.template for each in sent if each.input.place == place}

        for name in (*at("header"), *at("cookie")):
            if not HEADER_NAME.fullmatch(name):
                raise Unsupported(f"{name} cannot be the name of a header or a cookie")
        fixed = parse_qsl(self._fixed_query, keep_blank_values=True)
        request |= {
            "url": _url(self._path, at("path")),
            "query": {key: literal(value) for key, value in fixed if "{" not in value} | at("query"),
            "headers": at("header") | _content_type(self._body),
            "cookies": at("cookie"),
        }
        return params, request | self._body_keys([each for each in sent if each.input.is_in_body])

    def _sent(self, each: Input, name: str) -> _RequestInput:
        choices = choices_of(each.schema)
        if (
            each.is_required
            and each.name
            and len(choices) == len(each.schema.enum) == 1
            and not each.schema.is_nullable
        ):
            return _RequestInput(each, _constant(choices[0], each))
        params = self._body_params if each.is_in_body else self._url_params
        is_json = json_among([text(each.encoding.get("contentType"))]) is not None and not each.schema.is_file
        if each.place in ("path", "query", "header", "cookie", "form") and each.name and not is_json:
            each = replace(each, schema=_as_text(each, params))
        param = params.declare(each.schema, self._description(each, name), is_required=each.is_required)
        if each.is_required and len(choices) == 1 and each.schema.is_nullable:
            param["nullable"] = True
        if each.is_rest:
            param |= {"style": "form"} if each.place == "form" else {"explode": True}
        elif each.place == "xml":
            element = params.xml_name(each.name, each.schema) if each.name else self._root
            param = params.wrap_items(param, element, each.schema, is_root=not each.name)
        elif _MEDIA_TYPE.fullmatch(media_type := text(each.encoding.get("contentType"))):
            param |= {"content_type": media_type} if is_json or each.place == "multipart" else {}
        elif "style" in each.encoding:
            param |= _style(each, name)
        return _RequestInput(each, f"{{{name}}}", param)

    def _description(self, each: Input, name: str) -> str:
        if each.is_rest:
            return self._words("other_fields")
        if each.place == "path":
            said = describe_path_part(each.description, each.name, self._path)
        else:
            said = describe_parameter(each.description, each.name)
        # Spelt in ASCII, a name no longer says what it means.
        return said if each.name.isascii() else as_sentences([describe_parameter(each.name, name), said])

    def _body_keys(self, sent: list[_RequestInput]) -> Node:
        if (body := self._body) is None:
            return {}
        if body.format == "xml":
            return {"body": self._xml(sent)}
        fields = {each.input.name: each.template for each in sent}
        is_implied = body.format == "json" and "" not in fields
        return {"body": fields.get("", fields)} | ({} if is_implied else {"body_format": body.format})

    def _xml(self, sent: list[_RequestInput]) -> str:
        attributes, children = "", ""
        for each in sent:
            name = each.input.name and self._body_params.xml_name(each.input.name, each.input.schema)
            node = xml_node(each.input.schema) if name else "text"
            if node == "attribute":
                attributes += f' {name}="{each.template}"'
            else:
                children += str(each.template) if node else f"<{name}>{each.template}</{name}>"
        return f"<{self._root}{self._body_params.xml_declarations()}{attributes}>{children}</{self._root}>"


def _is_idempotency_key(each: Input) -> bool:
    return each.place == "header" and squashed(each.name).endswith("idempotencykey")


def _path_inputs(path: str, inputs: list[Input]) -> Iterator[Input]:
    """One for each variable of the path, whether or not the document declares it."""
    declared = {each.name: each for each in inputs if each.place == "path"}
    for name in dict.fromkeys(_PATH_VARIABLE.findall(path)):
        yield declared.get(name) or Input(name, "path", TEXT, is_required=True)


def _constant(value: str | int | Decimal, each: Input) -> str | int | Decimal:
    if each.place == "json" and not isinstance(value, str):
        return value
    if each.place != "path":
        return literal(escape(str(value), {'"': "&quot;"}) if each.place == "xml" else str(value))
    before = {"label": ".", "matrix": f";{quote(each.name)}="}.get(text(each.encoding.get("style")), "")
    return before + literal(quote(str(value), safe="", errors="replace"))


def _as_text(each: Input, params: ParamWriter) -> Schema:
    """The input's schema, with text for any value whose type is not known, since only text can be sent."""
    takes_objects = each.encoding.get("style") == "deepObject" or each.place == "form"
    schema = each.schema.preferring("object", "array") if takes_objects else each.schema.preferring("array")
    if schema.type == "array" and not params.items_of(schema).type:
        return Schema(schema.keys | {"items": TEXT.keys})
    return schema if schema.type in (*SCALAR_TYPES, "array", "object") else Schema(schema.keys | TEXT.keys)


def _style(each: Input, name: str) -> Node:
    """The keys for an input's style, where it differs from what a profile does unasked."""
    style, kind = text(each.encoding["style"]), each.schema.type
    explode = each.encoding.get("explode", style == "form") is True
    keys: Node = (
        {"allow_reserved": True}
        if each.encoding.get("allowReserved") is True and each.place in ("query", "form")
        else {}
    )
    if each.place == "path" and style in ("label", "matrix"):
        keys |= {"style": style} | ({"name": each.name} if style == "matrix" and name != each.name else {})
        return keys | ({"explode": True} if explode else {})
    if kind not in ("array", "object"):
        return keys
    if each.place in ("path", "header"):
        if style in _DELIMITERS and kind == "array":  # which only Swagger allows here
            return {"join": _DELIMITERS[style]}
        return {"style": "simple"} | ({"explode": True} if explode else {}) if kind == "object" else {}
    if style == "deepObject":
        return keys | ({"style": style} if kind == "array" else {})
    if style in _DELIMITERS and not explode:
        return keys | {"style": style}
    return keys | ({"style": "form"} if kind == "object" else {}) | ({} if explode else {"explode": False})


def _url(path: str, variables: Node) -> str:
    if {".", ".."} & set(re.split(r"[/\\]", unquote(path))):
        raise Unsupported("its path has a . or .. part")
    # The leading slash keeps a path from running on from the host's name.
    pieces = _PATH_VARIABLE.split(f"/{path.removeprefix('/')}")
    return "".join(
        variables[piece] if index % 2 else literal(quote(piece, safe="/%:@!$&'()*+,;=", errors="replace"))
        for index, piece in enumerate(pieces)
    )


def _content_type(body: RequestBody | None) -> Node:
    """The header, where the body's format does not imply it."""
    if body is None or body.format == "multipart" or not _MEDIA_TYPE.fullmatch(media_type := body.media_type):
        return {}
    if body.format != "raw" and media_essence(media_type) in (JSON, FORM):
        return {}
    has_no_charset = media_type.startswith("text/") and ";" not in media_type
    return {"Content-Type": literal(media_type) + ("; charset=utf-8" if has_no_charset else "")}
