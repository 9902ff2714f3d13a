"""What an operation gives when it succeeds: its schema, its example, and where its rows are."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from itertools import islice
from typing import Any

from shaper.authoring.exposure import SampleSecrets
from shaper.authoring.importing import Unsupported
from shaper.authoring.openapi.document import (
    JSON,
    Node,
    OpenApiDocument,
    PathOperation,
    json_among,
    listed,
    media_essence,
    text,
)
from shaper.authoring.openapi.schemas import Schema, SchemaResolver
from shaper.authoring.samples import SampleData, indented_json
from shaper.authoring.whitelist import DraftFields, draft_fields
from shaper.failures.envelopes import find_error
from shaper.failures.statements import statement_in
from shaper.inference import vocabulary as known
from shaper.inference.paging import find_next, find_total, paging_holders
from shaper.paths.path import Path, compile_path
from shaper.paths.trails import path_text
from shaper.profile.model import Errors
from shaper.redaction.redactor import NO_SECRETS
from shaper.tokens import DEFAULT_TOKENIZER, get_tokenizer
from shaper.values.exact_json import parse_json
from shaper.values.identifiers import ID_WORDS
from shaper.values.names import squashed, words_of
from shaper.values.numbers import to_count
from shaper.values.plain import as_object, dump_json, plain

_ROWS_DEPTH = 4
_LONG_PAGE = 2**63
_URL = "https://example.com/"
_SKELETON_DEPTH = 5  # as deep as response.body.items.item[].id
_STAND_INS: dict[str, Any] = {"string": "x", "integer": 1, "number": Decimal("1.5"), "boolean": True}
_TOTAL = 0  # neither the number of the rows nor the sum of anything in them, which would count as evidence
_NAMES_A_URL = re.compile(r"\b(?:url|uri|link)\b", re.IGNORECASE)
_OTHERS_LISTED = 15
_MOST_COLUMNS = 15  # that a description names, since every prompt carries it


@dataclass(frozen=True)
class SuccessResponse:
    status: str
    has_link_header: bool = False
    accept: str | None = None  # the media type to ask for, where the server has a choice
    schema: Schema = field(default_factory=Schema)  # of a JSON body
    example: Any = None
    unread: str | None = None  # why the schema could not be read


def response_of(operation: PathOperation, document: OpenApiDocument, schemas: SchemaResolver) -> SuccessResponse:
    responses = as_object(operation.keys.get("responses"))
    status = min((status for status in responses if status.startswith("2")), default="")
    try:
        node = document.resolve(responses.get(status))
    except Unsupported as reason:
        return SuccessResponse(status, unread=str(reason))
    content = _swagger_content(operation, document, node) if document.is_swagger else as_object(node.get("content"))
    response = SuccessResponse(status, has_link_header="link" in map(str.lower, as_object(node.get("headers"))))
    if not (chosen := json_among(list(content))):
        return response
    has_choice, body = len(content) > 1 or media_essence(chosen) != JSON, as_object(content[chosen])
    accept = chosen if has_choice and "*" not in chosen else None
    response = replace(response, accept=accept, example=_example(_own_examples(body, document)))
    try:
        schema = schemas.simple(body.get("schema"))
    except Unsupported as reason:
        return replace(response, unread=str(reason))
    return replace(response, schema=schema, example=response.example or _example(_schema_examples(schema, schemas)))


def proof_of_write(response: SuccessResponse, schemas: SchemaResolver) -> str | None:
    """The path to the id of the record that a write gives back with a 200, unless it may say that it failed."""
    properties = response.schema.properties
    identities = [key for key in properties if squashed(key) in ID_WORDS]
    with suppress(Unsupported):
        worst = ({key: value} for key, each in properties.items() for value in schemas.simple(each).enum or ["failed"])
        if identities and response.status == "200" and not any(_states_a_failure(body) for body in worst):
            return path_text([min(identities, key=len)])
    return None


def _states_a_failure(body: Node) -> bool:
    return any(each.is_failure for each in statement_in(body).said)


def _swagger_content(operation: PathOperation, document: OpenApiDocument, response: Node) -> Node:
    produced = [text(each) for each in listed(operation.keys.get("produces", document.root.get("produces")))]
    examples = as_object(response.get("examples"))
    return {each: {"schema": response.get("schema"), "example": examples.get(each)} for each in produced or [JSON]}


def _own_examples(body: Node, document: OpenApiDocument) -> Iterator[Any]:
    yield body.get("example")
    for named in as_object(body.get("examples")).values():
        with suppress(Unsupported):
            yield document.resolve(named).get("value")


def _schema_examples(schema: Schema, schemas: SchemaResolver) -> Iterator[Any]:
    yield from schema.examples
    with suppress(Unsupported):
        yield schemas.simple(schema.keys.get("items")).examples


def _is_failure(example: Any) -> bool:
    return find_error(example, Errors()) is not None or (isinstance(example, dict) and _states_a_failure(example))


def _example(candidates: Iterator[Any]) -> Any:
    """The first that is an object or a list with a result in it. Many documents write theirs as JSON text."""
    for candidate in candidates:
        with suppress(ValueError, ArithmeticError, RecursionError):
            found = parse_json(candidate) if isinstance(candidate, str) else candidate
            if found and isinstance(found, dict | list) and "$ref" not in found and not _is_failure(found):
                return plain(found)
    return None


@dataclass(frozen=True)
class Envelope:
    data: Any  # the skeleton or the example that it was found in
    trail: tuple[str, ...]  # to the rows
    total: Path | None = None
    next: Path | None = None
    beside: tuple[str, ...] = ()  # the keys around the rows that are more than bookkeeping

    @property
    def rows(self) -> Path:
        return compile_path(path_text(self.trail))


def find_envelope(data: Any, example: Any, *, is_paged: bool) -> Envelope | None:
    """`data` is a skeleton or an example. `is_paged` says that the request takes a position. In doubt, None."""
    if isinstance(data, list):
        return Envelope(data, ())
    along = _way_to_rows(data, (), is_paged)
    if not along:
        return None
    *holders, (trail, rows) = along
    searched = paging_holders([*holders])
    # Where the request is paged, a total is surely of rows and not of their amounts, as it is beside a long page.
    received = _LONG_PAGE if is_paged else len(rows)
    total = find_total(searched, received) or _count_of_all(holders[-1], trail, example)
    following = find_next(searched, has_total=total is not None)
    is_only_content = len(holders[-1][1]) == 1 or squashed(trail[-1]) in known.COLLECTIONS
    if not (is_paged or total or following or is_only_content):
        return None
    beside = [path_text((*place, key)) for place, holder in holders for key in _facts(holder, trail[len(place)])]
    return Envelope(data, trail, total, following, tuple(beside))


def _way_to_rows(value: Any, trail: tuple[str, ...], is_paged: bool) -> list[tuple[tuple[str, ...], Any]]:
    """Each object on the way to the one list that can be the rows, and then that list."""
    if isinstance(value, list):
        return [(trail, value)]
    holder = as_object(value) if len(trail) < _ROWS_DEPTH else {}
    lists = [key for key, item in holder.items() if isinstance(item, list)]
    tables = [key for key in lists if all(isinstance(row, dict) for row in holder[key][:1])]
    wrappers = [
        key for key, item in holder.items() if isinstance(item, dict) and squashed(key) not in known.PAGING_HOLDERS
    ]
    # The first of these kinds that has any member must have just one.
    for kind in (
        [key for key in lists if squashed(key) in known.COLLECTIONS and squashed(key) not in known.ASIDES],
        [key for key in tables if squashed(key) not in known.ASIDES],
        [key for key in wrappers if squashed(key) not in known.ASIDES],
        lists if is_paged or len(holder) == 1 or any(squashed(key) in known.TOTALS for key in holder) else [],
    ):
        ways = [way for key in kind if (way := _way_to_rows(holder[key], (*trail, key), is_paged))]
        if ways:
            is_record = not is_paged and _facts(holder, ways[0][0][0][-1])
            return [(trail, holder), *ways[0]] if len(ways) == 1 and not is_record else []
    return []


def _facts(holder: dict[str, Any], rows_key: str) -> list[str]:
    return [key for key in holder if key != rows_key and not _is_bookkeeping(key)]


def _is_bookkeeping(key: str) -> bool:
    return squashed(key) in known.PAGING_HOLDERS | known.PAGING or not known.ENVELOPE_WORDS.isdisjoint(words_of(key))


def _count_of_all(place: tuple[tuple[str, ...], Any], rows: tuple[str, ...], example: Any) -> Path | None:
    """A "count" is as often the size of the page. It is the total beside links both ways, or as an example shows."""
    trail, holder = place
    if "count" not in holder:
        return None
    count, shown = compile_path(path_text((*trail, "count"))), compile_path(path_text(rows)).get(example)
    exceeds_page = isinstance(shown, list) and (to_count(count.get(example)) or 0) > len(shown)
    return count if exceeds_page or {"next", "previous"} <= holder.keys() else None


class SkeletonBuilder:
    """The skeletons of one document. They share their parts, which must not be changed."""

    def __init__(self, schemas: SchemaResolver) -> None:
        self._schemas, self.of = schemas, cache(self._make)

    def _make(self, schema: Schema, depth: int = _SKELETON_DEPTH) -> Any:
        """None where the type is unknown."""
        if schema.type == "array":
            return [self._inner("", schema.keys.get("items"), min(depth - 1, 1))] if depth else []
        if schema.type == "object":
            return {name: self._inner(name, each, depth - 1) for name, each in schema.properties.items() if depth}
        return _URL if _is_url(schema) else _STAND_INS.get(schema.type)

    def _inner(self, name: str, value: object, depth: int) -> Any:
        with suppress(Unsupported):
            schema = self._schemas.simple(value)
            # Some documents type every value as text or as a number, but a bare "total" of that kind is likely money.
            counting = ("integer",) if squashed(name) == "total" else ("integer", "string", "number")
            return _TOTAL if squashed(name) in known.TOTALS and schema.type in counting else self.of(schema, depth)
        return None


def _is_url(schema: Schema) -> bool:
    if schema.type != "string":
        return False
    if schema.examples:
        return text(schema.examples[0]).startswith(("http", "/"))
    is_token = re.search(r"token|cursor", schema.description, re.IGNORECASE)
    return text(schema.keys.get("format")).startswith(("uri", "url")) or bool(
        _NAMES_A_URL.search(schema.description) and not is_token
    )


@dataclass(frozen=True)
class Whitelist:
    fields: DraftFields
    sample: str  # the example as JSON, with its credentials masked
    not_in_example: list[str]  # the keys of a row that only the schema has


class WhitelistDrafter:
    """Drafts each example once, since many operations of a document share theirs."""

    def __init__(self, schemas: SchemaResolver) -> None:
        self._schemas, self._count = schemas, cache(get_tokenizer(DEFAULT_TOKENIZER).count)
        self._drafted: dict[tuple[str, bool], DraftFields] = {}

    def draft(self, response: SuccessResponse, envelope: Envelope | None) -> Whitelist | None:
        """None where the example has no values, or is not as the schema says, or has keys that are data."""
        example = response.example
        rows = envelope.rows.get(example) if envelope else [example]
        if not (isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)):
            return None
        if envelope and envelope.total and envelope.total.get(example) is None:
            return None
        row = _row_schema(response.schema, envelope, self._schemas)
        keys = {key for each in rows for key in each}
        if row.is_map or row.type not in ("object", "") or (row.properties and keys.isdisjoint(row.properties)):
            return None
        if (key := (dump_json(rows), envelope is None)) not in self._drafted:
            contents = SampleData(example, "json", rows=rows, is_record=envelope is None)
            self._drafted[key] = draft_fields([contents], SampleSecrets([example]), self._count, _OTHERS_LISTED)
        fields, absent = self._drafted[key], [name for name in row.properties if name not in keys]
        sample = indented_json(NO_SECRETS.data(example))
        return Whitelist(fields, f"{sample}\n", absent) if any(each.example for each in fields.chosen) else None


def columns_of(response: SuccessResponse, envelope: Envelope, schemas: SchemaResolver) -> list[str]:
    """All the columns of the rows, as a query names them, or none where they are many or not all known."""

    def columns(schema: Schema, trail: tuple[str, ...]) -> Iterator[str]:
        for key, member in schema.properties.items():
            inner = schemas.lenient(member)
            if inner.properties and len(trail) < _ROWS_DEPTH:
                yield from columns(inner, (*trail, key))
            elif not inner.keys.get("writeOnly"):
                yield ".".join((*trail, key))

    row = _row_schema(response.schema, envelope, schemas)
    found = [] if row.is_open else list(islice(columns(row, ()), _MOST_COLUMNS + 1))
    return found if len(found) <= _MOST_COLUMNS else []


def _row_schema(schema: Schema, envelope: Envelope | None, schemas: SchemaResolver) -> Schema:
    for key in envelope.trail if envelope else ():
        schema = schemas.lenient(schema.properties.get(key))
    return schemas.lenient(schema.keys.get("items")) if envelope else schema
