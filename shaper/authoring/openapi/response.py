"""What an operation gives when it succeeds, in the same form for OpenAPI 3 and Swagger 2.0."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from shaper.authoring.openapi import media
from shaper.authoring.openapi.document import Document, Node, Unusable, listed, table, text
from shaper.authoring.openapi.operations import READS, Operation
from shaper.authoring.openapi.schemas import Schema, Schemas
from shaper.decoding.json_text import parse_json
from shaper.failures.envelopes import find_error
from shaper.profile.sections import Errors
from shaper.values.plain import plain


@dataclass(frozen=True)
class Response:
    accept: str | None = None  # the media type to ask for, where the server has a choice
    schema: Schema = field(default_factory=Schema)  # of a JSON body
    example: Any = None
    has_link_header: bool = False
    unread: str | None = None  # why the schema could not be read


def response_of(operation: Operation, document: Document, schemas: Schemas) -> Response:
    """Raises Unusable for a read that gives only a file."""
    responses = table(operation.keys.get("responses"))
    status = min((status for status in responses if status.startswith("2")), default="")
    try:
        node = document.resolve(responses.get(status))
    except Unusable as reason:
        return Response(unread=str(reason))
    content = _swagger_content(operation, document, node) if document.is_swagger else table(node.get("content"))
    if content and operation.method in READS and all(map(media.is_binary, content)):
        raise Unusable(f"it gives a file ({next(iter(content))}), which a model cannot read")
    has_link = any(name.lower() == "link" for name in table(node.get("headers")))
    if not (chosen := media.json_among(list(content))):
        return Response(has_link_header=has_link)
    has_choice = len(content) > 1 or media.essence(chosen) != media.JSON
    accept, body = chosen if has_choice and "*" not in chosen else None, table(content[chosen])
    try:
        schema = schemas.simple(body.get("schema"))
    except Unusable as reason:
        return Response(
            accept, example=_example(_own_examples(body, document)), has_link_header=has_link, unread=str(reason)
        )
    example = _example(_own_examples(body, document)) or _example(_schema_examples(schema, schemas))
    return Response(accept, schema, example, has_link)


def _swagger_content(operation: Operation, document: Document, response: Node) -> Node:
    produced = [text(each) for each in listed(operation.keys.get("produces", document.root.get("produces")))]
    examples = table(response.get("examples"))
    return {
        each: {"schema": response.get("schema"), "example": examples.get(each)} for each in produced or [media.JSON]
    }


def _own_examples(body: Node, document: Document) -> Iterator[Any]:
    yield body.get("example")
    for named in table(body.get("examples")).values():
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
