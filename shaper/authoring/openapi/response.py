"""What an operation gives when it succeeds, in the same form for OpenAPI 3 and Swagger 2.0."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from shaper.authoring.openapi import media
from shaper.authoring.openapi.document import Document, Node, Unusable, listed, text
from shaper.authoring.openapi.operations import READS, Operation
from shaper.authoring.openapi.schemas import Schema, Schemas
from shaper.failures.envelopes import find_error
from shaper.failures.statement import statement_in
from shaper.inference.vocabulary import IDENTITIES
from shaper.paths.trails import path_text
from shaper.profile.model import Errors
from shaper.values.exact_json import parse_json
from shaper.values.names import squashed
from shaper.values.plain import as_object, plain


@dataclass(frozen=True)
class Response:
    status: str
    has_link_header: bool = False
    accept: str | None = None  # the media type to ask for, where the server has a choice
    schema: Schema = field(default_factory=Schema)  # of a JSON body
    example: Any = None
    unread: str | None = None  # why the schema could not be read


def response_of(operation: Operation, document: Document, schemas: Schemas) -> Response:
    """Raises Unusable for a read that gives only a file."""
    responses = as_object(operation.keys.get("responses"))
    status = min((status for status in responses if status.startswith("2")), default="")
    try:
        node = document.resolve(responses.get(status))
    except Unusable as reason:
        return Response(status, unread=str(reason))
    content = _swagger_content(operation, document, node) if document.is_swagger else as_object(node.get("content"))
    if content and operation.method in READS and all(map(media.is_binary, content)):
        raise Unusable(f"it gives a file ({next(iter(content))}), which a model cannot read")
    response = Response(status, has_link_header="link" in map(str.lower, as_object(node.get("headers"))))
    if not (chosen := media.json_among(list(content))):
        return response
    has_choice, body = len(content) > 1 or media.essence(chosen) != media.JSON, as_object(content[chosen])
    accept = chosen if has_choice and "*" not in chosen else None
    response = replace(response, accept=accept, example=_example(_own_examples(body, document)))
    try:
        schema = schemas.simple(body.get("schema"))
    except Unusable as reason:
        return replace(response, unread=str(reason))
    return replace(response, schema=schema, example=response.example or _example(_schema_examples(schema, schemas)))


def proof_of_write(response: Response, schemas: Schemas) -> str | None:
    """The path to the id of the record that a write gives back with a 200, unless it may say that it failed."""
    properties = response.schema.properties
    identities = [key for key in properties if squashed(key) in IDENTITIES]
    with suppress(Unusable):
        worst = ({key: value} for key, each in properties.items() for value in schemas.simple(each).enum or ["failed"])
        if identities and response.status == "200" and not any(_states_a_failure(body) for body in worst):
            return path_text([min(identities, key=len)])
    return None


def _states_a_failure(body: Node) -> bool:
    return any(each.is_failure for each in statement_in(body).said)


def _swagger_content(operation: Operation, document: Document, response: Node) -> Node:
    produced = [text(each) for each in listed(operation.keys.get("produces", document.root.get("produces")))]
    examples = as_object(response.get("examples"))
    return {
        each: {"schema": response.get("schema"), "example": examples.get(each)} for each in produced or [media.JSON]
    }


def _own_examples(body: Node, document: Document) -> Iterator[Any]:
    yield body.get("example")
    for named in as_object(body.get("examples")).values():
        with suppress(Unusable):
            yield document.resolve(named).get("value")


def _schema_examples(schema: Schema, schemas: Schemas) -> Iterator[Any]:
    yield from schema.examples
    with suppress(Unusable):
        yield schemas.simple(schema.keys.get("items")).examples


def _is_failure(example: Any) -> bool:
    return find_error(example, Errors()) is not None


def _example(candidates: Iterator[Any]) -> Any:
    """The first that is an object or a list with a result in it. Many documents write theirs as JSON text."""
    for candidate in candidates:
        with suppress(ValueError, ArithmeticError, RecursionError):
            found = parse_json(candidate) if isinstance(candidate, str) else candidate
            if found and isinstance(found, dict | list) and "$ref" not in found and not _is_failure(found):
                return plain(found)
    return None
