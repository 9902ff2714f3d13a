"""The profiles of a document: the base that they share, and one for each operation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from shaper.authoring.importing import NO_WHITELIST, Api, DraftProfile, Unsupported
from shaper.authoring.importing.descriptions import as_sentences
from shaper.authoring.importing.source import DocumentSource
from shaper.authoring.openapi.document import Node, OpenApiDocument, PathOperation, list_operations
from shaper.authoring.openapi.inputs import Inputs, inputs_of
from shaper.authoring.openapi.paging import PagingKeys, find_paging, is_search, paging_inputs
from shaper.authoring.openapi.params import exclusive_keys_note
from shaper.authoring.openapi.request import RequestWriter
from shaper.authoring.openapi.responses import (
    Envelope,
    SkeletonBuilder,
    SuccessResponse,
    Whitelist,
    WhitelistDrafter,
    columns_of,
    find_envelope,
    proof_of_write,
    response_of,
)
from shaper.authoring.openapi.schemas import SchemaResolver
from shaper.authoring.openapi.security import AuthKeys, Security, server_url
from shaper.authoring.toml_text import comment, toml_lines
from shaper.authoring.whitelist import fields_lines
from shaper.profile.request import Paging, added_arguments, literal
from shaper.values.plain import as_object
from shaper.wording.words import words_for

_PROOF_NOTE = "A 200 does not show that a write was done; the reply's {} does. error.when names it, and is never true."


def read_openapi(source: DocumentSource) -> Api[PathOperation]:
    """Raises ImportRefused."""
    document = OpenApiDocument(source)
    operations, unread = list_operations(document)
    return Api(document.title, True, operations, unread, partial(_Drafter, document, operations))


class _Drafter:
    """The base is made from all of a document's operations, so that it is the same whichever are imported.

    OAuth2's scopes are the exception: only those that the `served` operations need are asked for.
    """

    def __init__(
        self,
        document: OpenApiDocument,
        operations: list[PathOperation],
        served: list[PathOperation],
        prefix: str,
        language: str,
    ) -> None:
        self._document, self._prefix, self._language, self._words = document, prefix, language, words_for(language)
        self._schemas, self._security = SchemaResolver(document), Security(document, operations, prefix)
        self._skeleton, self._whitelists = SkeletonBuilder(self._schemas).of, WhitelistDrafter(self._schemas)
        self._sign_in = cache(partial(self._security.sign_in, operations=served))
        self._url = server_url(document, {}, f"{prefix}_URL")
        self._shared = self._sign_in(self._security.shared, self._url)

    def base(self) -> str:
        keys = ({} if self._language == "en" else {"language": self._language}) | _at(self._url, self._shared)
        notes = [f"What the tools of {self._document.title or 'this API'} share: where it is, and how to sign in."]
        notes += [f"{name}: {meaning}" for name, meaning in self._shared.variables.items()]
        return "\n".join([*map(comment, notes), *toml_lines(keys), *self._other_way(), ""])

    def _other_way(self) -> list[str]:
        """The second way to sign in, or a likely one where the document names none, as comments."""
        ways = self._security.ways
        if len(ways) == 1:
            return []
        likely = {"auth": {"type": "bearer", "token": f"${{{self._prefix}_TOKEN}}"}}
        keys = self._sign_in(ways[1], self._url).keys if ways else likely
        heading = "Another way to sign in:" if ways else "The document names no sign-in. If the API takes a token:"
        return ["", comment(heading), *(f"# {line}" for line in toml_lines(keys) if line)]

    def _url_variables(self) -> dict[str, str]:
        example = self._url.replace(f"${{{self._prefix}_URL}}", "https://HOST")
        within = "" if example == "https://HOST" else f" in {example}"
        return {
            f"{self._prefix}_URL": f"where the API is, as https://HOST{within}",
            f"{self._prefix}_TOKEN_URL": "the URL that gives OAuth2 tokens",
        }

    def draft(self, operation: PathOperation) -> DraftProfile:
        if operation.method == "trace":
            raise Unsupported("its reply would be the request, with its credentials")
        inputs = inputs_of(operation, self._document, self._schemas)
        response = response_of(operation, self._document, self._schemas)
        offered = paging_inputs(inputs.inputs)
        data = self._skeleton(response.schema) or response.example
        envelope = find_envelope(data, response.example, is_paged=offered.has_position)
        may_be_rows = envelope is not None or not data
        if may_be_rows and response.status in ("200", "2XX", "") and is_search(operation, offered):
            operation = replace(operation, writes=False)
        is_paged = may_be_rows and not operation.writes and operation.method not in ("head", "options")
        paged = find_paging(offered, envelope, has_link_header=response.has_link_header) if is_paged else PagingKeys()
        whitelist = self._whitelists.draft(response, envelope)
        proof = proof_of_write(response, self._schemas) if operation.writes and not whitelist else None
        url = server_url(self._document, operation.keys, f"{self._prefix}_URL")
        sign_in = self._sign_in(self._security.way_for(operation), url)
        params, request = self._request(operation, inputs, response, paged, sign_in)
        connection = _overrides(_at(self._url, self._shared), _at(url, sign_in))
        keys = {
            **_rows_keys(envelope, paged, whitelist),
            "tool": self._tool_keys(operation, inputs) | self._columns_keys(operation, response, envelope, whitelist),
            "params": params,
            **_merged(connection, {"request": request}),
            "paging": paged.keys,
            "error": proof and {"when": f"{proof} && `false`"},
        }
        gaps = [f"{name} is left out: {reason}" for name, reason in inputs.left_out.items()]
        gaps += [f"the response's schema is not read: {response.unread}"] if response.unread else []
        return DraftProfile(
            _filled(keys),
            gaps,
            notes=[*_unshown(envelope, whitelist), *([_PROOF_NOTE.format(proof)] if proof else [])],
            closing=list(fields_lines(whitelist.fields)) if whitelist else [NO_WHITELIST],
            variables=sign_in.variables | self._url_variables(),
            sample=whitelist.sample if whitelist else "",
        )

    def _tool_keys(self, operation: PathOperation, inputs: Inputs) -> Node:
        said = [
            self._words("deprecated") if operation.keys.get("deprecated") is True else "",
            operation.description,
            exclusive_keys_note(inputs.body.schema, self._words) if inputs.body else "",
        ]
        is_plain_read = operation.method in ("get", "head")
        return {"description": as_sentences(said)} | ({} if is_plain_read else {"writes": operation.writes})

    def _columns_keys(
        self,
        operation: PathOperation,
        response: SuccessResponse,
        envelope: Envelope | None,
        whitelist: Whitelist | None,
    ) -> Node:
        """A description names the columns of a list, for a query in the first call. One record needs no query."""
        if operation.writes:
            return {}
        if whitelist:
            return {} if envelope else {"columns": []}
        return _filled({"columns": envelope and columns_of(response, envelope, self._schemas)})

    def _request(
        self, operation: PathOperation, inputs: Inputs, response: SuccessResponse, paged: PagingKeys, sign_in: AuthKeys
    ) -> tuple[Node, Node]:
        """[params] and [request]."""
        own = [each for each in inputs.inputs if each not in paged.filled and not sign_in.sends(each.place, each.name)]
        taken = added_arguments(Paging(**paged.keys) if paged.keys else None, writes=operation.writes)
        taken += ["clear"] if inputs.body else []
        writer = RequestWriter(operation, inputs.body, self._schemas, self._words)
        params, request = writer.keys(own, paged.in_body, taken)
        request["headers"] |= {"Accept": literal(response.accept)} if response.accept else {}
        return params, {key: value for key, value in request.items() if value != {} or key == "body"}


def _at(url: str, sign_in: AuthKeys) -> Node:
    """The keys that say where requests go, and how they are signed."""
    return _merged({"request": {"base_url": url}}, sign_in.keys)


def _rows_keys(envelope: Envelope | None, paged: PagingKeys, whitelist: Whitelist | None) -> Node:
    """A response that is itself the rows, or a record, needs no path unless there is a whitelist."""
    rows = envelope.rows.text if envelope and envelope.trail else "@" if whitelist else None
    return {"rows": rows, "total": envelope and envelope.total and envelope.total.text, "next": paged.next}


def _unshown(envelope: Envelope | None, whitelist: Whitelist | None) -> Iterator[str]:
    """What a whitelist hides that its own comments do not list."""
    if whitelist and envelope and envelope.beside:
        yield f"Beside the rows, and not shown: {', '.join(envelope.beside)}"
    if whitelist and whitelist.not_in_example:
        yield f"In the schema but not in its example, and so not shown: {', '.join(whitelist.not_in_example)}"


def _filled(keys: Node) -> Node:
    return {key: value for key, value in keys.items() if value or value is False}


def _overrides(base: Node, wanted: Node) -> Node:
    """The keys that turn `base` into `wanted` when a profile extends it."""
    changes: Node = {}
    for key in base | wanted:
        if key not in wanted:
            is_shared_table = key in ("query", "headers", "cookies")  # a profile adds its own entries to these
            changes[key] = dict.fromkeys(base[key], False) if is_shared_table else False
        elif base.get(key) != wanted[key]:
            is_merged = isinstance(base.get(key), dict) and key != "auth"  # a sign-in is replaced whole
            changes[key] = _overrides(base[key], wanted[key]) if is_merged else wanted[key]
    return changes


def _merged(first: Node, second: Node) -> Node:
    """Both sets of keys, with the tables that they share merged."""
    return first | {
        key: _merged(as_object(first.get(key)), value) if isinstance(value, dict) else value
        for key, value in second.items()
    }
