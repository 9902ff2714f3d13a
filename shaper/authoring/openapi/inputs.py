"""What an operation takes, in the same form for OpenAPI 3 and Swagger 2.0: its parameters, and its body's fields."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from shaper.authoring.importing import Unsupported
from shaper.authoring.openapi.document import (
    FORM,
    JSON,
    READS,
    Node,
    OpenApiDocument,
    PathOperation,
    json_among,
    listed,
    media_essence,
    text,
)
from shaper.authoring.openapi.schemas import Schema, SchemaResolver
from shaper.values.plain import as_object

_PLACES = ("path", "query", "header", "cookie")
_SWAGGER_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
# The request sets these itself.
_OWN_HEADERS = frozenset({"accept", "accept-encoding", "content-type", "content-length", "host", "user-agent"})


@dataclass(frozen=True)
class Input:
    name: str  # as it is sent; empty for a whole body
    place: str  # path, query, header, cookie, form or json
    schema: Schema
    is_required: bool
    description: str = ""
    style: str = "form"  # OpenAPI 3's, or json for a value that is sent as JSON text
    explode: bool = True

    @property
    def key(self) -> tuple[str, str]:
        """The same for two that are sent in the same place."""
        return self.place, self.name.lower() if self.place == "header" else self.name


@dataclass(frozen=True)
class Inputs:
    inputs: list[Input]
    body_type: str | None  # the body's media type
    left_out: dict[str, str]  # the optional inputs that cannot be sent, with the reason
    body: Schema = field(default_factory=Schema)


def inputs_of(operation: PathOperation, document: OpenApiDocument, schemas: SchemaResolver) -> Inputs:
    """Raises Unsupported where a request that is needed cannot be made."""
    parameters = parameters_of(operation, document)
    inputs: list[Input] = []
    left_out = {}
    for parameter in parameters:
        try:
            inputs += _parameter_inputs(parameter, document, schemas)
        except Unsupported as reason:
            if _is_required(parameter):
                raise Unsupported(f"parameter {text(parameter.get('name'))}: {reason}") from None
            left_out[text(parameter.get("name"))] = str(reason)
    body = _swagger_body(operation, document, parameters) or document.resolve(operation.keys.get("requestBody"))
    content = as_object(body.get("content"))
    if not content or (operation.method in READS and body.get("required") is not True):
        return Inputs(inputs, None, left_out)
    body_type = _body_type(list(content))
    schema = schemas.simple(as_object(content[body_type]).get("schema")).preferring("object")
    fields, unsent = _body_inputs(body, body_type, schema, schemas)
    return Inputs(inputs + fields, body_type, left_out | unsent, schema)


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
    if place == "cookie" and not _is_required(parameter):
        raise Unsupported("cookies share one header, so none of them can be optional")
    encoding = _swagger_encoding(parameter) if document.is_swagger else parameter
    style, explode = _style(encoding, "form" if place in ("query", "cookie") else "simple")
    schema = schemas.simple(parameter.get("schema", _swagger_schema(parameter)))
    if json_among(list(as_object(parameter.get("content")))):
        style = "json"
    description = text(parameter.get("description")) or schema.description
    found = Input(name, place, schema, _is_required(parameter), description, style, explode)
    if (place, style, explode, schema.type) != ("query", "form", True, "object"):
        yield found
    elif schema.properties:  # each is sent as a parameter of its own
        for key, member in schema.properties.items():
            inner, is_required = schemas.simple(member), found.is_required and key in schema.required
            yield Input(key, place, inner, is_required, inner.description)
    else:
        raise Unsupported("it stands for query parameters that the document does not name")


def _style(encoding: Node, default: str) -> tuple[str, bool]:
    style = text(encoding.get("style")) or default
    return style, encoding.get("explode", style == "form") is True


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
    offered = [each for each in consumed if "form" in each] or [FORM]
    return {"required": bool(required), "content": dict.fromkeys(offered, form)}


def _body_type(offered: list[str]) -> str:
    form = next((each for each in offered if media_essence(each) == FORM), None)
    if chosen := json_among(offered) or form:
        return chosen
    raise Unsupported(f"its body is {offered[0]}, and only JSON and forms are imported")


def _body_inputs(
    body: Node, body_type: str, schema: Schema, schemas: SchemaResolver
) -> tuple[list[Input], dict[str, str]]:
    """An input for each field of the body, or one for all of it; and the optional fields that cannot be sent."""
    content = as_object(body["content"][body_type])
    place = "form" if media_essence(body_type) == FORM else "json"
    if _is_file(schema):
        raise Unsupported("its body is a file")
    if not schema.properties:
        is_empty = schema.type == "object" and schema.keys.get("additionalProperties") is False
        description = text(body.get("description")) or schema.description
        return [] if is_empty else [Input("", place, schema, body.get("required") is True, description)], {}
    inputs, left_out = [], {}
    for name, member in schema.members.items():
        style, explode = _style(as_object(as_object(content.get("encoding")).get(name)), "form")
        found = Input(name, place, Schema(), name in schema.required, style=style, explode=explode)
        try:
            if _is_file(inner := schemas.simple(member)):
                raise Unsupported("it is a file")
        except Unsupported as reason:
            if found.is_required:
                raise Unsupported(f"field {name}: {reason}") from None
            left_out[name] = str(reason)
        else:
            inputs += (
                [] if inner.keys.get("readOnly") else [replace(found, schema=inner, description=inner.description)]
            )
    return inputs, left_out


def _is_file(schema: Schema) -> bool:
    return schema.type == "file" or schema.keys.get("format") == "binary"
