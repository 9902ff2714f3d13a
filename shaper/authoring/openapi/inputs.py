"""What an operation takes, in the same form for OpenAPI 3 and Swagger 2.0: its parameters, and its body's fields."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from shaper.authoring.importing import Unsupported
from shaper.authoring.openapi.document import (
    FORM,
    JSON,
    MULTIPART,
    Node,
    OpenApiDocument,
    PathOperation,
    is_binary,
    json_among,
    listed,
    media_essence,
    text,
)
from shaper.authoring.openapi.schemas import FILE, TEXT, Schema, SchemaResolver
from shaper.values.plain import as_object

_PLACES = ("path", "query", "header", "cookie")
_SWAGGER_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
# The request sets these itself.
_OWN_HEADERS = frozenset({"accept", "accept-encoding", "content-type", "content-length", "host", "user-agent"})


@dataclass(frozen=True)
class Input:
    name: str  # as it is sent; empty for a whole body
    place: str  # path, query, header or cookie; or the body's format: json, form, multipart, xml or raw
    schema: Schema
    is_required: bool
    description: str = ""
    encoding: Node = field(default_factory=dict)  # style, explode, allowReserved and contentType, as OpenAPI 3 has them
    is_rest: bool = False  # it stands for the keys of the body that the document does not name

    @property
    def is_in_body(self) -> bool:
        return self.place not in _PLACES


@dataclass(frozen=True)
class RequestBody:
    media_type: str
    format: str  # a profile's body_format
    schema: Schema
    name: str = ""  # of its schema


@dataclass(frozen=True)
class Inputs:
    inputs: list[Input]
    body: RequestBody | None
    left_out: dict[str, str]  # the optional inputs that cannot be sent, with the reason


def inputs_of(operation: PathOperation, document: OpenApiDocument, schemas: SchemaResolver) -> Inputs:
    """Raises Unsupported where a request that is needed cannot be made."""
    parameters = parameters_of(operation, document)
    inputs: list[Input] = []
    left_out: dict[str, str] = {}
    for parameter in parameters:
        try:
            inputs += _parameter_inputs(parameter, document, schemas)
        except Unsupported as reason:
            if _is_required(parameter):
                raise Unsupported(f"parameter {text(parameter.get('name'))}: {reason}") from None
            left_out[text(parameter.get("name"))] = str(reason)
    stated = _swagger_body(operation, document, parameters) or document.resolve(operation.keys.get("requestBody"))
    content, is_required = as_object(stated.get("content")), stated.get("required") is True
    if not content or (operation.method in ("get", "head") and not is_required):
        return Inputs(inputs, None, left_out)
    body = _choose_body(content, schemas)
    if body.schema.properties:
        inputs += _body_fields(body, content, schemas, left_out)
    elif body.schema.keys.get("additionalProperties") is not False:
        description = text(stated.get("description")) or body.schema.description
        inputs.append(Input("", body.format, body.schema, is_required, description))
    return Inputs(inputs, body, left_out)


def parameters_of(operation: PathOperation, document: OpenApiDocument) -> list[Node]:
    """An operation's own parameter replaces that of its path."""
    parameters = map(document.resolve, operation.keys["parameters"])
    return list({(text(each.get("in")), text(each.get("name"))): each for each in parameters}.values())


def _is_required(parameter: Node) -> bool:
    return parameter.get("required") is True or parameter.get("in") == "path"


def _parameter_inputs(parameter: Node, document: OpenApiDocument, schemas: SchemaResolver) -> Iterator[Input]:
    name, place = text(parameter.get("name")), text(parameter.get("in"))
    if place in ("body", "formData") or (place == "header" and name.lower() in _OWN_HEADERS):
        return
    if not name or place not in _PLACES:
        raise Unsupported(f"it needs a name, and an `in` that is one of {', '.join(_PLACES)}")
    content = as_object(parameter.get("content"))
    encoding: Node
    if media_type := json_among(list(content)):
        encoding, schema = {"contentType": JSON}, schemas.simple(as_object(content[media_type]).get("schema"))
    else:
        encoding = _swagger_encoding(parameter) if document.is_swagger else parameter
        encoding = {"style": "form" if place in ("query", "cookie") else "simple"} | _style_keys(encoding)
        schema = schemas.simple(parameter.get("schema", _swagger_schema(parameter)))
    description = text(parameter.get("description")) or schema.description
    found = Input(name, place, schema, _is_required(parameter), description, encoding)
    is_spread = place == "query" and encoding.get("style") == "form" and encoding.get("explode") is not False
    if is_spread and schema.properties and not schema.is_open:  # each is a parameter of its own, such as one for paging
        for key, member in schema.properties.items():
            inner, is_required = schemas.simple(member), found.is_required and key in schema.required
            yield Input(key, place, inner, is_required, inner.description, encoding)
    else:
        yield found


def _style_keys(encoding: Node) -> Node:
    return {key: encoding[key] for key in ("style", "explode", "allowReserved") if encoding.get(key) is not None}


def _swagger_encoding(parameter: Node) -> Node:
    written = text(parameter.get("collectionFormat"))
    return {"style": _SWAGGER_STYLES.get(written), "explode": written == "multi"}


def _swagger_schema(parameter: Node) -> Node:
    """Swagger writes a schema's keys in the parameter itself."""
    return {key: value for key, value in parameter.items() if key != "required"}


def _swagger_body(operation: PathOperation, document: OpenApiDocument, parameters: list[Node]) -> Node | None:
    """The parameters that are in the body, as OpenAPI 3 would write them."""
    consumed = [text(each) for each in listed(operation.keys.get("consumes", document.root.get("consumes")))]
    if body := next((each for each in parameters if each.get("in") == "body"), None):
        return body | {"content": dict.fromkeys(consumed or [JSON], body)}
    fields = {text(each.get("name")): each for each in parameters if each.get("in") == "formData"}
    if not fields:
        return None
    required = [name for name, each in fields.items() if _is_required(each)]
    schema = {"properties": {name: _swagger_schema(each) for name, each in fields.items()}, "required": required}
    form = {"schema": schema, "encoding": {name: _swagger_encoding(each) for name, each in fields.items()}}
    has_file = any(each.get("type") == "file" for each in fields.values())
    offered = [MULTIPART] if has_file else [each for each in consumed if "form" in each] or [FORM]
    return {"required": bool(required), "content": dict.fromkeys(offered, form)}


def _choose_body(content: Node, schemas: SchemaResolver) -> RequestBody:
    """JSON, else a form, XML, or the content as it is. Only multipart carries files, so it goes first for those."""

    def offered(body_format: str, media_type: str | None) -> RequestBody | None:
        if media_type is None:
            return None
        stated = as_object(as_object(content[media_type]).get("schema"))
        schema = schemas.with_subtypes(schemas.simple(stated).preferring("object"))
        return RequestBody(media_type, body_format, schema, text(stated.get("$ref")).rpartition("/")[2])

    def first(*endings: str) -> str | None:
        return next((each for each in content if media_essence(each).endswith(endings)), None)

    multipart = offered("multipart", first(MULTIPART))
    if multipart and _is_for_files(multipart.schema, schemas):
        return multipart
    body = offered("json", json_among(list(content))) or offered("form", first(FORM)) or multipart
    body = body or offered("xml", first("/xml", "+xml"))
    has_root = body and (body.name or as_object(body.schema.keys.get("xml")).get("name"))
    is_structured = body and (body.format != "xml" or (has_root and body.schema.type in ("object", "array")))
    if body and is_structured and not body.schema.is_file:
        return body
    body = body or offered("raw", next(iter(content)))
    assert body
    kind = media_essence(body.media_type)
    if kind.startswith("multipart/"):
        raise Unsupported(f"its body is {kind}, with no fields to make its parts from")
    is_file = body.schema.is_file or is_binary(kind)
    return RequestBody(body.media_type, "raw", FILE if is_file and not kind.startswith("text/") else TEXT)


def _is_for_files(schema: Schema, schemas: SchemaResolver) -> bool:
    """An optional file is not worth the body's objects, which few servers read from the parts of a form."""
    with suppress(Unsupported):
        fields = {name: schemas.innermost(member) for name, member in schema.properties.items()}
        files = {name for name, each in fields.items() if each.is_file}
        is_flat = all(each.type != "object" for each in fields.values())
        return bool(files) and (is_flat or not files.isdisjoint(schema.required))
    return False


def _body_fields(body: RequestBody, content: Node, schemas: SchemaResolver, left_out: dict[str, str]) -> list[Input]:
    """An input for each field that is not read-only. An optional one that cannot be sent is added to `left_out`."""
    encodings = as_object(as_object(content[body.media_type]).get("encoding"))
    has_files_elsewhere = body.format != "multipart" and MULTIPART in map(media_essence, content)
    inputs = []
    for name, member in body.schema.members.items():
        stated, is_required = as_object(encodings.get(name)), name in body.schema.required
        # A style outranks a content type, and neither means anything in JSON or XML.
        encoding = _style_keys(stated) and {"style": "form"} | _style_keys(stated)
        encoding = (encoding or stated) if body.format in ("form", "multipart") else {}
        try:
            schema = schemas.simple(member)
            if has_files_elsewhere and schemas.innermost(member).is_file:
                raise Unsupported("it is a file, which needs a multipart body")
        except Unsupported as reason:
            if is_required:
                raise Unsupported(f"field {name}: {reason}") from None
            left_out[name] = str(reason)
            continue
        if body.format == "multipart" and not schema.type and is_binary(text(stated.get("contentType"))):
            schema = Schema(schema.keys | FILE.keys)  # OpenAPI 3.1 gives a file no type
        if not schema.keys.get("readOnly"):
            inputs.append(Input(name, body.format, schema, is_required, schema.description, encoding))
    if body.schema.is_open:
        rest = Schema({"type": "object", "additionalProperties": body.schema.keys.get("additionalProperties", True)})
        inputs.append(Input("other_fields", body.format, rest, is_required=False, is_rest=True))
    return inputs
